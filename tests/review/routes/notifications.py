from django.utils import timezone

from lineage.models import Drift, Owner
from review.models import Channel, Notice
from tests.review.routes import ADMINS, READERS, route
from tests.review.sample_account import MARKUP
from tests.review.users import BANK

# No worker runs in these tests, and the variable is not set.
SETTINGS = {"kind": "slack", "url_variable": "HEADWATER_NOTIFY_NOWHERE_URL"}


def channel(world):
    return Channel.objects.get_or_create(name=f"{MARKUP}{world.job.pk}", error=MARKUP, **SETTINGS)[0]


def team(world):
    return Owner.objects.get_or_create(kind="team", name=f"{MARKUP} told {world.job.pk}", accounts=[BANK])[0]


def subscription(world):
    return [channel(world).subscriptions.get_or_create(owner=team(world))[0].pk]


def message(world):
    fields = {"recipient": MARKUP, "text": MARKUP, "state": "sent", "accounts": [BANK], "due_at": timezone.now()}
    found, new = channel(world).messages.get_or_create(defaults=fields)
    for drift in Drift.objects.filter(notice=None) if new else ():
        notice = Notice.objects.create(topic="drift", drift=drift)
        found.entries.create(notice=notice, datasets=[drift.dataset_id], jobs=[world.job.pk])
    return [found.pk]


def of_channel(world):
    return [channel(world).pk]


ROUTES = [
    route("notifications", GET=READERS),
    route("channels", GET=ADMINS),
    route("channel", of_channel, GET=ADMINS),
    route("messages", GET=READERS),
    route("message", message, GET=READERS),
    route("api-channels", GET=ADMINS, POST=ADMINS, body=lambda world: {"name": "chat", **SETTINGS}),
    route("api-channel", of_channel, GET=ADMINS, PATCH=ADMINS, DELETE=ADMINS),
    route("api-channel-test", of_channel, POST=ADMINS),
    route("api-channel-retry", of_channel, POST=ADMINS),
    route("api-subscriptions", GET=READERS, POST=READERS),
    route("api-subscription", subscription, personal=True, GET=READERS, PATCH=READERS, DELETE=READERS),
    route("api-messages", GET=READERS),
    route("api-message", message, GET=READERS),
    route("api-message-changes", message, GET=READERS),
]
