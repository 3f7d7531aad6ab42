"""Answers questions in plain language: the words become a typed plan, and the graph answers the plan."""
