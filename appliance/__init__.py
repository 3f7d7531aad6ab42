"""The deployable application: Django's settings and URLs, the `headwater` command, and operational tools."""
