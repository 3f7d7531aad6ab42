"""Renders a person's own notifications, the channels, and the messages."""

from typing import Any

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from lineage.models import Owner
from review.models import Channel, Message, Subscription, Topic
from review.notifications import health
from review.notifications.channels_api import channels_for
from review.notifications.messages_api import MessageFilter, changes_in, messages_for
from review.notifications.recipients import manages_channels, person_of, recipients_of
from review.notifications.subscriptions_api import WEEK, own_subscriptions
from review.roles import Permission
from review.web.access import caller, page
from review.web.filters import filtered
from review.web.paging import page_of

INTERVALS = {1: "minute", 15: "15 minutes", 60: "hour", 360: "6 hours", 24 * 60: "day", WEEK: "week"}
RECENT_MESSAGES = 10


@page()
def notifications(request: HttpRequest) -> HttpResponse:
    user = caller(request)
    own, by_email = own_subscriptions(user), Channel.objects.filter(kind=Channel.Kind.EMAIL)
    return _render(
        request,
        "notifications",
        is_on=Channel.objects.exists(),
        person=person_of(user),
        recipients=recipients_of(own.order_by("channel__name")),
        has_email=by_email.exists(),
        offered=by_email.exclude(subscriptions__in=own).order_by("name"),
    )


@page(Permission.ADMINISTER)
def channels(request: HttpRequest) -> HttpResponse:
    if not manages_channels(user := caller(request)):
        raise PermissionDenied("Only an admin of all accounts may see the channels.")
    shown = page_of(request, channels_for(user).order_by("name"))
    told = (one for one in recipients_of(Subscription.objects.all()) if one.is_told_of_any_scan)
    return _render(
        request,
        "channels",
        page=shown,
        channels=[(one, health.state_of(one)) for one in shown],
        blanks=[Channel(kind=kind, every_owner=True) for kind in Channel.Kind.values],
        scans_are_told=any(told),
    )


@page(Permission.ADMINISTER)
def channel(request: HttpRequest, pk: int) -> HttpResponse:
    found = get_object_or_404(channels_for(caller(request)), pk=pk)
    subscriptions = found.subscriptions.order_by("-owner__kind", "owner__name")
    shown = page_of(request, subscriptions, size=25)
    return _render(
        request,
        "channel",
        channel=found,
        state=health.state_of(found),
        page=shown,
        recipients=recipients_of(subscriptions.filter(pk__among=[one.pk for one in shown])),
        owners=Owner.objects.exclude(subscriptions__channel=found).order_by("-kind", "name"),
        new=Subscription(),
        person=person_of(caller(request)),
        recent=found.messages.select_related("channel").order_by("-pk")[:RECENT_MESSAGES],
    )


@page()
def messages(request: HttpRequest) -> HttpResponse:
    rows = filtered(MessageFilter, request, messages_for(caller(request)))
    return _render(request, "messages", page=page_of(request, rows.defer("text").order_by("-pk")))


@page()
def message(request: HttpRequest, pk: int) -> HttpResponse:
    found = get_object_or_404(messages_for(user := caller(request)), pk=pk)
    is_sending = found.state == Message.State.WAITING and not (found.failures or found.channel.paused)
    lines = page_of(request, changes_in(found, user))
    return _render(request, "message", message=found, is_sending=is_sending, page=lines)


def _render(request: HttpRequest, name: str, **context: Any) -> HttpResponse:
    shared = {"tab": name, "manages": manages_channels(caller(request)), "topics": Topic.choices}
    return render(request, f"review/notifications/{name}.html", shared | {"intervals": INTERVALS} | context)
