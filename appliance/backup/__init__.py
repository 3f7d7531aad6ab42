"""Backs up and restores the database, as a zip file of `manifest.json` and the database's own dump.

No Django model is used, so a new version can back up an old database, and a new table needs no change here.
"""
