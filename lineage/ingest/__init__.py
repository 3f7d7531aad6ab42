"""What all connectors share: scans, refreshing a job, matching names, and runs."""
