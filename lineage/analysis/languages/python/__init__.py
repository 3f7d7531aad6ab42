"""An interpreter of Python over partly known values. It runs none of the job's code, and knows nothing of Spark."""
