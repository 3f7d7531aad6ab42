"""Single sign-on by OpenID Connect: docs/operator/users.md."""
