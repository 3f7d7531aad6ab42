"""People and their tools: roles, tokens, decisions, the screens and the REST API."""
