"""Tells a call that a model cannot take from a fault in the model."""

from __future__ import annotations

import inspect
from functools import partial
from typing import TYPE_CHECKING, Any

from lineage.analysis.evaluator.models import Declined, ModelClass
from lineage.analysis.evaluator.values import Shallow
from lineage.analysis.unknown import Unknown

if TYPE_CHECKING:
    from lineage.analysis.languages.python.interpreter import Interpreter

_CHECKED = {"str": str, "int": int}


def is_declined(run: Interpreter, error: Exception, function: Any, args: Any, kwargs: dict[str, Any]) -> bool:
    """The model said so, its signature does, or it used an argument that has no value."""
    return (
        isinstance(error, Declined)
        or not _fits(run, function, args, kwargs)
        or any(
            _is_about(error, part) for part in run.parts((args, kwargs)) if part is None or isinstance(part, Unknown)
        )
    )


def _fits(run: Interpreter, function: Any, args: Any, kwargs: dict[str, Any]) -> bool:
    if isinstance(function, ModelClass):
        function = function.construct or partial(function.model, run)
    try:
        signature = inspect.signature(function.function if isinstance(function, Shallow) else function)
        given = signature.bind(*args, **kwargs).arguments
    except TypeError:
        return False
    except ValueError:  # it is written in C, and has no signature
        return True
    named = (one for one in signature.parameters.values() if one.kind not in (one.VAR_POSITIONAL, one.VAR_KEYWORD))
    return all(isinstance(given[one.name], _CHECKED.get(one.annotation, object)) for one in named if one.name in given)


def _is_about(error: Exception, value: Unknown | None) -> bool:
    """Python names the type of the operand that it cannot use."""
    return isinstance(error, AttributeError | TypeError) and type(value).__name__ in str(error)
