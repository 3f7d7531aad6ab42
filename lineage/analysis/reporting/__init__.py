"""Builds the report from the reads and writes of a job, and prints it in each output format."""
