"""Reads the OpenLineage events that an Amazon DataZone domain holds into the inbox."""
