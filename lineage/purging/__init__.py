"""Takes a text or a file out of everything that is stored, and keeps it out."""
