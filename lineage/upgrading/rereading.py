"""Analyses a job again from its stored files and arguments, since only an analysis knows what may be kept of them."""

from __future__ import annotations

from collections.abc import Mapping

from lineage.analysis import bundle, sandbox
from lineage.analysis.bundle import CatalogLookups
from lineage.analysis.redaction import REDACTED
from lineage.ingest.jobs.lookups import JobLookups
from lineage.models import Analysis, Job
from lineage.stored_files import stored_content


def reread(
    job: Job, analysis: Analysis, files: Mapping[str, str], catalog: CatalogLookups, analyser: sandbox.Analyser
) -> sandbox.Analysis:
    """`files` are the analysis's texts by URI, in the order in which it read them. So the first is its script."""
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
    return analyser.analyse(bundle.Bundle(started, JobLookups(job, _StoredFiles(files), catalog), *place))


class _StoredFiles:
    def __init__(self, texts: Mapping[str, str]) -> None:
        self._texts = texts

    def read(self, uri: str, limit: int) -> bytes:
        if (content := stored_content(self._texts, uri)) is None:
            raise bundle.Unavailable(f"{uri} is not stored")
        return content

    def keys(self, prefix: str) -> list[str]:
        return sorted(uri for uri in self._texts if uri.startswith(prefix))
