"""Defines what a connector reads from events. It uses the producer's own names and is the same for all protocols."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import chain
from typing import Any

from django.conf import settings

from lineage.analysis.report import Json, Kind
from lineage.models import Accounts, Run
from lineage.store.text import storable

MAX_DATASETS, MAX_EDGES = 30_000, 200_000
CLOCK_SKEW = timedelta(days=1)  # how far ahead of ours a producer's clock may be
MAX_EXPANSION = 3
"""The text of one step may be this many times the size limit of an event."""
_STORED_AS = {"edges": "links", "gaps": "blind"}


class InvalidEvent(Exception):
    """The event cannot be used, now or later. The message is one sentence that names the cause."""


class MissingPrerequisite(Exception):
    """The event needs another that has not arrived. It is retried at growing intervals for about a day."""


@dataclass(frozen=True, slots=True)
class JobName:
    name: str
    """The job's name if it matches no Glue job."""
    namespace: str = ""
    glue: tuple[str, ...] = ()
    """Its possible Glue names, likeliest first, in any case and punctuation. Empty if it cannot be a Glue job."""
    account: str = ""
    region: str = ""
    lossy: bool = False
    """The producer has changed the name's case and punctuation, so an exact match means no more than a loose one."""


@dataclass(frozen=True, slots=True)
class DatasetName:
    """Names a dataset by its URI, its table in the Glue or Hive catalog, or both."""

    uri: str = ""
    """For example `s3a://bucket/key/dt=1`, `postgres://host:5432/db.schema.table` or `file:/tmp/x`."""
    table: str = ""
    """In the form `database.table`."""
    account: str = ""
    region: str = ""

    @property
    def texts(self) -> tuple[str, ...]:
        return self.uri, self.table, self.account, self.region


@dataclass(frozen=True, slots=True)
class DatasetUse:
    """A read or a write."""

    data: DatasetName
    columns: tuple[tuple[str, str | None], ...] = ()
    rows: int | None = None
    bytes: int | None = None
    partitions: tuple[str, ...] = ()
    """The partitions in `data.uri` are added to these when the step is stored."""
    operation: str = ""
    version: str = ""


@dataclass(frozen=True, slots=True)
class ObservedEdge:
    """An edge that the producer states. A join, filter or group has no target column, and a table edge no column."""

    source: DatasetName
    target: DatasetName
    kind: Kind = Kind.TABLE
    source_column: str = ""
    target_column: str = ""
    transformation: str = ""


@dataclass(frozen=True, slots=True)
class ObservedGap:
    """A column that the producer could not trace, or the whole dataset if `column` is empty."""

    target: DatasetName
    column: str
    reason: str


@dataclass(frozen=True, slots=True)
class Observation:
    """All that is known so far about one step of a run. A later observation with the same `step` replaces it."""

    producer: str
    """The protocol, and after a slash the tool if it has several: `spline`, `openlineage/dbt`."""
    job: JobName
    at: datetime
    """The time of the step's end, or of its latest event while it is running."""
    step: str = ""
    """The producer's id for the step. Empty if the lineage was declared and nothing ran."""
    run: str = ""
    """The producer's id for the run, if the step is only a part of it."""
    name: str = ""
    state: str = Run.State.SUCCEEDED.value
    error: str = ""
    started_at: datetime | None = None
    glue_run: str = ""
    application: str = ""
    trigger: str = ""
    arguments: dict[str, str] = field(default_factory=dict)
    reads: tuple[DatasetUse, ...] = ()
    writes: tuple[DatasetUse, ...] = ()
    edges: tuple[ObservedEdge, ...] = ()
    """An edge between columns implies one between their tables."""
    gaps: tuple[ObservedGap, ...] = ()
    planned: bool = False
    """It comes from an engine's plan for one write, so every read goes into that write."""
    explicit: bool = False
    """The producer states every edge, so none is inferred from the reads and writes."""
    streaming: bool = False
    """It moves data while it runs, and may never end."""
    sql: str = ""
    """It is analysed if the producer states no edge between columns."""
    dialect: str = ""

    @property
    def uses(self) -> list[tuple[DatasetUse, bool]]:
        """Each read and write, with whether it is a write."""
        return [*((use, False) for use in self.reads), *((use, True) for use in self.writes)]

    @property
    def proves_lineage(self) -> bool:
        """A step that failed, or has only begun, shows no more than what it meant to do."""
        return self.state == Run.State.SUCCEEDED or (self.streaming and self.state != Run.State.FAILED)

    def check_size(self) -> None:
        """A small event can expand a great deal, because each edge repeats the names of its datasets."""
        if len(self.reads) + len(self.writes) > MAX_DATASETS:
            raise InvalidEvent(f"The run is over the limit of {MAX_DATASETS:,} datasets.")
        if len(self.edges) > MAX_EDGES:
            raise InvalidEvent(f"The run is over the limit of {MAX_EDGES:,} edges.")
        texts = chain(
            (text for one in self.edges for text in (one.source_column, one.target_column, one.transformation)),
            (text for one in self.edges for end in (one.source, one.target) for text in end.texts),
            (text for one in self.gaps for text in (one.column, one.reason, *one.target.texts)),
            (text or "" for use in (*self.reads, *self.writes) for column in use.columns for text in column),
        )
        if sum(map(len, texts)) > (megabytes := MAX_EXPANSION * settings.HEADWATER_EVENT_MEGABYTES) * 2**20:
            raise InvalidEvent(f"The names and expressions of the run's edges are over the limit of {megabytes} MB.")

    def to_json(self, scope: Accounts) -> Json:
        """Includes the sender's scope, which limits what the names can mean."""
        times = {"at": self.at.isoformat(), "started_at": self.started_at and self.started_at.isoformat()}
        seen = {_STORED_AS.get(name, name): value for name, value in _fields(self).items()}
        plain = json.loads(text := json.dumps(seen | times, default=_fields))
        # Only text that needed an escape can be unfit for the database.
        return {"seen": storable(plain) if "\\u" in text else plain, "scope": None if scope is None else sorted(scope)}

    @classmethod
    def from_json(cls, stored: Json) -> tuple[Observation, Accounts]:
        def use(one: Json) -> DatasetUse:
            lists = {"columns": tuple(map(tuple, one["columns"])), "partitions": tuple(one["partitions"])}
            return DatasetUse(**{**one, **lists, "data": DatasetName(**one["data"])})

        def edge(one: Json) -> ObservedEdge:
            ends = {end: DatasetName(**one[end]) for end in ("source", "target")}
            return ObservedEdge(**{**one, **ends, "kind": Kind(one["kind"])})

        def gap(one: Json) -> ObservedGap:
            return ObservedGap(**{**one, "target": DatasetName(**one["target"])})

        given = dict(stored["seen"])
        parts = {
            "job": JobName(**{**given["job"], "glue": tuple(given["job"]["glue"])}),
            "at": datetime.fromisoformat(given["at"]),
            "started_at": given["started_at"] and datetime.fromisoformat(given["started_at"]),
            "reads": tuple(map(use, given["reads"])),
            "writes": tuple(map(use, given["writes"])),
            "edges": tuple(map(edge, given.pop(_STORED_AS["edges"]))),
            "gaps": tuple(map(gap, given.pop(_STORED_AS["gaps"]))),
        }
        return cls(**{**given, **parts}), stored["scope"]


def _fields(value: Any) -> Json:
    return {name: getattr(value, name) for name in value.__slots__}
