"""Gives the values of Parameter Store, which only a hint can know, and names the part of one that a job needs."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, TypeGuard

from lineage.analysis.evaluator import Evaluator, JobValue
from lineage.analysis.gap_codes import GapCode
from lineage.analysis.hints import BELOW, ITEMS, KEY, HintKind
from lineage.analysis.unknown import Parts, Unknown, has_hole, with_placeholders


def parameter(run: Evaluator, name: str) -> Any:
    return run.workspace.hinted_value(HintKind.PARAMETER, name) or _unknown(run, name)


def any_parameter_below(run: Evaluator, path: str) -> Unknown:
    reason = f"it comes from the parameters under {path}/ in Parameter Store"
    value = run.unknown(reason, GapCode.SSM_PARAMETER, path + BELOW, label="parameter")
    value.settings = _ByName(run, path)
    return value


def with_keys(run: Evaluator, document: Any, text: JobValue) -> Any:
    """If a document is parsed from a whole parameter, each of its keys can have a hint."""
    if isinstance(document, Unknown) and isinstance(text, Unknown) and isinstance(text.settings, _Whole):
        document.settings = _Keys(run, text.subject, "")
    return document


def _unknown(run: Evaluator, name: str) -> Unknown:
    label = with_placeholders(name).rpartition("/")[2].strip("{}")
    reason = f"it comes from the parameter {name} in Parameter Store"
    value = run.unknown(reason, GapCode.SSM_PARAMETER, name, label=label)
    value.settings = _Whole()
    return value


def _is_name(key: JobValue) -> TypeGuard[str]:
    return isinstance(key, str) and bool(key) and not has_hole(key)


class _Whole(Parts):
    """Marks a parameter's value, unchanged."""


@dataclass
class _ByName(Parts):
    """The value of any parameter under a path. A job keeps these in a dict, by their whole names or the last parts."""

    run: Evaluator
    path: str

    def item(self, of: Unknown, key: JobValue) -> Any:
        if not _is_name(key):
            return None
        return _unknown(self.run, f"{self.path}/{key.removeprefix(f'{self.path}/').lstrip('/')}")


@dataclass
class _Keys(Parts):
    """An item of a list has no keys of its own, since hints on two of them could not say which values go together."""

    run: Evaluator
    name: str
    keys: str

    def item(self, of: Unknown, key: JobValue) -> Any:
        if not _is_name(key):
            return None
        keys = f"{self.keys}.{key}" if self.keys else key
        part = self._part(of, keys, f"the key `{keys}`", key)
        part.settings = _Keys(self.run, self.name, keys)
        return part

    def attribute(self, of: Unknown, name: str) -> Any:
        return (lambda key, default=None: self.run.item(of, key)) if name == "get" else None

    def each(self, of: Unknown) -> Unknown:
        return self._part(of, self.keys + ITEMS, f"the list `{self.keys}`" if self.keys else "the list", of.label)

    def _part(self, of: Unknown, keys: str, what: str, label: str) -> Unknown:
        reason = f"it comes from {what} of the parameter {self.name} in Parameter Store"
        return Unknown(reason, of.code, of.span, f"{self.name}{KEY}{keys}", label=label)
