"""Pages and API for search, the lineage graph, impact, tags and history."""
