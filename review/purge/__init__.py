"""An admin takes a text or a stored file out of everything."""
