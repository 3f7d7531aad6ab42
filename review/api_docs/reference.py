"""Arranges the OpenAPI schema for reading: routes by resource, and the objects that they take and return."""

import json
import re
from collections import defaultdict
from dataclasses import dataclass

from lineage.analysis.report import Json

LIMITS = {
    "default": "Default: {}.",
    "minimum": "At least {}.",
    "maxLength": "At most {} characters.",
    "maxItems": "At most {} items.",
}


@dataclass(frozen=True, slots=True)
class Type:
    words: str
    object: str = ""
    """The name of the object that follows the words, if any."""


@dataclass(frozen=True, slots=True)
class Field:
    name: str
    type: Type
    required: bool
    description: str


def resources(schema: Json) -> dict[str, list[Json]]:
    found: dict[str, list[Json]] = defaultdict(list)
    for path, operations in schema["paths"].items():
        resource = path.removeprefix("/api/v1").split("/")[1]
        found[resource] += (_route(method, path, operation) for method, operation in operations.items())
    return dict(sorted(found.items()))


def objects(schema: Json) -> dict[str, Json]:
    return {
        name: {"description": shape.get("description", ""), "fields": _fields(shape, mark=name.endswith("Request"))}
        for name, shape in schema["components"]["schemas"].items()
    }


def _route(method: str, path: str, operation: Json) -> Json:
    parameters = [
        _field(one["name"], one["schema"] | {"description": one.get("description", "")}, one.get("required", False))
        for one in operation.get("parameters", ())
        if one["in"] != "path"
    ]
    return {
        "id": operation["operationId"],
        "method": method.upper(),
        "path": path,
        "description": operation.get("description", ""),
        "roles": operation["x-roles"],
        "parameters": parameters,
        "body": _content(operation.get("requestBody", {})),
        "answers": {status: _content(one) for status, one in operation["responses"].items() if status != "4XX"},
    }


def _content(message: Json) -> list[Type]:
    return [
        _type(content["schema"]) if media == "application/json" else Type(media)
        for media, content in message.get("content", {}).items()
    ]


def _fields(shape: Json, *, mark: bool) -> list[Field]:
    required = shape.get("required", ()) if mark else ()
    return [_field(name, field, name in required) for name, field in shape.get("properties", {}).items()]


def _field(name: str, shape: Json, required: bool) -> Field:
    # The library appends each choice with its label, which repeats it.
    notes = [re.sub(r"(?m)^\* `.*$", "", shape.get("description", "")).strip()]
    if choices := [f"`{value}`" for value in shape.get("items", shape).get("enum", ()) if value]:
        notes.append(f"One of {', '.join(choices)}.")
    notes += (note.format(f"`{json.dumps(shape[key])}`") for key, note in LIMITS.items() if shape.get(key))
    if 0 < shape.get("maximum", 0) < 2**31:
        notes.append(f"At most `{shape['maximum']}`.")
    return Field(name, _type(shape), required, " ".join(filter(None, notes)))


def _type(shape: Json) -> Type:
    null = "null or " if shape.get("nullable") else ""
    if reference := shape.get("allOf", [shape])[0].get("$ref"):
        return Type(null, reference.rpartition("/")[2])
    for key, words in (("items", "list of "), ("additionalProperties", "map of ")):
        if isinstance(shape.get(key), dict) and shape[key]:
            inner = _type(shape[key])
            return Type(f"{null}{words}{inner.words}", inner.object)
    return Type(null + ("time" if shape.get("format") == "date-time" else shape.get("type", "any JSON")))
