"""Questions in plain language: words become a typed plan, and the graph answers the plan."""
