"""Reads Glue's jobs, runs and triggers. Responses hold secrets, so only named fields are kept.

Arguments come with their real values, for the analyser. A stored definition has only their names, and a stored trigger
has nothing of them.
"""

from collections.abc import Iterable, Iterator

from lineage.analysis import bundle
from lineage.analysis.redaction import redact
from lineage.analysis.report import Json
from lineage.aws.access import Access, Identity
from lineage.ingest.jobs.run_history import ListedRun
from lineage.ingest.jobs.stored_arguments import stored_arguments
from lineage.store.text import storable

_PLAIN_FIELDS = ("Name", "Description", "Role", "GlueVersion", "JobMode")


def definition(job: Json) -> Json:
    """Returns the fields of a job that the analyser needs."""
    command = job.get("Command") or {}
    return {
        **{key: redact(job[key]) for key in _PLAIN_FIELDS if isinstance(job.get(key), str)},
        "Command": {key: command[key] for key in ("Name", "ScriptLocation") if key in command},
        **{key: job[key] for key in ("DefaultArguments", "NonOverridableArguments") if job.get(key)},
    }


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


def definitions(access: Access) -> dict[str, Json]:
    return {job["Name"]: definition(job) for job in access.listing("glue", "get_jobs", "Jobs", MaxResults=200)}


def arn(identity: Identity, region: str, kind: str, name: str) -> str:
    return f"arn:{identity.partition}:glue:{region}:{identity.account}:{kind}/{name}"


def runs(access: Access, job: str) -> Iterator[tuple[list[ListedRun], bool]]:
    """Each page of a job's runs, and whether it is the last. Glue gives the newest first."""
    for page, last in access.pages("glue", "get_job_runs", JobName=job, MaxResults=200):
        yield [_run(run) for run in page.get("JobRuns") or () if run.get("StartedOn")], last


def triggers(access: Access) -> Iterator[Json]:
    """Yields every trigger, including those that make up the workflows."""
    for trigger in access.listing("glue", "get_triggers", "Triggers", MaxResults=200):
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
            "waits_for_any": (trigger.get("Predicate") or {}).get("Logical") == "ANY",
            "starts": [
                {**_subject(action), "arguments": action.get("Arguments") or {}}
                for action in trigger.get("Actions") or ()
            ],
        }


def _run(run: Json) -> ListedRun:
    return ListedRun(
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
