"""The inbox's readers. A plan says what a write would do, and each of its events that it was done, or failed."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from django.utils import timezone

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

    def read(self, event: Event) -> Iterator[Observation]:
        return _read_plan(event) if event.kind == PLAN else _read_event(event)


def _read_plan(event: Event) -> Iterator[Observation]:
    plan = event.document
    reader_state.save(event, PRODUCER, plan["id"], value=plan)
    Event.objects.waiting().filter(kind=EVENT, pk__lt=event.pk, body__contains=plan["id"]).update(due_at=timezone.now())
    if plan.get("declared"):  # someone asked for it by its id, and the server has no event for it
        yield _observation(plan, event.received_at)


def _read_event(event: Event) -> Iterator[Observation]:
    said = event.document
    if (plan := reader_state.load(event, PRODUCER, said["planId"])) is None:
        raise MissingPrerequisite(f"Its plan, {said['planId']}, has not come.")
    at = datetime.fromtimestamp(said["timestamp"] / 1000, UTC)
    if at > event.received_at + CLOCK_SKEW:  # it would stay the latest word on its datasets
        raise InvalidEvent("Its timestamp is more than a day ahead of this server's clock.")
    planned = _observation(plan, at)
    [write], failed = planned.writes, said["error"] is not None
    yield replace(
        planned,
        step=f"{plan['id']}/{said['timestamp']}",
        run=said["appId"],
        application=said["appId"],
        state=Run.State.FAILED.value if failed else Run.State.SUCCEEDED.value,
        error=said["error"] or "",
        started_at=at - timedelta(microseconds=(said["durationNs"] or 0) // 1000),
        writes=(write if failed else replace(write, rows=said["rows"], bytes=said["bytes"]),),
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
        links=traced.links,
        blind=traced.blind,
        planned=True,
        explicit=True,
    )
