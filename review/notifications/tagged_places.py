"""Compares each tag's latest propagation with the places that it is known to reach."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial

from django.db.models import Exists, F, OuterRef, Q, Value

from lineage.graph import Vertex, propagated_tags, propagation
from lineage.graph.tag_sources import tag_sources
from lineage.models import Category, Dataset, Job, PropagatedTag, Propagation, Relationship, Tag
from lineage.models.base import insert_from
from review.models import Notice, TaggedPlace, Topic, Watch, WatchedTag
from review.notifications.addressing import Batch, Change

BATCH = 200  # datasets

Columns = dict[int, set[str]]
"""By dataset."""


def start(watch: Watch) -> None:
    """A tag whose propagation is out of date starts from its next one."""
    names = set(Tag.objects.values_list("name", flat=True).distinct())
    runs = propagated_tags.propagated(names, exact=True)
    for name in names:
        tag = watch.tags.create(name=name, propagation=None)
        if name in runs:
            _take_as_known(tag, runs[name])
    if names - runs.keys():
        propagation.TAG_CHANGES.run_soon()


def batches(watch: Watch) -> Iterator[Batch]:
    watch.tags.exclude(name__in=Tag.objects.values("name")).delete()
    for run in list(Propagation.objects.filter(name__in=Tag.objects.values("name")).exclude(ended_at=None)):
        tag, _ = watch.tags.get_or_create(name=run.name)
        if tag.propagation is None:
            if run.ended_at and run.ended_at >= watch.since:
                yield Batch([], partial(_take_as_known, tag, run))
        elif tag.propagation != run.pk:
            yield from _arrivals(tag, run)
            yield Batch([], partial(_forget_others, tag, run))


def _arrivals(tag: WatchedTag, run: Propagation) -> Iterator[Batch]:
    new = run.reached.exclude(column="").exclude(Exists(tag.places.filter(**_same_place())))
    datasets = list(new.order_by("dataset").values_list("dataset", flat=True).distinct())
    for start in range(0, len(datasets), BATCH):
        rows = list(new.filter(dataset__among=datasets[start : start + BATCH]).values_list("dataset", "column"))
        places = [TaggedPlace(tag=tag, dataset_id=dataset, column=column) for dataset, column in rows]
        remember = partial(TaggedPlace.objects.bulk_create, places, batch_size=2000, ignore_conflicts=True)
        yield Batch(_changes(tag, rows), remember)


def _changes(tag: WatchedTag, rows: list[tuple[int, str]]) -> list[Change]:
    """A column is no news if a steward has tagged it, or if it was known under another name of its dataset."""
    named = Dataset.objects.filter(pk__among={dataset for dataset, _ in rows}).values_list("pk", "merged_into")
    nodes = {into or pk for pk, into in named}
    names = Dataset.objects.filter(Q(pk__among=nodes) | Q(merged_into__among=nodes))
    node_of = {pk: into or pk for pk, into in names.values_list("pk", "merged_into")}
    known = {
        (node_of[dataset], column)
        for places in (tag.places.all(), Tag.objects.filter(name=tag.name))
        for dataset, column in places.filter(dataset__among=node_of).values_list("dataset", "column")
    }
    reached: Columns = defaultdict(set)
    for node, column in {(node_of[dataset], column) for dataset, column in rows if dataset in node_of} - known:
        reached[node].add("" if column == PropagatedTag.ANY_COLUMN else column)
    if not reached:
        return []
    sources = tag_sources(tag.name, [Vertex(node, column) for node, columns in reached.items() for column in columns])
    writers = _writers(reached, node_of)
    return [
        Change(
            Notice(topic=Topic.TAGS, tag=tag.name, dataset_id=node, columns=sorted(columns - {""})),
            [node, *(source for column in sorted(columns) for source in sources[Vertex(node, column)])],
            writers[node],
        )
        for node, columns in sorted(reached.items())
    ]


def _writers(reached: Columns, node_of: dict[int, int]) -> dict[int, list[int]]:
    """Returns the jobs that write these columns, by node."""
    edges = Relationship.objects.live().filter(target__among=node_of, category__in=[Category.VALUE, Category.TABLE])
    edges, jobs = edges.exclude(job__kind=Job.Kind.ASSET), defaultdict(list)
    for job, target, column in edges.values_list("job", "target", "target_column").distinct():
        if column in reached.get(node_of[target], ()):
            jobs[node_of[target]].append(job)
    return jobs


def _take_as_known(tag: WatchedTag, run: Propagation) -> None:
    if _is_latest(run):
        rows = run.reached.exclude(column="")
        insert_from(TaggedPlace, rows.distinct(), tag_id=Value(tag.pk), dataset_id=F("dataset"), column=F("column"))
        WatchedTag.objects.filter(pk=tag.pk).update(propagation=run.pk)


def _forget_others(tag: WatchedTag, run: Propagation) -> None:
    """A place that the tag has left is news again if the tag comes back."""
    if _is_latest(run):
        tag.places.exclude(Exists(run.reached.filter(**_same_place()))).delete()
        WatchedTag.objects.filter(pk=tag.pk).update(propagation=run.pk)


def _is_latest(run: Propagation) -> bool:
    """Also keeps a newer propagation from deleting this one until the transaction ends."""
    return bool(Propagation.objects.filter(pk=run.pk).select_for_update())


def _same_place() -> dict[str, OuterRef]:
    return {"dataset": OuterRef("dataset"), "column": OuterRef("column")}
