"""The server's side of `headwater check`. Nothing here stores anything."""
