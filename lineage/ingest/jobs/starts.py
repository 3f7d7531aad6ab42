"""Keeps what it takes, beside its stored files and arguments, to repeat an analysis without the job's source."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field

from lineage.analysis import bundle
from lineage.analysis.bundle import CatalogLookups, Connection, Unavailable
from lineage.analysis.redaction import redact
from lineage.analysis.report import Json
from lineage.analysis.sandbox import Lookup
from lineage.models import Analysis


@dataclass(frozen=True, slots=True)
class Start:
    name: str
    script: str
    command: str = "glueetl"
    dialect: str = "spark"
    dated: Sequence[str] = ()
    connections: dict[str, str | None] = field(default_factory=dict)
    """The URL of each Glue connection that the job uses, without credentials."""
    paths: dict[str, str] = field(default_factory=dict)
    """By URI, the path in a repository under which a file is stored."""
    names: dict[str, str] = field(default_factory=dict)
    """The stored form of each of a repository's symbols."""

    @classmethod
    def of(cls, analysis: Analysis) -> Start | None:
        """An analysis by an earlier version has only its job's definition. None where it read no code."""
        if "start" in analysis.inputs:
            return cls(**analysis.inputs["start"])
        script = analysis.files.filter(borrowed=False).order_by("pk").values_list("uri", flat=True).first()
        definition = analysis.job.definition
        command, dialect = definition.get("Command", {}).get("Name") or "glueetl", definition.get("Dialect", "spark")
        return cls("", script, command, dialect, analysis.inputs.get("dated", ())) if script else None

    def stored_name(self, text: str) -> str:
        for symbol, stored in self.names.items():
            text = text.replace(symbol, stored)
        return text


def start_json(job: bundle.Job, connections: Iterable[Connection], **repository: dict[str, str]) -> Json:
    urls = {one.name: one.url and redact(one.url) for one in connections}
    return asdict(Start(job.name, job.script, job.command, job.dialect, [*job.dated], urls, **repository))


def connections_of(asked: Iterable[Lookup], catalog: CatalogLookups) -> list[Connection]:
    found = []
    for name in (lookup.arguments[0] for lookup in asked if lookup.method == "connection"):
        with suppress(Unavailable):
            if connection := catalog.connection(name):
                found.append(connection)
    return found
