"""Turns rows of the database into the Cypher statements that copy them to Neo4j.

Neo4j holds the datasets, columns and jobs that an edge has ever been published for, and those datasets' other names.
Each statement writes what the database holds now, so a batch may be repeated.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

from django.db.models import BooleanField, Exists, ExpressionWrapper, OuterRef, Q

from lineage.models import Dataset, Job, Merge, Publication

Statement = tuple[str, list[Any]]
"""Cypher, and the `$rows` that it takes."""

SCHEMA = (
    "CREATE CONSTRAINT place_key IF NOT EXISTS FOR (n:Place) REQUIRE n.key IS UNIQUE",
    "CREATE CONSTRAINT job_id IF NOT EXISTS FOR (n:Job) REQUIRE n.id IS UNIQUE",
    "CREATE INDEX place_dataset IF NOT EXISTS FOR (n:Place) ON (n.dataset)",
    "CREATE INDEX dataset_name IF NOT EXISTS FOR (n:Dataset) ON (n.name)",
    "CREATE INDEX dataset_family IF NOT EXISTS FOR (n:Dataset) ON (n.family)",
    "CREATE INDEX job_name IF NOT EXISTS FOR (n:Job) ON (n.name)",
    "CREATE INDEX feeds_publication IF NOT EXISTS FOR ()-[e:FEEDS]-() ON (e.publication)",
    "CALL db.awaitIndexes()",
)
CLEAR = (
    "MATCH (m:Mark) DELETE m",
    "MATCH (:Place)-[e:FEEDS]->() CALL (e) { DELETE e } IN TRANSACTIONS OF 10000 ROWS",
    "MATCH (n:Place|Job) CALL (n) { DETACH DELETE n } IN TRANSACTIONS OF 5000 ROWS",
)
SWEEP = (
    "MATCH (:Place)-[e:FEEDS]->() WHERE e.publication IS NULL CALL (e) { DELETE e } IN TRANSACTIONS",
    """MATCH (n:Place) WHERE NOT (n)-[:FEEDS|ALIAS_OF]-() AND NOT (n)-[:HAS_COLUMN]->()
    CALL (n) { DETACH DELETE n } IN TRANSACTIONS OF 10000 ROWS""",
)

_DATASETS = f"""
UNWIND $rows AS row
MERGE (d:Place {{key: row.key}}) SET d = row, d:Dataset
FOREACH (_ IN CASE WHEN row.kind IN {[kind.value for kind in Dataset.ASSETS]} THEN [1] ELSE [] END | SET d:Asset)
"""
_COLUMNS = """
UNWIND $rows AS row
MATCH (d:Place {key: toString(row[1]) + ':'})
MERGE (c:Place {key: row[0]}) SET c:Column, c.dataset = row[1], c.column = row[2], c.name = row[2]
WITH d, c WHERE NOT (c)<-[:HAS_COLUMN]-() CREATE (d)-[:HAS_COLUMN]->(c)
"""
_NO_FEEDS = "UNWIND $rows AS id MATCH ()-[e:FEEDS {publication: id}]->() DELETE e"
_FEEDS = """
UNWIND $rows AS row
MATCH (s:Place {key: row[8]}) MATCH (t:Place {key: row[9]})
CREATE (s)-[:FEEDS {category: row[7], until: row[1], relationship: row[3], revision: row[4], job: row[5],
                    account: row[6], since: row[0], publication: row[2]}]->(t)
"""
_JOBS = """
UNWIND $rows AS row
MERGE (j:Job {id: row.job.id}) SET j = row.job
WITH j, row
CALL (j) { MATCH (j)-[old:READS|WRITES]->() DELETE old }
CALL (j, row) { UNWIND row.reads AS key MATCH (d:Place {key: key}) CREATE (j)-[:READS]->(d) }
CALL (j, row) { UNWIND row.writes AS key MATCH (d:Place {key: key}) CREATE (j)-[:WRITES]->(d) }
"""
_NO_ALIASES = """
UNWIND $rows AS row MATCH (p:Place {dataset: row[0]}) SET p.family = row[1]
WITH p CALL (p) { MATCH (p)-[old:ALIAS_OF|HAS_ALIAS]->() DELETE old }
"""
_NO_BARE_COLUMNS = "UNWIND $rows AS id MATCH (c:Place:Column {dataset: id}) WHERE NOT (c)-[:FEEDS]-() DETACH DELETE c"
_ALIASES = """
UNWIND $rows AS row
MATCH (alias:Place {key: row[0]}) MATCH (node:Place {key: row[1]})
CREATE (alias)-[:ALIAS_OF {since: row[2], until: row[3]}]->(node)-[:HAS_ALIAS {since: row[2], until: row[3]}]->(alias)
"""
_COLUMN_ALIASES = """
UNWIND $rows AS row
MATCH (:Place {key: row[0]})-[:HAS_COLUMN]->(alias) MATCH (d:Place {key: row[1]})
MERGE (c:Place {key: d.key + alias.column})
ON CREATE SET c:Column, c.dataset = d.dataset, c.column = alias.column, c.name = alias.column, c.family = d.family
MERGE (c)<-[:HAS_COLUMN]-(d)
CREATE (alias)-[:ALIAS_OF]->(c)-[:HAS_ALIAS]->(alias)
"""
_COPIED = (
    *("since", "until", "pk", "relationship", "revision"),
    *(f"relationship__{name}" for name in ("job", "job__account", "category")),
    *(f"relationship__{end}{part}" for end in ("source", "target") for part in ("", "_column")),
)


class Batch(NamedTuple):
    publications: Collection[int]
    replaced: Collection[int]
    """The publications whose edges are deleted first."""
    datasets: Collection[int] = ()
    jobs: Collection[int] = ()
    """These and the datasets have other names now."""


def key_of(dataset: int, column: str = "") -> str:
    return f"{dataset}:{column}"


def microseconds(moment: datetime | None) -> int | None:
    return None if moment is None else (moment - datetime(1970, 1, 1, tzinfo=UTC)) // timedelta(microseconds=1)


def statements(batch: Batch) -> list[Statement]:
    feeds, places, jobs = [], set[tuple[Any, ...]](), set(batch.jobs)
    for since, until, *row in Publication.objects.filter(pk__among=batch.publications).values_list(*_COPIED):
        source, target = tuple(row[6:8]), tuple(row[8:])
        places.update((source, target))
        jobs.add(row[3])
        feeds.append([microseconds(since), microseconds(until), *row[:6], key_of(*source), key_of(*target)])
    uses = _uses(jobs)
    used = {dataset for dataset, _ in places}.union(*(ids for sides in uses.values() for ids in sides))
    merges = _merges_around({*used, *batch.datasets})
    families = _families(merges)
    datasets = _in_graph(used, batch.datasets, families)
    return [
        (_NO_FEEDS, list(batch.replaced)),
        (_DATASETS, _dataset_rows(datasets)),
        (_COLUMNS, [[key_of(*place), *place] for place in sorted(places) if place[1]]),
        (_FEEDS, feeds),
        (_JOBS, _job_rows(uses)),
        *_aliasing([one for one in merges if one.alias_id in datasets], families),
    ]


def _uses(jobs: Collection[int]) -> dict[int, tuple[set[int], set[int]]]:
    """Returns what each job reads and writes by today's edges. A job that never had an edge is left out."""
    published = Publication.objects.filter(relationship__job__among=jobs)
    current = ExpressionWrapper(Q(until=None), BooleanField())
    rows = published.values_list("relationship__job", "relationship__source", "relationship__target", current)
    uses: dict[int, tuple[set[int], set[int]]] = defaultdict(lambda: (set(), set()))
    for job, source, target, is_current in rows.distinct() if jobs else ():
        reads, writes = uses[job]
        if is_current:
            reads.add(source)
            writes.add(target)
    return uses


