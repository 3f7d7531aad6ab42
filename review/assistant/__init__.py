"""Questions in plain language, explanations of edges, and what waits for the model."""
