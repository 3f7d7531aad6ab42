"""Finds pairs of datasets that look like one, for a steward to merge or dismiss.

A shared name is never enough, since copies and twins share names too. Each rule knows one way in which the same data
comes to have two names, and a pair is dropped at any sign that it is two datasets.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator
from itertools import combinations
from typing import NamedTuple
from urllib.parse import urlsplit

from lineage.models import Access, Accounts, Column, Dataset, DismissedMerge, Merge, Relationship
from lineage.models.datasets import node_of

_ENVIRONMENTS = re.compile(
    r"(?<![a-z])(?:dev|test|qa|uat|sit|stg|stag(?:e|ing)|pre-?prod|non-?prod|sandbox|demo|backup|archive)"
    r"(?:elopment|ing)?(?![a-z])"
)
"""Production is left out: a name without any of these words is taken to be in it."""
_THROUGH_ENGINE = re.compile(
    r"(?:hive://[^/]+/|(?:trino|presto)://[^/]+/(?:hive|glue|iceberg|delta|awsdatacatalog)\.)([^.]+\.[^.]+)"
)
_IN_REDSHIFT = re.compile(r"redshift://[^/]+/[^.]+\.([^.]+)\.([^.]+)")
_ON_SERVER = re.compile(r"(?:postgres|mysql|mssql|oracle|mongodb)://[\w.-]+:\d+/.")
_RDS = re.compile(r"([\w-]+?)(?:-proxy|-instance-\d+)?\.(?:cluster-|proxy-)?(\w+\.[\w-]+)\.rds\.amazonaws\.com")
_MOST_NAMESAKES = 8


class Candidate(NamedTuple):
    pk: int
    kind: str
    name: str
    account: str
    region: str
    location: str


class Suggestion(NamedTuple):
    alias: Candidate
    into: Candidate
    reason: str
    needs_columns: bool = False
    """The names are weak evidence, so both must be known to have the same columns."""


def suggested_merges(scope: Accounts) -> list[Suggestion]:
    nodes = Dataset.objects.within(scope).nodes().filter(missing_at=None, arn="").order_by("pk")
    of_kind = _index(map(Candidate._make, nodes.values_list(*Candidate._fields)), lambda one: one.kind)
    tables, paths, external = (of_kind[kind] for kind in (Dataset.Kind.TABLE, Dataset.Kind.PATH, Dataset.Kind.EXTERNAL))
    by_name = [*_through_engines(external, tables), *_on_one_server(external), *_files_of_tables(paths, tables)]
    certain = [*_at_one_location(tables)]
    facts = _Facts({one.pk for pair in (*by_name, *certain) for one in (pair.alias, pair.into)}, scope)
    by_name = [pair for pair in by_name if facts.share_an_account(pair)]
    # A name that fits several datasets says nothing about which of them it is.
    fits = Counter(pair.alias.pk for pair in by_name)
    pairs = [*filter(facts.share_an_account, certain), *(pair for pair in by_name if fits[pair.alias.pk] == 1)]
    found = [pair._replace(reason=pair.reason + facts.shared_columns(pair)) for pair in pairs if facts.allow(pair)]
    return sorted(found, key=lambda pair: (pair.into.name, pair.alias.name, pair.alias.pk))


def dismiss_merge(alias: Dataset, into: Dataset) -> None:
    DismissedMerge.objects.get_or_create(alias=alias, into=into)


def _index(datasets: Iterable[Candidate], key: Callable[[Candidate], Hashable]) -> dict[Hashable, list[Candidate]]:
    found = defaultdict(list)
    for dataset in datasets:
        found[key(dataset)].append(dataset)
    return found


def _at_one_location(tables: list[Candidate]) -> Iterator[Suggestion]:
    in_folders = (table for table in tables if re.match(r"s3://[^/]+/.", table.location))
    alike = _index(in_folders, lambda table: (table.account, table.location, frozenset(_environments(table))))
    for namesakes in alike.values():
        shortest_first = sorted(namesakes, key=lambda table: len(table.name))
        for into, alias in combinations(shortest_first, 2) if len(namesakes) <= _MOST_NAMESAKES else ():
            yield Suggestion(alias, into, f"Both tables have the location {into.location}.")


def _through_engines(external: list[Candidate], tables: list[Candidate]) -> Iterator[Suggestion]:
    by_table = _index(tables, lambda table: table.name.partition(".")[2])
    for dataset in external:
        if found := _THROUGH_ENGINE.fullmatch(dataset.name):
            reason = "A query engine's catalog has the same database and table as the Glue catalog."
            namesakes = by_table[found[1].partition(".")[2]]
            yield from (Suggestion(dataset, table, reason) for table in namesakes if table.name == found[1])
        elif found := _IN_REDSHIFT.fullmatch(dataset.name):
            words = set(found[1].split("_"))
            if words & {"spectrum", "ext", "external", "glue"}:
                reason = f"Redshift's schema {found[1]} looks like an external schema over the Glue catalog."
                namesakes = by_table[found[2]]
                named = [table for table in namesakes if words >= set(table.name.partition(".")[0].split("_"))]
                yield from (Suggestion(dataset, table, reason, needs_columns=True) for table in named or namesakes)


def _on_one_server(external: list[Candidate]) -> Iterator[Suggestion]:
    on_servers = (dataset for dataset in external if _ON_SERVER.match(dataset.name))
    for namesakes in _index(on_servers, lambda dataset: re.sub("//[^:]+", "", dataset.name, count=1)).values():
        for pair in combinations(namesakes, 2) if len(namesakes) <= _MOST_NAMESAKES else ():
            alias, into = sorted(pair, key=lambda one: (bool(_RDS.fullmatch(_host(one))), len(one.name)))
            short, long = _host(alias), _host(into)
            short_in_rds, long_in_rds = _RDS.fullmatch(short), _RDS.fullmatch(long)
            if "." not in short and long.startswith(f"{short}."):
                yield Suggestion(alias, into, f"It is the same table, and {short} is short for {long}.")
            elif short_in_rds and long_in_rds and short_in_rds.groups() == long_in_rds.groups():
                yield Suggestion(into, alias, "It is the same table, at two endpoints of one RDS database.")
            elif long_in_rds and not short_in_rds:
                reason = f"It is the same table, and {short} may be a DNS alias of the RDS endpoint."
                yield Suggestion(alias, into, reason, needs_columns=True)


def _environments(dataset: Candidate) -> set[str]:
    name = re.sub(r"^(redshift://[^/]+/)dev\.", r"\1", dataset.name)  # Redshift's first database is always called so
    return set(_ENVIRONMENTS.findall(name.lower()))


def _host(dataset: Candidate) -> str:
    return urlsplit(dataset.name).hostname or ""


def _files_of_tables(paths: list[Candidate], tables: list[Candidate]) -> Iterator[Suggestion]:
    unlocated = _index((table for table in tables if not table.location), lambda table: table.name)
    found = []
    for path in paths:
        *_, folder, last = path.name.lower().split("/")
        for table in unlocated.get(f"{folder.removesuffix('.db')}.{last}", ()):
            reason = "The table's location is not known, and the path ends in its database and name."
            found.append(Suggestion(path, table, reason))
    locations = Counter(pair.into.pk for pair in found)
    return (pair for pair in found if locations[pair.into.pk] == 1)


class _Facts:
    """What the store knows of the candidates, under any of their names."""

    def __init__(self, nodes: Collection[int], scope: Accounts) -> None:
        names = [*nodes, *Dataset.objects.filter(merged_into__among=nodes).values_list("pk", flat=True)]
        self._accounts: dict[int, set[str]] = defaultdict(set)
        uses = Access.objects.filter(dataset__among=names, current=True)
        for node, account in uses.values_list(node_of("dataset"), "job__account").distinct():
            self._accounts[node].add(account)
        self._columns: dict[int, set[str]] = defaultdict(set)
        columns = Column.objects.within(scope).filter(dataset__among=names)
        for node, column in columns.values_list(node_of("dataset"), "name"):
            self._columns[node].add(column)
        copies = Relationship.objects.live().filter(source__among=names, target__among=names, source_column="")
        separated = Merge.objects.filter(alias__among=names).exclude(undone_by="")
        dismissed = DismissedMerge.objects.filter(alias__among=names)
        self._apart = {
            *map(frozenset, copies.values_list(node_of("source"), node_of("target"))),
            *map(frozenset, separated.values_list(node_of("alias"), node_of("into"))),
            *map(frozenset, dismissed.values_list(node_of("alias"), node_of("into"))),
        }

    def share_an_account(self, pair: Suggestion) -> bool:
        one, other = ({end.account} if end.account else self._accounts[end.pk] for end in (pair.alias, pair.into))
        return not one.isdisjoint(other)

    def allow(self, pair: Suggestion) -> bool:
        if frozenset((pair.alias.pk, pair.into.pk)) in self._apart:
            return False
        if _environments(pair.alias) != _environments(pair.into):
            return False
        # A job names only the columns that it uses, so one dataset may know fewer.
        fewer, more = sorted((self._columns[pair.alias.pk], self._columns[pair.into.pk]), key=len)
        return len(fewer & more) >= max(0.8 * len(fewer), 2 * pair.needs_columns)

    def shared_columns(self, pair: Suggestion) -> str:
        shared = len(self._columns[pair.alias.pk] & self._columns[pair.into.pk])
        return f" They share {shared} column{'s' * (shared > 1)}." if shared else ""
