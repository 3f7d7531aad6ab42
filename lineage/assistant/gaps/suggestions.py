"""Has the analyser try what the model says of a job's helpers, and suggests it to stewards as hints if it fits."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import PurePosixPath

from lineage import hints
from lineage.analysis.report import Report
from lineage.analysis.sandbox import Analyser
from lineage.assistant.gaps.asking import ModelResult
from lineage.assistant.gaps.context import GapContext
from lineage.assistant.gaps.opaque_calls import OpaqueCall
from lineage.hints.drafts import Draft
from lineage.models import Hint


@dataclass(frozen=True, slots=True)
class Trial:
    drafts: dict[OpaqueCall, Draft]
    """The hints that the analyser used."""
    report: Report
    """What the job's lineage would be with them."""


def tried(result: ModelResult, analyser: Analyser) -> Trial | None:
    """The hints are tried together, since a frame is known only if every helper on its way is."""
    gap, drafts = result.context.gap, {}
    for call, effect in result.effects.items():
        with suppress(hints.Invalid):
            drafts[call] = hints.for_function(gap, call.function, effect, Hint.Scope.JOBS)
    if not drafts or not (found := hints.try_out(gap.analysis, [one.hint for one in drafts.values()], analyser)):
        return None
    report, used = found
    needed = {call: draft for call, draft in drafts.items() if any(draft.hint is one for one in used)}
    return Trial(needed, report) if needed and _fits(report, result.context) else None


def suggest(trial: Trial, model: str) -> None:
    for call, draft in trial.drafts.items():
        place = f"{PurePosixPath(call.line.file).name}:{call.line.quote().position}"
        reason = (
            f"The model {model} guessed this from the call at {place}, "
            "without seeing the function's code. The rest of the job fits it."
        )
        hints.suggest(draft, by=Hint.Suggester.MODEL, reason=reason)


def _fits(report: Report, context: GapContext) -> bool:
    """Says whether the gap is gone, no other has come, and the target gets every column that it is known to have."""
    gap = context.gap
    causes = {one.root_cause for one in gap.job.gaps.filter(ended_at=None)}
    name = gap.target.name if gap.target else None
    remaining = {
        one.root_cause for one in report.gaps if one.target and one.target.dataset == name and not one.target.column
    }
    written = {column.lower() for one in report.outputs if one.dataset.dataset == name for column, _ in one.columns}
    expected = context.target.columns if context.target else ()
    return (
        gap.root_cause not in remaining and {one.root_cause for one in report.gaps} <= causes and {*expected} <= written
    )
