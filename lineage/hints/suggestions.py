"""Suggests hints from what a run shows: a dataset's schema, the run's arguments, or the names of its datasets."""

import re
from collections.abc import Iterator
from contextlib import suppress

from django.db.models import Q

from lineage.analysis.gap_codes import GapCode
from lineage.analysis.hints import VALUE_KINDS, HintKind, kind_for, label_for, placeholder_label
from lineage.hints.changes import suggest
from lineage.hints.content import Invalid
from lineage.hints.drafts import for_columns, for_values
from lineage.hints.runs import SeenRun
from lineage.models import Dataset, Gap, Hint


def suggest_from(run: SeenRun) -> None:
    """What may not be stored in a hint is not suggested."""
    schemas = {dataset.name: (dataset, columns) for dataset, columns in run.schemas()}
    lacking = Gap.objects.within(run.scope).filter(ended_at=None, code=GapCode.NO_SCHEMA, subject__in=[*schemas][:500])
    wrong = Hint.objects.within(run.scope).active().filter(subject__in=[*schemas][:500]).exclude(contradiction="")
    for name in sorted({*lacking.values_list("subject", flat=True), *wrong.values_list("subject", flat=True)}):
        dataset, columns = schemas[name]
        with suppress(Invalid):
            draft = for_columns(dataset, [{"name": column, "type": kind} for column, kind in columns], run.scope)
            suggest(
                draft, by=Hint.Suggester.RUN, reason=f"A run's event from {run.observation.producer} has this schema."
            )
    gaps = run.job.gaps.filter(ended_at=None).exclude(subject="").order_by("-pk")
    for gap in {gap.root_cause: gap for gap in gaps}.values():
        if kind_for(gap.code, gap.subject) in (*VALUE_KINDS, HintKind.ROWS):
            _suggest_values(gap, run)


def _suggest_values(gap: Gap, run: SeenRun) -> None:
    if given := run.argument(gap.subject):
        values, reason = [given], f"A run of {run.job} was given this argument."
    else:
        values, reason = [*_in_names(gap, run)], f"A run of {run.job} used datasets with this in their names."
    same = Q(jobs=run.job) | Q(scope=Hint.Scope.ACCOUNT, account=run.job.account, region=run.job.region)
    earlier = Hint.objects.filter(
        same, cause=gap.root_cause, state=Hint.State.SUGGESTED, suggested_by=Hint.Suggester.RUN
    )
    for content in earlier.values_list("content", flat=True) if values else ():
        values[:0] = content.get("values") or [cell for row in content["rows"] for cell in row.values()]
    with suppress(Invalid):
        # A run shows an argument of its own job only.
        is_own = kind_for(gap.code, gap.subject) in (HintKind.ARGUMENT, HintKind.VARIABLE)
        draft = for_values(gap, sorted(set(values)), Hint.Scope.JOBS if is_own else "")
        suggest(draft, by=Hint.Suggester.RUN, reason=reason)


def _in_names(gap: Gap, run: SeenRun) -> Iterator[str]:
    """What the run has in the place of the gap's placeholder, where that is the only one in a name."""
    placeholders = run.job.accesses.filter(current=True, dataset__kind=Dataset.Kind.PLACEHOLDER)
    names = [
        (re.split(r"\{([^{}]*)\}", name), writes)
        for name, writes in placeholders.values_list("dataset__name", "writes")
    ]
    for parts, writes in names:
        if len(parts) != 3 or placeholder_label(parts[1]) != label_for(gap.code, gap.subject):
            continue
        before, _, after = parts
        if before or after or [its for _, its in names].count(writes) == 1:
            pattern = re.compile(f"{re.escape(before)}({'[^/]+' if before or after else '.+'}){re.escape(after)}")
            yield from (
                found[1] for name, its in run.unexpected if its == writes and (found := pattern.fullmatch(name))
            )
