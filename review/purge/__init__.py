"""Lets an admin redact a secret, a value or a stored file everywhere in the database."""
