"""Stores runtime events, matches them to jobs and datasets, and records the runs and edges that they show."""
