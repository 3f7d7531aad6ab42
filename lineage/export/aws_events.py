"""Turns a job's event into the events that DataZone and Glue take, each within their limits.

DataZone draws column lineage from a job's latest run alone. Neither service says that it adds up the events of one run,
and by OpenLineage's rules a later facet replaces an earlier one. So each part of a wide job is a job of its own.
"""

import json
from collections.abc import Callable, Iterator
from itertools import chain, groupby
from typing import NamedTuple

from lineage.analysis.report import Json
from lineage.analysis.reporting.openlineage import facet
from lineage.export.facets import name_in, renamed, with_table_symlink
from lineage.models import Receiver

MAX_BYTES = 300_000
MAX_DATASETS = 100  # on each side; DataZone's GetLineageNode gives no more, and has no pages
_RESERVED_BYTES = 2_000  # for the run, and the part's number
_FACET_BYTES = MAX_BYTES // 3  # so that one edge fits, with the schemas of its two ends
_DESCRIPTION_CHARACTERS = 2_000

# Only with these does DataZone take a table's ARN from its symlink, and so link the dataset to the table's asset.
_GLUE_VARIABLES = {"GLUE_VERSION": "5.0", "GLUE_COMMAND_CRITERIA": "glueetl", "GLUE_PYTHON_VERSION": "3"}
DATAZONE_RUN_FACETS = facet("environment-properties", **{"environment-properties": _GLUE_VARIABLES})


class _Edge(NamedTuple):
    output: tuple[str, str]
    column: str
    """Empty for an edge to the whole output."""
    use: Json
    """The source, as `columnLineage` states it. That of a table edge has no field."""


def encoded(event: Json) -> str:
    """It is ASCII, so its length is also its size in bytes."""
    return json.dumps(event, separators=(",", ":"))


def part_of(job: Json, number: int) -> Json:
    return job if number == 1 else job | {"name": f"{job['name']} (part {number})"}


def parts(job_event: Json, kind: str) -> list[Json]:
    """Every edge is in one part, and a part names only the datasets of its own edges."""
    event = renamed(job_event, _for_glue) if kind == Receiver.Kind.GLUE else job_event
    inputs, outputs = ({name_in(one): _described(one) for one in event[side]} for side in ("inputs", "outputs"))

    def stating(edges: list[_Edge]) -> Json:
        written = groupby(edges, lambda edge: edge.output)
        return event | {
            "inputs": [inputs[name] for name in dict.fromkeys(name_in(edge.use) for edge in edges)],
            "outputs": [_with_columns(outputs[name], [*own]) for name, own in written],
        }

    split = _split([edge for output in event["outputs"] for edge in _edges(output)], stating)
    return [part | {"job": part_of(event["job"], number)} for number, part in enumerate(split, 1)]


def _split(edges: list[_Edge], stating: Callable[[list[_Edge]], Json]) -> Iterator[Json]:
    """Halves the edges until they fit: between outputs if it can, else between columns, else within one."""
    event = stating(edges)
    datasets = max(len(event["inputs"]), len(event["outputs"]))
    if len(edges) <= 1 or (datasets <= MAX_DATASETS and len(encoded(event)) <= MAX_BYTES - _RESERVED_BYTES):
        yield event
        return
    by_output = [[*own] for _, own in groupby(edges, lambda edge: edge.output)]
    by_column = [[*own] for _, own in groupby(edges, lambda edge: edge.column)]
    groups = next(groups for groups in (by_output, by_column, [[edge] for edge in edges]) if len(groups) > 1)
    for half in (groups[: len(groups) // 2], groups[len(groups) // 2 :]):
        yield from _split([*chain(*half)], stating)


def _edges(output: Json) -> Iterator[_Edge]:
    lineage = output["facets"]["lineage"]
    for column, entry in [("", lineage), *lineage["fields"].items()]:
        for use in entry["inputs"]:
            stated = {key: use[key] for key in ("namespace", "name", "field") if key in use}
            steps = [
                {key: value[:_DESCRIPTION_CHARACTERS] for key, value in step.items()}
                for step in use.get("transformations", ())
            ]
            yield _Edge(name_in(output), column, stated | {"transformations": steps})


def _with_columns(output: Json, edges: list[_Edge]) -> Json:
    uses: dict[str, list[Json]] = {}
    for edge in edges:
        if "field" in edge.use:
            uses.setdefault(edge.column, []).append(edge.use)
    fields = {column: {"inputFields": own} for column, own in uses.items() if column}
    columns = facet("columnLineage", fields=fields, dataset=uses.get("", [])) if uses else {}
    return output | {"facets": output["facets"] | columns}


def _described(dataset: Json) -> Json:
    """Leaves out the edges, which each part states for itself. `lineage` would double their size."""
    dataset = with_table_symlink(dataset)
    facets = {name: one for name, one in dataset["facets"].items() if name not in ("columnLineage", "lineage")}
    return dataset | {"facets": {name: one for name, one in facets.items() if len(encoded(one)) <= _FACET_BYTES}}


def _for_glue(namespace: str, name: str) -> tuple[str, str]:
    """Glue's own lineage starts an S3 path with a slash."""
    return namespace, f"/{name.lstrip('/')}" if namespace.startswith("s3://") else name
