"""Finds the dataset or the column that a text names.

A dataset's id or whole name comes first, then that with a column, then the forms that leave something out, all on
equal terms. Then comes a path under a table's location, and last a retired asset.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property

from django.db.models import Q, QuerySet

from lineage.models import Access, Accounts, Column, Dataset, Job
from lineage.models.statements import compiled
from lineage.store.errors import Ambiguous, Refused, Unknown
from lineage.store.identity import prefixes, resource_at, short_name
from lineage.store.names.choices import MOST_CHOICES, Place, is_retired_asset, offering, place_choices
from lineage.store.names.columns import close_columns, column_called, known_columns, no_such_column
from lineage.store.names.jobs import close_jobs, jobs_called
from lineage.store.names.spelling import MOST_CLOSE, as_id, close_names, split_id, tidied
from lineage.store.text import clipped, column_name
from lineage.store.visibility import Visibility

_MOST_SPLITS = 8
_DEFAULT_CATALOG = re.compile(r"(?i)^(?:awsdatacatalog|glue_catalog|spark_catalog)\.(?=.+\.)")


class JobForDataset(Unknown):
    """The name is a job's. The choices are what it writes."""


def find_place(text: str, scope: Accounts) -> Place:
    """Returns a node, and the column if the text names one. A node outside the scope is given by the scope's alias."""
    reading = Reading(text, scope)
    found = reading.places()
    if len(found) > 1:
        what = "columns" if all(place.column for place in found) else "datasets"
        raise Ambiguous(what, clipped(reading.name, 200), place_choices(found[:MOST_CHOICES], scope))
    if not found:
        raise reading.refusal()
    return found[0]


def find_dataset(text: str, scope: Accounts) -> Dataset:
    """For what applies to a whole dataset, which a column must not be taken for."""
    place = find_place(text, scope)
    if place.column:
        choices = place_choices([Place(place.dataset)], scope)
        raise Refused(offering(f"{place} is a column, and this takes a dataset.", choices), choices=choices)
    return place.dataset


def places_called(text: str, scope: Accounts) -> list[Place]:
    """Returns all that the text names equally well, without refusing."""
    return Reading(text, scope).places()


