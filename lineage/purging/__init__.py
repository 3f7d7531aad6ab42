"""Removes a text or a file from everything that is stored."""
