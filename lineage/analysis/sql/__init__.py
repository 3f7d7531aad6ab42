"""Computes the lineage of SQL, by turning sqlglot's syntax trees into frames. `session.Session` is the way in."""
