"""Makes hints from what a steward, a run or the model says. Nothing is stored yet."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from lineage.analysis.gap_codes import GapCode, root_cause
from lineage.analysis.hints import CELL, VALUE_KINDS, HintKind, label_for, placeholder_label, split_cell
from lineage.analysis.report import Json
from lineage.hints.content import Invalid, checked_columns, checked_effect, checked_rows, checked_values
from lineage.hints.offers import Offer, offer, sharing_jobs, values_in_use
from lineage.hints.parameters import subject_and_values
from lineage.models import Accounts, Artefact, Dataset, File, Gap, Hint, Job

_TAKES = {
    HintKind.COLUMNS: "This gap needs the columns of {}: give `dataset` and `columns`.",
    HintKind.FUNCTION: "This gap needs what a function of {} does: give `function` and `effect`.",
}


@dataclass(slots=True)
class Draft:
    hint: Hint
    jobs: list[Job]
    """Those that it is limited to."""


def for_values(gap: Gap, values: Sequence[Any], scope: str = "", jobs: Sequence[Job] = ()) -> Draft:
    offered = _offer(gap := _naming_gap(gap), *VALUE_KINDS, HintKind.ROWS)
    if offered.kind is HintKind.ROWS:
        rows = [one if isinstance(one, dict) else {offered.column: one} for one in values]
        return for_rows(gap, rows, scope, jobs, field="values")
    if offered.kind is HintKind.PARAMETER:
        subject, values = subject_and_values(offered.subject, values)
        offered = replace(offered, subject=subject)
    checked = checked_values(offered.subject, values)
    if not scope and offered.kind is HintKind.ARGUMENT and values_in_use(gap) - {*checked}:
        scope = Hint.Scope.JOBS  # another job has another value, so it is not one setting
    return _draft(gap, offered, {"values": checked}, scope, jobs)


def for_rows(
    gap: Gap, rows: Sequence[Mapping[str, Any]], scope: str = "", jobs: Sequence[Job] = (), field: str = "rows"
) -> Draft:
    """Keeps only the columns that the jobs' code or gaps name, since a steward may paste the whole table."""
    offered = _offer(gap := _naming_gap(gap), HintKind.ROWS)
    sharing = [gap.job, *sharing_jobs(gap, None)]
    files = File.objects.filter(analysis__job__in=sharing, analysis__current=True, borrowed=False)
    code = "\n".join(Artefact.objects.filter(pk__in=files.values("artefact")).values_list("text", flat=True)).lower()
    cells = Gap.objects.filter(job__in=sharing, subject__startswith=CELL).values_list("subject", flat=True)
    needed = {split_cell(subject)[1] for subject in cells}
    names = {name: name.strip().lower() for row in rows for name in row}
    kept = {name for name, key in names.items() if key in needed or re.search(rf"(?<!\w){re.escape(key)}(?!\w)", code)}
    if rows and offered.column not in names.values():
        raise Invalid(f"The gap needs the column `{offered.column}`, which the rows do not have.", field=field)
    checked = checked_rows([{name: cell for name, cell in row.items() if name in kept} for row in rows], field)
    return _draft(gap, offered, {"rows": checked}, scope, jobs)


def for_function(gap: Gap, name: str, effect: Mapping[str, Any], scope: str = "", jobs: Sequence[Job] = ()) -> Draft:
    """`name` is the function's as the job imports it, such as `helpers.clean`."""
    if not re.fullmatch(r"\w+(?:\.\w+)*", name) or len(name) > 255:
        raise Invalid("Name the function as in helpers.clean.", field="function")
    offered = Offer(HintKind.FUNCTION, name, "", (Hint.Scope.JOBS, Hint.Scope.ACCOUNT))
    return _draft(gap, offered, checked_effect(effect), scope, jobs)


def for_columns(dataset: Dataset, columns: Sequence[Mapping[str, Any]], accounts: Accounts = None) -> Draft:
    """With `accounts`, it holds only for their jobs."""
    if dataset.kind in Dataset.ASSETS:
        raise Invalid(f"{dataset} is a {dataset.kind}, which no job reads.", field="dataset")
    users = Job.objects.within(accounts).filter(accesses__dataset__in=dataset.all_names())
    owners = [dataset.account] if dataset.account else sorted(set(users.values_list("account", flat=True)))
    hint = Hint(
        kind=HintKind.COLUMNS,
        subject=dataset.name,
        cause=root_cause(GapCode.NO_SCHEMA, dataset.name),
        content={"columns": checked_columns(columns)},
        dataset=dataset,
        scope=Hint.Scope.DATASET,
        account=owners[0] if len(owners) == 1 or (owners and accounts is not None) else "",
        region=dataset.region,
        accounts=None if accounts is None else sorted(accounts),
    )
    if dataset.kind == Dataset.Kind.PLACEHOLDER and dataset.job:  # in another job, its name stands for other data
        hint.scope, hint.account = Hint.Scope.JOBS, dataset.job.account
        return Draft(hint, [dataset.job])
    return Draft(hint, [])


def _naming_gap(gap: Gap) -> Gap:
    """Values for the schema of `{TABLE}` are meant for the gap that lacks the name, if it has one unknown part."""
    labels = {*map(placeholder_label, re.findall(r"\{([^{}]*)\}", gap.subject))}
    if gap.code != GapCode.NO_SCHEMA or len(labels) != 1:
        return gap
    others = gap.job.gaps.filter(ended_at=None).exclude(code=GapCode.NO_SCHEMA)
    found = {one.root_cause: one for one in others if label_for(one.code, one.subject) in labels}
    return found.popitem()[1] if len(found) == 1 else gap


def _offer(gap: Gap, *kinds: HintKind) -> Offer:
    if (offered := offer(gap)).kind is None:
        raise Invalid(offered.why, field="gap")
    if offered.kind not in kinds:
        raise Invalid(_TAKES.get(offered.kind, "This gap needs the `values` of {}.").format(gap.subject), field="gap")
    return offered


def _draft(gap: Gap, offered: Offer, content: Json, scope: str, jobs: Sequence[Job]) -> Draft:
    scope = scope or (Hint.Scope.JOBS if jobs else offered.scopes[0])
    if scope not in offered.scopes:
        raise Invalid(f"The scope must be {' or '.join(offered.scopes)}. {offered.why}".strip(), field="scope")
    if jobs and scope != Hint.Scope.JOBS:
        raise Invalid("Jobs can be named only with the scope `jobs`.", field="jobs")
    sharing = set(sharing_jobs(gap, None)) if jobs else set()
    if other := next((job for job in jobs if job not in sharing and job != gap.job), None):
        raise Invalid(f"{other} has no gap with this cause in the same account and Region.", field="jobs")
    place = {"account": gap.job.account, "region": gap.job.region}
    hint = Hint(
        kind=str(offered.kind), subject=offered.subject, cause=gap.root_cause, content=content, scope=scope, **place
    )
    return Draft(hint, [*dict.fromkeys([gap.job, *jobs])] if scope == Hint.Scope.JOBS else [])
