"""Counts what some gaps hide: the datasets and assets downstream of them, and the tagged data that goes into them."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

from lineage import graph
from lineage.analysis.report import Json
from lineage.models import Access, Accounts, Category, Dataset, Gap, PropagatedTag, Relationship, Status, Tag
from lineage.models.datasets import node_of
from review.gaps.root_causes import GapRow

ANY_COLUMN = PropagatedTag.ANY_COLUMN


@dataclass(frozen=True, slots=True)
class Hidden:
    datasets: int
    assets: int
    whole_jobs: int
    tagged_datasets: int
    tags: list[str]

    @property
    def weight(self) -> int:
        """People act on assets and answer for tagged data. A gap on a whole job may hide more than can be counted."""
        return self.datasets + 2 * self.whole_jobs + 5 * self.assets + 10 * self.tagged_datasets


class Estate:
    """What is needed to weigh any set of the given gaps. It follows table edges, both confirmed and pending."""

    def __init__(self, rows: Collection[GapRow], scope: Accounts) -> None:
        self._written: dict[int, set[int]] = defaultdict(set)
        writes = Access.objects.filter(
            job__among={row.job for row in rows if not row.target}, current=True, writes=True
        )
        for job, node in writes.values_list("job", node_of("dataset")):
            self._written[job].add(node)
        feeds = defaultdict(list)
        edges = Relationship.objects.within(scope).filter(
            category=Category.TABLE, source_column="", status__in=[Status.PENDING, Status.CONFIRMED]
        )
        for source, target in edges.values_list(node_of("source"), node_of("target")):
            feeds[source].append(target)
        self._downstream = _closure(self._covered(rows), feeds)
        assets = set(Dataset.objects.filter(kind__in=Dataset.ASSETS).values_list("pk", flat=True))
        self._assets = sum(1 << bit for bit, node in enumerate(self._downstream) if node in assets)
        self._tagged = _tagged_inputs({row.job for row in rows}, scope)

    def hidden_by(self, rows: Collection[GapRow]) -> Hidden:
        reached = 0
        for node in self._covered(rows):
            reached |= self._downstream[node]
        tagged = {found for row in rows for found in self._tagged.get(row.pk, ())}
        assets = (reached & self._assets).bit_count()
        return Hidden(
            datasets=reached.bit_count() - assets,
            assets=assets,
            whole_jobs=len({row.job for row in rows if not row.target}),
            tagged_datasets=len({dataset for dataset, _ in tagged}),
            tags=sorted({name for _, name in tagged}),
        )

    def _covered(self, rows: Collection[GapRow]) -> set[int]:
        whole_jobs = {row.job for row in rows if not row.target}
        return {row.target for row in rows if row.target}.union(*(self._written[job] for job in whole_jobs))


def _closure(starts: Iterable[int], feeds: Mapping[int, list[int]]) -> dict[int, int]:
    """Maps each node to the set of itself and all after it. A set is an integer: bit n is the nth key of the result."""
    reach: dict[int, int] = {}
    seen, stack = set(), [(node, False) for node in starts]
    while stack:  # depth first, so that a node comes after those that it feeds
        node, finished = stack.pop()
        if finished:
            reach[node] = 1 << len(reach)
        elif node not in seen:
            seen.add(node)
            stack += [(node, True), *((target, False) for target in feeds.get(node, ()))]
    growing = True
    while growing:  # only cycles need more than one pass
        growing = False
        for node, before in reach.items():
            for target in feeds.get(node, ()):
                reach[node] |= reach[target]
            growing |= reach[node] != before
    return reach


def _tagged_inputs(jobs: Collection[int], scope: Accounts) -> dict[int, set[tuple[int, str]]]:
    """Maps a gap to each dataset from which tagged data goes into it, with the tag."""
    reads = Access.objects.filter(job__among=jobs, current=True, writes=False)
    read, names = reads.values("dataset"), graph.tag_names(scope)
    placed = Tag.objects.within(scope).values_list(node_of("dataset"), "column", "name")
    reached = PropagatedTag.objects.filter(
        dataset__in=read, propagation__name__among=names, propagation__ended_at__isnull=False
    ).values_list(node_of("dataset"), "column", "propagation__name")
    tags: dict[tuple[int, str], set[tuple[int, str]]] = defaultdict(set)
    for node, column, name in (*placed, *reached):
        tags[node, column].add((node, name))
        tags[node, ""].add((node, name))
    of_job: dict[int, set[tuple[int, str]]] = defaultdict(set)
    for job, node in reads.values_list("job", node_of("dataset")) if tags else ():
        if (node, "") in tags:
            of_job[job] |= tags[node, ""]

    def entering(sources: list[Json]) -> set[tuple[int, str]]:
        ends = ((end["dataset_id"], column) for end in sources for column in (end["column"] or "", ANY_COLUMN))
        return {found for end in ends for found in tags.get(end, ())}

    near = Gap.objects.open().filter(job__among=of_job).values_list("pk", "job", "sources")
    # A gap without sources takes all that its job reads.
    return {pk: entering(sources) if sources else of_job[job] for pk, job, sources in near}
