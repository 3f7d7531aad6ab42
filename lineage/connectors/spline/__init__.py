"""Reads Spline's plans and events, which its agent posts or which are pulled from its server."""
