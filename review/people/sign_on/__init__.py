"""Single sign-on by OpenID Connect: docs/sign-on.md."""
