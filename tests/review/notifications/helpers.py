from datetime import timedelta

from lineage import store, tasks
from lineage.models import Dataset, Job, Owner
from review.models import Subscription
from review.notifications import delivery
from tests.review.users import BANK, person
from tests.store.helpers import REGION, table
from tests.tasks.helpers import propagate_tags

KEY, PASSWORD = "s3cr3t" * 6, "a s3cr3t phrase"
HOOK = {"kind": "webhook", "url_variable": "HEADWATER_NOTIFY_HOOK_URL", "key_variable": "HEADWATER_NOTIFY_HOOK_KEY"}


def mail_settings(server):
    login = {"username": "lineage", "password_variable": "HEADWATER_NOTIFY_MAIL_PASSWORD"}
    return {"kind": "email", "host": "127.0.0.1", "port": server.port, "sender": "lineage@example.com", **login}


def post(client, route, **body):
    response = client.post(f"/api/v1/{route}/", body)
    assert response.status_code < 300, response.content
    return response.json()


def own(owner, *names):
    """Makes it the owner of the datasets and jobs with these names."""
    for model in (Dataset, Job):
        model.objects.filter(name__in=names).update(owner=owner.name)
    return owner


def team(name, *owned, **fields):
    return own(Owner.objects.create(kind="team", name=name, **fields), *owned)


def member(role, accounts=None, *owned):
    """A user, and the person that they are as an owner."""
    user = person(role, accounts)
    owner = Owner.objects.get(name=user.username)
    owner.address = f"{user.username}@example.com"
    owner.save()
    return user, own(owner, *owned)


def subscribe(admin, *owners, channel=None, **choices):
    """Subscribes each to the channel, which by default is a new one for the `webhook` fixture."""
    channel = channel or post(admin, "channels", name="Hook", **HOOK)["id"]
    for owner in owners:
        post(admin, "subscriptions", channel_id=channel, owner_id=owner and owner.pk, **choices)
    return channel


def change_orders(*columns):
    """Changes the catalog under tests/review/estate.py."""
    store.mirror_catalog(BANK, REGION, [table("raw.orders", *columns)])


def notice(*, wait=False):
    """Does a minute's background work, short of sending. Unless it must `wait`, each interval has passed."""
    if not wait:
        Subscription.objects.exclude(digest_at=None).update(digest_at=tasks.now() - timedelta(days=8))
    propagate_tags()
    delivery.NOTICING.run_soon()
    tasks.run(delivery.NOTICING)


def work(**options):
    notice(**options)
    tasks.run(delivery.SENDING)


def told(webhook, **options):
    """What each recipient is told next."""
    work(**options)
    bodies = webhook.take()
    assert len({body["recipient"] for body in bodies}) == len(bodies)
    return {body["recipient"]: body["changes"] for body in bodies}
