"""Digests, retries and crashes, and the API that sets them up."""

from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from appliance.doctor.external_services import notifications
from appliance.metrics import gauges
from lineage import tasks
from lineage.models import Drift, Owner
from review.models import AuditEvent, Entry, Message, Notice, User, Watch
from review.notifications import addressing, channels, delivery
from tests.review import estate
from tests.review.notifications.helpers import (
    HOOK,
    change_orders,
    mail_settings,
    member,
    notice,
    post,
    subscribe,
    team,
    told,
    work,
)
from tests.review.users import BANK, SHOP
from tests.store.helpers import dataset
from tests.tasks.helpers import later, make_due

pytestmark = pytest.mark.django_db


def drop(*columns):
    orders = dataset("raw.orders")
    Drift.objects.bulk_create(
        Drift(dataset=orders, column=column, change="dropped", noticed_at=timezone.now()) for column in columns
    )


def dropped(*columns):
    return [f"raw.orders.{column} was dropped from the catalog." for column in columns]


@pytest.fixture
def channel(admin, webhook):
    """A channel's URL. The team `raw` owns raw.orders, and is subscribed to it."""
    change_orders("id")
    return f"/api/v1/channels/{subscribe(admin, team('raw', 'raw.orders'))}/"


def test_it_is_off_until_there_is_a_channel_and_again_without_one(admin, webhook):
    change_orders("id")
    drop("a")
    work()
    assert not Notice.objects.exists() and next(notifications(None)).state == "off"
    channel = subscribe(admin, None)
    drop("b")
    subscribe(admin, team("raw", "raw.orders"), channel=channel)
    assert told(webhook) == {"everyone": dropped("b")}
    assert admin.delete(f"/api/v1/channels/{channel}/").status_code == 204
    assert not any(model.objects.exists() for model in (Watch, Notice, Entry, Message))


def test_a_thousand_changes_are_one_message_with_a_link_to_the_rest(admin, api_as, webhook, channel, settings):
    settings.HEADWATER_PUBLIC_URL = "https://lineage.example.com"
    drop(*(columns := [f"c{number}" for number in range(1000)]))
    with CaptureQueriesContext(connection) as queries:
        work()
    assert len(queries) < 300
    [body], message = webhook.take(), Message.objects.get()
    assert (body["subject"], body["changes"], body["more"]) == ("Headwater: 1,000 changes", dropped(*columns[:25]), 975)
    assert body["link"] == f"https://lineage.example.com/notifications/messages/{message.pk}/"
    url = f"/api/v1/messages/{message.pk}/"
    page = api_as("viewer").get(f"{url}changes/?after=997&limit=2").json()
    assert [line["text"] for line in page["results"]] == dropped("c997", "c998") and "after=999" in page["next"]
    assert api_as("viewer", [BANK]).get(url).status_code == 404  # it was written for all accounts
    assert dropped("c0")[0] in admin.get(url).json()["text"]


def test_changes_gather_until_the_interval_has_passed(webhook, channel, monkeypatch):
    drop("a")
    assert told(webhook, wait=True) == {"raw": dropped("a")}
    for column in "bc":
        drop(column)
        assert told(webhook, wait=True) == {}
    later(monkeypatch, minutes=61)
    assert told(webhook, wait=True) == {"raw": dropped("b", "c")}


def test_a_failure_is_shown_and_retried_with_backoff_under_one_id(admin, webhook, channel, monkeypatch):
    assert admin.get(channel).json()["state"] == "untried"
    webhook.status = 503
    drop("a")
    work()
    drop("b")
    work()
    [first], message = webhook.take(), Message.objects.get()
    assert (shown := admin.get(channel).json())["state"] == "failing" and "503" in shown["error"]
    assert next(notifications(None)).state == "failed"
    samples = {(one.name, *one.labels.values()): one.value for metric in gauges._counts() for one in metric.samples}
    assert (
        samples["headwater_notification_channels", "failing"] == samples["headwater_queue_size", "notifications"] == 1
    )

    later(monkeypatch, seconds=31)
    work()
    assert webhook.take() == [first] and Message.objects.get().due_at - message.due_at >= timedelta(seconds=60)
    webhook.status = 200
    assert admin.post(f"{channel}retry/").status_code == 202
    work()
    assert webhook.take() == [first] and told(webhook) == {"raw": dropped("b")}
    assert admin.get(channel).json()["state"] == "working" and next(notifications(None)).state == "ok"


def test_a_pause_loses_nothing(admin, webhook, channel):
    admin.patch(channel, {"paused": True})
    drop("a")
    assert told(webhook) == {} and admin.post(f"{channel}test/").status_code == 409
    admin.patch(channel, {"paused": False})
    assert told(webhook) == {"raw": dropped("a")}


def test_a_crash_loses_nothing_and_repeats_only_a_message_that_was_on_its_way(webhook, channel, monkeypatch):
    def crash_after(holder, name):
        def crashing(*arguments, function=getattr(holder, name)):  # noqa: B008
            function(*arguments)
            raise MemoryError

        with monkeypatch.context() as patch, pytest.raises(MemoryError):
            patch.setattr(holder, name, crashing)
            work()
        make_due()

    drop("a")
    crash_after(addressing.Batch, "save")
    crash_after(delivery, "_make_digests")
    assert webhook.take() == []
    crash_after(channels, "send")
    work()
    first, second = webhook.take()
    assert first == second and first["changes"] == dropped("a") and told(webhook) == {}


def test_old_messages_go_and_their_changes_are_not_told_again(webhook, channel):
    drop("a")
    assert told(webhook)
    old = timezone.now() - timedelta(days=91)
    for model, field in [(Watch, "since"), (Drift, "noticed_at"), (Notice, "at"), (Message, "created_at")]:
        model.objects.update(**{field: old})
    assert told(webhook) == told(webhook) == {} and not Notice.objects.exists() and not Message.objects.exists()


