"""The local model: proposals for gaps, explanations of edges, and plans for questions."""
