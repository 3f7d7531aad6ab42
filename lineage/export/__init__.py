"""Published lineage as OpenLineage: made into `events`, kept up to date at receivers by `pushing`, and read back from
another Headwater by `adopting`."""
