"""Stores runtime events, matches them to jobs and datasets, and records the runs and edges that they show.

`inbox` stores a redacted event, and `turns` chooses a batch of them. `processing` has their connectors turn them into
observations, and `recorder` stores those.
"""
