"""Reads one AWS account and Region, and never writes. Imports no Django.

Every call goes through `access.Access.call`, and is allowed by `policy.json`.
"""
