"""One package for each place that lineage comes from. `lineage.ingest.connector` says how to write another."""

CONNECTORS: dict[str, str] = {}
"""The registry: each connector's name and class. A scan runs its connectors in this order."""
