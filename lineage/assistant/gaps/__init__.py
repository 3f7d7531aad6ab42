"""Proposals for gaps: a case is put together, the model is asked, and what it says is verified."""
