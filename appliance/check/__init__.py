"""The client's side of `headwater check`. It needs no Django and no store, and sends the server no code."""
