"""Holds one package for each place that lineage comes from."""
