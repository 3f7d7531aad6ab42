"""Validates Spline's plans and events, and keeps only what lineage needs.

A plan's options and constants are not kept, since at run time any of them may be a secret. Its attributes and
expressions become one list of terms, each of which comes after those that it is made of.
"""

import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from graphlib import CycleError, TopologicalSorter
from typing import Any
from uuid import NAMESPACE_OID, UUID, uuid5

from lineage.analysis.report import Json
from lineage.connectors.spline.datasets import dataset_name
from lineage.ingest.events.observations import InvalidEvent

PLAN, EVENT = "spline-plan", "spline-event"
ATTRIBUTE, CONSTANT, MISSING = "attribute", "constant", "missing"
MAX_OPERATIONS, MAX_TERMS, MAX_ADDRESSES = 10_000, 100_000, 20_000
LAST_MILLISECOND = 253_402_300_799_000
_EXPRESSIONS_IN = ("condition", "groupingExpressions", "keys")
_TYPES = {"long": "bigint", "integer": "int", "short": "smallint", "byte": "tinyint"}


def plan(given: Any, account: str = "", region: str = "") -> Json:
    operations = _object(_object(given, "A plan").get("operations"), "The plan's `operations`")
    write = _object(operations.get("write"), "The plan's `operations.write`")
    if isinstance(write.get("id"), int):
        raise InvalidEvent("This is a plan of the producer API's version 1. Headwater reads 1.1 and 1.2.")
    reads, other = _objects(operations, "reads"), _objects(operations, "other")
    if len(reads) + len(other) > MAX_OPERATIONS:
        raise InvalidEvent(f"The plan is over the limit of {MAX_OPERATIONS:,} operations.")
    addresses = [_texts(read, "inputSources") for read in reads]
    if sum(map(len, addresses)) > MAX_ADDRESSES:
        raise InvalidEvent(f"The plan is over the limit of {MAX_ADDRESSES:,} input sources.")
    kept = _by_id(
        [
            _operation(write, [_text(write, "outputSource")]),
            *map(_operation, reads, addresses),
            *map(_operation, other),
        ]
    )
    if not kept[write["id"]]["data"]:
        raise InvalidEvent("The plan's `outputSource` names no dataset.")
    extra = _optional(given, "extraInfo")
    terms = _by_id(_terms(given, extra))
    for operation in kept.values():
        named = [*operation["output"], *(term for row in operation["rows"] for term in row)]
        _require(terms, named + [term for listed in operation["uses"].values() for term in listed], operation["id"])
    body = {
        "name": _text(given, "name", "") or _text(extra, "appName", ""),
        "write": write["id"],
        "append": write.get("append") is True,
        "operations": in_order(kept),
        "terms": in_order(terms),
    }
    made = given.get("id") is None
    key = str(uuid5(NAMESPACE_OID, json.dumps(body))) if made else _uuid(given["id"], "The plan's `id`")
    return {"id": key, "account": account, "region": region, **body}


def event(given: Any) -> Json:
    at, extra = _object(given, "An event").get("timestamp"), _optional(given, "extra")
    if isinstance(at, bool) or not isinstance(at, int | float) or not 0 <= at <= LAST_MILLISECOND:
        raise InvalidEvent("An event's `timestamp` must be a number of milliseconds since 1970.")
    error, metrics = given.get("error"), extra.get("writeMetrics")
    written = metrics if isinstance(metrics, dict) else {}
    return {
        "planId": _uuid(given.get("planId"), "An event's `planId`"),
        "timestamp": int(at),
        "durationNs": _count(given.get("durationNs")),
        "error": None if error in (None, "") else _first_line(error),
        "appId": extra["appId"] if isinstance(extra.get("appId"), str) else "",
        "rows": _count(written.get("numOutputRows")),
        "bytes": _count(written.get("numOutputBytes")),
    }


def in_order(nodes: Mapping[str, Json]) -> list[Json]:
    """Sorts the nodes so that each comes after its `children`."""
    for key, node in nodes.items():
        _require(nodes, node["children"], key)
    try:
        return [nodes[key] for key in TopologicalSorter({k: n["children"] for k, n in nodes.items()}).static_order()]
    except CycleError as cycle:
        raise InvalidEvent(f"The plan has a cycle, through {_shown(cycle.args[1][0])}.") from None


def _operation(given: Json, addresses: list[str] | None = None) -> Json:
    """`data` is null for an operation that neither reads nor writes."""
    params, name = _optional(given, "params"), _text(given, "name", "")
    named = [dataset_name(address, params) for address in addresses or ()]
    cte = params.get({"CTERelationDef": "id", "CTERelationRef": "cteId"}.get(name, ""))
    rows = params.get("projections") if name == "Expand" else None
    return {
        "id": _text(given, "id"),
        "name": name,
        "children": _texts(given, "childIds"),
        "output": [f"a:{attribute}" for attribute in _texts(given, "output")],
        "data": None if addresses is None else [{"uri": data.uri, "table": data.table} for data in named if data],
        "uses": {key: _references(params[key]) for key in _EXPRESSIONS_IN if key in params and addresses is None},
        "rows": [_references(row) for row in rows] if isinstance(rows, list) else [],
        "cte": str(cte) if isinstance(cte, int | str) else None,
    }


