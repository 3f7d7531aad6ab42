"""OpenLineage events (specification 2-0-2) in."""
