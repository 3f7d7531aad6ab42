"""Defines the tags by which other areas' pages show owners, and filter by them."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from django import template

from lineage import graph
from lineage.models import Dataset, Job
from lineage.owners import Ownership
from review.inventory.drift_api import DriftFilter, drift_for
from review.models import User
from review.owners.owners_api import choices_for
from review.web.access import caller
from review.web.filters import filtered
from review.web.ownership import RESERVED, owners_of_items, with_owners

register = template.Library()
register.filter(with_owners)

MOST_OFFERED = 1000
DRIFT_SHOWN = 5


@register.filter
def beside_owners(items: Iterable[graph.Item], user: User) -> list[tuple[graph.Item, Ownership | None]]:
    listed = list(items)
    return list(zip(listed, owners_of_items(listed, user), strict=True))


@register.inclusion_tag("review/owners/reached.html", takes_context=True)
def owners_reached(context: template.RequestContext, answer: graph.Impact) -> dict[str, Any]:
    items = [item for item in (*answer.items, *answer.possible) if item.type != "column"]
    found = owners_of_items(items, caller(context.request))
    by_key, counts = {one.key: one for one in found if one}, Counter(one.key for one in found if one)
    return {"owners": [(by_key[key], count) for key, count in counts.most_common()], "unowned": found.count(None)}


@register.inclusion_tag("review/owners/fact.html")
def owner_fact(subject: Job | Dataset) -> dict[str, Any]:
    return {"ownership": vars(with_owners([subject])[0])["ownership"]}  # type: ignore[type-var]


def _offered(context: template.RequestContext) -> list[str]:
    return list(choices_for(caller(context.request)).values_list("name", flat=True)[:MOST_OFFERED])


@register.inclusion_tag("review/owners/choose.html", takes_context=True)
def choose_owner(context: template.RequestContext) -> dict[str, Any]:
    """A filter's drop-down, set from the query string."""
    chosen = context.request.GET.get("owner", "")
    return {"chosen": chosen, "names": dict.fromkeys([*_offered(context), *({chosen} - {"", *RESERVED})])}


@register.inclusion_tag("review/owners/suggestions.html", takes_context=True)
def owner_suggestions(context: template.RequestContext) -> dict[str, Any]:
    """What a field with `list="owner-names"` suggests."""
    return {"names": _offered(context)}


@register.inclusion_tag("review/owners/open_drift.html", takes_context=True)
def open_drift(context: template.RequestContext) -> dict[str, Any]:
    """For the queue: what has gone leaves no edge to review."""
    user, given = caller(context.request), context.request.GET
    conditions = {"open": "true", **{name: given[name] for name in ("account", "owner") if given.get(name)}}
    found = filtered(DriftFilter, context.request, drift_for(user), conditions)
    count = found.count()
    return {"drifts": count and found.order_by("-pk")[:DRIFT_SHOWN], "count": count, "given": conditions, "me": user}
