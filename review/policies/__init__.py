"""Rules that confirm edges in a steward's name."""
