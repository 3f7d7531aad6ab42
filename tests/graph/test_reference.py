"""Both stores against plain fixed-point traversals, on random graphs with cycles, merges and a past."""

import random
from typing import NamedTuple

import pytest
from django.utils import timezone

from lineage import graph, store
from lineage.graph import disk_reach, tags, walk
from lineage.models import Column, Relationship
from tests.store.helpers import ACCOUNT, dataset, edge, gap, record
from tests.tasks.helpers import propagate_tags

pytestmark = [pytest.mark.django_db, pytest.mark.usefixtures("each_graph")]

DATASETS, COLUMNS = [f"d.t{n}" for n in range(12)], "abc"
GAPS = [(("d.t1", "a"), ("d.t7", "b")), (("d.t4", ""), ("d.t9", ""))]


class Plain(NamedTuple):
    id: int
    job: str
    kind: str
    source: tuple
    target: tuple


def distances(starts, successors):
    found = dict.fromkeys(starts, 0)
    queue = list(found)
    for node in queue:
        for other in successors(node):
            if other not in found:
                found[other] = found[node] + 1
                queue.append(other)
    return found


def build(chance):
    """The edges, the merge, the stops, and for each of three moments what was published then."""
    for job in range(6):
        parts = []
        for _ in range(9):
            source, target = chance.choices(DATASETS, k=2)
            kind = chance.choice(["table", "table", "join", "filter", *["rename"] * 7])
            source += "" if kind == "table" else f":{chance.choice(COLUMNS)}"
            parts.append(edge(source, target + (f":{chance.choice(COLUMNS)}" if kind == "rename" else ""), kind))
        record(*parts, name=f"job{job}", reads=DATASETS)
    for ends in GAPS:
        source, target = (":".join(filter(None, end)) for end in ends)
        record(gap(target, sources=[source]), name=f"gap after {source}")
    store.merge(dataset("d.t11"), dataset("d.t10"), "Same.", "steward")
    edges = [
        Plain(r.pk, r.job.name, r.kind, (r.source.node.name, r.source_column), (r.target.node.name, r.target_column))
        for r in Relationship.objects.shown().order_by("pk")
    ]
    moments = {}
    for _ in range(3):
        confirmed = [one for one in edges if chance.random() < 0.75]
        store.decide([one.id for one in edges if one not in confirmed], chance.choice(["rejected", "pending"]))
        store.decide([one.id for one in confirmed], "confirmed")
        moments[timezone.now()] = confirmed
    return edges, moments


def check_path(path, edges, starts, item):
    """It is made of published edges, each of which leads on from the one before, and ends at the item."""
    steps = [next(one for one in edges if one.id == step.relationship) for step in path]
    assert any(leads_on(start, steps[0]) for start in starts)
    assert all(leads_on(before.target, after) for before, after in zip(steps, steps[1:], strict=False))  # noqa: RUF007
    assert item.name == (steps[-1].job if item.type == "job" else steps[-1].target[0])
    assert item.column is None or steps[-1].target[1] in ("", item.column)
    assert (item.effect == "value") == all(one.kind == "rename" for one in steps)


def leads_on(place, one):
    return one.source[0] == place[0] and place[1] in ("", one.source[1])


def possibly(starts, edges, usable):
    """Where the usable edges lead, with the gaps, and the table edges that have no column edge beside them."""
    rows = {one.pk: (one.job_id, one.source_id, one.target_id) for one in Relationship.objects.all()}
    explained = {rows[one.id] for one in edges if one.kind != "table"}
    loose = GAPS + [(one.source, one.target) for one in edges if one.kind == "table" and rows[one.id] not in explained]

    def successors(at):
        entered = [b for a, b in loose if a[0] == at[0] and (a[1] == at[1] or "" in (a[1], at[1]))]
        return entered + [one.target for one in usable if leads_on(at, one)]

    return distances(starts, successors).keys()


def places_of(items):
    return {(item.name, item.column or "") for item in items if item.type != "job"}


def with_datasets(places):
    return set(places) | {(name, "") for name, _ in places}


def live(everything):
    unrejected = set(Relationship.objects.exclude(status="rejected").values_list("pk", flat=True))
    return [one for one in everything if one.id in unrejected]


def in_small_batches(monkeypatch):
    monkeypatch.setattr(disk_reach, "BATCH", 3)
    monkeypatch.setattr(walk, "MOST_LOADED", 0)


def essence(item):
    """Of several paths that are as good, a walk in batches may find another."""
    return item.type, item.name, item.column or "", item.effect, item.depth


def subjects(places, used):
    columns = {("column", name, column) for name, column in places if column}
    return columns | {("dataset", name, None) for name, _ in places} | {("job", one.job, None) for one in used}


