"""Says where tagged data enters and ends up, and which tags a dataset holds."""

from dataclasses import replace

from lineage import graph
from lineage.analysis.field_paths import dotted, overlap
from lineage.assistant.questions.answers.edges import MOST_CITED, cited_in_order, pending
from lineage.assistant.questions.answers.impacts import summary
from lineage.assistant.questions.answers.text import Answer
from lineage.assistant.questions.plans import Plan
from lineage.assistant.questions.prose import listed
from lineage.graph import Impact
from lineage.models import Accounts, Tag
from lineage.suggested_tags import caveats


def tagged(plan: Plan, scope: Accounts) -> Answer:
    subject, tag = plan.subject, plan.tag
    if not subject:
        return summary(reach_of(plan, scope), f"{tag} reaches", f"No column that you can see holds {tag}.", scope)
    found, nowhere = held(plan, scope), f"No confirmed edge takes {tag} on from {subject}."
    found.add(summary(reach_of(plan, scope), f"{tag} from {subject} reaches", nowhere, scope))
    return found


def entries(plan: Plan, scope: Accounts) -> Answer:
    """Data is known to carry a tag from the columns that the tag was put on."""
    put = Tag.objects.within(scope).filter(name=plan.tag).select_related("dataset").order_by("dataset__name", "column")
    columns: dict[str, list[str]] = {}
    for tag in put[: MOST_CITED + 1]:
        columns.setdefault(tag.dataset.name, []).append(tag.full_column)
    sentences = [f"{plan.tag} is tagged in {dataset}, on {listed(names)}." for dataset, names in columns.items()]
    if not sentences:
        return Answer([f"Nobody has put {plan.tag} on a column that you can see."])
    sentences.append("It flows on from there. What feeds those columns may hold the same data without the tag.")
    return Answer(sentences, truncated=sum(map(len, columns.values())) > MOST_CITED)


def reach_of(plan: Plan, scope: Accounts) -> Impact:
    """Returns where the tag's data is, or where it goes from the subject."""
    if not plan.subject:
        return graph.tagged_data(plan.tag or "", scope=scope)
    found = graph.tagged_onward(plan.tag or "", plan.subject.node, plan.subject.column, scope=scope)
    items, possible = ([item for item in some if item.path] for some in (found.items, found.possible))
    return replace(found, items=items, possible=possible)


def held(plan: Plan, scope: Accounts) -> Answer:
    subject, dataset = plan.subject, plan.subject.node
    columns: dict[tuple[str, str], list[str]] = {}
    origins: dict[str, list[str]] = {}
    steps: list[int] = []
    for vertex, tags in sorted(graph.tags_on([dataset.pk], scope=scope, possible=True).items()):
        for one in tags:
            column = dotted(vertex.column, one.field)
            if overlap(column, subject.column or "") and plan.tag in (None, one.name):
                columns.setdefault((one.doubt or "", one.name), []).append(column or "any column")
                steps += (step.relationship for step in one.path)
                if one.path and not one.doubt:
                    origins.setdefault(one.name, []).append(one.path[0].source)
    sentences, possible = [], []
    for (doubt, tag), names in sorted(columns.items()):
        if doubt:
            possible.append(f"{dataset} may hold {tag} in {listed(names)}, because {graph.Doubt(doubt).reason}.")
        else:
            sentences.append(f"{dataset} holds {tag} in {listed(names)}.")
    sentences += (f"That {tag} comes from columns such as {listed(names)}." for tag, names in origins.items())
    possible += caveats.of_dataset(dataset, subject.column, scope, plan.tag)
    nothing = f"No confirmed edge brings {plan.tag or 'a tag'} to {subject}, and nobody has tagged it."
    gaps = graph.traverse(dataset, subject.column, scope=scope).gaps
    unreviewed = pending(subject, False, scope).exists()
    return Answer([*(sentences or [nothing]), *possible], cited_in_order(steps, scope), gaps, unreviewed=unreviewed)
