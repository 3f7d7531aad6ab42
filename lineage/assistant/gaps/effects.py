"""Asks what a function of a missing module does to a frame, and turns the answer into the effect of a hint.

The model may choose only among the names that the call is given, so the call's line supports each column of the effect.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from lineage.analysis.gap_codes import GapCode
from lineage.analysis.report import Json
from lineage.assistant.client import Prompt, one_of, record_of
from lineage.assistant.gaps.context import GapContext
from lineage.assistant.gaps.opaque_calls import OpaqueCall, opaque_calls
from lineage.assistant.gaps.prompts import MAX_SOURCES, RULES, TOKENS_PER_ITEM, list_of
from lineage.assistant.gaps.support import ColumnSupport, column_support

FILTER, ADD, CHANGE, DROP, RENAME = "filter rows", "add columns", "change values", "omit columns", "rename columns"
ACTIONS = [FILTER, ADD, CHANGE, DROP, RENAME, "summarise groups", "unknown"]
MAX_FUNCTIONS = 12

_QUESTION = "What does this call do to the frame? "
_EXAMPLES = (
    f'{_QUESTION}maps.distance(trips, start="origin", end="goal", result="km")',
    '{"new": [{"column": "km", "from": ["origin", "goal"]}], "action": "add columns", "columns": ["origin", "goal"]}',
    f'{_QUESTION}checks.drop_repeats(trips, keys=["plate"], order="began")',
    '{"action": "filter rows", "columns": ["plate", "began"]}',
    f'{_QUESTION}tidy.trim(trips, ["plate"])',
    '{"action": "change values", "columns": ["plate"]}',
    f'{_QUESTION}stats.summarise(trips, by="plate")',
    '{"action": "summarise groups", "columns": ["plate"]}',
    f'{_QUESTION}tidy.without(trips, "fare")',
    '{"action": "omit columns", "columns": ["fare"]}',
)


@dataclass(frozen=True)
class EffectQuestion:
    call: OpaqueCall
    columns: tuple[str, ...]
    """The names in the call that may be columns of the frame."""
    new: tuple[str, ...]
    """Those that may be columns which it makes."""
    support: ColumnSupport

    def prompt(self) -> Prompt:
        fields = {"action": one_of(ACTIONS)}
        if self.columns:
            fields["columns"] = columns = list_of(one_of(list(self.columns)), len(self.columns))
            if self.new:  # first, since a small model chooses the action better after it
                made = record_of(**{"column": one_of(list(self.new)), "from": columns})
                fields = {"new": list_of(made, min(len(self.new), MAX_SOURCES)), **fields}
        tokens = TOKENS_PER_ITEM * (1 + len(self.columns) + min(len(self.new), MAX_SOURCES))
        return Prompt((RULES, *_EXAMPLES, _QUESTION + self.call.code), record_of(**fields), tokens)

    def effect(self, answer: Json) -> Json | None:
        """Returns nothing where the answer leaves a column unexplained, since the hint would then hide a gap."""
        action, columns = answer["action"], self._named(answer.get("columns"))
        made = [one for one in _listed(answer.get("new")) if isinstance(one, dict) and one.get("column") in self.new]
        new = {one["column"]: self._named(one.get("from")) for one in made}
        if not all(self.support.lines(source, name) for name, sources in new.items() for source in sources):
            return None
        if action == FILTER:
            return {"keeps": True, "filters": columns}
        if action in (ADD, CHANGE) and new and all(new.values()):
            return {"keeps": True, "adds": new}
        if action == CHANGE and not new:
            return {"keeps": True, "adds": {name: [name] for name in columns}}
        if action == DROP and columns:
            return {"keeps": True, "drops": columns}
        if action == RENAME and new and all(len(old) == 1 for old in new.values()):
            return {"keeps": True, "renames": {old: name for name, [old] in new.items()}}
        return None

    def _named(self, given: Any) -> list[str]:
        return [name for name in self.columns if name in _listed(given)]


def effect_questions(context: GapContext) -> Iterator[EffectQuestion]:
    """A frame that comes out of a missing module leaves a gap on the whole of its target."""
    gap = context.gap
    if gap.code != GapCode.MISSING_MODULE or not gap.target or gap.target_column:
        return
    known = {name for one in context.datasets.values() if one.end in context.reads for name in one.columns}
    for first, *others in list(opaque_calls(context.files, gap.subject).values())[:MAX_FUNCTIONS]:
        if all(other.names == first.names for other in others):  # a hint holds for every call
            columns = tuple(name for name in first.names if name in known)
            new = tuple(name for name in first.names if columns and name not in known)
            yield EffectQuestion(first, columns, new, column_support(context.files, frozenset(known), frozenset(new)))
            known.update(new)


def _listed(given: Any) -> list[Any]:
    return given if isinstance(given, list) else []
