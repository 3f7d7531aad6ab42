"""Scans AWS Glue: its jobs, runs and triggers, and the Data Catalog with its views."""
