"""Serves the screens and the API for sources, scans, the choice of jobs and workflows."""
