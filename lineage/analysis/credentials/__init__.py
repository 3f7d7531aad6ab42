"""Finds the values that flow into a credential, whatever they are called.

`positions` says where code takes a credential. Each language notes the values that it sees there, and
`written` searches the syntax, so that it also covers code which the interpreter never reaches.
"""