def _terms(given: Json, extra: Json) -> list[Json]:
    expressions = _optional(given, "expressions")
    attributes, functions = _objects(given, "attributes"), _objects(expressions, "functions")
    constants = _objects(expressions, "constants")
    if len(attributes) + len(functions) + len(constants) > MAX_TERMS:
        raise InvalidEvent(f"The plan is over the limit of {MAX_TERMS:,} attributes and expressions.")
    listed = extra.get("dataTypes")
    simple = [one for one in listed if isinstance(one, dict)] if isinstance(listed, list) else []
    types = {str(one.get("id")): one["name"] for one in simple if isinstance(one.get("name"), str)}

    def term(one: Json, prefix: str, form: str = "") -> Json:
        name, about = _text(one, "name", None if form == ATTRIBUTE else ""), _optional(one, "extra")
        hinted = "Alias" if about.get("_typeHint") == "expr.Alias" else ""
        kind = types.get(one["dataType"]) if isinstance(one.get("dataType"), str) else None
        return {
            "id": f"{prefix}:{_text(one, 'id')}",
            "form": form or hinted or _text(about, "simpleClassName", "").rpartition(".")[2] or f"{name}()",
            "name": _text(about, "symbol", "") or name,
            "type": _TYPES.get(kind or "", kind),
            "children": [_reference(reference) for reference in _objects(one, "childRefs")],
        }

    terms = [term(one, "a", ATTRIBUTE) for one in attributes]
    # For a MERGE into Delta the agent makes attributes of its own, and leaves out their expressions.
    made = [kept for one, kept in zip(attributes, terms, strict=True) if _optional(one, "extra").get("synthetic")]
    terms += [*(term(one, "e") for one in functions), *(term(one, "e", CONSTANT) for one in constants)]
    absent = {child for one in made for child in one["children"] if child[0] == "e"} - {one["id"] for one in terms}
    return terms + [{"id": key, "form": MISSING, "name": "", "type": None, "children": []} for key in sorted(absent)]


def _references(value: Any) -> list[str]:
    listed = value if isinstance(value, list) else [value]
    return [_reference(one) for one in listed if isinstance(one, dict) and one.keys() & {"__attrId", "__exprId"}]


def _reference(given: Json) -> str:
    return f"e:{_text(given, '__exprId')}" if given.get("__attrId") is None else f"a:{_text(given, '__attrId')}"


def _by_id(nodes: list[Json]) -> dict[str, Json]:
    found: dict[str, Json] = {}
    for node in nodes:
        if found.setdefault(node["id"], node) != node:
            raise InvalidEvent(f"The plan defines {_shown(node['id'])} twice.")
    return found


def _require(known: Mapping[str, Json], keys: Iterable[str], user: str) -> None:
    for key in keys:
        if key not in known:
            raise InvalidEvent(f"The plan does not define {_shown(key)}, which {_shown(user)} refers to.")


def _shown(key: str) -> str:
    return repr(key[2:62] if key[:2] in ("a:", "e:") else key[:60])


def _object(value: Any, what: str) -> Json:
    if not isinstance(value, dict):
        raise InvalidEvent(f"{what} must be a JSON object.")
    return value


def _optional(holder: Json, key: str) -> Json:
    """The agent leaves out what is empty."""
    return {} if holder.get(key) is None else _object(holder[key], f"`{key}`")


def _objects(holder: Json, key: str) -> list[Json]:
    return _list(holder, key, dict, "objects")


def _texts(holder: Json, key: str) -> list[str]:
    return _list(holder, key, str, "strings")


def _list(holder: Json, key: str, kind: type, called: str) -> list[Any]:
    listed = [] if holder.get(key) is None else holder[key]
    if not isinstance(listed, list) or not all(isinstance(item, kind) for item in listed):
        raise InvalidEvent(f"`{key}` must be a list of {called}.")
    return listed


def _text(holder: Json, key: str, default: str | None = None) -> str:
    value = default if holder.get(key) is None else holder[key]
    if not isinstance(value, str) or (key in ("id", "outputSource") and not value):
        raise InvalidEvent(f"`{key}` must be a string, and is missing from a part of the plan or is something else.")
    return value


def _uuid(value: Any, what: str) -> str:
    with suppress(ValueError):
        return str(UUID(value if isinstance(value, str) else ""))
    raise InvalidEvent(f"{what} must be a UUID.")


def _count(value: Any) -> int | None:
    return value if type(value) is int and 0 <= value < 2**63 else None


def _first_line(error: Any) -> str:
    """Drops the stack trace that follows the first line."""
    said = error.get("message") if isinstance(error, dict) else error
    return (said.strip().partition("\n")[0][:10_000] if isinstance(said, str) else "") or "The write failed."
