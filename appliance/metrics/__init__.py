"""Provides Prometheus metrics. Labels hold only fixed words, never a name from the customer's data."""
