"""Models of the libraries that jobs use. They are written against `Evaluator`, so that every language can share them.

A library's `MODULES` maps the names of its modules to functions that make their models. To model another, add such a
module here and a line to `languages.python.modules`. The names of the models' classes and the order of their attributes
enter the fingerprints of edges, so changing those can send confirmed edges back to review.
"""
