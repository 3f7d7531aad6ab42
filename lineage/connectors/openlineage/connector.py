"""Turns an OpenLineage event, together with the earlier events of its run, into an observation."""

import json
import re
from dataclasses import replace
from datetime import datetime
from functools import partial
from itertools import islice
from typing import Any

from lineage.analysis.report import Json
from lineage.connectors.openlineage import dbt, event_format, headwater_import
from lineage.connectors.openlineage.corrections import corrected
from lineage.connectors.openlineage.datasets import Namer, glue_account_and_region, use_of
from lineage.connectors.openlineage.edges import edges_of, explicit_entries, without_inferred_filters
from lineage.connectors.openlineage.event_format import items, mapping, text
from lineage.connectors.openlineage.merged_events import UNTYPED, MergedEvents
from lineage.ingest.events import reader_state
from lineage.ingest.events.connector import EventConnector, Shown
from lineage.ingest.events.job_matching import SNAKE_CASED, spark_job
from lineage.ingest.events.observations import CLOCK_SKEW, DatasetUse, JobName, Observation
from lineage.ingest.events.stored_jobs import normalise
from lineage.models import Event, Run
from lineage.models.relationships import DECLARED

MAX_ARGUMENTS = 1000
_TOOLS = ("spark", "airflow", "dbt", "trino", "flink")
# Spark reports the end of an action that has failed as COMPLETE too, so a failure is never overruled.
_STATES = {
    "FAIL": Run.State.FAILED,
    "ABORT": Run.State.STOPPED,
    "COMPLETE": Run.State.SUCCEEDED,
    "RUNNING": Run.State.RUNNING,
    "START": Run.State.RUNNING,
    UNTYPED: Run.State.SUCCEEDED,  # from a producer that sends one event for a run, afterwards
    "OTHER": Run.State.RUNNING,
}
_TRINO_QUERY = re.compile(r"\d{8}_\d{6}_\d{5}_\w{5}")


class OpenLineageConnector(EventConnector):
    kinds = (event_format.KIND,)

    def job_of(self, document: Any) -> str:
        if is_export(document):
            return "headwater"  # the first export to name a dataset describes it
        parent = text(document, "run", "facets", "parent", "job", "name") if dbt.is_statement(document) else ""
        name = (parent or text(document, "job", "name") or text(document, "dataset", "name")).partition(".")[0]
        return "trino" if _TRINO_QUERY.fullmatch(name) else normalise(SNAKE_CASED.sub(r"\1", name))

    def remembered(self, event: Event) -> tuple[str, ...]:
        return _state_key(event.document)

    def read(self, event: Event) -> list[Shown]:
        document = event.document
        event_format.check(document)
        if is_export(document):
            return [partial(headwater_import.import_event, document, event.accounts)]
        if dbt.is_statement(document) and not (document := dbt.of_model(document)):
            return []
        about_dataset = document.get("job") is None
        if about_dataset:
            document = {**document, "job": {}, "inputs": [], "outputs": [document["dataset"]]}
        state_key = _state_key(document)
        merged = MergedEvents(reader_state.load(event, *state_key) if state_key else None)
        merged.add(document)
        observation = _observation(merged, event.received_at)
        if state_key:
            reader_state.save(event, *state_key, value=merged.state)
        if about_dataset and observation.edges:  # every edge needs a job
            named = JobName(text(document, "dataset", "name"), text(document, "dataset", "namespace"))
            return [replace(observation, job=named)]
        return [observation] if observation.job.name or about_dataset else []


def is_export(document: Any) -> bool:
    return isinstance(event_format.at(document, "job", "facets", "headwater"), dict)


def _state_key(document: Any) -> tuple[str, ...]:
    """Within one run, Spark may change every part of the job's name except the first."""
    run = text(document, "run", "runId").lower()
    return (event_format.KIND, text(document, "job", "name").partition(".")[0], run) if run else ()


