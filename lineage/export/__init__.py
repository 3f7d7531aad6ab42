"""Exports published lineage as OpenLineage events, to a file or to receivers that are kept up to date."""
