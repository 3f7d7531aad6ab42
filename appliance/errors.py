"""Defines how a command reports an error."""

import sys


class Refusal(Exception):
    """The command cannot go on. The message is one line that names the cause, and the exit status is 2."""


def print_error(message: object) -> None:
    """Prints one line on standard error, so that standard output holds only the command's result."""
    print("headwater:", *str(message).splitlines(), file=sys.stderr, flush=True)
