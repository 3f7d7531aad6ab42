"""The first run: a one-time token, which only the machine's owner can get, creates the first admin."""
