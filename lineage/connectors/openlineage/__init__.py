"""Reads OpenLineage events of specification 2-0-2."""
