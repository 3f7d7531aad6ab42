"""Joins each Spline event to its plan. The plan says what a write would do, and the event whether it succeeded."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from django.db.models.functions import Now

from lineage.analysis.report import Json
from lineage.connectors.spline.documents import EVENT, PLAN
from lineage.connectors.spline.tracing import trace
from lineage.ingest.events import reader_state
from lineage.ingest.events.connector import EventConnector
from lineage.ingest.events.job_matching import spark_job
from lineage.ingest.events.observations import CLOCK_SKEW, InvalidEvent, MissingPrerequisite, Observation
from lineage.models import Event, Run

PRODUCER = "spline"


class SplineConnector(EventConnector):
    kinds = (PLAN, EVENT)

    def remembered(self, event: Event) -> tuple[str, ...]:
        return (PRODUCER, event.document["planId"]) if event.kind == EVENT else ()

    def read(self, event: Event) -> Iterator[Observation]:
        return _read_plan(event) if event.kind == PLAN else _read_event(event)


def _read_plan(event: Event) -> Iterator[Observation]:
    plan = event.document
    reader_state.save(event, PRODUCER, plan["id"], value=plan)
    Event.objects.waiting().filter(kind=EVENT, pk__lt=event.pk, body__contains=plan["id"]).update(due_at=Now())
    if plan.get("declared"):  # someone asked for it by its id, and the server has no event for it
        yield _observation(plan, event.received_at)


def _read_event(event: Event) -> Iterator[Observation]:
    execution = event.document
    if (plan := reader_state.load(event, PRODUCER, execution["planId"])) is None:
        raise MissingPrerequisite(f"Its plan, {execution['planId']}, has not come.")
    at = datetime.fromtimestamp(execution["timestamp"] / 1000, UTC)
    if at > event.received_at + CLOCK_SKEW:  # it would remain the latest write to its datasets
        raise InvalidEvent("Its timestamp is more than a day ahead of this server's clock.")
    planned = _observation(plan, at)
    [write], failed = planned.writes, execution["error"] is not None
    yield replace(
        planned,
        step=f"{plan['id']}/{execution['timestamp']}",
        run=execution["appId"],
        application=execution["appId"],
        state=Run.State.FAILED.value if failed else Run.State.SUCCEEDED.value,
        error=execution["error"] or "",
        started_at=at - timedelta(microseconds=(execution["durationNs"] or 0) // 1000),
        writes=(write if failed else replace(write, rows=execution["rows"], bytes=execution["bytes"]),),
    )


def _observation(plan: Json, at: datetime) -> Observation:
    account, region, traced = plan["account"], plan["region"], trace(plan)
    written = traced.write.data.table or traced.write.data.uri
    job, glue_run = spark_job(plan["name"], f"arn:aws:glue:{region}:{account}" if account else "")
    return Observation(
        PRODUCER,
        replace(job, name=job.name or f"spline into {written}", account=account, region=region),
        at,
        name=f"{traced.write.operation} {written}",
        glue_run=glue_run,
        reads=traced.reads,
        writes=(traced.write,),
        edges=traced.edges,
        gaps=traced.gaps,
        planned=True,
        explicit=True,
    )
