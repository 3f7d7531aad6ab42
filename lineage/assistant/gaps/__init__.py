"""Proposes edges for gaps: it gathers a gap's context, asks the model, and verifies the answer."""
