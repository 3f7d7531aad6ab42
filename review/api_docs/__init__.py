"""Serves the REST API's OpenAPI schema, and a page that is made from it."""
