"""Runs the checks. A new one adds a line."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from importlib.metadata import version

from django.db import Error

from appliance.doctor import host, outside, stores
from appliance.doctor.findings import Finding, Findings, Health, Probe, cause_of, settled
from lineage.analysis.report import Json
from lineage.models import Scope

SECONDS, SECONDS_EACH = 6, 0.3
"""How long the probes have together: each AWS session takes the processor a moment."""


def examine(scope: Scope = None) -> Json:
    database = stores.database()
    readable = database.state == Health.OK

    def run(name: str, check: Callable[[], Findings], *, reads: bool = False) -> list[Finding | Probe]:
        if reads and database.state == Health.OFF:
            return [Finding(name, Health.OFF, "Headwater has not been used yet.")]
        if reads and not readable:
            return [Finding(name, Health.UNKNOWN, "This is known only from the database.")]
        try:
            return [*check()]
        except Error as error:
            return [stores.unusable(name, error)]
        except OSError as error:
            return [Finding(name, Health.FAILED, cause_of(error))]

    found = [
        *run("folder", host.folder),
        database,
        *(run("backups", stores.backups) if readable else ()),
        *run("worker", stores.work, reads=True),
        *run("neo4j", partial(stores.neo4j, compare=readable)),
        *run("model", outside.model),
        *run("aws", partial(outside.aws, scope), reads=True),
        *run("sign-on", outside.sign_on),
        *run("export", partial(outside.exports, scope), reads=True),
        *run("certificate", host.certificate),
    ]
    findings = settled(found, SECONDS + SECONDS_EACH * sum(isinstance(one, Probe) for one in found))
    worst = next(
        (state for state in (Health.FAILED, Health.WARNING) if any(f.state == state for f in findings)), Health.OK
    )
    return {"state": worst, "version": version("headwater"), "checks": [asdict(finding) for finding in findings]}
