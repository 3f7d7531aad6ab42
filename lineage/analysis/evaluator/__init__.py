"""Evaluates a job on values that may be partly unknown, and knows no language.

Library models use only the names that are exported here. A language subclasses `interpreter.BaseInterpreter`, and uses
the other modules too. Where nothing decides a branch, `branches` takes both sides from a snapshot of the `heap`, and
merges their results into a `OneOf` that remembers which side each option came from.
"""

from lineage.analysis.evaluator.heap import common
from lineage.analysis.evaluator.interface import Evaluator
from lineage.analysis.evaluator.models import (
    Declined,
    Inert,
    Model,
    ModelClass,
    Mutable,
    Namespace,
    exception_type,
    exposes,
    itself,
    nothing,
)
from lineage.analysis.evaluator.native import Pure
from lineage.analysis.evaluator.values import (
    MISSING,
    Callee,
    Generator,
    JobFunction,
    JobObject,
    JobValue,
    ListIterator,
    OneOf,
    Option,
    Partial,
    Raised,
    unwrapped,
)

__all__ = [
    "MISSING", "Callee", "Declined", "Evaluator", "Generator", "Inert", "JobFunction", "JobObject", "JobValue",
    "ListIterator", "Model", "ModelClass", "Mutable", "Namespace", "OneOf", "Option", "Partial", "Pure", "Raised",
    "common", "exception_type", "exposes", "itself", "nothing", "unwrapped",
]  # fmt: skip
