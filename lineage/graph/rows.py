"""Loads rows by id, for walks, which load hundreds for each answer.

The ORM takes longer to build a query and its instances than the database takes to answer it. This writes the statement
once, and fills each instance as unpickling does.
"""

import json
from collections.abc import Collection
from functools import cache
from typing import Any

from django.db import connection, connections, models
from django.db.models.base import ModelState

from lineage.models.base import M, id_array
from lineage.models.statements import prepared_rows


def by_id(model: type[M], ids: Collection[int], without: tuple[str, ...] = (), **extra: str) -> dict[int, M]:
    """Defers the fields `without`. Each of `extra` is an attribute's SQL, in which the table is called `t`."""
    if not ids:
        return {}
    fields = _fields(model, without)
    selected = ", ".join([*(f't."{field.column}"' for field in fields), *extra.values()])
    if connection.vendor == "postgresql":
        among, given = "= ANY(%s::bigint[])", id_array(ids)
    else:
        among, given = "IN (SELECT value FROM json_each(%s))", json.dumps(list(ids))
    if not (rows := prepared_rows(f"SELECT {selected} FROM {model._meta.db_table} t WHERE t.id {among}", [given])):
        return {}
    columns: list[Any] = list(zip(*rows, strict=True))
    database = connections[connection.alias]
    for at, field in enumerate(fields):
        if isinstance(field, models.JSONField):  # one document is parsed much faster than many
            columns[at] = json.loads(f"[{','.join('null' if text is None else str(text) for text in columns[at])}]")
            continue
        column = field.cached_col
        for convert in (*database.ops.get_db_converters(column), *column.get_db_converters(database)):
            columns[at] = [convert(value, column, database) for value in columns[at]]
    names, alias, found = [*(field.attname for field in fields), *extra], database.alias, {}
    for values in zip(*columns, strict=True):
        instance, state = model.__new__(model), ModelState()
        state.adding, state.db = False, alias
        instance.__dict__.update(zip(names, values, strict=True), _state=state)
        found[instance.pk] = instance
    return found


@cache
def _fields(model: type[models.Model], without: tuple[str, ...]) -> list[Any]:
    return [field for field in model._meta.concrete_fields if field.name not in without]
