"""The review of suggested tags."""
