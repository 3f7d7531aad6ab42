"""Finds, stores and answers questions about the lineage of data. Screens and users are in `review`."""
