"""Finds the datasets whose files lie above or below others in S3."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator

from django.db import connection
from django.db.models import QuerySet
from django.db.models.expressions import RawSQL

from lineage.models import Dataset
from lineage.models.statements import compiled, prepared_rows
from lineage.store.identity import prefixes

# A name is within a range of texts. Unlike LIKE or an OR of conditions, that can use an index in a join.
_IN_RANGES = {
    "sqlite": """SELECT d.id FROM json_each(%s) f CROSS JOIN lineage_dataset d
        ON d.{0} >= json_extract(f.value, '$[0]') AND d.{0} < json_extract(f.value, '$[1]')""",
    "postgresql": """SELECT d.id FROM json_array_elements(%s::json) f CROSS JOIN LATERAL (SELECT id
        FROM lineage_dataset WHERE {0} ~>=~ (f.value ->> 0) AND {0} ~<~ (f.value ->> 1) OFFSET 0) d""",
}
_PATH, _TABLE = Dataset.Kind.PATH, Dataset.Kind.TABLE


def folder_of(dataset: Dataset) -> str:
    """Returns a path, or a table's location. It is empty for anything that is not in S3."""
    folder = dataset.name if dataset.kind == _PATH else dataset.location if dataset.kind == _TABLE else ""
    return folder if folder.startswith("s3://") else ""


def is_bucket(folder: str) -> bool:
    return folder.count("/") == 2


def folders_above(folder: str) -> list[str]:
    """Leaves out the bucket's root, under which unrelated data lies side by side."""
    return prefixes(folder)[1:-1]


def located(at: Iterable[str], below: Iterable[str]) -> QuerySet[Dataset]:
    """Returns the datasets whose name or location is one of the first folders, or under one of the second."""
    return Dataset.objects.filter(pk__in=RawSQL(*_locating(at, below)))


def located_ids(at: Iterable[str], below: Iterable[str]) -> list[int]:
    """The same as ids, at a fraction of the cost where there may well be none."""
    return list({pk: None for (pk,) in prepared_rows(*_locating(at, below))})


def located_places(at: Iterable[str], below: Iterable[str]) -> list[Dataset]:
    """The same with only what `folder_of` needs, in the order of their ids."""
    return _places(ids) if (ids := located_ids(at, below)) else []


@compiled
def _places(ids: Collection[int]) -> Iterable[Dataset]:
    return Dataset.objects.filter(pk__among=ids).only("kind", "name", "location").order_by("pk")


def _locating(at: Iterable[str], below: Iterable[str]) -> tuple[str, list[str]]:
    ranges = [*((one, f"{one}\x01") for one in at), *((f"{one}/", f"{one}0") for one in below)]  # `0` follows `/`
    query = " UNION ALL ".join(_IN_RANGES[connection.vendor].format(field) for field in ("name", "location"))
    return query, [json.dumps(ranges)] * 2


def paths_around(folders: Collection[str]) -> set[str]:
    """Returns these folders and the names of the datasets above and below them."""
    return {*folders, *(other.name for _, other in nested_pairs(folders))}


def nested_pairs(folders: Collection[str], unsaved: Collection[Dataset] = ()) -> Iterator[tuple[str, Dataset]]:
    """Pairs each folder with the datasets above and below it, except where the upper one is a bucket's root."""
    own, inner = {one for one in folders if one.startswith("s3://") and not is_bucket(one)}, defaultdict(list)
    for folder in own:
        for above in folders_above(folder):
            inner[above].append(folder)
    for other in (*located_places(at=inner, below=own), *unsaved) if own else ():
        folder = folder_of(other)
        yield from ((one, other) for one in (*inner.get(folder, ()), *own.intersection(folders_above(folder))))


def nested_with(datasets: Iterable[Dataset]) -> dict[int, set[int]]:
    """Maps each dataset above or below one of these to those that it is nested with, by id."""
    at, nested = defaultdict[str, set[int]](set), defaultdict[int, set[int]](set)
    for dataset in datasets:
        at[folder_of(dataset)].add(dataset.pk)
    for folder, other in nested_pairs(at):
        nested[other.pk] |= at[folder]
    return nested
