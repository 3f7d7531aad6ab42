"""The error by which a command stops with a message."""


class Refusal(Exception):
    """The command cannot go on. The message is one line that names the cause, and the exit status is 2."""
