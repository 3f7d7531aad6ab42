"""Checks what a hint says. It may name datasets, columns and settings, but it may hold no secret and no row of data."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from lineage.analysis.frames import types
from lineage.analysis.redaction import REDACTED, is_secret_name, redact, redact_value
from lineage.analysis.report import Json
from lineage.store import Refused

VALUES, ROWS, COLUMNS, LENGTH, NAME_LENGTH = 100, 1000, 5000, 4096, 255
_PERSONAL = re.compile(
    r"(?<![\w/:.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)*\.[a-z]{2,}(?![\w/:])"  # an email address
    r"|(?<![\w/-])\d{3}-\d\d-\d{4}(?![\w/-])"  # a social security number
    r"|(?<![\w/-])[3-6]\d{3}(?:[ -]?\d{4}){2}[ -]?\d{3,4}(?![\w/-])"  # a card
    r"|(?<!\S)\+\d[\d ()-]{8,}",  # a telephone number
    re.IGNORECASE,
)
_TYPE = re.compile(r"[a-z][\w ]*(?:\([\w, ]*\)[\w ]*|<.*>)?(?:\[\])?", re.IGNORECASE | re.DOTALL)
_PLACEHOLDER = re.compile(r"\$?\{[\w.-]+\}")
_EFFECTS = ("keeps", "adds", "drops", "renames", "filters")


class Invalid(Refused):
    """The message never quotes a value, which may be a secret."""


def checked_values(subject: str, values: Sequence[Any]) -> list[str]:
    if not 0 < len(values) <= VALUES:
        raise Invalid(f"Give from 1 to {VALUES} values.", field="values")
    name = re.split(r"[/:#]", subject)[-1]
    found = [_value(name, value, f"Value {at}", "values") for at, value in enumerate(values, 1)]
    if not all(found):
        raise Invalid(f"Value {found.index('') + 1} is empty.", field="values")
    if any(map(_PLACEHOLDER.fullmatch, found)):
        raise Invalid("Give the value itself, in place of its placeholder.", field="values")
    return [*dict.fromkeys(found)]


def checked_rows(rows: Sequence[Mapping[str, Any]], field: str = "rows") -> list[Json]:
    """A cell may be null. Every row has the same columns, since one that is left out would not be known."""
    if not 0 < len(rows) <= ROWS:
        raise Invalid(f"Give from 1 to {ROWS:,} rows.", field=field)
    found: list[Json] = []
    for at, row in enumerate(rows, 1):
        names = [name.lower() for name in _names(row, field)]
        cells = dict(zip(names, row.values(), strict=True))
        if not cells or (found and cells.keys() != found[0].keys()):
            raise Invalid(
                f"Row {at} does not have the same columns as the first." if cells else "A row is empty.", field=field
            )
        for name, cell in cells.items():
            text = "" if cell is None else _value(name, cell, f"`{name}` in row {at}", field)
            cells[name] = cell if isinstance(cell, int) else text or None
        found.append(cells)
    return [*{json.dumps(row, sort_keys=True): row for row in found}.values()]


def checked_columns(columns: Sequence[Mapping[str, Any]], field: str = "columns") -> list[Json]:
    if not 0 < len(columns) <= COLUMNS:
        raise Invalid(f"Give from 1 to {COLUMNS:,} columns.", field=field)
    found = []
    for name, column in zip(_names((column.get("name") for column in columns), field), columns, strict=True):
        kind = str(column.get("type") or "").strip()
        if kind and not (len(kind) <= 20_000 and kind.count("<") <= 200 and _is_type(kind)):
            raise Invalid(f"The type of `{name}` is not one such as string, decimal(10,2) or array<int>.", field=field)
        found.append({"name": name, "type": types.parse(kind) or ""})
    return found


def checked_effect(effect: Mapping[str, Any]) -> Json:
    if not effect or effect.keys() - {*_EFFECTS}:
        raise Invalid(f"Say what the function does with {', '.join(_EFFECTS)}.", field="effect")
    keeps, adds, renames = effect.get("keeps", True), effect.get("adds", {}), effect.get("renames", {})
    if not (isinstance(adds, dict) and isinstance(renames, dict)):
        raise Invalid("`adds` and `renames` are objects whose keys are columns.", field="effect")

    def listed(names: Any) -> list[str]:
        if not isinstance(names, list) or len(names) > COLUMNS:
            raise Invalid("Columns are given as a list of names.", field="effect")
        return _names(names, "effect")

    found = {
        "keeps": keeps if isinstance(keeps, bool) else listed(keeps) or False,
        "adds": dict(zip(listed([*adds]), map(listed, adds.values()), strict=True)),
        "drops": listed(effect.get("drops", [])),
        "renames": dict(zip(listed([*renames]), listed([*renames.values()]), strict=True)),
        "filters": listed(effect.get("filters", [])),
    }
    if not (found["keeps"] or found["adds"] or found["renames"]):
        raise Invalid("The function must keep, add or rename some column.", field="effect")
    return {key: value for key, value in found.items() if value or key == "keeps"}


def _is_type(text: str) -> bool:
    return bool(_TYPE.fullmatch(text)) and text.count("<") == text.count(">") and redact(text) == text


def _names(names: Iterable[Any], field: str) -> list[str]:
    found: dict[str, str] = {}
    for at, given in enumerate(names, 1):
        name = given.strip() if isinstance(given, str) else ""
        if not (0 < len(name) <= NAME_LENGTH and name.isprintable()):
            raise Invalid(f"Column {at} needs a name of one line and at most {NAME_LENGTH} characters.", field=field)
        if name == "*":
            raise Invalid("Name each column, in place of `*`.", field=field)
        if _PERSONAL.search(name) or redact(name) != name:
            raise Invalid(f"The name of column {at} looks like data or a secret, which is never stored.", field=field)
        if name.lower() in found:
            raise Invalid(f"The column `{name}` is given twice.", field=field)
        found[name.lower()] = name
    return [*found.values()]


def _value(name: str, given: Any, which: str, field: str) -> str:
    """A number, a list or an object stands for its JSON, which is how an argument or a parameter holds it."""
    text = given.strip() if isinstance(given, str) else "" if given is None else json.dumps(given, ensure_ascii=False)
    if len(text) > LENGTH or not "".join(text.split()).isprintable():
        raise Invalid(f"{which} is not text of at most {LENGTH:,} characters.", field=field)
    if text and (is_secret_name(name) or REDACTED in text or redact_value(name, text) != text or _has_secret_key(text)):
        raise Invalid(f"{which} looks like a secret, which is never stored. Give only what names data.", field=field)
    if _PERSONAL.search(text):
        raise Invalid(
            f"{which} looks like personal data, which is never stored. Give only what names data.", field=field
        )
    return text


def _has_secret_key(text: str) -> bool:
    keys: list[str] = []
    with suppress(ValueError, RecursionError):
        json.loads(text, object_hook=lambda record: keys.extend(key for key, value in record.items() if value))
    return any(map(is_secret_name, keys))
