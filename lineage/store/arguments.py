"""What is stored of an analysis's arguments."""

from __future__ import annotations

import re
from collections.abc import Mapping

from lineage.analysis import sandbox
from lineage.analysis.redaction import REDACTED, is_secret_name, redact
from lineage.models import Dataset, Job

_S3_PATH = re.compile(r"s3[an]?://[\w./-]{3,1000}")


def kept_arguments(job: Job, analysis: sandbox.Analysis, arguments: Mapping[str, str]) -> dict[str, str]:
    """Every argument's name, with as much of its value as lineage rests on."""
    kept = {name: analysis.partial_arguments.get(name, REDACTED) for name in arguments}
    if analysis.report.failed and arguments:
        kept |= _naming_data(job, arguments)
    return kept | {name: value for name, value in arguments.items() if name in analysis.kept_arguments}


def _naming_data(job: Job, arguments: Mapping[str, str]) -> dict[str, str]:
    """S3 paths and the catalog's names, which the model needs for a script that the analyser cannot read, as in Scala.

    They are compared here, since a value in a query could reach the database's log.
    """
    tables = Dataset.objects.filter(account=job.account, region=job.region, catalogued=True)
    names = {part for name in tables.values_list("name", flat=True) for part in (name, *name.split(".", 1))}
    return {
        name: redact(value)
        for name, value in arguments.items()
        if (value.lower() in names or _S3_PATH.fullmatch(value)) and not is_secret_name(name)
    }
