"""Stores runtime events, matches them to jobs and datasets, and records the runs and edges that they show.

`inbox` stores a redacted event. `processing` has its connector turn it into observations, and `recording` stores those.
"""
