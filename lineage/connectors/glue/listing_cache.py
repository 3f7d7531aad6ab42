"""A source's jobs and triggers with their arguments' real values, which are held in memory and never stored."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from lineage.analysis.report import Json
from lineage.aws.access import Access, Denied
from lineage.connectors.glue import jobs
from lineage.ingest.jobs.argument_sets import Start
from lineage.models import Scan

SCANS_HELD = 4


@dataclass(frozen=True, slots=True)
class Listed:
    definitions: Mapping[str, Json]
    triggers: Mapping[str, list[Start]] | None
    """By the job that they start. None if their listing is denied."""


# A worker takes up one scan many times, for half a minute each, and should list the source only once.
_held: dict[tuple[int, datetime], Listed] = {}


def listed(scan: Scan, access: Access) -> Listed:
    if found := _held.get((scan.pk, scan.created_at)):
        return found
    triggers = None
    with suppress(Denied):
        triggers = [*jobs.triggers(access)]
    return hold(scan, jobs.definitions(access), triggers)


def hold(scan: Scan, definitions: Mapping[str, Json], triggers: Iterable[Json] | None) -> Listed:
    starts = defaultdict(list)
    for trigger in sorted(triggers or (), key=lambda trigger: trigger["name"]):
        for action in trigger["starts"]:
            if action["kind"] == "job":
                starts[action["name"]].append(Start(action["arguments"]))
    _held[scan.pk, scan.created_at] = found = Listed(definitions, None if triggers is None else dict(starts))
    for key in [*_held][:-SCANS_HELD]:
        _held.pop(key, None)
    return found
