"""What jobs did when they ran: events in, runs and reports out."""
