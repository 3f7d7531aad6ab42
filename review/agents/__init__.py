"""Shows how to set up the Spark agents in a Glue job, and receives or pulls Spline's plans."""
