"""What ran when, what it read and wrote, and the snapshots that it left."""
