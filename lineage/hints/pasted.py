"""Reads columns and rows from text that a steward has pasted. Of a sample of a file, only the header is kept."""

import csv
import io
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from lineage.analysis.report import Json
from lineage.hints.content import Invalid, checked_columns

_DELIMITERS = ("\t", ";", "|", ",")
_CREATE = re.compile(r"(?is)\bcreate\s+(?:\w+\s+){0,4}table\s+[^(;]+?(?=\()")
_PARTITIONS = re.compile(r"(?i)\bpartitioned\s+by\s*(?=\()")
_QUOTED = r"""'(?:[^'\\]|\\.)*'|"[^"]*"|`[^`]*`"""
_COMMENT = re.compile(rf"({_QUOTED})|--[^\n]*|/\*.*?\*/", re.DOTALL)
_CONSTRAINT = re.compile(
    r"(?i)(?:constraint\s|(?:primary|foreign)\s+key\b|like\s|(?:unique|check|distkey|sortkey)\s*\("
    r"|(?:unique\s+|fulltext\s+)?(?:key|index)\s*(?!(?:var)?char|string|decimal|numeric|int)\S*\s*\()"
)
_DEFINITION = re.compile(
    r"""(?isx) (?: `([^`]+)` | "([^"]+)" | \[([^\]]+)\] | ([^\s:]+) ) (?: \s*:\s* | \s+ )
    \[? ( [a-z_]\w* (?:\s+(?:precision|varying))? ) \]? \s* ( \([^()]*\) | <.*> )? (\[\])? (.*)"""
)
_TYPES = re.compile(
    r"(?i)(?:tiny|small|medium|big)?(?:int(?:eger|\d+)?|serial|text)|n?(?:var)?char(?:acter|2)?(?: varying)?"
    r"|string|long|short|byte|bool(?:ean)?|float\d*|double(?: precision)?|real|decimal|numeric|number"
    r"|date(?:time2?)?|time|timestamp\w*|(?:var)?binary|array|map|struct|jsonb?|uuid|super|variant"
)
_ALSO_WORDS = {
    "date",
    "time",
    "text",
    "number",
    "map",
    "long",
    "short",
    "real",
    "serial",
    "variant",
    "uuid",
    "character",
}
"""They also end the names of columns, such as `Order Date`."""
_TREE = re.compile(r"(?m)^\s?\|-- (.+?): (\w+(?:\([\d, ]+\))?)")
_RULE = re.compile(r"[\s|+:=-]*")
_DATA = re.compile(r"[-+$€£]?\d[\d.,:/ TZ+%-]*|(?i:true|false|null)")


def columns_in(text: str) -> list[Json]:
    """Reads `CREATE TABLE`, a list of names and types, `printSchema()`, a schema in JSON, or a header row."""
    text = _plain(text)
    found = _in_json(text) or _in_tree(text) or _in_create(text) or _in_definitions(text)
    named = found or [(name, "") for name in _header(_table(text))]
    return checked_columns([{"name": name, "type": kind} for name, kind in named], "text")


def rows_in(text: str) -> list[Json]:
    """Reads a header row and the rows under it."""
    table = _table(_plain(text))
    header = _header(table)
    for at, row in enumerate(table[1:], 1):
        if any(row[len(header) :]):
            raise Invalid(f"Row {at} has more cells than the header has names.", field="text")
    return [dict(zip(header, row + [""] * len(header), strict=False)) for row in table[1:]]


def _plain(text: str) -> str:
    return "\n".join(text.lstrip("\ufeff").replace("\xa0", " ").splitlines()).strip("\n \x1a")


def _in_json(text: str) -> list[tuple[Any, Any]]:
    """Spark's and Avro's `fields`, Glue's `Columns`, or a plain list."""
    if not re.match(r'\{|\[\s*["{]', text):
        return []
    listed: Any = None
    with suppress(ValueError, RecursionError):
        listed = json.loads(text)
    if isinstance(listed, dict):
        table = listed.get("Table", listed)
        with suppress(AttributeError, TypeError):
            own = table.get("StorageDescriptor", table).get("Columns")
            listed = listed.get("fields") or listed.get("columns") or own + table.get("PartitionKeys", [])
    if not isinstance(listed, list) or not listed:
        raise Invalid("This JSON is no schema: it has no list of `fields` or `Columns`.", field="text")
    columns = [
        {key.lower(): part for key, part in one.items()} if isinstance(one, dict) else {"name": one} for one in listed
    ]
    return [(one.get("name"), one["type"] if isinstance(one.get("type"), str) else "") for one in columns]


def _in_tree(text: str) -> list[tuple[str, str]]:
    """The fields within a struct or an array are not read, so its type is left unknown."""
    return [(name, "" if kind in ("struct", "array", "map") else kind) for name, kind in _TREE.findall(text)]


def _in_create(text: str) -> list[tuple[str, str]]:
    text = _COMMENT.sub(lambda found: found[1] or " ", text)
    if not (starts := [*_CREATE.finditer(text)]) and not re.match(
        r"(?i)\s*create\s+(?:\w+\s+){0,4}(?:table|view)\b", text
    ):
        return []
    if len(starts) != 1 or re.search(r"(?i)\sas\s|\swith\s*$", starts[0][0]):
        raise Invalid("Paste one CREATE TABLE statement that lists its columns.", field="text")
    items = [item for item in _bracketed(text[starts[0].end() :]) if not _CONSTRAINT.match(item)]
    columns = [_definition(item) or (item.strip('`"'), "") for item in items]
    if partitions := _PARTITIONS.search(text, starts[0].end()):  # without a type, it is one of the columns above
        keys = (item for item in _bracketed(text[partitions.end() :]) if not re.match(r"\w+\s*\(", item))
        columns += filter(None, map(_definition, keys))
    return columns


