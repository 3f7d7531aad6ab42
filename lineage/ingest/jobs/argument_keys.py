"""What tells one way of starting a job from another."""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Collection, Mapping
from datetime import datetime
from functools import lru_cache

from lineage.analysis.bundle import Job
from lineage.analysis.redaction import redact_arguments
from lineage.analysis.report import Json
from lineage.ingest.jobs.run_dates import is_dated, undated

DEFAULTS = ""
"""The key of a start that overrides nothing."""

# Glue's own switches, which bear on how a job runs and not on what it reads or writes.
_OPERATIONAL = re.compile(
    r"--(?:job-bookmark-.*|continuous-log-.*|spark-event-logs-path|JOB_(?:RUN_)?ID|WORKFLOW_RUN_ID"
    r"|enable-(?:auto-scaling|continuous-.*|job-insights|metrics|observability-metrics|spark-ui))"
)


def key_of(
    definition: Json, overrides: Mapping[str, str], at: datetime | None = None, significant: Collection[str] = ()
) -> str:
    """The same for all starts of a job that differ only in dates, run ids, secrets and Glue's switches.

    `at` is when the run began. A `significant` argument is no mere secret, whatever it looks like.
    The result is a plain hash of values, so it is stored only as `withholding.stored_key` gives it.
    """

    def essence(name: str, value: str) -> str:
        return undated(name, value, at) if name in significant else _without_secrets(name, undated(name, value, at))

    defaults = Job.from_glue(definition).arguments
    changed = {
        name: essence(name, value)
        for name, value in differences(definition, overrides).items()
        if not _OPERATIONAL.fullmatch(name)
    }
    changed = {
        name: value for name, value in changed.items() if name not in defaults or value != essence(name, defaults[name])
    }
    return digest(changed)[:16] if changed else DEFAULTS


def differences(definition: Json, overrides: Mapping[str, str]) -> dict[str, str]:
    """The overrides that take effect and are not the defaults."""
    defaults, started = (Job.from_glue(definition, given).arguments for given in ({}, overrides))
    return {name: value for name, value in started.items() if value != defaults.get(name)}


def dated(overrides: Mapping[str, str], at: datetime | None = None) -> tuple[str, ...]:
    given = ((name, value) for name, value in sorted(overrides.items()) if not _OPERATIONAL.fullmatch(name))
    return tuple(name for name, value in given if is_dated(name, value, at))


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


@lru_cache(maxsize=1000)
def _without_secrets(name: str, value: str) -> str:
    return redact_arguments({name: value})[name]
