"""Jobs, their runs and their triggers. Responses hold secrets, so only named fields are kept.

Arguments come with their real values, for the analyser. `scanning.withholding` says what may be stored of them.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from lineage.analysis.redaction import redact, redact_arguments
from lineage.analysis.report import Json
from lineage.aws.access import Access, Identity

_PLAIN_FIELDS = ("Name", "Description", "Role", "GlueVersion", "JobMode")


@dataclass(frozen=True, slots=True)
class Run:
    id: str
    state: str
    started_at: datetime
    ended_at: datetime | None
    arguments: dict[str, str]
    trigger: str


def definition(job: Json) -> Json:
    """What is kept of a job of `glue:GetJob`."""
    command = job.get("Command") or {}
    return {
        **{key: redact(job[key]) for key in _PLAIN_FIELDS if isinstance(job.get(key), str)},
        "Command": {key: command[key] for key in ("Name", "ScriptLocation") if key in command},
        **{key: job[key] for key in ("DefaultArguments", "NonOverridableArguments") if job.get(key)},
    }


def definitions(access: Access) -> dict[str, Json]:
    return {job["Name"]: definition(job) for job in access.listing("get_jobs", "Jobs", MaxResults=200)}


def tags(access: Access, identity: Identity, job: str) -> dict[str, str]:
    arn = f"arn:{identity.partition}:glue:{access.region}:{identity.account}:job/{job}"
    return redact_arguments(access.call("glue", "get_tags", ResourceArn=arn).get("Tags") or {})


def runs(access: Access, job: str) -> Iterator[tuple[list[Run], bool]]:
    """Each page of a job's runs, and whether it is the last. Glue gives the newest first."""
    for page, last in access.pages("get_job_runs", JobName=job, MaxResults=200):
        yield [_run(run) for run in page.get("JobRuns") or () if run.get("StartedOn")], last


def triggers(access: Access) -> Iterator[Json]:
    """Those of workflows too, so they hold every workflow's graph."""
    for trigger in access.listing("get_triggers", "Triggers", MaxResults=200):
        yield {
            "name": trigger["Name"],
            "workflow": trigger.get("WorkflowName") or "",
            "type": trigger.get("Type") or "",
            "state": trigger.get("State") or "",
            "schedule": trigger.get("Schedule") or "",
            "after": [
                {**_subject(condition), "state": condition.get("State") or condition.get("CrawlState") or ""}
                for condition in (trigger.get("Predicate") or {}).get("Conditions") or ()
            ],
            "starts": [
                {**_subject(action), "arguments": action.get("Arguments") or {}}
                for action in trigger.get("Actions") or ()
            ],
        }


def _run(run: Json) -> Run:
    return Run(
        id=run["Id"],
        state=run.get("JobRunState", ""),
        started_at=run["StartedOn"],
        ended_at=run.get("CompletedOn"),
        arguments=run.get("Arguments") or {},
        trigger=run.get("TriggerName", ""),
    )


def _subject(item: Json) -> Json:
    if item.get("JobName"):
        return {"kind": "job", "name": item["JobName"]}
    return {"kind": "crawler", "name": item.get("CrawlerName") or ""}
