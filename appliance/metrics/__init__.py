"""Prometheus's `/metrics`. A label holds only words of ours, never a name of the customer's."""
