"""What `headwater check` asks of the server. Nothing here stores anything."""
