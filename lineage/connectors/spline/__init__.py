"""Spline: its agent posts plans and events, or they are pulled from its server. Each plan is traced to columns."""
