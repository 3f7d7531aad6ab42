"""Works out which tags to suggest, and brings the stored suggestions into line with that."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from lineage.analysis.field_paths import dotted
from lineage.analysis.report import Json
from lineage.graph import Vertex
from lineage.models import Access, Column, Dataset, Tag, TagSuggestion
from lineage.models.base import overwrite
from lineage.store.chunks import chunks
from lineage.suggested_tags import findings
from lineage.suggested_tags.findings import Finding, Node, possible_edges
from lineage.suggested_tags.origins import Origin, Upstream, is_covered
from lineage.suggested_tags.personal_data import ENOUGH, Clue, combined
from lineage.suggested_tags.vocabulary import Category

TAG = "PII"
_MOST_REASONS = 6
_FURTHER_UP = 0.9  # a clue counts for a little less at a column upstream of where it shows
_TAGGED = Clue("tag", Category.OTHER, 0.9, f"It is tagged {TAG}.")
_COMPUTED = ["category", "confidence", "reasons", "changed_at"]


def refresh_suggestions() -> None:
    """Replaces the pending suggestions. Those that a steward has accepted or dismissed stay as they are."""
    nodes = findings.nodes_by_dataset()
    entries, holders = _entry_points(nodes), _holders(nodes)
    suggestions = (
        _suggestion(place, holders.get(place.whole_column, place.dataset), found) for place, found in entries.items()
    )
    _store({Vertex(one.dataset_id, one.column, one.field): one for one in suggestions})


def _entry_points(nodes: dict[int, Node]) -> dict[Vertex, list[Finding]]:
    tagged = _places(Tag.objects.filter(name=TAG), nodes)
    accepted = _places(TagSuggestion.objects.filter(status=TagSuggestion.Status.ACCEPTED), nodes)
    dismissed = _places(TagSuggestion.objects.filter(status=TagSuggestion.Status.DISMISSED), nodes)
    gone = _gone(nodes)
    shown = [*findings.in_schemas(nodes), *findings.in_edge_fields(nodes), *findings.in_jobs(nodes)]
    by_place = defaultdict(list)
    for finding in dict.fromkeys([*shown, *(Finding(place, _TAGGED) for place in tagged)]):
        if finding.place.whole_column not in gone:
            by_place[finding.place].append(finding)
    upstream = Upstream(nodes, by_place)
    at_origin: dict[Vertex, list[Finding]] = defaultdict(list)
    for place, found in by_place.items():
        for origin in upstream.origins(place, dismissed):
            at_origin[origin.place] += (_moved(finding, origin, nodes[place.dataset]) for finding in found)
    decided = tagged | accepted | dismissed
    suggested = {
        place: found for place, found in at_origin.items() if place not in decided and _confidence(found) >= ENOUGH
    }
    marked = {*tagged, *accepted, *suggested}
    for place in sorted(suggested, reverse=True):
        if is_covered(place, upstream, marked):
            marked.remove(place)
    return {place: found for place, found in suggested.items() if place in marked}


def _places(rows: QuerySet[Any], nodes: dict[int, Node]) -> set[Vertex]:
    listed = rows.values_list("dataset", "column", "field")
    return {Vertex(nodes[dataset].pk, column, field) for dataset, column, field in listed if dataset in nodes}


def _holders(nodes: dict[int, Node]) -> dict[Vertex, int]:
    """Maps the columns that only an alias has to that alias, whose account decides who may see their names."""
    merged = {node.pk for dataset, node in nodes.items() if dataset != node.pk}
    columns = Column.objects.filter(dataset__among=[dataset for dataset, node in nodes.items() if node.pk in merged])
    rows = sorted(columns.values_list("dataset", "name"), key=lambda row: (row[0] in merged, row))
    return {Vertex(nodes[dataset].pk, name): dataset for dataset, name in rows}


def _gone(nodes: dict[int, Node]) -> set[Vertex]:
    """Returns the columns that neither the catalog nor a job names any more."""
    edges = possible_edges()
    read = edges.filter(source=OuterRef("dataset"), source_column=OuterRef("name"))
    written = edges.filter(target=OuterRef("dataset"), target_column=OuterRef("name"))
    in_use = Access.objects.filter(dataset=OuterRef("dataset"), dataset__catalogued=False, current=True)
    listed = Q(position__isnull=False, dataset__missing_at=None)
    unused = Column.objects.exclude(listed).filter(~Exists(in_use), ~Exists(read), ~Exists(written))
    rows = [row for row in unused.values_list("pk", "dataset", "name") if row[1] in nodes]
    gone = {Vertex(nodes[dataset].pk, name) for _, dataset, name in rows}
    datasets = {place.dataset for place in gone}
    names = Dataset.objects.filter(Q(pk__among=datasets) | Q(merged_into__among=datasets))
    others = Column.objects.filter(dataset__in=names).exclude(pk__among=[row[0] for row in rows])
    return gone - {Vertex(nodes[pk].pk, name) for pk, name in others.values_list("dataset", "name") if pk in nodes}


def _moved(finding: Finding, origin: Origin, node: Node) -> Finding:
    if origin.place == finding.place:
        return finding
    clue, where = finding.clue, dotted(node.name, finding.place.column, finding.place.field)
    text = f"It flows to {where}, where {clue.text[0].lower()}{clue.text[1:]}"
    accounts = (finding.accounts | origin.accounts | {node.account}) - {""}
    moved = clue._replace(
        confidence=clue.confidence * _FURTHER_UP if clue.confidence > 0.6 else clue.confidence, text=text
    )
    return Finding(finding.place, moved, finding.relationship or origin.relationship, accounts)


def _strongest(found: Iterable[Finding]) -> list[Finding]:
    """Keeps one finding of each kind, so that a name which is copied ten times counts once."""
    by_kind: dict[str, Finding] = {}
    for finding in sorted(found, key=lambda one: (-one.clue.confidence, len(one.accounts), one.clue.text)):
        by_kind.setdefault(finding.clue.kind, finding)
    return [*by_kind.values()]


def _confidence(found: Iterable[Finding]) -> float:
    return combined(finding.clue.confidence for finding in _strongest(found))


def _suggestion(place: Vertex, dataset: int, found: Collection[Finding]) -> TagSuggestion:
    categories = (one.clue.category for one in _strongest(found) if one.clue.category is not Category.OTHER)
    return TagSuggestion(
        name=TAG,
        dataset_id=dataset,
        column=place.column,
        field=place.field[:255],
        category=next(categories, Category.OTHER).value,
        confidence=_confidence(found),
        reasons=[*_reasons(place, found)][:_MOST_REASONS],
        changed_at=timezone.now(),
    )


def _reasons(place: Vertex, found: Collection[Finding]) -> Iterator[Json]:
    """Gives the column's own clues, and any stronger ones from downstream."""
    own = _strongest(finding for finding in found if finding.place == place)
    shown = dict.fromkeys([*own, *_strongest(found)])
    for _, clue, relationship, accounts in sorted(shown, key=lambda finding: -finding.clue.confidence):
        yield {"kind": clue.kind, "text": clue.text, "relationship": relationship, "accounts": sorted(accounts)}


def _store(wanted: dict[Vertex, TagSuggestion]) -> None:
    """A suggestion keeps its id for as long as it stands, since a steward may have it on screen."""
    gone, changed = [], []
    for old in TagSuggestion.objects.pending().iterator(chunk_size=5000):
        if (new := wanted.pop(Vertex(old.dataset_id, old.column, old.field), None)) is None:
            gone.append(old.pk)
        elif (same := (old.category, old.confidence) == (new.category, new.confidence)) and old.reasons == new.reasons:
            continue
        else:
            new.pk, new.changed_at = old.pk, old.changed_at if same else new.changed_at
            changed.append(new)
    for chunk in chunks(wanted[place] for place in sorted(wanted)):
        TagSuggestion.objects.bulk_create(chunk, ignore_conflicts=True)
    for chunk in chunks(changed):
        overwrite(TagSuggestion, chunk, _COMPUTED)
    TagSuggestion.objects.pending().filter(pk__among=gone).delete()
