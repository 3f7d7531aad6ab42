"""Converts a catalog table to and from JSON, for scans and `headwater check`. It does not import Django."""

from dataclasses import fields
from typing import Any

from lineage.analysis.bundle import Table
from lineage.analysis.report import Json

# Evidence quotes another job's code, and comments are not redacted.
_FIELDS = [field.name for field in fields(Table) if field.name not in ("evidence", "comments")]


def table_to_json(table: Table) -> Json:
    return {name: _pairs_as(list, getattr(table, name)) for name in _FIELDS}


def table_from_json(table: Json) -> Table:
    return Table(**{name: _pairs_as(tuple, table[name]) for name in _FIELDS if name in table})


def _pairs_as(kind: type, value: Any) -> Any:
    return kind(map(kind, value)) if isinstance(value, list | tuple) else value
