"""Redacts one job's arguments, files and reports. Its edges, fingerprints and verdicts stay as they are."""

import json
from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

from lineage.analysis import bundle, sandbox
from lineage.analysis.bundle import CatalogLookups
from lineage.analysis.redaction import REDACTED, redact, redact_arguments
from lineage.ingest.jobs.lookups import JobLookups
from lineage.models import Analysis, Artefact, Claim, Job, Origin, Revision
from lineage.models.text_columns import each_text
from lineage.store.provenance import Provenance
from lineage.stored_files import StoredFiles
from lineage.upgrading import arguments
from lineage.upgrading.files import NewTexts, without_analysis
from lineage.upgrading.removed import Removed
from lineage.upgrading.rows import rewrite

FROM_CODE = (Origin.STATIC, Origin.MODEL)


class _Kept(NamedTuple):
    """What may stay stored of one analysis."""

    arguments: dict[str, str]
    excerpts: dict[str, str]
    """By URI, those that differ from the file's shared text."""


def upgrade_job(job: Job, catalog: CatalogLookups, analyser: sandbox.Analyser, texts: NewTexts) -> Removed:
    removed = Removed()
    kept: dict[int, dict[str, str]] = {}
    by_inputs: dict[str, _Kept] = {}
    for analysis in job.analyses.filter(origin__in=FROM_CODE).defer("lookups").order_by("pk"):
        own_files = analysis.files.filter(borrowed=False)
        hashes = dict(own_files.order_by("pk").values_list("uri", "artefact"))
        if (inputs := json.dumps([hashes, analysis.arguments])) not in by_inputs:
            stored = Artefact.objects.in_bulk(hashes.values())
            files = {uri: stored[sha256] for uri, sha256 in hashes.items()}
            new = _analyse_again(job, analysis, {uri: file.text for uri, file in files.items()}, catalog, analyser)
            removed.add_report(new.report)
            by_inputs[inputs] = _Kept(_arguments(job, analysis, new, removed), _excerpts(files, new, texts, removed))
        kept[analysis.pk] = by_inputs[inputs].arguments
        for uri, excerpt in by_inputs[inputs].excerpts.items():
            own_files.filter(uri=uri).update(excerpt=excerpt)
    arguments.upgrade_job(job, kept)
    _upgrade_definition(job)
    _upgrade_reports(job, removed)
    return removed


def _arguments(job: Job, old: Analysis, new: sandbox.Analysis, removed: Removed) -> dict[str, str]:
    kept = Provenance.of(new, old.arguments).stored_arguments(job, new.report.failed)
    for name, value in old.arguments.items():
        removed.add_argument(name, value, kept[name])
    return kept


def _excerpts(files: dict[str, Artefact], new: sandbox.Analysis, texts: NewTexts, removed: Removed) -> dict[str, str]:
    read, excerpts = {file.uri: file for file in new.files}, {}
    for position, (uri, old) in enumerate(files.items()):
        file = read.get(uri) or without_analysis(uri, old.sha256, old.text, is_script=position == 0)
        texts.add(old.sha256, old.text, file)
        (removed.add_data if file.is_excerpt else removed.add_code)(old.text, file.text)
        if excerpt := texts.own_excerpt(old.sha256, file):
            excerpts[uri] = excerpt
    return excerpts


def _upgrade_definition(job: Job) -> None:
    job.refresh_from_db(fields=["definition"])
    for key in job.definition.keys() & {"Description", "Sql"}:
        job.definition[key] = redact(job.definition[key], code=key == "Sql")
    job.tags = redact_arguments(job.tags)
    job.save(update_fields=["definition", "tags"])


def _upgrade_reports(job: Job, removed: Removed) -> None:
    sentence, transformation = cache(removed.sentence), cache(removed.transformation)
    for model in (Claim, Revision):
        rows = model.objects.filter(relationship__job=job, origin__in=FROM_CODE)
        rewrite(rows.exclude(transformation=""), "transformation", lambda row: transformation(row.transformation))
        rewrite(rows, "reasons", lambda row: each_text(row.reasons, sentence))
    rewrite(job.gaps.all(), "reason", lambda gap: sentence(gap.reason))
    rewrite(job.gaps.all(), "subject", lambda gap: sentence(gap.subject))
    failed = job.analyses.filter(inputs__has_key="failure")
    rewrite(failed, "inputs", lambda row: row.inputs | {"failure": sentence(row.inputs["failure"])})


def _analyse_again(
    job: Job, analysis: Analysis, files: Mapping[str, str], catalog: CatalogLookups, analyser: sandbox.Analyser
) -> sandbox.Analysis:
    """Analyses the stored files and arguments, since only an analysis knows what may be kept of them.

    `files` are the texts by URI, in the order in which they were read, so the first is the script.
    """
    started = bundle.Job(
        job.name,
        script=next(iter(files), ""),
        arguments={name: value for name, value in analysis.arguments.items() if value != REDACTED},
        command=job.definition.get("Command", {}).get("Name") or "glueetl",
        dialect=job.definition.get("Dialect", "spark"),
        dated=tuple(analysis.inputs.get("dated", ())),
        withheld=tuple(name for name, value in analysis.arguments.items() if value == REDACTED),
    )
    place = (job.account, job.region) if job.account.strip("0") else (None, None)
    return analyser.analyse(bundle.Bundle(started, JobLookups(job, StoredFiles(files), catalog), *place))
