"""Imports the LF-tags of AWS Lake Formation as tags on columns."""
