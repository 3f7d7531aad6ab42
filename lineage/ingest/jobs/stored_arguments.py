"""What is stored of arguments outside an analysis, which alone knows whether lineage rests on a value.

A job's definition has their names, a trigger has nothing of them, and a run has what its analysis has.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from datetime import datetime

from lineage.analysis import bundle
from lineage.analysis.redaction import REDACTED
from lineage.analysis.report import Json
from lineage.ingest.jobs.run_dates import undated
from lineage.models import Analysis, Job
from lineage.store.text import storable

KEY_LENGTH = 20


def stored_definition(definition: Json) -> Json:
    script = bundle.Job.from_glue({"Name": "", **definition}).script
    lists = ("DefaultArguments", "NonOverridableArguments")
    command = definition.get("Command", {}) | {"ScriptLocation": script}
    names = {key: stored_arguments(definition[key]) for key in lists if key in definition}
    for arguments in names.values():
        arguments.pop("--scriptLocation", None)
    stored: Json = storable(definition | names | {"Command": command})
    return stored


def stored_actions(actions: Iterable[Json]) -> list[Json]:
    return [{"kind": action["kind"], "name": action["name"]} for action in actions]


def stored_arguments(
    arguments: Mapping[str, str], analysis: Analysis | None = None, at: datetime | None = None
) -> dict[str, str]:
    """Each name, with its value if the analysis keeps that, or one that differs only in the date of a run `at` then."""
    kept = analysis.arguments if analysis else {}

    def stored(name: str, value: str) -> str:
        own = str(kept.get(name, REDACTED))
        if REDACTED in own:
            return own if value else ""
        return value if not value or undated(name, value, at) == undated(name, own, at) else REDACTED

    found: dict[str, str] = storable({name: stored(name, value) for name, value in arguments.items()})
    return found


def stored_key(job: Job, key: str, digest: Callable[[str], str]) -> str:
    """Viewers see it, so it is keyed, and says nothing of another job's arguments."""
    return key and digest(f"{job.pk} {key}")[:KEY_LENGTH]
