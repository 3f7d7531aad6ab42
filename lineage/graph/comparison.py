"""Before a deployment: what a new version of a job would break, and where it would take tagged data."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace

from lineage.analysis.report import Edge, Endpoint, Gap, Json, Report
from lineage.graph.arcs import ARC_FIELDS, Arc, Excerpt, Place
from lineage.graph.impacts import impact_on
from lineage.graph.reach import Impact, Reach, Step, paths_of
from lineage.graph.tags import held, spread
from lineage.graph.walk import Walk
from lineage.models import Access, Category, Claim, Dataset, Job, Origin, Publication, Scope
from lineage.store.claims import claim_of
from lineage.store.identity import Names
from lineage.store.recording import ends_of, written_by
from lineage.store.text import column_name

IMPACT_LIMIT = 200  # items for each column
Way = tuple[Place, Place, str]
"""Source, target and category: a relationship within its job."""


@dataclass(frozen=True, slots=True)
class Change:
    """Of a column, or without one of the dataset: whether it is written, from what, and which rows reach it."""

    dataset: str
    column: str | None
    detail: str
    impact: Impact | None = None
    """Who uses it, where it is removed or retyped."""

    def to_json(self) -> Json:
        said: Json = {"dataset": self.dataset, "column": self.column, "detail": self.detail}
        return said | {"impact": self.impact and self.impact.to_json()}


@dataclass(frozen=True, slots=True)
class Spread:
    tag: str
    dataset: str
    column: str
    path: list[Step]


@dataclass(slots=True)
class Check:
    job: str
    known: bool
    """Whether the job has published lineage to compare with."""
    failed: bool
    gaps: tuple[Gap, ...]
    added: list[Change] = field(default_factory=list)
    changed: list[Change] = field(default_factory=list)
    removed: list[Change] = field(default_factory=list)
    unverified: list[Change] = field(default_factory=list)
    """No longer seen, but under a gap, so perhaps still there."""
    spreads: list[Spread] = field(default_factory=list)
    hidden: bool = False
    """Tagged data would reach a new place outside the caller's scope."""

    @property
    def safe(self) -> bool:
        """A version that could not be read is not known to be safe. Nor is one that lost sight of a used column."""
        impacts = (change.impact for change in (*self.removed, *self.unverified))
        breaks = any(impact and (impact.items or impact.hidden) for impact in impacts)
        return not (self.failed or breaks or self.spreads or self.hidden)

    def to_json(self) -> Json:
        lists = {"added": self.added, "changed": self.changed, "removed": self.removed, "unverified": self.unverified}
        return {
            "job": self.job,
            "safe": self.safe,
            "known": self.known,
            "failed": self.failed,
            **{name: [change.to_json() for change in changes] for name, changes in lists.items()},
            "spreads": [asdict(one) for one in self.spreads],
            "gaps": [gap.to_json() for gap in self.gaps],
            "hidden": self.hidden,
        }


@dataclass(slots=True)
class Version:
    """What one version of a job writes."""

    arcs: dict[Way, Arc] = field(default_factory=dict)
    fingerprints: dict[Way, set[str]] = field(default_factory=dict)
    types: dict[Place, str | None] = field(default_factory=dict)
    """Every dataset and column that it writes, also those without a source."""
    complete: set[int] = field(default_factory=set)
    """The datasets of which all columns are known."""

    def add(self, arc: Arc, fingerprints: set[str]) -> None:
        way = arc.source, arc.target, arc.category
        self.arcs[way], self.fingerprints[way] = arc, fingerprints
        self.types.setdefault(Place(arc.target.dataset))
        self.types.setdefault(arc.target)

    def ways(self) -> dict[Place, set[Way]]:
        into = defaultdict(set)
        for way in self.arcs:
            into[way[1]].add(way)
        return into


def check(report: Report, *, account: str, region: str, scope: Scope = None) -> Check:
    """Compares a report with what is published of its job. Nothing is stored."""
    job = Job.objects.within(scope).filter(account=account, region=region, kind=Job.Kind.GLUE, name=report.job).first()
    now = Walk.published()
    comparison = _Comparison(report, job, Names.of(ends_of(report), account, region, job), now, account)
    result = Check(report.job, bool(comparison.old.arcs), report.failed, report.gaps)
    comparison.columns(result, scope)
    comparison.tags(result, scope)
    return result


