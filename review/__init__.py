"""People and their tools: roles, tokens, the queue, policies, the audit log, every screen and the REST API.

Each area is a package with its own `pages`, `api` and `urls`. `review.web` holds what they share.
"""
