"""AWS accounts and Regions: setting them up, choosing their jobs, scans, and the order in which jobs run."""