class _Comparison:
    def __init__(self, report: Report, job: Job | None, names: Names, now: Walk, account: str) -> None:
        self.report, self.names, self.now = report, names, now
        for stand_in, dataset in enumerate(names.unsaved(), 1):  # new datasets get ids that no row has
            dataset.pk = -stand_in
            now.datasets[dataset.pk] = dataset
        now.learn(names[end].pk for end in ends_of(report))
        self.written = {self.place(end).dataset for end in written_by(report)}
        self.old = self._published(job) if job else Version()
        self.new = self._proposed(job.pk if job else 0, account)
        # The graph as it would be once this version is deployed and confirmed.
        self.then = now.over([*now.stores, Excerpt(self.new.arcs.values())], None)
        self.then.ignored = {arc.relationship for arc in self.old.arcs.values() if not self._unsure(arc.target)}

    def place(self, end: Endpoint) -> Place:
        return Place(self.now.node(self.names[end].pk), column_name(end.column))

    def columns(self, result: Check, scope: Scope) -> None:
        old, new = self.old, self.new
        before, after = old.ways(), new.ways()
        for place in sorted(old.types.keys() | new.types.keys(), key=self._name):
            if place not in old.types:
                result.added.append(self._change(place, self._sources("From", after[place]) or "Written."))
            elif place in new.types:
                types = old.types[place], new.types[place]
                retyped = all(types) and types[0] != types[1]
                lost = set() if self._unsure(place) else before[place] - after[place]
                kept = before[place] & after[place]
                details = [
                    f"Its type changes from {types[0]} to {types[1]}." if retyped else "",
                    self._sources("Now also from" if kept else "Now from", after[place] - before[place]),
                    self._sources("No longer from", lost),
                    self._sources("Computed differently from", filter(self._reworked, kept)),
                ]
                if detail := " ".join(filter(None, details)):
                    result.changed.append(self._change(place, detail, self._impact(place, scope) if retyped else None))
            elif place.column and place.dataset not in self.written:
                continue  # it goes with its dataset
            elif self._unsure(place) and not (place.column and place.dataset in new.complete):
                result.unverified.append(self._change(place, "A gap may hide it.", self._impact(place, scope)))
            else:
                result.removed.append(self._change(place, "No longer written.", self._impact(place, scope)))

    def tags(self, result: Check, scope: Scope) -> None:
        targets = {arc.target for arc in self.new.arcs.values() if arc.category == Category.VALUE}
        for tag, hops in held(self.then, targets).items():
            had = held(self.now, hops, tag).get(tag, {})
            reached = spread(Reach(self.then), tag, [hop for place, hop in hops.items() if place not in had]).places
            had = held(self.now, reached, tag).get(tag, {})
            fresh = [hop for place, hop in reached.items() if place not in had]
            for hop, path in zip(fresh, paths_of(self.then, fresh, scope), strict=True):
                if path:
                    path = [self._worded(step) for step in path]
                    result.spreads.append(Spread(tag, *self._name(hop.place), path))
                else:
                    result.hidden = True

    def _published(self, job: Job) -> Version:
        """Of the argument set whose writes are most like the report's. A job's other sets are not in question."""
        writes = list(job.accesses.filter(origin=Origin.STATIC, current=True, writes=True).order_by("key"))
        self.now.learn(access.dataset_id for access in writes)
        sets: dict[str, dict[int, Access]] = defaultdict(dict)
        for access in writes:
            sets[access.key][self.now.node(access.dataset_id)] = access
        key = min(sets, key=lambda key: len(self.written ^ sets[key].keys()), default="")
        claims = Claim.objects.filter(relationship__job=job, origin=Origin.STATIC, key=key)
        if job.coverage != Job.Coverage.FAILED:  # what a gap already hides is no change
            claims = claims.filter(unseen=False)
        publications = Publication.objects.at().filter(relationship__in=claims.values("relationship"))
        rows = list(publications.values_list(*ARC_FIELDS, "revision__fingerprints"))
        self.now.learn(dataset for row in rows for dataset in (row[5], row[7]))
        version = Version()
        for row in rows:
            version.add(self.now.fold(Arc.of(row)), set(row[-1]))
        # A constant has no edge to publish, and may still be used downstream.
        for node, access in sets[key].items():
            version.types[Place(node)] = None
            version.types |= {Place(node, column_name(name)): type for name, type in access.columns}
        return version

    def _proposed(self, job: int, account: str) -> Version:
        edges: dict[Way, list[Edge]] = defaultdict(list)
        for edge in self.report.edges:
            edges[self.place(edge.source), self.place(edge.target), Category.of(edge.kind).value].append(edge)
        version = Version(types={Place(dataset): None for dataset in self.written})
        self.kinds: dict[int, str] = {}
        for stand_in, (way, same) in enumerate(edges.items(), 1):
            claim = claim_of(same)
            # An edge that is computed as before keeps its revision, and with it a steward's stop.
            revision = self.old.arcs[way].revision if claim.fingerprint in self.old.fingerprints.get(way, ()) else 0
            version.add(Arc(-stand_in, revision, job, account, way[2], way[0], way[1]), {claim.fingerprint})
            self.kinds[-stand_in] = claim.kind
        version.types |= {self.place(gap.target): None for gap in self.report.gaps if gap.target}
        for output in self.report.outputs:
            node = self.place(output.dataset).dataset
            version.types |= {Place(node, column_name(name)): type for name, type in output.columns}
            version.complete |= {node} if output.complete else set()
        return version

    def _unsure(self, place: Place) -> bool:
        """Whether the new version may write this place in a way that the report does not show."""
        for gap in self.report.gaps:
            anywhere = gap.target is None or self.names[gap.target].kind == Dataset.Kind.PLACEHOLDER
            if anywhere and place.dataset not in self.written:
                return True
            if gap.target and self.place(gap.target) in (place, Place(place.dataset)):
                return True
        return self.report.failed

    def _reworked(self, way: Way) -> bool:
        return not self.new.fingerprints[way] <= self.old.fingerprints[way]

    def _impact(self, place: Place, scope: Scope) -> Impact:
        return impact_on(self.then.over(self.then.stores, scope), place, IMPACT_LIMIT)

    def _worded(self, step: Step) -> Step:
        if step.relationship not in self.kinds:
            return step
        return replace(step, relationship=0, job=self.report.job, kind=self.kinds[step.relationship])

    def _name(self, place: Place) -> tuple[str, str]:
        return self.now.datasets[place.dataset].name, place.column

    def _change(self, place: Place, detail: str, impact: Impact | None = None) -> Change:
        return Change(self._name(place)[0], place.column or None, detail, impact)

    def _sources(self, lead: str, ways: Iterable[Way]) -> str:
        names = sorted(
            ".".join(filter(None, self._name(source)))
            + ("" if source.column == "" or target.column else f" ({category})")
            for source, target, category in ways
        )
        return f"{lead} {', '.join(names)}." if names else ""
