"""Interprets Python on top of the evaluator. It knows nothing of Spark: `modules` finds the models of libraries."""
