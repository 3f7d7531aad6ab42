"""Decides which values of a run's arguments are stored: only those that its analysis says lineage rests on.

So values stay in memory until the job has been analysed, and a run is stored after its analysis.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from datetime import datetime

from lineage.analysis.redaction import REDACTED
from lineage.ingest.jobs.run_dates import undated
from lineage.models import Analysis, Job
from lineage.store.text import storable

KEY_LENGTH = 20


def stored_arguments(
    arguments: Mapping[str, str], analysis: Analysis | None = None, at: datetime | None = None
) -> dict[str, str]:
    """Redacts each value unless the analysis keeps it, or keeps one that differs only in the run's date."""
    kept = analysis.arguments if analysis else {}

    def stored(name: str, value: str) -> str:
        own = str(kept.get(name, REDACTED))
        if REDACTED in own:
            return own if value else ""
        return value if not value or undated(name, value, at) == undated(name, own, at) else REDACTED

    found: dict[str, str] = storable({name: stored(name, value) for name, value in arguments.items()})
    return found


def stored_key(job: Job, key: str, digest: Callable[[str], str]) -> str:
    """Returns a keyed digest of an argument set's key. Viewers see it, so it must reveal no job's arguments."""
    return key and digest(f"{job.pk} {key}")[:KEY_LENGTH]
