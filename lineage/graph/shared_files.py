"""Finds data that may flow between two names for the same files: a bucket and its contents, or columns and lines."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping

from django.db.models import Exists, OuterRef, Q, QuerySet

from lineage.graph.edges import Doubt, GraphEdge, Vertex
from lineage.models import Access, Category, Column, Dataset, Relationship, Status, Tag
from lineage.models.statements import compiled
from lineage.store.folders import folder_of, is_bucket, located_places, nested_with
from lineage.store.identity import prefixes

RAW_COLUMN = r"^(value|content|_c[0-9]+|col[0-9]+)$"
"""What Spark calls a line of text and a whole file, and what it and Glue call a field of CSV without a header."""
_PATH, _TABLE = Dataset.Kind.PATH, Dataset.Kind.TABLE

Reader = tuple[int, str]
"""A job and its account."""


def stored_steps(datasets: Iterable[Dataset], downstream: bool) -> Iterator[GraphEdge]:
    """Yields the steps through shared files that lead out of these datasets, or into them."""
    near = [dataset for dataset in datasets if dataset.kind in (_PATH, _TABLE)]
    pairs = [(own, other) if downstream else (other, own) for own, other in _with_buckets(near)]
    readers = defaultdict(list)
    for dataset, job, account in _readers({read for _, read in pairs}) if pairs else ():
        readers[dataset].append((job, account))
    yield from _folder_steps(pairs, readers)
    if files := _with_files(near):
        rows = set(_raw_reads(files, _csv_tables(near)))
        yield from _raw_steps([(Vertex(source, column), (job, account)) for source, column, job, account in rows])


def proposed_steps(reads: Collection[Dataset], columns: Iterable[Vertex], reader: Reader) -> Iterator[GraphEdge]:
    """Yields the steps into the datasets and raw columns that a job which is not deployed yet would read."""
    yield from _folder_steps([(other, own) for own, other in _with_buckets(reads)], defaultdict(lambda: [reader]))
    files, csv = _with_files(reads), _csv_tables(reads)
    raw = (one for one in columns if one.dataset in csv or (one.dataset in files and re.match(RAW_COLUMN, one.column)))
    yield from _raw_steps([(vertex, reader) for vertex in raw if vertex.column])


@compiled
def _readers(datasets: Collection[int]) -> Iterable[tuple[int, int, str]]:
    reads = Access.objects.filter(dataset__among=datasets, current=True, writes=False)
    return reads.values_list("dataset", "job", "job__account")


@compiled
def _raw_reads(datasets: Collection[int], csv_tables: Collection[int]) -> Iterable[tuple[int, str, int, str]]:
    raw = _live_edges().filter(Q(source_column__regex=RAW_COLUMN) | Q(source__among=csv_tables))
    raw = raw.filter(source__among=datasets).exclude(source_column="")
    return raw.values_list("source", "source_column", "job", "job__account")


def _with_files(datasets: Iterable[Dataset]) -> set[int]:
    return {dataset.pk for dataset in datasets if dataset.kind == _PATH or folder_of(dataset)}


def _csv_tables(datasets: Iterable[Dataset]) -> set[int]:
    """Returns the CSV tables with a schema. A job may read their files by position, under any names."""
    csv = {one.pk: one for one in datasets if one.parameters.get("classification", "").lower() == "csv"}
    if not csv:
        return set()
    listed = Column.objects.filter(dataset__among=csv, position__isnull=False).values_list("dataset", "name")
    return {pk for pk, name in listed if name not in csv[pk].partition_keys}


def _with_buckets(datasets: Collection[Dataset]) -> Iterator[tuple[int, int]]:
    """Pairs each dataset with its bucket's root, and a root with all that is in the bucket, where either is a path."""
    roots, within = defaultdict[str, list[Dataset]](list), defaultdict[str, list[Dataset]](list)
    for dataset in datasets:
        if folder := folder_of(dataset):
            (roots if is_bucket(folder) else within)[prefixes(folder)[-1]].append(dataset)
    for other in located_places(at=within, below=roots) if roots or within else ():
        if folder := folder_of(other):
            for own in (within if is_bucket(folder) else roots).get(prefixes(folder)[-1], ()):
                if _PATH in (own.kind, other.kind):
                    yield own.pk, other.pk


def _folder_steps(pairs: Collection[tuple[int, int]], readers: Mapping[int, list[Reader]]) -> Iterator[GraphEdge]:
    """A path that is only read has no data of its own, so reading a bucket does not join all the folders in it."""
    if not pairs:
        return
    written = Access.objects.filter(dataset=OuterRef("pk"), current=True, writes=True)
    with_data = Q(kind=_TABLE) | Exists(written) | Exists(Tag.objects.filter(dataset=OuterRef("pk")))
    sources = Dataset.objects.filter(with_data, pk__among={source for source, _ in pairs})
    holders = set(sources.values_list("pk", flat=True))
    for source, read in set(pairs):
        for reader in set(readers[read]) if source in holders else ():
            yield _step(reader, Vertex(source), Vertex(read))


def _raw_steps(reads: Collection[tuple[Vertex, Reader]]) -> Iterator[GraphEdge]:
    """Any column may be in a raw column, unless a job writes a column of that name or the catalog lists one."""
    if not (datasets := {vertex.dataset for vertex, _ in reads}):
        return
    edges = _live_edges().filter(target__among=datasets)
    listed = Column.objects.filter(dataset__among=datasets, position__isnull=False)
    own = {*edges.values_list("target", "target_column"), *listed.values_list("dataset", "name")}
    if reads := [(vertex, reader) for vertex, reader in reads if vertex[:2] not in own]:
        own = _written_nearby({vertex.dataset for vertex, _ in reads})
    yield from (_step(reader, Vertex(vertex.dataset), vertex) for vertex, reader in reads if vertex[:2] not in own)


def _written_nearby(datasets: Collection[int]) -> set[tuple[int, str]]:
    """Pairs each dataset with the columns that jobs write above and below its folder."""
    readers = nested_with(Dataset.objects.filter(pk__among=datasets).only("kind", "name", "location"))
    written = _live_edges().filter(target__among=readers).values_list("target", "target_column")
    return {(dataset, column) for target, column in written for dataset in readers[target]}


def _live_edges() -> QuerySet[Relationship]:
    return Relationship.objects.filter(status__in=[Status.CONFIRMED, Status.PENDING])


def _step(reader: Reader, source: Vertex, target: Vertex) -> GraphEdge:
    return GraphEdge(0, 0, *reader, Category.VALUE.value, source, target, Doubt.SHARED_FILES.value)
