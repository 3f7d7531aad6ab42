"""Uses the local language model to propose edges for gaps, explain edges, and interpret questions."""
