"""Parses and compares column types, written as Spark's `simpleString` writes them. None is an unknown type."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import lru_cache

from lineage.analysis.unknown import has_hole

Type = str | None
Fields = list[tuple[str, Type]]

UNKNOWN = "?"  # within an array, a map or a struct
NUMBERS = ("tinyint", "smallint", "int", "bigint", "decimal", "float", "double")  # each widens to the next
_SYNONYMS = {
    "bool": "boolean",
    "bpchar": "string",
    "byte": "tinyint",
    "char": "string",
    "character": "string",
    "character varying": "string",
    "datetime": "timestamp",
    "datetime2": "timestamp",
    "double precision": "double",
    "float4": "float",
    "float8": "double",
    "int2": "smallint",
    "int4": "int",
    "int8": "bigint",
    "integer": "int",
    "long": "bigint",
    "nchar": "string",
    "null": "void",
    "nvarchar": "string",
    "real": "float",
    "short": "smallint",
    "str": "string",
    "text": "string",
    "timestamp_ltz": "timestamp",
    "timestampltz": "timestamp",
    "timestampntz": "timestamp_ntz",
    "timestamptz": "timestamp",
    "varbinary": "binary",
    "varchar": "string",
    "varchar2": "string",
}
_FIELD = re.compile(r"\s*(?:`([^`]*)`|([^\s:]+))\s*:?\s*(.*)", re.DOTALL)

_FIELD_NAME = re.compile(r"(\w+|`[^`]*`):")


@lru_cache(maxsize=4096)
def parse(text: str | None) -> Type:
    """A type as Hive, Spark SQL or Glue write it."""
    text = re.sub(r"(?is)\s+(not\s+null|comment\s+'[^']*')\s*$", "", (text or "").strip())
    if not text or text == UNKNOWN or has_hole(text):
        return None
    head, bracket, inner = text.partition("<")
    if bracket:
        head, inner = head.strip().lower(), inner.rpartition(">")[0]
        if head == "struct":
            return struct(parse_fields(inner))
        return f"{head}<{','.join(parse(part) or UNKNOWN for part in _split(inner))}>"
    name, _, size = (part.strip() for part in text.lower().partition("("))
    if name in ("decimal", "numeric", "dec"):
        precision, scale = [*re.findall(r"\d+", size), "0"][:2] if re.search(r"\d", size) else ("10", "0")
        return f"decimal({precision},{scale})"
    return _SYNONYMS.get(name, name)


def parse_fields(text: str) -> Fields:
    """A schema in DDL: `id bigint, name string`, or one struct."""
    if re.match(r"(?i)\s*struct\s*<", text):
        return fields(parse(text)) or []
    found = (_FIELD.match(part) for part in _split(text))
    return [(field[1] or field[2], parse(field[3])) for field in found if field]


def struct(members: Iterable[tuple[str, Type]]) -> str:
    def quoted(name: str) -> str:
        return name if re.fullmatch(r"\w+", name or "") else f"`{name}`"

    return f"struct<{','.join(f'{quoted(name)}:{kind or UNKNOWN}' for name, kind in members)}>"


def decimal(precision: int, scale: int) -> str:
    return f"decimal({min(precision, 38)},{min(scale, 38)})"


def array(element: Type) -> str:
    return f"array<{element or UNKNOWN}>"


def mapping(key: Type, value: Type) -> str:
    return f"map<{key or UNKNOWN},{value or UNKNOWN}>"


def family(kind: Type) -> str | None:
    """`decimal` for any decimal, `array` for any array."""
    return kind and str(kind).partition("<")[0].partition("(")[0]


def fields(kind: Type) -> Fields | None:
    return parse_fields(kind[7:-1]) if kind and kind.startswith("struct<") else None


def arguments(kind: Type) -> list[Type]:
    """An array's element, or a map's key and value."""
    if not kind or not kind.startswith(("array<", "map<")):
        return []
    return [parse(part) for part in _split(kind[kind.index("<") + 1 : -1])]


def element(kind: Type) -> Type:
    """What indexing an array or a map gives."""
    return next(reversed(arguments(kind)), None)


def member(kind: Type, name: str) -> Type:
    """Returns the type of `column.name`."""
    if family(kind) == "array":
        return array(member(element(kind), name))
    return next((found for field, found in fields(kind) or () if field.lower() == name.lower()), element(kind))


def innermost(kind: Type) -> Type:
    """The type within any number of arrays."""
    return innermost(element(kind)) if family(kind) == "array" else kind


def around(arrays: Type, kind: Type) -> Type:
    """Puts `kind` within as many arrays as the first type has."""
    return array(around(element(arrays), kind)) if family(arrays) == "array" else kind


def may_have_fields(kind: Type) -> bool:
    return family(innermost(kind)) in (None, "struct", "map", "choice", "super", "variant")


def renames_fields(old: Type, new: Type) -> bool:
    """Whether two types have equally many fields, under other names or in another order."""
    if old == new or not (old and new and "struct<" in old):
        return False
    before, after = (_FIELD_NAME.findall(kind.lower()) for kind in (old, new))
    return len(before) == len(after) and before != after


def widest(kinds: Iterable[Type]) -> Type:
    """The type that Spark coerces several to, as in a union or `coalesce`."""
    distinct = set(kinds) - {"void"}
    if len(distinct) <= 1:
        return distinct.pop() if distinct else "void"
    families = {family(kind) for kind in distinct}
    if None in distinct or "string" in distinct:
        return "string" if "string" in distinct else None
    if families == {"date", "timestamp"}:
        return "timestamp"
    if not families <= set(NUMBERS):
        return None
    if families & {"float", "double"}:
        return "double" if families & {"double", "decimal"} else "float"
    if "decimal" not in families:
        return max(filter(None, distinct), key=NUMBERS.index)
    sizes = [digits(kind) for kind in filter(None, distinct)]
    scale = max(scale for _, scale in sizes)
    return f"decimal({min(38, max(precision - own for precision, own in sizes) + scale)},{scale})"


def widens(old: Type, new: Type) -> bool:
    """Whether whoever reads the old type can read the new one: the same kind of value, with at least as much room."""
    families = family(old), family(new)
    if not (old and new) or old in (new, "void") or families in (("date", "timestamp"), ("float", "double")):
        return True
    if families == ("struct", "struct"):
        members = {name.lower(): kind for name, kind in fields(new) or ()}
        return all(name.lower() in members and widens(kind, members[name.lower()]) for name, kind in fields(old) or ())
    if families in (("array", "array"), ("map", "map")):
        return all(map(widens, arguments(old), arguments(new)))
    if families[0] not in NUMBERS[:5] or families[1] not in NUMBERS:
        return False
    (precision, scale), (new_precision, new_scale) = digits(old), digits(new)
    if new in ("float", "double"):  # which hold whole numbers of this many digits exactly
        return not scale and precision <= (7 if new == "float" else 15)
    if families[0] == "decimal" and families[1] != "decimal":  # an integer holds only some numbers of its most digits
        new_precision = min(new_precision, 19) - 1
    return scale <= new_scale and precision - scale <= new_precision - new_scale


def digits(kind: str) -> tuple[int, int]:
    """The precision and scale of a decimal or an integer."""
    if found := re.fullmatch(r"decimal\((\d+),(\d+)\)", kind):
        return int(found[1]), int(found[2])
    return {"tinyint": 3, "smallint": 5, "int": 10}.get(kind, 20), 0


def _split(text: str) -> list[str]:
    """Splits at the commas that are outside brackets and quotes."""
    parts, depth, start = [], 0, 0
    for mark in re.finditer(r"`[^`]*`|'[^']*'|[<(>),]", text):
        depth += (mark[0] in "<(") - (mark[0] in ">)")
        if mark[0] == "," and not depth:
            parts.append(text[start : mark.start()])
            start = mark.end()
    return [part for part in (*parts, text[start:]) if part.strip()]
