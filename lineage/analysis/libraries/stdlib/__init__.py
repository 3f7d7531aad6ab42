"""Python's own library, and the few others that only shape text and configuration."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from lineage.analysis.python.interpreter import Interpreter

MODULES: dict[str, Callable[[Interpreter], Any]] = {}
