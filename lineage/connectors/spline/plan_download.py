"""Rebuilds a plan, as the agent posted it, from its operations. A Spline server never returns a plan whole."""

from typing import Any

from lineage.analysis.report import Json
from lineage.connectors.spline.consumer_api import ConsumerApi
from lineage.connectors.spline.documents import MAX_OPERATIONS, MAX_TERMS
from lineage.ingest.events.observations import InvalidEvent

_LISTS = ("projectList", "aggregateExpressions")
_MATCHED_BY_POSITION = ("Union", "CTERelationRef", "Expand")


def download_plan(server: ConsumerApi, key: str) -> Json:
    try:
        return _PlanBuilder(server, key).plan()
    except (KeyError, IndexError, TypeError, AttributeError, ValueError, RecursionError):
        raise InvalidEvent(
            "The server's description of it is not in the shape of Spline 0.7, or is too deep."
        ) from None


class _PlanBuilder:
    def __init__(self, server: ConsumerApi, key: str) -> None:
        self._server, self._key = server, key
        self._attributes: dict[str, Json] = {}
        self._functions: list[Json] = []
        self._constants: list[Json] = []

    def plan(self) -> Json:
        whole = self._server.plan(self._key)
        about, graph = whole["executionPlan"], whole["graph"]
        if len(graph["nodes"]) > MAX_OPERATIONS:
            raise InvalidEvent(f"The plan is over the limit of {MAX_OPERATIONS:,} operations.")
        details, children = {}, dict[str, list[str]]()
        for node in graph["nodes"]:
            details[node["_id"]] = detail = self._server.operation(node["_id"])
            for one in (one for schema in detail["schemas"] for one in schema):
                self._attributes[one["id"]] = {"id": one["id"], "name": one["name"], "dataType": one.get("dataTypeId")}
        for edge in graph["edges"]:  # they run the way that the data does
            children.setdefault(edge["target"], []).append(edge["source"])
        outputs = {key: _schema(detail, detail["output"]) for key, detail in details.items()}
        operations: dict[str, list[Json]] = {"Write": [], "Read": [], "Transformation": []}
        for key, detail in details.items():
            inputs = [_schema(detail, index) for index in detail["inputs"]]
            # The edges come in no order, but the inputs' schemas come in the plan's order.
            ordered = sorted(children.get(key, []), key=lambda child: [*inputs, outputs[child]].index(outputs[child]))
            operation = self._operation(detail["operation"], inputs, outputs[key])
            operations[detail["operation"]["_type"]].append({**operation, "id": key, "childIds": ordered})
        [write] = operations["Write"]
        extra = about.get("extra") or {}
        return {
            "id": self._key,
            "name": "" if about.get("name") == self._key else about.get("name") or extra.get("appName"),
            "operations": {"write": write, "reads": operations["Read"], "other": operations["Transformation"]},
            "attributes": list(self._attributes.values()),
            "expressions": {"functions": self._functions, "constants": self._constants},
            "extraInfo": {"dataTypes": extra.get("dataTypes")},
        }

    def _operation(self, given: Json, inputs: list[list[str]], output: list[str]) -> Json:
        name, properties = given["name"], given.get("properties") or {}
        params = {key: self._flattened(value) for key, value in properties.items()}
        taken = {attribute for schema in inputs for attribute in schema}
        if given["_type"] == "Transformation" and name not in _MATCHED_BY_POSITION:
            made = [attribute for attribute in output if attribute not in taken]
            listed: list[Any] = next((params[key] for key in _LISTS if params.get(key)), [])
            windows = params.get("windowExpressions") or []
            if len(listed) == len(output):
                definitions = dict(zip(output, listed, strict=True))
            elif len(windows) == len(made):
                definitions = dict(zip(made, windows, strict=True))
            else:
                definitions = dict.fromkeys(made, params["generator"]) if params.get("generator") else {}
            for attribute in made:
                defined = definitions.get(attribute)
                known = [defined] if isinstance(defined, dict) and self._is_whole(defined) else None
                self._attributes[attribute]["childRefs"] = known or (self._ancestors(attribute) if taken else [])
        places = {key: properties.get(key) for key in ("inputSources", "outputSource", "append")}
        return {"name": name, "output": output, "params": params, **places}

    def _is_whole(self, reference: Json) -> bool:
        return not str(reference.get("__exprId", "")).startswith("unknown")

    def _ancestors(self, attribute: str) -> list[Json]:
        """Where the operation's properties do not say, the server still knows what an attribute is derived from."""
        edges = (self._server.attribute(attribute).get("lineage") or {}).get("edges") or []
        return [{"__attrId": edge["target"]} for edge in edges if edge["source"] == attribute]

    def _flattened(self, value: Any) -> Any:
        """The server puts each expression, as a tree, where the plan had a reference to it."""
        if isinstance(value, list):
            return [self._flattened(item) for item in value]
        if not isinstance(value, dict) or not ("_typeHint" in value or value.keys() & {"__attrId", "__exprId"}):
            return value
        if len(self._functions) + len(self._constants) > MAX_TERMS:
            raise InvalidEvent(f"The plan is over the limit of {MAX_TERMS:,} attributes and expressions.")
        hint, attribute = value.get("_typeHint"), value.get("refId") or f"{self._key}:{value.get('__attrId')}"
        if attribute in self._attributes:
            return {"__attrId": attribute}
        if hint == "expr.Literal":
            self._constants.append({"id": f"constant {len(self._constants)}"})
            return {"__exprId": self._constants[-1]["id"]}
        parts = self._flattened([value["child"]] if hint == "expr.Alias" else value.get("children") or [])
        # The server shows an expression that is not from the Spark agent as an attribute, without its parts.
        opaque = hint in (None, "expr.AttrRef")
        whole = not opaque and all(map(self._is_whole, parts))
        form = "missing" if opaque else value.get("exprType") or "Function"
        self._functions.append(
            {
                "id": f"{'function' if whole else 'unknown'} {len(self._functions)}",
                "name": value.get("name"),
                "dataType": value.get("dataTypeId"),
                "childRefs": parts,
                "extra": {"_typeHint": hint, "simpleClassName": form, "symbol": value.get("symbol")},
            }
        )
        return {"__exprId": self._functions[-1]["id"]}


def _schema(detail: Json, index: int) -> list[str]:
    return [attribute["id"] for attribute in detail["schemas"][index]]
