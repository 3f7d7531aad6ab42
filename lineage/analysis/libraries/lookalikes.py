"""Recognises a session or a frame that unseen code handed back, by what the job asks of it."""

from __future__ import annotations

from typing import Any

from lineage.analysis.python.interpreter import Interpreter
from lineage.analysis.python.values import MISSING
from lineage.analysis.unknown import Unknown


def recognise(run: Interpreter, unknown: Unknown, attribute: str) -> Any:
    return MISSING
