"""Finds a column of a dataset, or a field of one. A mistyped column must not read as one that has no lineage."""

from collections.abc import Iterable

from lineage.analysis.field_paths import dotted
from lineage.models import Accounts, Column, Dataset, Relationship
from lineage.models.statements import compiled
from lineage.store.errors import Choice, Unknown
from lineage.store.fields import fields_of, may_have_field, split_column
from lineage.store.identity import node_id
from lineage.store.names.choices import offering
from lineage.store.names.spelling import closest, tidied
from lineage.store.text import clipped, column_name


def known_columns(node: Dataset, scope: Accounts = None) -> set[str]:
    """An asset that a person declared has the columns that it consumes, or once did."""
    if node.kind in Dataset.ASSETS and not node.arn:
        consumed = Relationship.objects.within(scope).filter(target=node).exclude(target_column="")
        return set(consumed.values_list("target_column", flat=True))
    return set(_column_names(node_id(node), scope=scope))


@compiled
def _column_names(node: int, *, scope: Accounts) -> Iterable[str]:
    columns = Column.objects.within(scope).filter(dataset__in=Dataset.objects.names_of(node))
    return columns.values_list("name", flat=True)


def columns_and_fields(node: Dataset, scope: Accounts) -> list[str]:
    fields = fields_of(node, scope)
    return [dotted(name, field) for name in sorted(known_columns(node, scope)) for field in ("", *fields.get(name, ()))]


def column_called(node: Dataset, text: str, known: set[str]) -> str | None:
    """Returns the stored spelling of a known column, or of a field that it may have."""
    for name in (text.strip(), tidied(text)):
        column, field = split_column(column_name(name), known)
        if column in known and (not field or may_have_field(node, column, field)):
            return dotted(column, field)
    return None


def find_column(node: Dataset, text: str, scope: Accounts) -> str:
    """The text may start with the dataset's name. Where no column is known yet, any name may be one."""
    known, name = known_columns(node), tidied(text).lower()
    own = _without_dataset(node, name)
    if found := column_called(node, text, known) or column_called(node, own, known):
        return found
    if not known and node.kind not in Dataset.ASSETS:
        return column_name(own)
    choices = [Choice(one, one, "column") for one in close_columns(node, own, scope)]
    raise Unknown(offering(no_such_column(node, own), choices), choices=choices)


def no_such_column(node: Dataset, name: str) -> str:
    column, field = split_column(clipped(name.lower(), 200), known_columns(node))
    return f"{node}.{column} has no known field {field}." if field else f"{node} has no known column {column}."


def close_columns(node: Dataset, name: str, scope: Accounts) -> list[str]:
    return closest(name, columns_and_fields(node, scope))


def _without_dataset(node: Dataset, name: str) -> str:
    full = node.name.lower()
    starts = (f"{full}.", f"{full.rpartition('.')[2]}.")
    return next((name.removeprefix(start) for start in starts if name.startswith(start)), name)
