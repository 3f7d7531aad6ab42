"""Edges as an OpenLineage job event (specification 2-0-2), under its names for datasets."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import datetime

from lineage.analysis.report import Edge, Endpoint, Json, Kind

PRODUCER = "urn:headwater"
_SPECIFICATION = "https://openlineage.io/spec"
_TRANSFORMATIONS = {
    Kind.DIRECT: ("DIRECT", "IDENTITY"),
    Kind.RENAME: ("DIRECT", "IDENTITY"),
    Kind.CAST: ("DIRECT", "TRANSFORMATION"),
    Kind.CALCULATION: ("DIRECT", "TRANSFORMATION"),
    Kind.AGGREGATION: ("DIRECT", "AGGREGATION"),
    Kind.JOIN: ("INDIRECT", "JOIN"),
    Kind.FILTER: ("INDIRECT", "FILTER"),
    Kind.GROUP: ("INDIRECT", "GROUP_BY"),
}


def identify(end: Endpoint, account: str | None, region: str | None) -> Json:
    """A dataset's namespace and name. Account and Region are the job's, for an end that names none."""
    scheme, is_uri, rest = end.dataset.partition("://")
    if is_uri:
        authority, _, name = rest.partition("/")
        return {"namespace": f"{scheme}://{authority}", "name": name or "/"}
    return {
        "namespace": _glue(end.account or account, end.region or region),
        "name": f"table/{scheme.replace('.', '/', 1)}",
    }


def job_event(job: str, edges: Iterable[Edge], account: str | None, region: str | None, time: datetime) -> Json:
    inputs: dict[tuple[str, ...], Json] = {}
    outputs: dict[tuple[str, ...], Json] = {}
    for edge in edges:
        source, target = (identify(end, account, region) for end in (edge.source, edge.target))
        inputs[*source.values()] = source
        output = outputs.setdefault((*target.values(),), target)
        if edge.kind is Kind.TABLE:
            continue
        facet = output.setdefault("facets", {"columnLineage": _column_lineage()})["columnLineage"]
        kind, subtype = _TRANSFORMATIONS[edge.kind]
        step = {"type": kind, "subtype": subtype, "description": edge.transformation}
        column = edge.target.column
        uses = facet["fields"].setdefault(column, {"inputFields": []})["inputFields"] if column else facet["dataset"]
        uses.append({**source, "field": edge.source.column, "transformations": [step]})
    return {
        "eventTime": time.isoformat(),
        "producer": PRODUCER,
        "schemaURL": f"{_SPECIFICATION}/2-0-2/OpenLineage.json#/$defs/JobEvent",
        "job": {"namespace": _glue(account, region), "name": job},
        "inputs": list(inputs.values()),
        "outputs": list(outputs.values()),
    }


def _glue(account: str | None, region: str | None) -> str:
    return f"arn:aws:glue:{region or 'unknown'}:{account or 'unknown'}"


def _column_lineage() -> Json:
    schema = f"{_SPECIFICATION}/facets/1-2-0/ColumnLineageDatasetFacet.json#/$defs/ColumnLineageDatasetFacet"
    return {"_producer": PRODUCER, "_schemaURL": schema, "fields": {}, "dataset": []}
