"""A backup is a zip file of `manifest.json` and what the database's own tool wrote. No model takes part in it."""
