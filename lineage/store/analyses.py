"""Saves the row of each analysis with its files, and notes on the job when it was analysed and when it was edited."""

from collections.abc import Sequence
from datetime import datetime
from functools import cache
from typing import Any, NamedTuple

from lineage.models import Analysis, Job, rules_of
from lineage.store.digests import digester
from lineage.store.files import attach_files, code_of
from lineage.store.provenance import Entry
from lineage.store.text import storable


class Earlier(NamedTuple):
    """An analysis that is stored already."""

    pk: int
    key: str
    current: bool
    failed: bool
    analyser: Any
    """The analyser's version."""


def earlier_analyses(job: Job, origin: str, entries: Sequence[Entry]) -> list[Earlier]:
    """Those of the entries' reporters, oldest first."""
    rows = job.analyses.filter(origin=origin, key__among=[entry.key for entry in entries]).order_by("pk")
    return [Earlier(*row) for row in rows.values_list("pk", "key", "current", "failed", "inputs__analyser")]


def has_new_analyser(entries: Sequence[Entry], earlier: Sequence[Earlier]) -> bool:
    versions = {entry.key: entry.provenance.inputs.get("analyser") for entry in entries}
    return any(one.current and one.analyser != versions[one.key] for one in earlier)


def save_analyses(
    job: Job, origin: str, entries: Sequence[Entry], earlier: Sequence[Earlier], now: datetime
) -> list[Analysis]:
    """Makes each entry its reporter's current analysis. The caller has locked the job."""
    rules, current = rules_of(origin), {one.key: one.pk for one in earlier if one.current}
    if current and not rules.cumulative:
        Analysis.objects.filter(pk__among=[one.pk for one in earlier if one.current]).update(current=False)
    analyses, digest = [], cache(digester)
    for report, key, provenance in entries:
        digests = {name: digest()(value) for name, value in provenance.arguments.items()}
        analysis = Analysis(
            # A producer reports every run, and has no files to keep, so all its reports share one row.
            pk=current.get(key) if rules.cumulative else None,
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
        analysis.save()
        if provenance.hints:
            analysis.hints.set(provenance.hints)
        attach_files(analysis, report, provenance.files, provenance.borrowed)
        analyses.append(analysis)
    if rules.reads_definition and analyses:
        sound = {one.key: one for one in earlier if not one.failed}
        if any(_is_edited(sound[one.key], one) for one in analyses if one.key in sound and not one.failed):
            job.code_changed_at = now
        job.analysed_at, job.deleted_at = now, None
        job.save(update_fields=["analysed_at", "code_changed_at", "deleted_at"])
    return analyses


def _is_edited(previous: Earlier, analysis: Analysis) -> bool:
    before, after = code_of(Analysis(pk=previous.pk)), code_of(analysis)
    if previous.analyser != analysis.inputs.get("analyser") and (both := before.keys() & after.keys()):
        # Another version of the analyser may read more of the same job's files, or fewer.
        replaced = before.keys() - both and after.keys() - both
        return bool(replaced) or any(before[uri] != after[uri] for uri in both)
    return before != after
