"""Models of third-party packages that look into Python's own classes and modules, and so cannot be in `libraries`."""
