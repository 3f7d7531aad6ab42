"""Offers published lineage as an OpenLineage download, and manages the receivers that it is sent to."""
