"""Policies are rules that confirm matching edges automatically, in the name of the steward who wrote them."""
