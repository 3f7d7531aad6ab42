"""Saves the row of each analysis with its files, and notes on the job when it was analysed and when it was edited."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime
from functools import cache
from typing import Any, NamedTuple

from lineage.models import Analysis, Job, rules_of
from lineage.models.base import overwrite
from lineage.signals import analysed
from lineage.store.digests import digester
from lineage.store.files import attach_files, code_of
from lineage.store.provenance import Entry
from lineage.store.text import storable

Entries = Mapping[Job, Sequence[Entry]]
_REPLACED = ["arguments", "digests", "inputs", "lookups", "removals", "failed", "created_at"]


class Earlier(NamedTuple):
    """An analysis that is stored already."""

    pk: int
    key: str
    current: bool
    failed: bool
    analyser: Any
    """The analyser's version."""


def earlier_analyses(entries: Entries, origin: str) -> dict[int, list[Earlier]]:
    """Those of the entries' reporters, oldest first, by the id of each job that has any."""
    reporters = {(job.pk, entry.key) for job, own in entries.items() for entry in own}
    jobs, keys = {job for job, _ in reporters}, {key for _, key in reporters}
    rows = Analysis.objects.filter(job__among=jobs, origin=origin, key__among=keys).order_by("pk")
    found = defaultdict(list)
    for job, pk, key, *rest in rows.values_list("job", "pk", "key", "current", "failed", "inputs__analyser"):
        if (job, key) in reporters:
            found[job].append(Earlier(pk, key, *rest))
    return found


def has_new_analyser(entries: Sequence[Entry], earlier: Sequence[Earlier]) -> bool:
    versions = {entry.key: entry.provenance.inputs.get("analyser") for entry in entries}
    return any(one.current and one.analyser != versions[one.key] for one in earlier)


def save_analyses(
    entries: Entries, origin: str, earlier: Mapping[int, Sequence[Earlier]], now: datetime
) -> list[tuple[Analysis, Entry]]:
    """Makes each entry its reporter's current analysis. The caller has locked the jobs."""
    rules, digest = rules_of(origin), cache(digester)
    current = {(job, one.key): one.pk for job, own in earlier.items() for one in own if one.current}
    if current and not rules.cumulative:
        Analysis.objects.filter(pk__among=current.values()).update(current=False)
    saved = []
    for job, entry in ((job, entry) for job, own in entries.items() for entry in own):
        report, key, provenance = entry
        digests = {name: digest()(value) for name, value in provenance.arguments.items()}
        analysis = Analysis(
            # A producer reports every run, and has no files to keep, so all its reports share one row.
            pk=current.get((job.pk, key)) if rules.cumulative else None,
            job=job,
            origin=origin,
            key=key,
            arguments=storable(provenance.stored_arguments(job, report.failed)),
            digests=storable(digests | dict(provenance.digests)),
            inputs=storable(provenance.inputs),
            lookups=storable([(lookup.method, lookup.arguments, lookup.digest) for lookup in provenance.lookups]),
            removals=storable([*map(str, report.removals)]),
            failed=report.failed,
            created_at=now,
        )
        saved.append((analysis, entry))
    analyses = [analysis for analysis, _ in saved]
    if any(analysis.pk is None for analysis in analyses):
        analysed.send(Analysis)
    overwrite(Analysis, analyses, _REPLACED)
    for analysis, entry in saved:
        if entry.provenance.hints:
            analysis.hints.set(entry.provenance.hints)
    attach_files(saved)
    if rules.reads_definition:
        _note_on_jobs(analyses, earlier, now)
    return saved


def _note_on_jobs(analyses: Sequence[Analysis], earlier: Mapping[int, Sequence[Earlier]], now: datetime) -> None:
    sound = {(job, one.key): one for job, own in earlier.items() for one in own if not one.failed}
    for analysis in analyses:
        job, previous = analysis.job, sound.get((analysis.job_id, analysis.key))
        if previous and not analysis.failed and job.code_changed_at != now and _is_edited(previous, analysis):
            job.code_changed_at = now
            job.save(update_fields=["code_changed_at"])
        job.analysed_at, job.deleted_at = now, None
    Job.objects.filter(pk__among={one.job_id for one in analyses}).update(analysed_at=now, deleted_at=None)


def _is_edited(previous: Earlier, analysis: Analysis) -> bool:
    before, after = code_of(Analysis(pk=previous.pk)), code_of(analysis)
    if previous.analyser != analysis.inputs.get("analyser") and (both := before.keys() & after.keys()):
        # Another version of the analyser may read more of the same job's files, or fewer.
        replaced = before.keys() - both and after.keys() - both
        return bool(replaced) or any(before[uri] != after[uri] for uri in both)
    return before != after
