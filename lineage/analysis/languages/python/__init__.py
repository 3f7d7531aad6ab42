"""An interpreter of Python, built on the evaluator. It knows nothing of Spark: `modules` finds the models for that."""
