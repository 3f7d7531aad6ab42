"""SQL, lowered from sqlglot's trees onto frames. `session.Session` is the way in."""
