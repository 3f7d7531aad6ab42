"""Lists what is upstream or downstream, limited to some kinds of thing, to one place, or to what is direct."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from lineage import graph
from lineage.analysis.field_paths import dotted
from lineage.assistant.questions.answers import owners, tags
from lineage.assistant.questions.answers.edges import cited, pending, published_edges, touching_edges
from lineage.assistant.questions.answers.impacts import MOST_OUTPUTS, ends_of, impact_of, resting_on
from lineage.assistant.questions.answers.text import Answer, by_doubt
from lineage.assistant.questions.plans import Intent, Kind, Plan, Subject
from lineage.assistant.questions.prose import counted, listed
from lineage.graph import Item
from lineage.models import Accounts, Category, Dataset, Gap, Job
from lineage.store import Visibility


@dataclass(frozen=True, slots=True)
class Entry:
    subject: Subject
    direct: bool
    item: Item | None = None


def of_job(plan: Plan, scope: Accounts) -> Answer:
    """Says what a job reads or writes, and what lies beyond that."""
    return limited(replace(plan, kinds=plan.kinds or (Kind.DATASET, Kind.ASSET)), scope)


def limited(plan: Plan, scope: Accounts) -> Answer:
    if plan.intent in (Intent.READERS, Intent.WRITERS):
        intent = Intent.IMPACT if plan.intent is Intent.READERS else Intent.UPSTREAM
        plan = replace(plan, intent=intent, kinds=(Kind.JOB,), direct=True)
    entries, found = (_upstream if plan.intent is Intent.UPSTREAM else _downstream)(plan, scope)
    found.sentences[:0] = _sentences(plan, entries)
    if plan.with_owners:
        found.sentences += owners.by_owner([entry.subject for entry in entries])
    return found


def _downstream(plan: Plan, scope: Accounts) -> tuple[list[Entry], Answer]:
    subject = plan.subject
    if plan.tag:
        walk = tags.reach_of(plan, scope)
    elif subject.column and plan.intent is Intent.DOWNSTREAM:
        walk = graph.values_from(subject.node, subject.column, scope=scope)
    else:
        walk = impact_of(plan.subjects, scope)
    near = _next_to(plan.subjects, scope) if not plan.tag else set()
    entries = [
        Entry(one, (one.job or one.node.pk, one.column) in near or (item.depth == 1 and not item.column), item)
        for item, one in _subjects([*walk.items, *walk.possible])
        if plan.admits(one) and (item.leaves_estate or Kind.EXIT not in plan.kinds)
        if item.effect == "value" or not (one.column and plan.intent is Intent.DOWNSTREAM)
    ]
    entries = [entry for entry in entries if entry.direct or not plan.direct]
    items = [entry.item for entry in entries if entry.item]
    possible = [item for item in items if item.doubt]
    found = resting_on(walk, [], [item for item in items if not item.doubt], possible, scope)
    for doubt, jobs in by_doubt((item.doubt, item.name) for item in possible if item.type == "job").items():
        found.sentences.append(f"The jobs may also include {listed(jobs)}, because {doubt}.")
    return [entry for entry in entries if entry.item and not entry.item.doubt], found


def _subjects(items: Sequence[Item]) -> Iterable[tuple[Item, Subject]]:
    datasets = {one.pk: one for one in Dataset.objects.filter(pk__among={item.dataset_id or 0 for item in items})}
    jobs = {
        one.pk: one for one in Job.objects.filter(pk__among={item.job_id or 0 for item in items}).defer("definition")
    }
    for item in items:
        if item.type == "job":
            yield item, Subject(job=jobs[item.job_id or 0])
        else:
            yield item, Subject(datasets[item.dataset_id or 0], item.full_column or None)


def _next_to(subjects: Iterable[Subject], scope: Accounts) -> set[tuple[Job | int, str | None]]:
    """Returns the jobs, datasets and columns that one edge leads to. For a job, add its outputs' readers."""
    near: set[tuple[Job | int, str | None]] = set()
    for subject in subjects:
        outputs = ends_of(subject.job, scope, writes=True)[:MOST_OUTPUTS] if subject.job else []
        for start in (subject, *map(Subject, outputs)):
            edges = touching_edges(start, True, scope).live()
            for job, target, node, column in edges.values_list("job", "target", "target__merged_into", "target_column"):
                near.add((Job(pk=job), None))
                if start is subject:
                    near |= {(node or target, None), (node or target, column or None)}
    return near


