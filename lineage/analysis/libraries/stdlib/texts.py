"""Functions that only shape text and numbers. The real ones do the work."""

from __future__ import annotations

import re

from lineage.analysis.libraries.stdlib.members import real
from lineage.analysis.python.interpreter import Interpreter
from lineage.analysis.python.models import Namespace


def re_module(run: Interpreter) -> Namespace:
    functions = "Match Pattern compile error escape findall finditer fullmatch match search split sub subn"
    flags = "A ASCII DOTALL I IGNORECASE M MULTILINE NOFLAG S U UNICODE VERBOSE X"
    return Namespace(
        run, "re", {**real(run, re, functions), **{name: int(getattr(re, name)) for name in flags.split()}}
    )
