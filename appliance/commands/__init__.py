"""One module for each subcommand of `headwater`, with `configure(parser)` and `run(options) -> exit status`.

The first line of its docstring is its line in `headwater --help`. A command that uses the store imports the models
inside `with open_store():`, because Django must be set up first.
"""
