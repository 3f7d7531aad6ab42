"""Flags the hints that the catalog, a job's code or a run contradicts, and stops using them where they are wrong."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator

from django.db import transaction

from lineage.analysis.bundle import PER_RUN, UNKNOWN
from lineage.analysis.frames import types
from lineage.analysis.hints import HintKind
from lineage.analysis.redaction import REDACTED
from lineage.analysis.report import hints_cited
from lineage.hints.queue import HINTED_JOBS, analyse_waiting, queue, queue_jobs_of
from lineage.hints.runs import SeenRun
from lineage.models import Access, Analysis, Claim, Column, Hint, Job, Origin
from lineage.signals import hint_contradicted

_NAMED = 5


def compare_with_store() -> None:
    """For after a scan or an import, which may bring a table's schema, a path's writer or a job's real argument."""
    hints = [*Hint.objects.active().filter(kind__in=[HintKind.COLUMNS, HintKind.ARGUMENT]).select_related("dataset")]
    if not hints:
        return
    waiting = HINTED_JOBS.tasks.count()
    if described := [hint for hint in hints if hint.dataset and not hint.contradiction]:
        _compare_schemas(described)
    if arguments := {hint.pk: hint for hint in hints if hint.kind == HintKind.ARGUMENT}:
        _compare_arguments(arguments)
    if HINTED_JOBS.tasks.count() > waiting:  # a command that scans or imports has no worker beside it
        analyse_waiting()


def compare_with_run(run: SeenRun) -> None:
    if not Hint.objects.active().exists():
        return
    for dataset, columns in run.schemas():
        for hint in Hint.objects.active().filter(dataset__in=dataset.all_names(), contradiction=""):
            # A run may read only some of the columns.
            if (run.scope is None or hint.account in run.scope) and (extra := _lacking(hint, dict(columns))):
                _flag(hint, f"A run showed columns that the hint lacks: {_listed(extra)}.")
    used = Hint.objects.active().filter(analyses__job=run.job, analyses__current=True, dataset=None)
    for hint in used.exclude(kind=HintKind.FUNCTION).distinct():
        if hint.kind == HintKind.ARGUMENT and (value := run.argument(hint.subject)):
            if value not in hint.content["values"]:
                _flag(hint, f"A run of {run.job} was given {hint.subject} = {value}.", run.job)
        elif other := next(_in_place_of_hinted(hint, run), None):
            # One more row of a control table does not show that the others are wrong.
            overruled = None if hint.kind == HintKind.ROWS else run.job
            _flag(hint, f"A run of {run.job} used {other}, which none of the hint's values gives.", overruled)


def _compare_schemas(hints: Collection[Hint]) -> None:
    nodes = {hint: hint.dataset.merged_into_id or hint.dataset.pk for hint in hints if hint.dataset}
    listed, written = defaultdict[int, dict[str, str]](dict), defaultdict[int, set[str]](set)
    columns = Column.objects.filter(dataset__among=nodes.values(), position__isnull=False)
    for node, name, kind, keys in columns.values_list("dataset", "name", "type", "dataset__partition_keys"):
        listed[node][name] = "" if name in keys else kind or "?"
    writes = Access.objects.filter(dataset__among=nodes.values(), writes=True, current=True, complete=True)
    for node, given, evidence in writes.filter(origin=Origin.STATIC).values_list("dataset", "columns", "evidence"):
        written[node].update(() if hints_cited(evidence) else (name for name, _ in given))
    for hint, node in nodes.items():
        if any(listed[node].values()):
            if differences := [*_differences(hint, listed[node])]:
                _flag(hint, f"The catalog now lists this table, and {'; '.join(differences)}.")
        elif hint.account and (extra := _lacking(hint, written[node])):
            _flag(hint, f"A job writes {len(extra)} column{'s' * (len(extra) > 1)} there that the hint lacks.")


