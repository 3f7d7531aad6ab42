"""Pages and API for owners: teams and people, the rules and tags that assign them, and each owner's queue."""
