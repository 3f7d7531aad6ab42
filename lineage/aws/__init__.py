"""Calls AWS for one account and Region, and never writes. It imports no Django.

Every call goes through `access.Access.call`, which holds the assumed role, the retries and the translation of errors.
`policy.json` is generated from the connectors' declared permissions, for Terraform.
"""