def _differences(hint: Hint, listed: dict[str, str]) -> Iterator[str]:
    """A partition key has no type here. A hint need not have it, since it is in no file's header."""
    given = {column["name"].lower(): column["type"] for column in hint.content["columns"]}
    if extra := [name for name, kind in listed.items() if kind and name not in given]:
        yield f"it also has {_listed(extra)}"
    if absent := [name for name in given if name not in listed]:
        yield f"it does not have {_listed(absent)}"
    kinds = ((name, kind or None, types.parse(listed.get(name))) for name, kind in given.items())
    if retyped := [name for name, old, new in kinds if not (types.widens(old, new) or types.widens(new, old))]:
        yield f"it has another type for {_listed(retyped)}"


def _compare_arguments(hints: dict[int, Hint]) -> None:
    """A value that the job already had when the hint was given is no news to its author."""
    uses = set(Hint.analyses.through.objects.filter(hint__among=hints).values_list("hint", "analysis__job"))
    uses -= set(Hint.overruled_in.through.objects.filter(hint__among=hints).values_list("hint", "job"))
    analyses = Analysis.objects.filter(job__among={job for _, job in uses}, origin=Origin.STATIC).order_by("created_at")
    first_seen: dict[tuple[int, str], dict[str, Analysis]] = defaultdict(dict)
    names = sorted({hint.subject for hint in hints.values()})
    for analysis in analyses.filter(arguments__has_any_keys=names).only("job", "arguments", "created_at"):
        for name in analysis.arguments.keys() & names:
            first_seen[analysis.job_id, name].setdefault(analysis.arguments[name], analysis)
    for hint, job in ((hints[pk], job) for pk, job in sorted(uses)):
        for value, analysis in first_seen[job, hint.subject].items():
            is_known = value and not any(part in value for part in (REDACTED, UNKNOWN, PER_RUN))
            if is_known and value not in hint.content["values"] and analysis.created_at > hint.created_at:
                _flag(hint, f"{analysis.job} is now started with {hint.subject} = {value}.", analysis.job)
                break


def _in_place_of_hinted(hint: Hint, run: SeenRun) -> Iterator[str]:
    """The run's datasets that the analysis lacks, and whose names differ from a hinted one only in the hint's value."""
    if not run.unexpected:
        return
    cells = hint.content.get("values") or [cell for row in hint.content["rows"] for cell in row.values() if cell]
    words = {word.strip("/").lower() for cell in map(str, cells) for word in (cell, *re.findall(r"[\w./:-]+", cell))}
    hinted = re.compile("|".join(map(re.escape, sorted(filter(None, words), key=len, reverse=True))))
    claims = Claim.objects.filter(relationship__job=run.job, origin=Origin.STATIC, relationship__category="table")
    has_gaps = run.job.gaps.open().exists()
    for evidence, *ends in claims.values_list("evidence", "relationship__source__name", "relationship__target__name"):
        for writes, name in enumerate(ends) if hint.pk in hints_cited(evidence) else ():
            parts = re.split(rf"(?<![a-z0-9])(?:{hinted.pattern})(?![a-z0-9])", name.lower())
            if len(parts) > 1 and (any(parts) or not has_gaps):
                pattern = re.compile(("[^/]+" if any(parts) else ".+").join(map(re.escape, parts)))
                yield from (
                    other for other, its in run.unexpected if its == writes and pattern.fullmatch(other.lower())
                )


def _lacking(hint: Hint, names: Iterable[str]) -> list[str]:
    given = {column["name"].lower() for column in hint.content["columns"]}
    return [name for name in names if name.lower() not in given]


def _listed(names: list[str]) -> str:
    return ", ".join(names[:_NAMED]) + f" and {len(names) - _NAMED} more" * (len(names) > _NAMED)


@transaction.atomic
def _flag(hint: Hint, contradiction: str, overruled_in: Job | None = None) -> None:
    """A hint on columns then holds for no job. One on values still holds for those that have not contradicted it."""
    if Hint.objects.filter(pk=hint.pk, contradiction="").update(contradiction=contradiction) or overruled_in:
        hint_contradicted.send(Hint, hint=hint, contradiction=contradiction)
    if overruled_in:
        hint.overruled_in.add(overruled_in)
        queue([overruled_in.pk])
    elif hint.dataset_id:
        queue_jobs_of(hint)
