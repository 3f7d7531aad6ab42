"""The Spark agents: how to set them up in a Glue job, and the two ways in for Spline."""
