"""Lists the health checks and runs them. The database is checked first, and then all other servers at once."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from importlib.metadata import version

from django.db import Error

from appliance.doctor import databases, external_services, host
from appliance.doctor.findings import Finding, Findings, Health, Probe, await_findings, cause_of
from lineage.analysis.report import Json
from lineage.models import Accounts

SECONDS, SECONDS_EACH = 6, 0.3
"""The time limit that all probes share, and the extra time for each, since creating an AWS session takes CPU."""


def run_checks(scope: Accounts = None) -> Json:
    database = databases.database()
    readable = database.state == Health.OK

    def run(name: str, check: Callable[[], Findings], *, reads: bool = False) -> list[Finding | Probe]:
        if reads and database.state == Health.OFF:
            return [Finding(name, Health.OFF, "Headwater has not been used yet.")]
        if reads and not readable:
            return [Finding(name, Health.UNKNOWN, "This cannot be checked until the database works.")]
        try:
            return [*check()]
        except Error as error:
            return [databases.unusable(name, error)]
        except OSError as error:
            return [Finding(name, Health.FAILED, cause_of(error))]

    found = [
        *run("folder", host.folder),
        database,
        *(run("backups", databases.backups) if readable else ()),
        *run("worker", databases.workers_and_queues, reads=True),
        *run("neo4j", partial(databases.neo4j, compare=readable)),
        *run("model", external_services.model),
        *run("aws", partial(external_services.aws, scope), reads=True),
        *run("sign-on", external_services.sign_on),
        *run("export", partial(external_services.exports, scope), reads=True),
        *run("notifications", partial(external_services.notifications, scope), reads=True),
        *run("certificate", host.certificate),
    ]
    findings = await_findings(found, SECONDS + SECONDS_EACH * sum(isinstance(one, Probe) for one in found))
    states = {finding.state for finding in findings}
    worst = next((state for state in (Health.FAILED, Health.WARNING) if state in states), Health.OK)
    return {"state": worst, "version": version("headwater"), "checks": [asdict(finding) for finding in findings]}