def _upstream(plan: Plan, scope: Accounts) -> tuple[list[Entry], Answer]:
    """Only columns have columns upstream. Those of a dataset or a job are the ones that its own edges read."""
    subject, visibility = plan.subject, Visibility(scope)
    own = published_edges(scope).filter(relationship__in=touching_edges(subject, False, scope))
    entries: list[Entry] = []
    found, starts = Answer([], unreviewed=pending(subject, False, scope).exists()), [subject]
    if subject.job or (Kind.COLUMN in plan.kinds and not subject.column):
        edges = own if Kind.COLUMN in plan.kinds else own.filter(relationship__category=Category.TABLE)
        rows = edges.values_list("relationship__source", "relationship__source_column").order_by("relationship")
        sources = Dataset.objects.filter(pk__in=edges.values("relationship__source")).select_related("merged_into")
        nodes = {one.pk: visibility.node(one) for one in sources}
        entries += [Entry(Subject(nodes[pk], column or None), True) for pk, column in rows if nodes[pk]]
        found.citations, found.hidden = cited(edges), None in nodes.values()
    if subject.job:
        inputs = list(dict.fromkeys(Subject(entry.subject.node) for entry in entries))
        found.gaps, found.truncated = (
            list(Gap.objects.open().shown().filter(job=subject.job)),
            len(inputs) > MOST_OUTPUTS,
        )
        starts = [] if plan.direct and Kind.JOB not in plan.kinds else inputs[:MOST_OUTPUTS]
        if waiting := [one.name for one in ends_of(subject.job, scope, writes=False) if Subject(one) not in inputs]:
            found.sentences.append(f"It may read {listed(waiting)}, although no confirmed edge shows that.")
    for start in starts:
        entries += _before(start, plan, found, scope)
    entries.sort(key=lambda entry: not entry.direct)
    nearest = {entry.subject: entry for entry in reversed(entries)}
    kept = [nearest[one] for one in dict.fromkeys(entry.subject for entry in entries) if one != subject]
    return [entry for entry in kept if plan.admits(entry.subject) and (entry.direct or not plan.direct)], found


def _before(start: Subject, plan: Plan, found: Answer, scope: Accounts) -> list[Entry]:
    """Returns what is upstream of a dataset or column, and adds its edges and doubts to the answer."""
    lineage = graph.traverse(start.node, start.column, depth=1 if plan.direct else None, scope=scope)
    own = {(node.dataset.pk, node.column or "") for node in lineage.nodes if not node.depth}
    entries = []
    for edge in lineage.edges:
        direct, column = edge.target[:2] in own, dotted(edge.source.column, edge.source.field)
        entries += [
            Entry(Subject(edge.source_dataset, name), direct and start == plan.subject)
            for name in (None, column or None)
        ]
        if edge.relationship.job.kind != Job.Kind.ASSET:
            entries.append(Entry(Subject(job=edge.relationship.job), direct))
    nodes = [node for node in lineage.nodes if not (plan.direct and node.depth)]
    steps = graph.uncertain_steps(nodes, downstream=False, scope=scope)
    named = ((step.doubt, step.job if plan.kinds == (Kind.JOB,) else step.source) for step in steps)
    doubts = [f"It may also depend on {listed(names)}, because {doubt}." for doubt, names in by_doubt(named).items()]
    citations = [edge.to_json() for edge in lineage.edges]
    new = [doubt for doubt in doubts if doubt not in found.sentences]
    found.add(Answer(new, citations, lineage.gaps, lineage.limited, lineage.hidden, behind=lineage.behind))
    return entries


def _sentences(plan: Plan, entries: list[Entry]) -> list[str]:
    subjects = listed(map(str, plan.subjects))
    where = f" in {plan.within}" if plan.within else ""
    if plan.tag:
        relation = f"that {plan.tag}{f' from {subjects}' if subjects else ''} reaches"
    elif plan.subject.job and plan.direct and plan.intent is not Intent.IMPACT and Kind.JOB not in plan.kinds:
        relation = f"that {subjects} {'reads' if plan.intent is Intent.UPSTREAM else 'writes'}"
    else:
        side = {Intent.UPSTREAM: "upstream of", Intent.DOWNSTREAM: "downstream of"}.get(plan.intent, "depending on")
        relation = f"{'directly ' * plan.direct}{side} {subjects}"
    relation += ", where the data leaves the estate" * (Kind.EXIT in plan.kinds)
    kinds = [kind for kind in plan.kinds if kind is not Kind.EXIT] or [Kind.JOB, Kind.DATASET, Kind.COLUMN, Kind.ASSET]
    groups = {kind: [entry for entry in entries if kind in entry.subject.kinds] for kind in kinds}
    sentences = [
        f"Confirmed edges show {counted(len(group), kind)}{where} {relation}: {_names(group, plan)}."
        for kind, group in groups.items()
        if group
    ]
    nothing = f"any {' or '.join(kinds)}" if len(kinds) < 4 else "anything"
    return sentences or [f"No confirmed edge shows {nothing}{where} {relation}."]


def _names(entries: list[Entry], plan: Plan) -> str:
    near, far = (listed(entry.subject.name for entry in entries if entry.direct is side) for side in (True, False))
    if plan.tag or plan.direct:
        return listed(entry.subject.name for entry in entries)
    return "; ".join(f"{names} ({how})" for names, how in ((near, "directly"), (far, "indirectly")) if names)
