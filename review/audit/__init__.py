"""Pages and API for the audit log, and the database triggers that keep it append-only."""
