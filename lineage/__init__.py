"""What flows where, and how we know."""
