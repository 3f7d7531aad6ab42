"""The distinct ways in which a job is started: its defaults, each trigger's arguments, and those of recent runs."""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Mapping

from lineage.analysis.bundle import Job
from lineage.analysis.report import Json

DEFAULTS = ""
"""The key of a start that overrides nothing."""

_YEAR, _MONTH, _DAY = r"(?:19|20)\d\d", r"(?:0[1-9]|1[0-2])", r"(?:0[1-9]|[12]\d|3[01])"
_TIME = r"(?:[T _/-]\d\d(?:[:_/-]?\d\d){0,2}(?:\.\d+)?(?:Z|[+-]\d\d:?\d\d)?)?"
_OF_ONE_RUN = re.compile(
    rf"[0-9a-f]{{8}}(?:-[0-9a-f]{{4}}){{3}}-[0-9a-f]{{12}}|[jw]r_[0-9a-f]{{32,}}|^1\d{{9}}(?:\d{{3}})?$|^{_YEAR}{_MONTH}$"
    rf"|(?<!\d)(?:{_YEAR}[-/_.]\d\d?[-/_.]\d\d?{_TIME}|\d\d?[-/.]\d\d?[-/.]{_YEAR}|{_YEAR}[-/]{_MONTH}"
    rf"|{_YEAR}{_MONTH}{_DAY}(?:\d\d|\d{{6}}|{_TIME}))(?!\d)"
    r"|(?<![a-z])(?:year|month|day|hour)=\d+",
    re.IGNORECASE,
)
_DATE_PART = re.compile(r"(?:^|[-_])(?:year|month|week|day|hour|minute|yyyy|mm|dd|hh)$", re.IGNORECASE)
_DAY_FOLDER = re.compile(rf"s3[an]?://[^,]+?/{_YEAR}[-_/]?{_MONTH}[-_/]?{_DAY}(?:/[^,]*)?$")
# Glue's own switches, which bear on how a job runs and not on what it reads or writes.
_OPERATIONAL = re.compile(
    r"--(?:job-bookmark-.*|continuous-log-.*|spark-event-logs-path|JOB_(?:RUN_)?ID|WORKFLOW_RUN_ID"
    r"|enable-(?:auto-scaling|continuous-.*|job-insights|metrics|observability-metrics|spark-ui))"
)


def key_of(definition: Json, overrides: Mapping[str, str]) -> str:
    """The same for all starts of a job that differ only in dates, run ids and Glue's switches."""
    defaults = Job.from_glue(definition).arguments
    changed = {
        name: undated(name, value)
        for name, value in Job.from_glue(definition, overrides).arguments.items()
        if value != defaults.get(name) and not _OPERATIONAL.fullmatch(name)
        if name not in defaults or undated(name, value) != undated(name, defaults[name])
    }
    return digest(changed)[:16] if changed else DEFAULTS


def dated(overrides: Mapping[str, str]) -> tuple[str, ...]:
    """The arguments that are a run's date, or a path with one. The analyser keeps those dates out of names."""
    given = {name: value for name, value in sorted(overrides.items()) if not _OPERATIONAL.fullmatch(name)}
    return tuple(name for name, value in given.items() if undated(name, value) == "{date}" or _DAY_FOLDER.match(value))


def undated(name: str, value: str) -> str:
    return "{date}" if value.isdecimal() and _DATE_PART.search(name) else _OF_ONE_RUN.sub("{date}", value)


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