def _observation(merged: MergedEvents, received_at: datetime) -> Observation:
    tool = _tool(event := merged.event())
    event, facets = corrected(event, tool), event["run"]["facets"]
    name = Namer(event)
    edges, gaps = edges_of(event, name)
    reads = [use_of(one, name.exact(one), writes=False) for one in event["inputs"]]
    writes = [use_of(one, name.exact(one), writes=True) for one in event["outputs"]]
    for uses, ends in ((reads, [edge.source for edge in edges]), (writes, [edge.target for edge in edges])):
        listed = {use.data for use in uses}
        uses += [DatasetUse(data) for data in dict.fromkeys(ends) if data not in listed]

    def moment(time: str) -> datetime:
        """Ignores a time far in the future, which would make this run the latest for ever."""
        given = datetime.fromisoformat(time)
        return given if given <= received_at + CLOCK_SKEW else received_at

    times, ran = merged.state["times"], "runId" in event["run"]
    kind = next(kind for kind in _STATES if kind in times)
    ended, error = _STATES[kind] != Run.State.RUNNING, _error(facets)
    state = Run.State.FAILED if error and _STATES[kind] == Run.State.SUCCEEDED else _STATES[kind]
    job, glue_run = _job(event, tool, writes)
    parent = text(facets, "parent", "job", "name")
    # Spark's actions are the steps of its application's run. Any other parent has only started this run.
    part = tool in ("spark", "") and parent and text(event, "job", "name").startswith(f"{parent}.")
    return Observation(
        producer=f"{event_format.KIND}/{tool}".rstrip("/") if ran else DECLARED,
        job=job,
        at=moment(times[kind][1] if ended else max(last for _, last in times.values())),
        step=text(event, "run", "runId").lower(),
        run=text(facets, "parent", "run", "runId").lower() if part else "",
        name=text(event, "job", "name"),
        state=state.value if ran else Run.State.SUCCEEDED.value,
        error=error,
        started_at=moment(min(first for first, _ in times.values())),
        glue_run=glue_run,
        application=text(facets, "spark_applicationDetails", "applicationId") or _property(facets, "spark.app.id"),
        trigger="" if part else parent,
        arguments=_arguments(facets),
        reads=tuple(reads),
        writes=tuple(writes),
        edges=tuple(without_inferred_filters(edges, reads) if tool == "spark" else edges),
        gaps=tuple(gaps),
        planned=tool == "spark",
        explicit=bool(explicit_entries(event)) or "entries" in mapping(event, "job", "facets", "lineage"),
        streaming=text(event, "job", "facets", "jobType", "processingType").upper() in ("STREAMING", "SERVICE")
        or (tool == "flink" and "RUNNING" in times),
        sql=text(event, "job", "facets", "sql", "query"),
        dialect=text(event, "job", "facets", "sql", "dialect"),
    )


def _error(facets: Json) -> str:
    """An exception may have no message."""
    error = mapping(facets, "errorMessage")
    return text(error, "message") or text(error, "stackTrace").partition("\n")[0]


def _tool(event: Json) -> str:
    """Returns the tool that sent the event, or an empty string if the event does not say."""
    stated = text(event, "job", "facets", "jobType", "integration")
    stated = stated or text(event, "run", "facets", "processing_engine", "name")
    if stated:
        return re.sub(r"[^a-z0-9]+", "-", stated.lower())[:32].strip("-")
    if any(name.startswith(("spark_", "spark.")) for name in event["run"]["facets"]):
        return "spark"
    return next((tool for tool in _TOOLS if re.search(rf"/{tool}\b", text(event, "producer").lower())), "")


def _job(event: Json, tool: str, writes: list[DatasetUse]) -> tuple[JobName, str]:
    """Returns the job's name, and Glue's id for the run if that is known."""
    name, namespace, facets = text(event, "job", "name"), text(event, "job", "namespace"), event["run"]["facets"]
    account, region = glue_account_and_region(namespace)
    job = JobName(name, namespace, (), account, region)
    if tool == "trino" and _TRINO_QUERY.fullmatch(name):  # else each query would be a job
        written = text(event["outputs"][0], "name") if event["outputs"] else ""
        return replace(job, name=written and f"trino into {written}"), ""
    if tool in _TOOLS[1:]:  # an Airflow task is often named after the Glue job that it starts, but is another job
        return job, ""
    application = text(facets, "spark_applicationDetails", "appName") or _property(facets, "spark.app.name")
    made, glue_run = spark_job(application)
    glue_run = glue_run or _property(facets, "spark.glue.JOB_RUN_ID")
    exact = _property(facets, "spark.glue.JOB_NAME") or (made.name if made.name != application else "")
    first = name.partition(".")[0]
    if tool != "spark":
        spellings = (name, first) if event["run"].get("runId") else (name,)
        return replace(job, glue=tuple(dict.fromkeys(spellings))), glue_run
    if snake := SNAKE_CASED.fullmatch(first):  # else each run would be a job
        first, glue_run = snake[1], glue_run or snake[2]
    names = (exact,) if exact else tuple(dict.fromkeys(filter(None, (first, application))))
    account = account or _property(facets, "spark.glue.accountId")
    return replace(job, name=exact or first or name, glue=names, lossy=not exact, account=account), glue_run


def _property(facets: Json, name: str) -> str:
    return text(facets, "spark_properties", "properties", name)


def _arguments(facets: Json) -> dict[str, str]:
    given = {
        **mapping(facets, "airflow", "dagRun", "conf"),
        **mapping(facets, "airflowDagRun", "dagRun", "conf"),
        **{
            text(one, "key"): event_format.at(one, "value")
            for one in items(facets, "executionParameters", "parameters")
        },
    }
    return {
        key: value if isinstance(value, str) else json.dumps(value)
        for key, value in islice(given.items(), MAX_ARGUMENTS)
        if key
    }
