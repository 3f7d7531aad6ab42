"""Renders the list of owners, their rules, the names that stand for nobody, and each owner's queue."""

from django.db.models import Count, F, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from lineage.models import Owner, OwnerRule, OwnerSettings, Status
from lineage.owners import NOBODY, Directory
from lineage.owners.directory import name_key
from review.inventory.drift_api import drift_for
from review.owners.owners_api import choices_for, may_change, owners_for
from review.owners.queue_api import census, queue_of
from review.owners.rules_api import ALL_KINDS, rules_for
from review.web.access import caller, page
from review.web.ownership import ME, owned_by
from review.web.paging import page_of

SHORT_LIST = 10


@page()
def owners(request: HttpRequest) -> HttpResponse:
    """Lists every team, and the people who own something."""
    user = caller(request)
    found = census(user)
    listed = [
        (owner, found.counts[name_key(owner.name)])
        for owner in owners_for(user).order_by("-kind", "name")
        if owner.kind == Owner.Kind.TEAM or name_key(owner.name) in found.counts
    ]
    context = {"page": page_of(request, listed), "unowned": found.counts[NOBODY], "unknown": len(found.unknown)}
    return render(request, "review/owners/owners.html", context)


@page()
def unknown_names(request: HttpRequest) -> HttpResponse:
    names = list(census(caller(request)).unknown.values())
    return render(request, "review/owners/unknown_names.html", {"page": page_of(request, names)})


@page()
def rules(request: HttpRequest) -> HttpResponse:
    user = caller(request)
    paged = page_of(request, rules_for(user).order_by("priority", "pk"))
    context = {
        "page": paged,
        "rows": [(rule, user.covers(rule.accounts)) for rule in paged],
        "new_rule": OwnerRule(),
        "types": OwnerRule.Type.values,
        "kinds": ALL_KINDS,
        "tag_keys": OwnerSettings.current_tag_keys(),
    }
    return render(request, "review/owners/rules.html", context)


@page()
def owner(request: HttpRequest, pk: int) -> HttpResponse:
    return _queue(request, get_object_or_404(owners_for(caller(request)), pk=pk).name)


@page()
def owner_queue(request: HttpRequest) -> HttpResponse:
    """The queue of any name, and by default the user's own."""
    return _queue(request, request.GET.get("owner", "").replace("\0", "").strip() or ME)


def _queue(request: HttpRequest, name: str) -> HttpResponse:
    user, mine = caller(request), name_key(name) == ME
    known = Directory().find(user.username if mine else name)
    owner = known and owners_for(user).filter(pk=known.pk).first()
    rows = queue_of(user, name)
    changed = Count("pk", filter=Q(status=Status.PENDING, prior__isnull=False))
    by_job = rows["pending"].values("job_id", "job__name", "job__account").annotate(edges=Count("pk"), changed=changed)
    context = {
        "name": name,
        "mine": mine,
        "nobody": name_key(name) == NOBODY,
        "owner": owner,
        "unknown": not known and name_key(name) != NOBODY,
        "editable": owner and may_change(user, owner),
        "teams": choices_for(user).filter(members=owner) if owner else (),
        "rules": rules_for(user).filter(owner=owner).order_by("priority", "pk")[:SHORT_LIST] if owner else (),
        "counts": {key: some.count() for key, some in rows.items()},
        "waiting": by_job.order_by("-changed", "-edges", "job__name")[:SHORT_LIST],
        "gaps": rows["gaps"].shown().order_by(F("weight").desc(nulls_last=True), "pk")[:SHORT_LIST],
        "drifts": owned_by(drift_for(user).filter(ended_at=None), user, name).order_by("-pk")[:SHORT_LIST],
    }
    return render(request, "review/owners/queue.html", context)
