"""Checks the database, the backup tools, the workers' heartbeats, their queues and Neo4j."""

from __future__ import annotations

import os
from datetime import timedelta

from django.conf import settings
from django.db import Error, connection
from django.utils import timezone
from django.utils.timesince import timesince

from appliance import backlogs, schema, upgrade
from appliance.backup import postgresql
from appliance.doctor.findings import Finding, Findings, Health, Probe, is_deployed, restart_advice
from appliance.errors import Refusal
from appliance.models import Heartbeat
from lineage.models import GraphState

OVERDUE_SECONDS = 300
START_WORKER = "Run `headwater serve` or `headwater worker`."


def database() -> Finding:
    """Its state is `ok` only where this version's models can be read."""
    embedded = connection.vendor == "sqlite"
    unused = Finding("database", Health.OFF, "It has no tables yet. The first command that uses it makes them.")
    if embedded and not os.path.exists(connection.settings_dict["NAME"]):
        return unused
    try:
        applied, is_older = schema.applied(), schema.is_older()
    except Error as error:
        return unusable("database", error)
    if not applied and is_deployed():
        return Finding("database", Health.FAILED, "It has no tables.", "Run `headwater migrate`.")
    if not applied:
        return unused
    name = f"{connection.display_name} {'.'.join(map(str, connection.get_database_version()))}"
    if schema.unknown(applied):
        remedy = "Run that version, or restore a backup of this one onto an empty database."
        return Finding("database", Health.FAILED, f"{name} has the tables of a newer Headwater.", remedy)
    if is_older:
        state, remedy = Health.WARNING if embedded else Health.FAILED, "Run `headwater migrate --backup FOLDER`."
        return Finding("database", state, f"{name} has the tables of an older Headwater.", remedy)
    if upgrade.needs_compaction():
        return Finding("database", Health.WARNING, upgrade.NOT_COMPACTED, upgrade.COMPACT_AGAIN)
    return Finding("database", Health.OK, f"{name} answers, and its tables are up to date.")


def unusable(check: str, error: Error) -> Finding:
    remedy = "Check that the disk has room. If the file is damaged, move it aside and run `headwater restore`."
    if connection.vendor != "sqlite":
        remedy = restart_advice(
            "postgresql", "Check that PostgreSQL runs, and the address and password in HEADWATER_DATABASE_URL."
        )
    cause = " ".join(str(error).strip().partition("\n")[0].split())
    return Finding(check, Health.FAILED, f"The database cannot be used: {cause}", remedy)


def backups() -> Findings:
    if connection.vendor == "postgresql":
        try:
            yield Finding("backups", Health.OK, f"They are taken with {postgresql.program('pg_dump')}.")
        except Refusal as refusal:
            yield Finding("backups", Health.WARNING, "No backup can be taken on this host.", str(refusal))


def workers_and_queues() -> Findings:
    workers, queues = Heartbeat.live().count(), [queue for queue in backlogs.measure() if queue.size]
    overdue = [queue for queue in queues if (queue.seconds or 0) > OVERDUE_SECONDS]
    start = restart_advice("worker", START_WORKER)
    if workers:
        yield Finding("worker", Health.OK, "One is running." if workers == 1 else f"{workers} are running.")
    elif is_deployed():
        yield Finding("worker", Health.FAILED, "No worker has reported in the last 30 s.", start)
    elif queues or connection.vendor != "sqlite":
        yield Finding("worker", Health.WARNING, "No worker is running.", start)
    else:
        yield Finding("worker", Health.OFF, "No worker is running, and no work is waiting.")
    detail = f"Waiting: {', '.join(map(_describe_backlog, queues))}." if queues else "No work is waiting."
    if overdue:
        more = "Fix any failed check first. If none has failed, raise HEADWATER_WORKERS or add a host."
        yield Finding("queues", Health.WARNING, detail, more if workers else start)
    else:
        yield Finding("queues", Health.OK, detail)


def neo4j(*, compare: bool = False) -> Findings:
    if not settings.HEADWATER_NEO4J_URL:
        yield Finding("neo4j", Health.OFF, "The graph is read from the database (HEADWATER_NEO4J_URL is not set).")
        return
    from lineage.graph.neo4j_store import Neo4jStore  # the driver is slow to import

    before = _graph_state() if compare else None

    def ask() -> tuple[Health, str] | Finding:
        mark = Neo4jStore(settings.HEADWATER_NEO4J_URL).mark()
        if before is None:
            return Health.OK, "It answers."
        # If the mark has changed meanwhile, a worker is copying to Neo4j, and it compares the marks itself.
        if mark and (before.mark in (mark.current, mark.previous) or before.mark != _graph_state().mark):
            if before.whole:
                return Health.OK, "It answers, and is in sync with the database."
            detail = "It is being rebuilt. The database answers in its place until that ends."
        else:
            detail = "It answers, but is empty or out of sync with the database."
        return Finding("neo4j", Health.WARNING, detail, "Wait for a worker, or run `headwater rebuild-graph`.")

    yield Probe("neo4j", ask, restart_advice("neo4j", "Check that Neo4j runs, and the address in HEADWATER_NEO4J_URL."))


def _graph_state() -> GraphState:
    return GraphState.objects.first() or GraphState()


def _describe_backlog(queue: backlogs.Backlog) -> str:
    late = queue.seconds and queue.seconds > OVERDUE_SECONDS and timezone.now() - timedelta(seconds=queue.seconds)
    age = f" (for {timesince(late, depth=1)})".replace("\N{NO-BREAK SPACE}", " ") if late else ""
    return f"{queue.name.replace('_', ' ')} {queue.size:,}{age}"
