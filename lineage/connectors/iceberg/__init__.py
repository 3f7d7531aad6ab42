"""Reads the snapshots of Iceberg tables from their metadata files."""
