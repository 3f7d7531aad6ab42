"""Analyses a job's code with each of its argument sets, and stores the result if anything has changed."""