def test_email_reaches_every_owner_with_an_address_and_one_bad_address_stops_no_other(admin, api_as, mail_server):
    estate.build()
    member("viewer", [BANK], "Weekly")
    lapsed, _ = member("steward", None, "mart.big")
    User.objects.filter(pk=lapsed.pk).update(vouched_until=timezone.now())
    Owner.objects.create(kind="person", name="no-user", address="no-user@example.com")
    team("gone", "raw.orders", address="gone@example.com")
    channel = post(admin, "channels", name="Mail", every_owner=True, **mail_settings(mail_server))["id"]
    team("late", "mart.sales", address="late@example.com")
    notice()
    mail_server.replies = {"gone@": "550 unknown"}
    change_orders("id bigint", "email", "note")
    work()
    mails = {recipient: mail.get_content() for [recipient], mail in mail_server.mails}
    assert mails.keys() == {f"viewer-{BANK}@example.com", "late@example.com"}
    assert mails["late@example.com"] == f"For late:\n\n{dropped('amount')[0]} This concerns mart.sales.\n"
    assert "refused the recipient" in admin.get(f"/api/v1/channels/{channel}/").json()["error"]
    obstacles = {one["owner"]: one["obstacle"] for one in admin.get("/api/v1/subscriptions/").json()["results"]}
    assert (obstacles["steward"], obstacles["no-user"]) == ("The user must sign on again.", "No user has this name.")

    def seen_by(*who):
        return {one["recipient"] for one in api_as(*who).get("/api/v1/messages/").json()["results"]}

    assert seen_by("viewer", [BANK]) == {f"viewer-{BANK}"} and seen_by("viewer") == {"late"}
    assert seen_by("admin", [SHOP]) == set()


def test_a_test_is_sent_once_by_the_worker(admin, webhook, mail_server, channel):
    mail = post(admin, "channels", name="Mail", **mail_settings(mail_server))["id"]
    assert "address" in admin.post(f"/api/v1/channels/{mail}/test/").json()["errors"]
    webhook.status = 404
    tests = [post(admin, f"channels/{mail}/test", address="me@example.com"), admin.post(f"{channel}test/").json()]
    assert webhook.requests == mail_server.mails == []
    tasks.run(delivery.SENDING)
    assert [admin.get(f"/api/v1/messages/{one['id']}/").json()["state"] for one in tests] == ["sent", "failed"]
    assert mail_server.mails[0][0] == ["me@example.com"] and len(webhook.take()) == 1
    admin.post(f"{channel}retry/")
    assert told(webhook) == {}


def test_a_secret_is_refused_and_each_error_names_its_field(admin, api_as):
    mail = {"kind": "email", "host": "127.0.0.1", "sender": "a@example.com"}
    for settings, field in [
        (HOOK | {"url_variable": "http://127.0.0.1/s3cr3t"}, "url_variable"),
        (HOOK | {"url_variable": "HEADWATER_DATABASE_URL"}, "url_variable"),
        (HOOK | {"key_variable": ""}, "key_variable"),
        (HOOK | {"url": "s3cr3t"}, "non_field_errors"),
        (HOOK | {"every_owner": True}, "every_owner"),
        (mail | {"username": "a", "password_variable": "HEADWATER_NOTIFY_HOOK_URL"}, "password_variable"),
        (mail | {"username": "a"}, "password_variable"),
        (mail | {"sender": "a@example.com\r\nBcc: b@example.com"}, "sender"),
        (mail | {"host": "127.0.0.1:25"}, "host"),
        (mail | {"tls": "none"}, "tls"),
        ({"kind": "sns", "topic_arn": f"arn:aws:sns:eu-west-1:{BANK}:a.fifo"}, "topic_arn"),
    ]:
        response = admin.post("/api/v1/channels/", {"name": "New", **settings})
        assert list(response.json()["errors"]) == [field] and b"s3cr3t" not in response.content
    assert api_as("admin", [BANK]).post("/api/v1/channels/", {"name": "New", **HOOK}).status_code == 403
    channel = post(admin, "channels", name="New", **HOOK)["id"]
    assert "name" in admin.post("/api/v1/channels/", {"name": "New", **HOOK}).json()["errors"]
    assert "kind" in admin.patch(f"/api/v1/channels/{channel}/", {"kind": "slack"}).json()["errors"]
    assert [event.action for event in AuditEvent.objects.filter(subject="New")] == ["channel.added"]


def test_a_person_may_subscribe_only_themselves_and_only_to_email(admin, api_as, mail_server):
    (_, me), others, viewer = member("viewer"), team("others"), api_as("viewer")
    mail, hook = post(admin, "channels", name="Mail", **mail_settings(mail_server))["id"], subscribe(admin, others)
    for channel, owner, status in [
        *((hook, me.pk, 403), (hook, None, 403), (mail, others.pk, 403), (0, me.pk, 403)),
        *((mail, me.pk, 201), (mail, me.pk, 400)),
    ]:
        assert viewer.post("/api/v1/subscriptions/", {"channel_id": channel, "owner_id": owner}).status_code == status
    theirs, mine = (
        f"/api/v1/subscriptions/{one['id']}/" for one in admin.get("/api/v1/subscriptions/").json()["results"]
    )
    assert viewer.patch(theirs, {"topics": []}).status_code == 404
    assert viewer.patch(mine, {"owner_id": others.pk, "every_minutes": 5}).json()["owner"] == "viewer"
    assert viewer.delete(mine).status_code == 204
