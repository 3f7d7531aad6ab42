"""Provides what the models share: the caller's scope, and bulk statements that work for any number of rows."""

import json
from collections.abc import Callable, Collection, Iterable, Sequence
from datetime import datetime
from typing import Any, Self, TypeVar

from django.db import DEFAULT_DB_ALIAS, connection, connections, models

from lineage.models.statements import Argument

Accounts = Collection[str] | None
"""The accounts that a caller may see. None stands for all."""
M = TypeVar("M", bound=models.Model)


class ScopedQuerySet(models.QuerySet[M]):
    def within(self, scope: Accounts) -> Self:
        """Keeps the rows whose accounts, which the model names in `ACCOUNT_FIELDS`, are all in the scope."""
        fields = self.model.ACCOUNT_FIELDS  # type: ignore[attr-defined]
        return self if scope is None else self.filter(**{f"{field}__in": scope for field in fields})


NO_ACCOUNT = "000000000000"
"""The account of a job that was imported without one."""


@models.IntegerField.register_lookup
@models.CharField.register_lookup
@models.ForeignObject.register_lookup
class Among(models.Lookup):  # type: ignore[type-arg]
    """`field__among=values` is `__in` for any number of ids or texts: they travel as one parameter."""

    lookup_name = "among"
    prepare_rhs = False

    def as_sqlite(self, compiler: Any, connection: Any) -> tuple[str, list[Any]]:
        field, parameters = self.process_lhs(compiler, connection)
        return f"{field} IN (SELECT value FROM json_each(%s))", [*parameters, self._parameter(_as_json)]

    def as_postgresql(self, compiler: Any, connection: Any) -> tuple[str, list[Any]]:
        field, parameters = self.process_lhs(compiler, connection)
        typed = getattr(self.lhs.output_field, "target_field", self.lhs.output_field)  # of a foreign key, its target
        # An array of the column's own type is hashed, so no wrong estimate of rows makes the plan quadratic.
        if isinstance(typed, models.CharField):
            return f"{field} = ANY(%s::text[])", [*parameters, self._parameter(list)]
        return f"{field} = ANY(%s::bigint[])", [*parameters, self._parameter(id_array)]

    def _parameter(self, encode: Callable[[Any], Any]) -> Any:
        return Argument(self.rhs.position, encode) if isinstance(self.rhs, Argument) else encode(self.rhs)


def _as_json(values: Iterable[Any]) -> str:
    return json.dumps(list(values))


def id_array(ids: Iterable[int]) -> str:
    """Writes an array for PostgreSQL. The driver would adapt each number, which takes longer than most statements."""
    return f"{{{_as_json(ids)[1:-1]}}}"


def standing(moment: datetime | None) -> models.Q:
    """Selects the rows whose interval, from `since` up to but not at `until`, includes the moment, or else now."""
    if moment is None:
        return models.Q(until=None)
    return models.Q(models.Q(until=None) | models.Q(until__gt=moment), since__lte=moment)


def distinct(rows: models.QuerySet[Any], field: str) -> list[str]:
    """Lists the few values of an indexed field in order, by skipping through the index. DISTINCT reads every row."""
    select, parameters = rows.order_by().values(found=models.F(field)).query.sql_with_params()
    with connection.cursor() as cursor:
        cursor.execute(
            f"WITH RECURSIVE leaps (latest) AS (SELECT (SELECT found FROM ({select}) given ORDER BY found LIMIT 1)"
            f" UNION ALL SELECT (SELECT found FROM ({select}) given WHERE found > latest ORDER BY found LIMIT 1)"
            " FROM leaps WHERE latest IS NOT NULL)"
            " SELECT latest FROM leaps WHERE latest IS NOT NULL",
            [*parameters, *parameters],
        )
        return [value for (value,) in cursor.fetchall()]


def insert_from(model: type[models.Model], rows: models.QuerySet[Any], **values: Any) -> list[int]:
    """Runs INSERT ... SELECT, with one new row for each of `rows` and an expression for each column. Returns ids."""
    selected = {f"new_{column}": value for column, value in values.items()}
    select, parameters = rows.order_by().annotate(**selected).values_list(*selected).query.sql_with_params()
    columns = ", ".join(map(connection.ops.quote_name, values))
    with connection.cursor() as cursor:
        cursor.execute(f"INSERT INTO {model._meta.db_table} ({columns}) {select} RETURNING id", parameters)
        return [pk for (pk,) in cursor.fetchall()]


def overwrite(model: type[models.Model], rows: Collection[Any], fields: list[str]) -> None:
    """Does a `bulk_update` as an upsert, whose cost grows only linearly with the number of rows."""
    model._default_manager.bulk_create(
        rows, batch_size=2000, update_conflicts=True, update_fields=fields, unique_fields=["pk"]
    )


def update_each(model: type[models.Model], fields: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    """Does a `bulk_update` without instances. Each row is an id, and a value for each field."""
    columns: list[Any] = [model._meta.pk, *map(model._meta.get_field, fields)]
    database = connections[DEFAULT_DB_ALIAS]
    cast = "CAST(column{} AS {})" if database.features.requires_casted_case_in_updates else "column{}"
    assigned = ", ".join(
        f"{database.ops.quote_name(column.column)} = {cast.format(number, column.cast_db_type(database))}"
        for number, column in enumerate(columns[1:], 2)
    )
    for batch in (rows[at : at + 2000] for at in range(0, len(rows), 2000)):  # SQLite limits the parameters
        given = ", ".join([f"({', '.join(['%s'] * len(columns))})"] * len(batch))
        values = [
            one.get_db_prep_save(value, database) for row in batch for one, value in zip(columns, row, strict=True)
        ]
        with database.cursor() as cursor:
            cursor.execute(
                f"UPDATE {model._meta.db_table} SET {assigned} FROM (VALUES {given}) given WHERE id = column1", values
            )
