"""Reads a name such as `home.zip` as a column and a field of it, and lists the fields that a dataset has."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from lineage.analysis import field_paths
from lineage.analysis.frames import types
from lineage.analysis.frames.types import Type
from lineage.models import Access, Accounts, Column, Dataset, Relationship
from lineage.models.field_links import MOST_LEVELS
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
    names = list(dataset.all_names().values_list("pk", flat=True))
    for column, kind in _column_types(names, scope):
        for path, inner in members(kind):
            fields[column].setdefault(field_paths.joined(path), inner)
    edges = Relationship.objects.within(scope).live().filter(revision__field_links__isnull=False)
    for at, end in enumerate(("source", "target")):
        own = edges.filter(**{f"{end}__in": names}).order_by("pk")
        for column, links in own.values_list(f"{end}_column", "revision__field_links"):
            for path in filter(None, (link[at] for link in links)):
                fields[column].setdefault(path, None)
    return dict(fields)


def may_have_field(dataset: Dataset, column: str, field: str) -> bool:
    """It is false only where the column's type is known and rules the field out, and no edge names the field."""
    names = list(dataset.all_names().values_list("pk", flat=True))
    kinds = [kind for name, kind in _column_types(names, None) if name == column]
    if not kinds or any(_admits(kind, field_paths.split(field)) for kind in kinds):
        return True
    return any(field_paths.is_within(known, field) for known in fields_of(dataset).get(column, ()))


def _column_types(names: list[int], scope: Accounts) -> list[tuple[str, str]]:
    """Returns the types that the catalog lists, then those that jobs write."""
    typed = list(Column.objects.within(scope).filter(dataset__in=names).values_list("name", "type"))
    writes = Access.objects.filter(dataset__in=names, writes=True, current=True).order_by("pk")
    for columns in (writes if scope is None else writes.filter(job__account__in=scope)).values_list("columns"):
        typed += columns[0]
    return [(column_name(name), kind) for name, text in typed if (kind := types.parse(text))]


def members(kind: Type, above: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Type]]:
    for name, inner in (types.fields(types.innermost(kind)) if len(above) < MOST_LEVELS else None) or ():
        yield (path := (*above, name.lower())), inner
        yield from members(inner, path)


def _admits(kind: Type, path: Sequence[str]) -> bool:
    if not path or (inner_fields := types.fields(types.innermost(kind))) is None:
        return not path or types.may_have_fields(kind)
    return any(name.lower() == path[0] and _admits(inner, path[1:]) for name, inner in inner_fields)
