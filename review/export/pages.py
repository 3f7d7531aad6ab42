"""Renders the export page and the page of one receiver."""

import json

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from lineage.export import aws_receivers
from lineage.models import Receiver
from review.export.api import ReceiverSerializer, receivers_for
from review.roles import Permission
from review.web.access import caller, page
from review.web.lookups import accounts_of
from review.web.paging import page_of


@page()
def export(request: HttpRequest) -> HttpResponse:
    user = caller(request)
    manages = user.may(Permission.ADMINISTER) and user.scope is None
    receivers = receivers_for(user).order_by("name") if manages else []
    context = {
        "manages": manages,
        "receivers": [(receiver, ReceiverSerializer(receiver).data) for receiver in receivers],
        "kinds": Receiver.Kind.choices,
        "accounts": [account for account in accounts_of(user) if account],
    }
    return render(request, "review/export/export.html", context)


@page(Permission.ADMINISTER)
def receiver(request: HttpRequest, pk: int) -> HttpResponse:
    found = get_object_or_404(receivers_for(caller(request)), pk=pk)
    rejected = found.deliveries.exclude(failures=0).select_related("job").defer("job__definition")
    context = {
        "receiver": found,
        "shown": ReceiverSerializer(found).data,
        "kinds": Receiver.Kind.choices,
        "page": page_of(request, rejected.order_by("job__name", "pk")),
    }
    if found.kind in Receiver.IN_AWS:
        policies = aws_receivers.policies(found)
        context |= {name: json.dumps(policies[name], indent=2) for name in ("trust", "permissions")}
        context["principal"] = policies["principal"]
    return render(request, "review/export/receiver.html", context)
