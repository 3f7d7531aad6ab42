"""Pages and API for users, API tokens and signing in."""