def _job_rows(uses: dict[int, tuple[set[int], set[int]]]) -> list[Any]:
    return [
        {"job": job, "reads": [*map(key_of, uses[job["id"]][0])], "writes": [*map(key_of, uses[job["id"]][1])]}
        for job in Job.objects.filter(pk__among=uses).values("id", "name", "kind", "account", "region")
    ]


def _merges_around(datasets: set[int]) -> list[Merge]:
    """Returns the merges, undone ones too, that join these datasets to others, and those to others again."""
    merges: dict[int, Merge] = {}
    seen, new = set(datasets), datasets
    while new:
        found = Merge.objects.filter(Q(alias__among=new) | Q(into__among=new)).only("alias", "into", "since", "until")
        merges.update((merge.pk, merge) for merge in found)
        new = {end for merge in found for end in (merge.alias_id, merge.into_id)} - seen
        seen |= new
    return list(merges.values())


def _families(merges: list[Merge]) -> dict[int, int]:
    """Datasets that merges have ever joined are one family, which has the lowest of their ids."""
    others, families = defaultdict(set), dict[int, int]()
    for merge in merges:
        others[merge.alias_id].add(merge.into_id)
        others[merge.into_id].add(merge.alias_id)
    for first in sorted(others):
        new = {first}
        while new := {dataset for dataset in new if dataset not in families}:
            families.update(dict.fromkeys(new, first))
            new = {other for dataset in new for other in others[dataset]}
    return families


def _in_graph(used: set[int], renamed: Collection[int], families: dict[int, int]) -> set[int]:
    """Returns those of these datasets, and of their families, that have had an edge under any name."""
    ends = (Publication.objects.filter(**{f"relationship__{end}": OuterRef("pk")}) for end in ("source", "target"))
    with_edges, unsure = Dataset.objects.filter(Exists(next(ends)) | Exists(next(ends))), {*renamed, *families} - used
    found = used.union(with_edges.filter(pk__among=unsure).values_list("pk", flat=True) if unsure else ())
    published = {families[dataset] for dataset in found if dataset in families}
    return found | {dataset for dataset, family in families.items() if family in published}


def _dataset_rows(datasets: set[int]) -> list[Any]:
    fields = ["id", "name", "kind", "account", "region", "merged_into"]
    rows: list[Any] = list(Dataset.objects.filter(pk__among=datasets).values(*fields))
    aliases = defaultdict(list)
    for row in rows:
        aliases[row.pop("merged_into")].append(row["name"])
    return [
        {"key": key_of(row["id"]), "dataset": row["id"], "column": "", **row, "aliases": sorted(aliases[row["id"]])}
        for row in rows
    ]


def _aliasing(merges: list[Merge], families: dict[int, int]) -> Iterator[Statement]:
    """Datasets keep all their merges, for views of the past. Columns are joined to their node's as it is today."""
    merged = sorted({end for merge in merges for end in (merge.alias_id, merge.into_id)})
    yield _NO_ALIASES, [[dataset, families[dataset]] for dataset in merged]
    yield _NO_BARE_COLUMNS, merged
    times = ((microseconds(merge.since), microseconds(merge.until)) for merge in merges)
    yield _ALIASES, [[key_of(one.alias_id), key_of(one.into_id), *at] for one, at in zip(merges, times, strict=True)]
    aliases = Dataset.objects.filter(pk__among=merged).exclude(merged_into=None).values_list("pk", "merged_into")
    yield _COLUMN_ALIASES, [[key_of(alias), key_of(node)] for alias, node in aliases if node] if merged else []
