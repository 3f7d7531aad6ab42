"""Says what a change to some datasets or columns, or a job's failure, would touch."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from lineage import graph
from lineage.analysis.field_paths import dotted
from lineage.assistant.questions.answers.edges import cited_in_order, published_edges
from lineage.assistant.questions.answers.text import Answer
from lineage.assistant.questions.plans import Plan, Subject
from lineage.assistant.questions.prose import counted, listed
from lineage.graph import Impact, Item
from lineage.graph.exits import Exits
from lineage.graph.reach import Effect, PathStep
from lineage.ingest import scans
from lineage.models import Accounts, Category, Dataset, Gap, Job, Relationship, Status
from lineage.store import Visibility

MOST_OUTPUTS = 25


def impact(plan: Plan, scope: Accounts) -> Answer:
    subjects = listed(map(str, plan.subjects))
    cause = f"A failure of {subjects}, or a change to it," if plan.subject.job else f"A change to {subjects}"
    return summary(
        impact_of(plan.subjects, scope), f"{cause} would touch", f"No confirmed edge depends on {subjects}.", scope
    )


def impact_of(subjects: Iterable[Subject], scope: Accounts) -> Impact:
    found = [
        _of_job(subject.job, scope) if subject.job else graph.impact(subject.node, subject.column, scope=scope)
        for subject in subjects
    ]
    return found[0] if len(found) == 1 else _together(found)


def ends_of(job: Job, scope: Accounts, *, writes: bool) -> list[Dataset]:
    visibility = Visibility(scope)
    accesses = job.accesses.filter(current=True, writes=writes).select_related("dataset__merged_into")
    return sorted({node for one in accesses if (node := visibility.node(one.dataset))}, key=lambda node: node.name)


def _of_job(job: Job, scope: Accounts) -> Impact:
    """It is what the job writes, and all that depends on that. What no confirmed edge says it writes is possible."""
    outputs, edges = ends_of(job, scope, writes=True), Relationship.objects.filter(job=job)
    confirmed: dict[int, int] = {}
    written: dict[int, dict[str, None]] = defaultdict(dict)
    ends = "pk", "target", "target__merged_into", "target_column"
    published = edges.filter(pk__in=published_edges(scope).values("relationship")).order_by("target_column", "pk")
    for edge, target, node, column in published.values_list(*ends):
        for dataset in filter(None, (target, node)):
            confirmed.setdefault(dataset, edge)
            written[dataset] |= {column: None} if column else {}
    waiting = edges.filter(status=Status.PENDING).exists()
    hidden = scope is not None and len(outputs) < len(ends_of(job, None, writes=True))
    gaps = list(Gap.objects.open().shown().filter(job=job))
    parts = [Impact([], [], gaps, (), waiting, len(outputs) > MOST_OUTPUTS, hidden, False, False)]
    for output in outputs[:MOST_OUTPUTS]:
        doubt = None if output.pk in confirmed else (graph.Doubt.PENDING if waiting else graph.Doubt.GAP).value
        step = PathStep(confirmed.get(output.pk, 0), job.name, Category.TABLE.value, job.name, output.name, doubt)
        onward = graph.impact(output, scope=scope)
        type = "asset" if output.kind in Dataset.ASSETS else "dataset"
        own = Item(
            type, output.name, None, output.pk, job.pk, job.name, output.account, output.region, Effect.VALUE, 0, []
        )
        own = replace(own, leaves_estate=Exits().among([output]).get(output.pk))
        columns = [replace(own, type="column", column=name) for name in written[output.pk] if type == "dataset"]
        items = [
            replace(item, path=[step, *item.path], depth=item.depth + 1, doubt=item.doubt or doubt)
            for item in (own, *columns, *onward.items, *onward.possible)
            if (item.type, item.job_id) != ("job", job.pk)
        ]
        sure, possible = [item for item in items if not item.doubt], [item for item in items if item.doubt]
        parts.append(replace(onward, items=sure, possible=possible))
    return _together(parts)


def _together(impacts: Sequence[Impact]) -> Impact:
    best: dict[tuple[object, ...], Item] = {}
    every = (item for one in impacts for item in (*one.items, *one.possible))
    for item in sorted(every, key=lambda item: (bool(item.doubt), item.depth)):
        best.setdefault((item.type, item.dataset_id or item.job_id, item.full_column), item)
    flags = ("unreviewed", "truncated", "hidden", "behind", "leaves_estate")
    return Impact(
        [item for item in best.values() if not item.doubt],
        [item for item in best.values() if item.doubt],
        list(dict.fromkeys(gap for one in impacts for gap in one.gaps)),
        (),
        **{flag: any(getattr(one, flag) for one in impacts) for flag in flags},
        recent_use=None,
    )


def summary(found: Impact, opening: str, nothing: str, scope: Accounts) -> Answer:
    kinds: dict[str, list[Item]] = {kind: [] for kind in ("job", "dataset", "column", "asset")}
    for item in found.items:
        kinds[item.type].append(item)
    counts = [counted(len(items), kind) for kind, items in kinds.items() if items]
    sentences = [f"{opening} {listed(counts)}." if counts else nothing]
    sentences += [f"It is {found.recent_use}."] if found.recent_use else []
    for kind, items in kinds.items():
        if items:
            sentences.append(f"{kind.title()}s: {listed(dotted(item.name, item.full_column) for item in items)}.")
    if found.leaves_estate:
        outside = dict.fromkeys(item.name for item in (*found.items, *found.possible) if item.leaves_estate)
        where = f" at {listed(outside)}" if outside else ""
        sentences.append(f"The data leaves the estate{where}, and whoever reads it there is not known.")
    return resting_on(found, sentences, found.items, found.possible, scope)


def resting_on(
    found: Impact, sentences: list[str], items: Sequence[Item], possible: Sequence[Item], scope: Accounts
) -> Answer:
    """Returns an answer that cites the paths to these items, with all that the walk could not see."""
    citations = cited_in_order((step.relationship for item in items for step in item.path), scope)
    stops = [f"{stop.step.target} ({stop.stop.reason})" for stop in found.stops if stop.stop.holds]
    sentences = [*sentences, *([f"A steward has stopped the tag before {listed(stops)}."] if stops else [])]
    flags = found.truncated, found.hidden, found.unreviewed, found.behind
    return Answer(sentences, citations, found.gaps, *flags, possible, scans.unscanned_note(scans.unscanned(scope)))