@pytest.mark.parametrize("seed", range(2))
def test_traversal_and_impact(seed, monkeypatch):
    chance = random.Random(seed)
    everything, moments = build(chance)
    known = {(one.dataset.node.name, one.name) for one in Column.objects.all()}
    for moment, edges in [[*moments.items()][1], (None, [*moments.values()][-1])]:
        for start in [("d.t10", ""), *(chance.choice(edges).source for _ in range(2))]:
            kind = "rename" if start[1] else "table"
            for direction, near, far in (("downstream", 3, 4), ("upstream", 4, 3)):
                depth = chance.choice([1, 2, None])
                usable = [(one[near], one[far], one.id) for one in edges if one.kind == kind]
                every = distances([start], lambda node, usable=usable: [b for a, b, _ in usable if a == node])
                expected = {node: far for node, far in every.items() if depth is None or far <= depth}
                inner = {pk for a, _, pk in usable if a in expected and expected[a] != depth}
                got = graph.traverse(dataset(start[0]), start[1], direction=direction, depth=depth, as_of=moment)
                assert {(node.dataset.name, node.column or ""): abs(node.depth) for node in got.nodes} == expected
                assert sorted(one.relationship.pk for one in got.edges) == sorted(inner)
                assert got.truncated == any(a in every and pk not in inner for a, _, pk in usable)
                with monkeypatch.context() as small:
                    in_small_batches(small)
                    options = {"direction": direction, "depth": depth, "as_of": moment}
                    streamed = graph.LineageStream(dataset(start[0]), start[1], **options)
                    assert sorted(one[1].relationship for one in streamed if isinstance(one, tuple)) == sorted(inner)

            reached = distances([start], lambda at, edges=edges: [one.target for one in edges if leads_on(at, one)])
            used = [one for one in edges if any(leads_on(place, one) for place in reached)]
            impact = graph.impact(dataset(start[0]), start[1], as_of=moment)
            items, downstream = impact.items, reached.keys() - {start}
            downstream |= {place for place in known - {start} if (place[0], "") in downstream}
            assert sorted((i.type, i.name, i.column or "") for i in items) == sorted(
                (a, b, c or "") for a, b, c in subjects(downstream, used)
            )
            counted = edges if moment else live(everything)
            onward = with_datasets(possibly([start], counted, counted) - {start})
            assert places_of(impact.possible) == onward - places_of(items)
            values = [one for one in edges if one.kind == "rename"]
            by_value = distances([start], lambda at, values=values: [one.target for one in values if leads_on(at, one)])
            for item in items:
                check_path(item.path, edges, [start], item)
                if item.column:
                    assert (item.effect == "value") == ((item.name, item.column) in by_value)
                    assert item.depth == by_value.get((item.name, item.column), item.depth)
        assert items == list(graph.impact_items(dataset(start[0]), start[1], as_of=moment))
        with monkeypatch.context() as small:
            in_small_batches(small)
            streamed = list(stream := graph.impact_items(dataset(start[0]), start[1], as_of=moment))
            assert places_of(stream.possible) == places_of(impact.possible)
        assert sorted(map(essence, streamed)) == sorted(map(essence, items))
        for item in streamed:
            check_path(item.path, edges, [start], item)


@pytest.mark.parametrize("seed", range(2))
def test_tags_and_history(seed, monkeypatch):
    chance = random.Random(seed)
    everything, moments = build(chance)
    edges = [*moments.values()][-1]
    values = [one for one in edges if one.kind == "rename"]
    seeds, stops = {one.source for one in chance.sample(values, 4)}, chance.sample(values, 4)
    for name, column in seeds:
        store.add_tag("pii", dataset(name), column, "steward")
    for one in stops:
        store.stop_tag("PII", Relationship.objects.get(pk=one.id), "Hashed.", "steward")

    def holders(among):
        passing = [one for one in among if one.kind == "rename" and one not in stops]
        return distances(seeds, lambda at: [one.target for one in passing if one.source == at])

    holding = holders(edges)
    report = graph.tagged_data("pii", scope={ACCOUNT})
    used = [one for one in edges if one.source in holding]
    assert {(item.type, item.name, item.column) for item in report.items} == subjects(holding, used)
    for item in report.items:
        if item.path:
            check_path(item.path, edges, seeds, item)
    for names in (DATASETS[:11], DATASETS[:2]):
        ids = {dataset(name).pk: name for name in names}
        depths = {(ids[place.dataset], place.column): len(one.path) for place, [one] in graph.tags_on(ids).items()}
        assert depths == {place: depth for place, depth in holding.items() if place[0] in names}

    counted = live(everything)
    might = possibly(seeds, counted, [one for one in counted if one.kind == "rename" and one not in stops])
    assert places_of(report.possible) == with_datasets(might) - places_of(report.items)
    carried = graph.tags_on([dataset("d.t9").pk], possible=True)
    assert {place.column for place in carried} == {column for name, column in might if name == "d.t9"}

    def may_hold(place):
        return place in might or (place[0], "") in might

    touching = {
        one.id
        for one in everything
        if may_hold(one.source)
        or (one.target[1] and may_hold(one.target))
        or (one.kind == "table" and one.source in with_datasets(might))
    }
    for few in (2000, 0):
        monkeypatch.setattr(tags, "_FEW", few)
        assert {one.pk for one in graph.touching_tag(Relationship.objects.all(), "pii")} == touching
    in_small_batches(monkeypatch)
    assert sorted(map(essence, graph.tagged_items("pii", scope={ACCOUNT}))) == sorted(map(essence, report.items))
    propagate_tags()
    monkeypatch.setattr(tags, "follow_tag", None)
    assert {one.pk for one in graph.touching_tag(Relationship.objects.all(), "pii")} == touching

    for since, before in moments.items():
        for until, after in moments.items():
            got = graph.difference(since, until)
            assert [one.relationship.pk for one in got.added] == [one.id for one in after if one not in before]
            assert [one.relationship.pk for one in got.removed] == [one.id for one in before if one not in after]
            assert got.changed == []
