"""Gives the order in which a repository's triggers and state machines run its jobs, as a scan would store it."""

from collections.abc import Callable, Iterator

from lineage.analysis.redaction import redact
from lineage.analysis.report import Json
from lineage.connectors.repository import state_machines
from lineage.connectors.repository.deployment import Resource
from lineage.connectors.repository.documents import items_at, text_at
from lineage.connectors.repository.reading import Repository
from lineage.connectors.stepfunctions.listing import Machine
from lineage.connectors.stepfunctions.order import states_of
from lineage.models import Trigger
from lineage.store.text import storable


def triggers_of(repository: Repository, stored_name: Callable[[str], str]) -> list[Json]:
    """Each has the fields of a `Trigger`, and nothing of the arguments. `stored_name` is given each job's name."""
    found = [*_triggers(repository), *_states(repository)]
    for subject in (subject for trigger in found for subject in (*trigger["after"], *trigger["starts"])):
        subject["name"] = stored_name(subject["name"])
    triggers: list[Json] = storable(found)
    return triggers


def _triggers(repository: Repository) -> Iterator[Json]:
    deployment = repository.deployment

    def named(type: str, name: str) -> str:
        resources = (one for one in deployment.of_type(type) if text_at(one.properties, "Name") == name)
        return next((deployment.name_of(resource, name) for resource in resources), str(name))

    def subject(item: Json) -> Json:
        kind, key = ("job", "Job") if item.get("JobName") else ("crawler", "Crawler")
        return {"kind": kind, "name": named(f"AWS::Glue::{key}", text_at(item, f"{key}Name"))}

    for trigger in deployment.of_type("AWS::Glue::Trigger"):
        given = trigger.properties
        workflow = text_at(given, "WorkflowName")
        yield {
            "name": deployment.name_of(trigger, text_at(given, "Name")),
            "workflow": workflow and named("AWS::Glue::Workflow", workflow),
            "type": str(text_at(given, "Type")),
            "state": "DEACTIVATED" if given.get("Enabled") is False else "",
            "schedule": redact(text_at(given, "Schedule")),
            "after": [
                subject(one) | {"state": str(text_at(one, "State") or text_at(one, "CrawlState") or "SUCCEEDED")}
                for one in items_at(given, "Predicate", "Conditions")
            ],
            "waits_for_any": text_at(given, "Predicate", "Logical") == "ANY",
            "starts": [*map(subject, items_at(given, "Actions"))],
        }


def _states(repository: Repository) -> Iterator[Json]:
    deployment, machine = repository.deployment, Machine("", "", False)
    resources: dict[str, Resource] = {}
    for resource, task in state_machines.tasks(deployment, repository.files):
        resources[task.machine] = resource
        machine.tasks.append(task)
        if task.kind == "athena":
            machine.earlier[task.place].append(("athena", f"{deployment.name_of(resource, task.machine)}/{task.state}"))
    generated = {text_at(one.properties, "Name"): one for one in deployment.of_type("AWS::Glue::Job")}
    for state in states_of(machine, ""):  # all are taken as one machine, since they may start each other
        state["name"] = state["name"].removeprefix(" / ")
        name = next((name for name in resources if state["name"].startswith(f"{name} / ")), "")
        for subject in (*state["after"], *state["starts"]):
            if subject["kind"] == "job" and subject["name"] in generated:
                subject["name"] = deployment.name_of(generated[subject["name"]], subject["name"])
        yield state | {"type": Trigger.STATE, "workflow": name and deployment.name_of(resources[name], name)}
