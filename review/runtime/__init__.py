"""Receives OpenLineage events, lists stored events, and compares a job's runs with its code."""
