"""Shows runs, what they read and wrote, and the Iceberg snapshots that they left."""
