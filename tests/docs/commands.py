"""Makes the page of commands from their argument parsers."""

from argparse import ArgumentParser
from importlib import import_module

from appliance.cli import command_modules

INTRODUCTION = """\
# Commands

A command exits with status 0 when it succeeds. It exits with 2 when it refuses its input, and prints the cause on
standard error. A job that cannot be analysed is reported as a gap, and is not an error.
"""


def option(action):
    value = "|".join(action.choices) if action.choices else action.metavar or action.dest.upper()
    usage = " ".join([*action.option_strings, *([] if action.nargs == 0 else [value])])
    usage += "..." if action.nargs == "+" else ""
    required = " (required)" if action.option_strings and action.required else ""
    return f"- `{usage}`{required}" + (f": {action.help}" if action.help else "")


def section(name, module):
    parser = ArgumentParser(add_help=False)
    module.configure(parser)
    options = "\n".join(option(action) for action in parser._actions)
    return f"## headwater {name}\n\n{module.__doc__.strip()}\n\n{options}".rstrip() + "\n"


def page():
    return "\n".join([INTRODUCTION, *(section(name, import_module(path)) for name, path in command_modules().items())])
