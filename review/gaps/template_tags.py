"""Template tags that lead from other pages to a gap's remedies, and to a dataset's hints."""

from collections.abc import Iterable

from django import template

from lineage.analysis.report import Json
from lineage.models import Accounts, Dataset, Hint
from lineage.models.statements import compiled
from lineage.store.identity import node_id
from review.gaps.groups import causes_of
from review.gaps.remedies import hint_for, remedies_of, title_of

register = template.Library()


@register.inclusion_tag("review/gaps/of_gap.html", takes_context=True)
def root_causes_of(context: template.Context, gap: Json) -> Json:
    user = context["me"]
    causes = [
        {
            "id": cause.id,
            "title": user.visibility.text(title_of(cause)),
            "remedy": remedies_of(cause)[0].label,
            "hint": hint_for(cause) and not cause.dataset and cause.code == gap["code"],
        }
        for cause in causes_of(user, gap["job_id"], gap["id"])
    ]
    return {"causes": causes, "gap": gap, "may": context["may"]}


@register.inclusion_tag("review/gaps/of_dataset.html", takes_context=True)
def hints_of_dataset(context: template.Context, dataset: Dataset) -> Json:
    return {"hints": _hints(node_id(dataset), scope=context["me"].scope)}


@compiled
def _hints(node: int, *, scope: Accounts) -> Iterable[Hint]:
    hints = Hint.objects.within(scope).filter(dataset__in=Dataset.objects.names_of(node))
    return hints.filter(state__in=[Hint.State.ACTIVE, Hint.State.SUGGESTED]).order_by("pk")[:5]
