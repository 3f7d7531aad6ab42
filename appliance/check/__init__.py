"""The client of `headwater check`, which needs neither Django nor a database.

It analyses the job in CI and sends no code. Analysing on the server would let a viewer's script read stored code.
"""
