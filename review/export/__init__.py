"""Published lineage as OpenLineage: a download, and the receivers that it is pushed to."""