class Reading:
    """What one text may mean to someone with these accounts."""

    def __init__(self, text: str, scope: Accounts) -> None:
        self.given, self.scope, self.visibility = clipped(text.strip()), scope, Visibility(scope)
        self.name, self.id = split_id(_DEFAULT_CATALOG.sub("", tidied(self.given)))

    @cached_property
    def datasets(self) -> QuerySet[Dataset]:
        return _datasets(self.scope)

    def places(self) -> list[Place]:
        retired: list[Place] = []
        forms = [self._by_id, self._by_whole_name]
        if as_id(self.name) is None:  # an id in an address must not find a table such as `sales.2024`
            forms += [self._by_whole_name_and_column, self._by_shortened_name, self._by_location]
        for form in forms:
            found = list(dict.fromkeys(form()))
            if live := [place for place in found if not is_retired_asset(place.dataset)]:
                return live
            retired = retired or found
        return retired

    def refusal(self) -> Unknown:
        name = clipped(self.name, 200)
        if as_id(self.name) is not None:
            return Unknown(f"There is no dataset {name}.")
        if jobs := jobs_called(self.given, self.scope):
            choices = place_choices(self.written_by(jobs), self.scope)
            sentence = f"{jobs[0]} is a job{'.' if choices else ', and nothing is known that it writes.'}"
            return JobForDataset(offering(sentence, choices), choices=choices)
        sentence = f"There is no dataset {name}."
        if len(self.splits) == 1:
            sentence = no_such_column(*self.splits[0])
        choices = place_choices(self.close_places(), self.scope)
        return Unknown(offering(sentence, choices), choices=choices)

    def close_places(self) -> list[Place]:
        """Returns what a text that names nothing may have been meant for, the likeliest first."""
        found = [
            Place(node, column)
            for node, rest in self.splits[:MOST_CLOSE]
            for column in close_columns(node, rest, self.scope) or [None]  # type: ignore[list-item]
        ]
        found += self._columns_called() or map(Place, self._close_datasets(self.name))
        found += map(Place, self._nodes(Q(name__among=prefixes(short_name(self.name)))))
        head, _, rest = self.name.rpartition(".")
        for node in self._close_datasets(head) if head and not self.splits else ():
            if column := column_called(node, rest, known_columns(node, self.scope)):
                found.insert(0, Place(node, column))
        return list(dict.fromkeys(found or self.written_by(close_jobs(self.name, self.scope))))[: 2 * MOST_CLOSE]

    def written_by(self, jobs: Iterable[Job]) -> list[Place]:
        writes = Access.objects.filter(job__in=jobs, writes=True, current=True)
        return [Place(node) for node in self._nodes(Q(pk__in=writes.values("dataset")))[:MOST_CHOICES]]

    @cached_property
    def splits(self) -> list[tuple[Dataset, str]]:
        """Each dataset that the text starts with, and the rest of the text. A whole name hides the shortened ones."""
        whole = self._whole_splits
        return whole if any(not is_retired_asset(node) for node, _ in whole) else whole + self._split(_shortened)

    @cached_property
    def _whole_splits(self) -> list[tuple[Dataset, str]]:
        return self._split(lambda start: _whole(start) | Q(pk=as_id(start) or 0))

    def _split(self, form: Callable[[str], Q]) -> list[tuple[Dataset, str]]:
        cuts = [found.start() for found in re.finditer(r"(?<=\S)[. ]", self.name)][-_MOST_SPLITS:]
        return [(node, self.name[cut + 1 :]) for cut in reversed(cuts) for node in self._nodes(form(self.name[:cut]))]

    def _by_id(self) -> Iterable[Place]:
        pk = as_id(self.name)
        return map(Place, self._shown(_with_id(pk, scope=self.scope, node=self.id)) if pk else ())

    def _by_whole_name(self) -> Iterable[Place]:
        return map(Place, self._called(self.given) or self._called(self.name))

    def _called(self, name: str) -> list[Dataset]:
        return self._shown(_with_name(*_names_and_keys(name), scope=self.scope, node=self.id))

    def _by_whole_name_and_column(self) -> Iterator[Place]:
        for node, rest in self._whole_splits:
            known = known_columns(node)
            if column := column_called(node, rest, known):
                yield Place(node, column)
            elif not known and node.kind not in Dataset.ASSETS and self.name.endswith(f" {rest}"):
                yield Place(node, column_name(rest))  # after a dot, it might be the rest of another dataset's name

    def _by_shortened_name(self) -> Iterator[Place]:
        yield from map(Place, self._nodes(_shortened(self.name)))
        for node, rest in self.splits:
            if column := column_called(node, rest, known_columns(node)):
                yield Place(node, column)

    def _by_location(self) -> Iterable[Place]:
        """Finds the tables with the longest location above a path, preferring those that the catalog still lists."""
        above = Q(kind=Dataset.Kind.TABLE, location__among=prefixes(short_name(self.name)))
        tables = [] if self.splits else list(self.datasets.filter(above))

        def rank(table: Dataset) -> tuple[int, bool]:
            return len(table.location), table.missing_at is None

        return map(Place, self._shown(table for table in tables if rank(table) == max(map(rank, tables))))

    def _columns_called(self) -> list[Place]:
        columns = Column.objects.within(self.scope).filter(name=column_name(self.name), dataset__in=self.datasets)
        holders = list(columns.values_list("dataset", flat=True)[: 2 * MOST_CLOSE])
        return [Place(node, column_name(self.name)) for node in self._nodes(Q(pk__among=holders))]

    def _close_datasets(self, text: str) -> list[Dataset]:
        names = close_names(text, self.datasets)
        found = sorted(self.datasets.filter(name__among=names)[:MOST_CHOICES], key=lambda one: names.index(one.name))
        return [node for node in self._shown(found) if not is_retired_asset(node)]

    def _nodes(self, condition: Q) -> list[Dataset]:
        return self._shown(_matching(condition, self.scope, self.id))

    def _shown(self, datasets: Iterable[Dataset]) -> list[Dataset]:
        return list(dict.fromkeys(map(self.visibility.shown, datasets)))


def _datasets(scope: Accounts) -> QuerySet[Dataset]:
    return Dataset.objects.within(scope).select_related("merged_into").order_by("pk")


def _matching(condition: Q, scope: Accounts, node: int | None) -> QuerySet[Dataset]:
    if node:
        condition &= Q(pk=node) | Q(merged_into=node)
    return _datasets(scope).filter(condition)[: 10 * MOST_CHOICES]


@compiled
def _with_id(pk: int, *, scope: Accounts, node: int | None) -> Iterable[Dataset]:
    return _matching(Q(pk=pk), scope, node)


@compiled
def _with_name(names: set[str], keys: list[str], *, scope: Accounts, node: int | None) -> Iterable[Dataset]:
    return _matching(Q(name__among=names) | Q(key__among=keys), scope, node)


def _names_and_keys(name: str) -> tuple[set[str], list[str]]:
    resource = resource_at(short_name(name))
    return {name, short_name(name)}, [resource.key] if resource else []


def _whole(name: str) -> Q:
    names, keys = _names_and_keys(name)
    return Q(name__in=names) | Q(key__in=keys)


def _shortened(name: str) -> Q:
    """Matches a name in another case, or without its database, server or scheme, or an asset's with its kind."""
    if not (name := short_name(name).rstrip("/")):
        return Q(pk__in=[])
    path, (kind, _, title) = name if "://" in name else f"s3://{name}", name.partition(" ")
    ending = Q(name__iendswith=f".{name}") | Q(name__iendswith=f"/{name}")
    found = Q(name__iexact=name) | Q(name__iexact=path) | Q(kind=Dataset.Kind.TABLE, location=path)
    found |= Q(ending, kind__in=[Dataset.Kind.TABLE, Dataset.Kind.EXTERNAL])
    return found | Q(kind=kind, name__iexact=title) if kind in Dataset.ASSETS else found
