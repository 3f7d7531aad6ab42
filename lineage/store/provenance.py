"""Describes what a report was made from, and decides which argument values may be stored with it."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from lineage.analysis.redaction import REDACTED, is_secret_name, redact
from lineage.analysis.report import Json, Report
from lineage.analysis.sandbox import Analysis, Lookup, SourceFile
from lineage.models import Dataset, Job

_S3_PATH = re.compile(r"s3[an]?://[\w./-]{3,1000}")


@dataclass(frozen=True, slots=True)
class Provenance:
    """What a report was made from. A reporter gives only the parts that it has."""

    files: Sequence[SourceFile] = ()
    lookups: Sequence[Lookup] = ()
    arguments: Mapping[str, str] = field(default_factory=dict)
    """The real values. They are stored only as keyed digests, unless the next two fields allow more."""
    kept_arguments: Collection[str] = ()
    """The names of the arguments whose values may be stored."""
    partial_arguments: Mapping[str, str] = field(default_factory=dict)
    """The part that may be stored of other arguments."""
    digests: Mapping[str, str] = field(default_factory=dict)
    """These replace the arguments' own digests, as for a run's date or a value that the caller does not have."""
    inputs: Json = field(default_factory=dict)
    """Anything else that the reporter needs in order to tell later whether the job has changed."""
    borrowed: Collection[str] = ()
    """The URIs of the files that the evidence cites, but that are not the job's code."""
    hints: Collection[int] = ()
    """The ids of the hints that the report rests on."""
    answers: Mapping[str, int] = field(default_factory=dict)
    """The root causes of the gaps that hints have closed, each with its hint's id."""

    @classmethod
    def of(
        cls,
        analysis: Analysis,
        arguments: Mapping[str, str],
        digests: Mapping[str, str] | None = None,
        inputs: Json | None = None,
    ) -> Provenance:
        """Returns the provenance of a report that the analyser made."""
        kept, partial = analysis.kept_arguments, analysis.partial_arguments
        given = analysis.files, analysis.lookups, arguments, kept, partial, digests or {}, inputs or {}
        return cls(*given, hints=analysis.hints, answers=analysis.answers)

    def owns(self, file: SourceFile) -> bool:
        return file.uri not in self.borrowed

    def stored_arguments(self, job: Job, failed: bool) -> dict[str, str]:
        """Returns every argument's name, with as much of its value as the lineage depends on."""
        kept = {name: self.partial_arguments.get(name, REDACTED) for name in self.arguments}
        if failed and self.arguments:
            kept |= _naming_data(job, self.arguments)
        return kept | {name: value for name, value in self.arguments.items() if name in self.kept_arguments}


class Entry(NamedTuple):
    """One reporter's report."""

    report: Report
    key: str = ""
    provenance: Provenance = Provenance()


def _naming_data(job: Job, arguments: Mapping[str, str]) -> dict[str, str]:
    """Returns the S3 paths and catalog names, which the model needs for a script that the analyser cannot read.

    They are compared here, since a value in a query could reach the database's log.
    """
    tables = Dataset.objects.filter(account=job.account, region=job.region, catalogued=True)
    names = {part for name in tables.values_list("name", flat=True) for part in (name, *name.split(".", 1))}
    return {
        name: redact(value)
        for name, value in arguments.items()
        if (value.lower() in names or _S3_PATH.fullmatch(value)) and not is_secret_name(name)
    }