def _in_definitions(text: str) -> list[tuple[str, str]]:
    """`id bigint, name string`, or one of them on each line, as `DESCRIBE` prints them."""
    if whole := re.fullmatch(r"(?is)(?:struct\s*<|\()(.*)[>)];?", text):
        text = whole[1]
    text = re.split(r"(?m)^\s*#", _COMMENT.sub(lambda found: found[1] or " ", text))[0]
    items = [item for item in _items(text, ",\n") if not re.match(r"col_name\s", item)]
    found = [one for item in items if (one := _definition(item))]
    kinds = [re.split(r"[<(]", kind)[0].lower() for _, kind in found]
    is_typed = any(_TYPES.fullmatch(kind) and kind not in _ALSO_WORDS for kind in kinds)
    if len(found) == len(items) and all(map(_TYPES.fullmatch, kinds)) and (is_typed or "\n" in text.strip()):
        return found
    if is_typed and 2 * len([*filter(_TYPES.fullmatch, kinds)]) >= len(items):
        at = next(at for at, item in enumerate(items, 1) if not _has_type(item))
        raise Invalid(f"Column {at} has no known type, though others have. Give each a type, or none.", field="text")
    return []


def _has_type(item: str) -> bool:
    return bool((found := _definition(item)) and _TYPES.fullmatch(re.split(r"[<(]", found[1])[0]))


def _definition(item: str) -> tuple[str, str] | None:
    if not (found := _DEFINITION.fullmatch(item)):
        return None
    detail = found[6] or ""
    kind = found[5] + ("" if "'" in detail and detail[0] == "(" else detail)  # an enum's members are data
    return next(filter(None, found.groups()[:4])), f"array<{kind}>" if found[7] else kind


def _bracketed(text: str) -> list[str]:
    """The items between the bracket that the text starts with and its partner."""
    depth = 0
    for mark in re.finditer(rf"{_QUOTED}|[()]", text):
        depth += (mark[0] == "(") - (mark[0] == ")")
        if not depth:
            return [*_items(text[1 : mark.start()], ",")]
    raise Invalid("The statement ends before its list of columns does.", field="text")


def _items(text: str, separators: str) -> Iterator[str]:
    """Splits outside quotes and brackets. `<` is a bracket only after a type's name, as a check may compare."""
    round_depth = angle_depth = start = 0
    for mark in re.finditer(rf"(?i){_QUOTED}|\b(?:array|map|struct)\s*<|[()>{separators}]|\Z", text):
        round_depth += (mark[0] == "(") - (mark[0] == ")")
        angle_depth = max(0, angle_depth + mark[0].endswith("<") - (mark[0] == ">"))
        if not mark[0] or (mark[0] in separators and not round_depth and not angle_depth):
            if item := text[start : mark.start()].strip():
                yield item
            start = mark.end()


def _table(text: str) -> list[list[str]]:
    """The rows of delimited text from its header on, without any title, comment or rule above or among them."""
    lines = [line for line in text.split("\n") if not _RULE.fullmatch(line) and not re.match(r'"?(?i:sep=)|#\s', line)]
    tables = []
    for delimiter in _DELIMITERS:
        try:
            rows = csv.reader(io.StringIO("\n".join(lines)), delimiter=delimiter, skipinitialspace=True)
            tables.append([cells for row in rows if any(cells := [cell.strip() for cell in row])])
        except csv.Error as error:
            raise Invalid("The text cannot be read as a header row.", field="text") from error
    table = max(tables, key=lambda rows: (_usual_width(rows), min(map(len, rows), default=0)))
    width = _usual_width(table)
    start = next((at for at, row in enumerate(table) if _width(row) >= min(width, 2) and 2 * _width(row) > width), 0)
    table = table[start:]
    while (
        table and (len(table) > 1 or lines[0].startswith("|")) and not any(row[0] for row in table)
    ):  # a margin, as in Markdown
        table = [row[1:] for row in table]
    return table


def _width(row: list[str]) -> int:
    return sum(map(bool, row))


def _usual_width(table: list[list[str]]) -> int:
    """The number of cells that most rows reach. Commas within a few values do not add to it."""
    widths = sorted(map(len, table[:50]))
    return min(widths[len(widths) // 2], max(map(_width, table[:50]))) if widths else 0


def _header(table: list[list[str]]) -> list[str]:
    if not table:
        raise Invalid("The text has no columns.", field="text")
    if len(table[0]) == 1 and len(table) > 1:
        raise Invalid("Put the names on one line with commas, or give each line a type too.", field="text")
    names = [" ".join(name.split()) for name in table[0]]
    while not names[-1]:
        names.pop()
    if any(_DATA.fullmatch(name) and not re.fullmatch(r"(?:19|20)\d\d", name) for name in names):
        raise Invalid("The first row looks like data. Paste the row that names the columns.", field="text")
    return [name or f"_c{at}" for at, name in enumerate(names)]  # as Spark names them
