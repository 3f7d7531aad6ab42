"""The web application: every page and the REST API, with users, decisions, policies and the audit log.

Each area is a package with its own `pages`, `api` and `urls`. `review.web` holds what they share.
"""
