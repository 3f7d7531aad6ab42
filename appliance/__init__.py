"""The box: settings, URLs, WSGI and the `headwater` command."""
