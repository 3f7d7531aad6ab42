"""Reads a name such as `home.zip` as a column and a field of it, and lists the fields that a dataset has."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

from lineage.analysis import field_paths
from lineage.analysis.frames import types
from lineage.analysis.frames.types import Type
from lineage.models import Access, Accounts, Column, Dataset, Relationship
from lineage.models.datasets import ids_of_names
from lineage.models.field_links import MOST_LEVELS
from lineage.models.statements import compiled
from lineage.store.identity import node_id
from lineage.store.text import column_name


def split_column(name: str, columns: Collection[str]) -> tuple[str, str]:
    """A column's own name may have dots, as Glue's flattening gives it, so the longest one that is known wins."""
    parts = field_paths.split(name)
    for end in range(len(parts), 0, -1) if name not in columns else ():
        if (column := ".".join(parts[:end])) in columns:
            return column, field_paths.joined(parts[end:])
    return name, ""


def fields_of(dataset: Dataset, scope: Accounts = None) -> dict[str, dict[str, Type]]:
    """Returns each column's fields with their types: those that its types list, then those that only edges name."""
    fields: dict[str, dict[str, Type]] = defaultdict(dict)
    names = ids_of_names(node_id(dataset))
    for column, kind in _column_types(names, scope):
        for path, inner in members(kind):
            fields[column].setdefault(field_paths.joined(path), inner)
    for at, end in enumerate(("source", "target")):
        for column, links in _field_links(names, end=end, scope=scope):
            for path in filter(None, (link[at] for link in links)):
                fields[column].setdefault(path, None)
    return dict(fields)


def may_have_field(dataset: Dataset, column: str, field: str) -> bool:
    """It is false only where the column's type is known and rules the field out, and no edge names the field."""
    names = ids_of_names(node_id(dataset))
    kinds = [kind for name, kind in _column_types(names, None) if name == column]
    if not kinds or any(_admits(kind, field_paths.split(field)) for kind in kinds):
        return True
    return any(field_paths.is_within(known, field) for known in fields_of(dataset).get(column, ()))


def _column_types(names: list[int], scope: Accounts) -> list[tuple[str, str]]:
    """Returns the types that the catalog lists, then those that jobs write."""
    typed = _listed_types(names, scope=scope)
    for columns in _written_types(names, scope=scope):
        typed += columns
    return [(column_name(name), kind) for name, text in typed if (kind := types.parse(text))]


@compiled
def _listed_types(datasets: list[int], *, scope: Accounts) -> Iterable[tuple[str, str]]:
    return Column.objects.within(scope).filter(dataset__among=datasets).values_list("name", "type")


@compiled
def _written_types(datasets: list[int], *, scope: Accounts) -> Iterable[Any]:
    writes = Access.objects.filter(dataset__among=datasets, writes=True, current=True).order_by("pk")
    return (writes if scope is None else writes.filter(job__account__in=scope)).values_list("columns", flat=True)


@compiled
def _field_links(datasets: list[int], *, end: str, scope: Accounts) -> Iterable[tuple[str, Any]]:
    edges = Relationship.objects.within(scope).live().filter(revision__field_links__isnull=False)
    own = edges.filter(**{f"{end}__among": datasets}).order_by("pk")
    return own.values_list(f"{end}_column", "revision__field_links")


def members(kind: Type, above: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Type]]:
    for name, inner in (types.fields(types.innermost(kind)) if len(above) < MOST_LEVELS else None) or ():
        yield (path := (*above, name.lower())), inner
        yield from members(inner, path)


def _admits(kind: Type, path: Sequence[str]) -> bool:
    if not path or (inner_fields := types.fields(types.innermost(kind))) is None:
        return not path or types.may_have_fields(kind)
    return any(name.lower() == path[0] and _admits(inner, path[1:]) for name, inner in inner_fields)
