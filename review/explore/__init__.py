"""Search, the drawn graph, impact, tags and history."""
