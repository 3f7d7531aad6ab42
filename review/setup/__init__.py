"""First-run setup creates the first admin with a one-time token that only the machine's owner can get."""
