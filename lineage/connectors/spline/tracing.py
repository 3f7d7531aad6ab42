"""Traces each written column of a plan to the columns that were read. It uses topological order, not recursion."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from posixpath import dirname

from lineage.analysis.naming import prefix_of
from lineage.analysis.report import Json, Kind
from lineage.connectors.spline.documents import ATTRIBUTE, CONSTANT
from lineage.connectors.spline.plan_graph import EITHER, PlanGraph
from lineage.ingest.events.dataset_matching import partition_of
from lineage.ingest.events.observations import DatasetName, DatasetUse, InvalidEvent, ObservedEdge, ObservedGap

MAX_EDGES = 50_000
_MAX_TEXT, _FEW_ADDRESSES = 300, 20
_STRENGTH = (Kind.DIRECT, Kind.CAST, Kind.CALCULATION, Kind.AGGREGATION)
_UNCHANGED = {"alias", "union", "assertnotnull", "knownnotnull", "knownnullable", "promoteprecision", "sortorder"}
_CASTS = {"cast", "ansicast", "trycast", "upcast", "checkoverflowintableinsert"}
# Spark wraps each of its own in the first. The others are for agents that give only a function's name.
_AGGREGATES = {"aggregateexpression", "pythonudaf", "sum", "avg", "mean", "count", "min", "max", "collect_list"}


@dataclass(frozen=True, slots=True)
class Value:
    origins: dict[tuple[DatasetName, str], int] = field(default_factory=dict)
    """Each source column, with the strongest transformation on its path as an index into `_STRENGTH`."""
    text: str = ""
    gap: str = ""
    """The reason why it may have further sources, if there is one."""


@dataclass(frozen=True, slots=True)
class Trace:
    reads: tuple[DatasetUse, ...]
    write: DatasetUse
    edges: tuple[ObservedEdge, ...]
    gaps: tuple[ObservedGap, ...]


def trace(plan: Json) -> Trace:
    graph = PlanGraph(plan)
    terms, target = {term["id"]: term for term in graph.terms}, DatasetName(**graph.write["data"][0])
    values = _values(graph, terms)
    reads = dict.fromkeys(
        DatasetUse(
            data, tuple((terms[key]["name"], terms[key]["type"]) for key in read["output"]), partitions=partitions
        )
        for read in graph.reads
        for data, partitions in _datasets(read).items()
    )
    edges = dict.fromkeys(ObservedEdge(use.data, target) for use in reads)
    for edge in _edges(graph, values, target):
        edges[edge] = None
        if len(edges) > MAX_EDGES:
            raise InvalidEvent(f"The plan is over the limit of {MAX_EDGES:,} edges.")
    gaps = [ObservedGap(target, term["name"], values[term["id"]].gap) for term in graph.output]
    gaps += [ObservedGap(target, "", reason) for reason in graph.read_gaps]
    gaps += [ObservedGap(target, "", values[key].gap) for _, key in graph.influences]
    if reads and not graph.output:
        gaps.append(ObservedGap(target, "", "Spline's plan names no columns."))
    columns = tuple((term["name"], term["type"]) for term in graph.output)
    return Trace(
        tuple(reads),
        DatasetUse(target, columns, operation="append" if plan["append"] else "overwrite"),
        tuple(edges),
        tuple(dict.fromkeys(one for one in gaps if one.reason)),
    )


def _edges(graph: PlanGraph, values: dict[str, Value], target: DatasetName) -> Iterator[ObservedEdge]:
    for key, name in {term["id"]: term["name"] for term in graph.output}.items():
        for (source, column), strength in values[key].origins.items():
            kind = _STRENGTH[strength] if strength or column.lower() == name.lower() else Kind.RENAME
            yield ObservedEdge(source, target, kind, column, name, values[key].text if strength else "")
    for kind, key in dict.fromkeys(graph.influences):
        graph.count_steps(len(values[key].origins))
        for source, column in values[key].origins:
            yield ObservedEdge(source, target, kind, column, "", values[key].text)


def _values(graph: PlanGraph, terms: dict[str, Json]) -> dict[str, Value]:
    values: dict[str, Value] = {}
    sources = {read["id"]: _datasets(read) for read in graph.reads}
    for key, term in terms.items():
        parts = [values[child] for child in term["children"]]
        if key in graph.columns:
            graph.count_steps(sum(len(sources[read["id"]]) for read in graph.columns[key]))
            origins = {(data, term["name"]): 0 for read in graph.columns[key] for data in sources[read["id"]]}
            values[key] = Value(origins, term["name"])
        else:
            origins, strength = {}, _strength(term, [terms[child] for child in term["children"]])
            for part in parts:
                for origin, before in part.origins.items():
                    origins[origin] = max(strength, before, origins.get(origin, 0))
                graph.count_steps(len(part.origins))
            gap = graph.term_gaps.get(key) or next((part.gap for part in parts if part.gap), "")
            values[key] = Value(origins, _text(term, [part.text for part in parts[:50]]), gap)
    return values


def _datasets(read: Json) -> dict[DatasetName, tuple[str, ...]]:
    """In a long list of files or partitions, the first of each folder stands for the rest and has their partitions."""
    named = [DatasetName(**data) for data in read["data"]]
    if len(named) <= _FEW_ADDRESSES:
        return dict.fromkeys(named, ())
    folders: dict[str, list[DatasetName]] = {}
    for data in named:
        folders.setdefault(prefix_of(data.uri if "=" in data.uri else dirname(data.uri)), []).append(data)
    return {alike[0]: tuple(sorted({partition_of(one.uri) for one in alike} - {""})) for alike in folders.values()}


def _form(term: Json) -> str:
    return str(term["form"]).removesuffix("()").lower()


def _strength(term: Json, children: list[Json]) -> int:
    form = _form(term)
    if term["form"] == ATTRIBUTE:
        kind = Kind.CALCULATION if children[1:] else Kind.DIRECT
    elif form in _UNCHANGED:
        kind = Kind.DIRECT
    elif form in _CASTS:  # a plan does not tell the job's casts from Spark's
        same = term["type"] and all(child["type"] == term["type"] for child in children)
        kind = Kind.DIRECT if same else Kind.CAST
    elif form in _AGGREGATES or (form == "windowexpression" and children and _form(children[0]) in _AGGREGATES):
        kind = Kind.AGGREGATION
    else:
        kind = Kind.CALCULATION
    return _STRENGTH.index(kind)


def _text(term: Json, parts: list[str]) -> str:
    form, name = _form(term), term["name"]
    if term["form"] == CONSTANT:
        text = "?"
    elif term["form"] == EITHER:
        text = f"either({', '.join(dict.fromkeys(parts))})" if len(set(parts)) > 1 else "".join(parts[:1])
    elif term["form"] == ATTRIBUTE or form in _UNCHANGED or form == "aggregateexpression":
        text = ", ".join(parts) or name
    elif form in _CASTS:
        text = f"cast({', '.join(parts)} as {term['type'] or '?'})"
    elif form in ("windowexpression", "windowspecdefinition"):  # the last part of a window is its frame
        text = " over ".join(parts) if form == "windowexpression" else f"({', '.join(parts[:-1])})"
    elif len(parts) == 2 and not name[:1].isalpha():
        text = f"({parts[0]} {name} {parts[1]})"
    else:
        text = f"{name}({', '.join(parts)})"
    return text if len(text) <= _MAX_TEXT else f"{text[: _MAX_TEXT - 1]}…"
