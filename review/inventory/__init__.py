"""What the estate holds: jobs, datasets and their aliases, assets, gaps and drift."""
