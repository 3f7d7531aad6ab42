"""Implements single sign-on with OpenID Connect. See docs/operator/users.md."""
