"""Turns Glue's resources into jobs, with the arguments that each is started with, and into a catalog."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from lineage.analysis import bundle
from lineage.analysis.bundle import Connection, Table
from lineage.analysis.gap_codes import GapCode
from lineage.analysis.report import Json
from lineage.connectors.glue.views import view_of
from lineage.connectors.repository.deployment import Deployment, Place, Problem, Resource
from lineage.connectors.repository.documents import as_text, at, from_json, items_at, mapping, plain, text_at
from lineage.connectors.repository.jobs import RepositoryJob, Start

_MALFORMED = (AttributeError, KeyError, TypeError)


@dataclass(frozen=True, slots=True)
class Call:
    """A trigger or a state starts a Glue job."""

    job: str
    by: Resource
    arguments: Mapping[str, str] = field(default_factory=dict)
    places: Mapping[str, Place] = field(default_factory=dict)


def trigger_calls(deployment: Deployment) -> Iterator[Call]:
    workflows = {text_at(one.properties, "Name"): one for one in deployment.of_type("AWS::Glue::Workflow")}
    for trigger in deployment.of_type("AWS::Glue::Trigger"):
        for action in items_at(trigger.properties, "Actions"):
            arguments, places = _arguments(trigger, action.get("Arguments"))
            if name := text_at(trigger.properties, "WorkflowName"):
                arguments["--WORKFLOW_NAME"] = str(name)
            if workflow := workflows.get(name):
                values, lines = _arguments(workflow, workflow.properties.get("DefaultRunProperties"))
                arguments |= {bundle.RUN_PROPERTY + key: value for key, value in values.items()}
                places |= {bundle.RUN_PROPERTY + key: place for key, place in lines.items()}
            yield Call(text_at(action, "JobName"), trigger, arguments, places)


def jobs(deployment: Deployment, calls: Iterable[Call]) -> Iterator[RepositoryJob]:
    """A job that nothing in the repository starts is analysed with its default arguments."""
    by_job: dict[str, list[Call]] = {}
    for call in calls:
        by_job.setdefault(call.job, []).append(call)
    resources = deployment.of_type("AWS::Glue::Job")
    roots = {(text_at(one.properties, "Name"), one.root) for one in resources}
    for resource in resources:
        name = text_at(resource.properties, "Name")
        own = [one for one in by_job.get(name, ()) if one.by.root == resource.root or (name, one.by.root) not in roots]
        job = RepositoryJob.of(resource, deployment.name_of(resource, name), "glue")
        starts = (one for call in own or [Call(name, resource)] for one in (call, _with_defaults(call, resource)))
        job.starts = [_start(job.name, resource, call) for call in starts]
        job.defined_in |= {file for call in own for file in (call.by.place.file, *call.by.files)}
        yield job


def _with_defaults(call: Call, resource: Resource) -> Call:
    """Where only an execution gives an argument, the job's default is one value that it may have."""
    defaults = _arguments(resource, resource.properties.get("DefaultArguments"))[0]
    kept = {name: one for name, one in call.arguments.items() if bundle.UNKNOWN not in one or not defaults.get(name)}
    return replace(call, arguments=kept, places={name: one for name, one in call.places.items() if name in kept})


def _start(name: str, resource: Resource, call: Call) -> Start:
    defaults, default_places = _arguments(resource, resource.properties.get("DefaultArguments"))
    fixed, fixed_places = _arguments(resource, resource.properties.get("NonOverridableArguments"))
    command = {key: str(text_at(resource.properties, "Command", key)) for key in ("Name", "ScriptLocation")}
    definition = {"Name": name, "Command": command, "DefaultArguments": defaults, "NonOverridableArguments": fixed}
    return Start(bundle.Job.from_glue(definition, call.arguments), {**default_places, **call.places, **fixed_places})


def _arguments(resource: Resource, given: Any) -> tuple[dict[str, str], dict[str, Place]]:
    values, places = {}, {}
    for key, value in mapping(from_json(given)).items():
        name = str(key).strip()
        values[name] = json.dumps(value) if isinstance(value, dict | list) else str(as_text(value))
        places[name] = getattr(key, "place", None) or resource.place_of(value if isinstance(given, dict) else given)
    return values, places


def tables(deployment: Deployment) -> Iterator[tuple[Resource, Table, Json | None]]:
    """Each table, with its definition if it is a view."""
    for resource in deployment.of_type("AWS::Glue::Table"):
        given = plain(resource.properties)
        table = mapping(given.get("TableInput")) | {"DatabaseName": text_at(given, "DatabaseName")}
        if iceberg := at(given, "OpenTableFormatInput", "IcebergInput"):
            table["Parameters"] = {"table_type": "ICEBERG"} | mapping(table.get("Parameters"))
            if definition := mapping(at(iceberg, "IcebergTableInput")):
                fields = items_at(definition, "Schema", "Fields")
                columns = [
                    {"Name": text_at(one, "Name"), "Type": text_at(one, "Type"), "Comment": text_at(one, "Doc")}
                    for one in fields
                ]
                table = {"Name": given.get("Name"), **table}
                table["StorageDescriptor"] = {"Location": text_at(definition, "Location"), "Columns": columns}
        try:
            if table["DatabaseName"] and text_at(table, "Name"):
                yield resource, Table.with_owner(table), view_of(table)
        except _MALFORMED:
            deployment.problems.append(_malformed(resource))


def view(resource: Resource, table: Table, definition: Json) -> RepositoryJob:
    job = RepositoryJob.of(resource, table.dataset, "view")
    job.run_sql(definition["Sql"], definition["Dialect"], definition["Database"])
    return job


def connections(deployment: Deployment) -> Iterator[Connection]:
    for resource in deployment.of_type("AWS::Glue::Connection"):
        try:
            yield Connection.from_glue(plain(resource.properties["ConnectionInput"]))
        except _MALFORMED:
            deployment.problems.append(_malformed(resource))


def _malformed(resource: Resource) -> Problem:
    reason = f"The properties of {resource.address} are not in the form that Glue takes, or are not known."
    return Problem(reason, GapCode.CODE_ERROR, resource.place, resource.address)
