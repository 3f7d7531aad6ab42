"""Pages and API for plain-language questions, explanations of edges, and the local model's progress."""
