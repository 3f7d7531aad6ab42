"""Models the third-party packages that inspect Python's classes and modules, and so cannot be in `libraries`."""
