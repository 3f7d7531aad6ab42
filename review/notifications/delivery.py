"""Each minute, queues what has changed and groups it into digests. Each channel's own task then sends what is due.

A message is marked as sent only after it is accepted. So a crash between the two repeats it, under the same id.
"""

from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.template.defaultfilters import pluralize
from django.urls import reverse
from django.utils import timezone

from lineage import tasks
from lineage.models import Owner, Task
from review.models import Channel, Entry, Message, Notice, Subscription, Watch
from review.notifications import channels, detection
from review.notifications.digest import Digest
from review.notifications.recipients import recipients_of
from review.notifications.wording import lines_of

KEPT = timedelta(days=90)
TEST_SUBJECT, TEST_LINE = "Headwater: a test", "This is a test. The channel works."


def waiting() -> QuerySet[Message]:
    return Message.objects.filter(state=Message.State.WAITING, channel__paused=False)


NOTICING = tasks.Kind("notification_changes", every=timedelta(minutes=1), backlog=lambda: None)
SENDING = tasks.Kind("notifications", backlog=lambda: waiting() if Watch.objects.exists() else None)
"""A task's key and group are the id of its channel."""


def subscribe_every_owner() -> None:
    for channel in Channel.objects.filter(every_owner=True):
        new = Owner.objects.exclude(address="").exclude(subscriptions__channel=channel)
        Subscription.objects.bulk_create(
            (Subscription(channel=channel, owner=one) for one in new), ignore_conflicts=True
        )


def send_test(channel: Channel, by: object, address: str = "") -> Message:
    """It goes through a worker, whose environment and network are those of every other message."""
    message = channel.messages.create(is_test=True, recipient=str(by), address=address, due_at=tasks.now())
    SENDING.run_soon(channel.pk, group=channel.pk)
    return message


def retry_now(channel: Channel) -> None:
    waiting().filter(channel=channel).update(due_at=tasks.now())
    SENDING.run_soon(channel.pk, group=channel.pk)


@tasks.handles(NOTICING)
def _notice(lease: tasks.Lease) -> None:
    for task in lease:
        if (watch := Watch.objects.first()) is None:
            continue
        subscribe_every_owner()
        for batch in detection.batches(watch):
            entries = batch.entries()
            with lease.progress(task):
                batch.save(entries)
            if not lease.go_on():
                return  # digests wait for the rest, so that a thousand changes make one message
        _make_digests(lease, task)
        _delete_old()
        for pk in set(waiting().filter(due_at__lte=tasks.now()).values_list("channel", flat=True)):
            SENDING.enqueue(pk, group=pk)


def _make_digests(lease: tasks.Lease, task: Task) -> None:
    """While a subscription's last digest is unsent, its changes gather for the next."""
    unsent = Message.objects.filter(subscription=OuterRef("pk"), state=Message.State.WAITING)
    has_entries = Exists(Entry.objects.filter(subscription=OuterRef("pk")))
    ready = Subscription.objects.filter(has_entries, ~Exists(unsent), channel__paused=False)
    now = tasks.now()
    for recipient in recipients_of(ready):
        one = recipient.subscription
        if one.digest_at is None or one.digest_at + timedelta(minutes=one.every_minutes) <= now:
            with lease.progress(task):
                if Subscription.objects.filter(pk=one.pk).update(digest_at=now):
                    whose = {"recipient": one.recipient, "user": recipient.user, "accounts": recipient.accounts}
                    message = one.messages.create(channel=one.channel, due_at=now, **whose)
                    one.entries.update(subscription=None, message=message)


def _delete_old() -> None:
    old = timezone.now() - KEPT
    Message.objects.filter(created_at__lt=old).exclude(state=Message.State.WAITING).delete()
    Notice.objects.filter(at__lt=old, entries=None).delete()


@tasks.handles(SENDING)
def _send_due(lease: tasks.Lease) -> None:
    for task in lease:
        due = waiting().filter(channel=int(task.key)).select_related("channel").order_by("-is_test", "due_at", "pk")
        while lease.go_on() and (message := due.filter(due_at__lte=tasks.now()).first()):
            digest = _test(message) if message.is_test else _digest(message)
            lease.note_progress(task)  # so that a worker which has lost the task sends nothing
            if digest:
                _attempt(message, digest)
            else:
                Message.objects.filter(pk=message.pk).update(
                    state=Message.State.WITHHELD, subject="", text="", error=""
                )


def _test(message: Message) -> Digest:
    return Digest.of(str(message.key), TEST_SUBJECT, message.recipient, [TEST_LINE], _link(message))


def _digest(message: Message) -> Digest | None:
    """Writes the message for its recipient as they are now, and notes on it whom and what it was written for."""
    found = recipients_of(Subscription.objects.filter(messages=message))
    if not found or (recipient := found[0]).obstacle:
        return None
    message.entries.exclude(notice__topic__in=recipient.subscription.topics).delete()
    if not (lines := [line.text for line in lines_of(message.entries.all(), recipient.accounts)]):
        return None
    message.address, message.accounts = recipient.address, recipient.accounts
    subject = f"Headwater: {len(lines):,} change{pluralize(len(lines))}"
    return Digest.of(str(message.key), subject, recipient.subscription.recipient, lines, _link(message))


def _link(message: Message) -> str:
    site = settings.HEADWATER_PUBLIC_URL
    return site and f"{site}{reverse('message', args=[message.pk])}"


def _attempt(message: Message, digest: Digest) -> None:
    row, channel = Message.objects.filter(pk=message.pk), Channel.objects.filter(pk=message.channel_id)
    row.update(subject=digest.subject, text=digest.text, address=message.address, accounts=message.accounts)
    try:
        channels.send(message.channel, digest, message.address)
    except channels.NotSent as cause:
        failures = message.failures + 1
        retry_at = tasks.now() + tasks.backoff(failures)
        state = Message.State.FAILED if message.is_test else Message.State.WAITING
        with transaction.atomic():
            row.update(state=state, failures=failures, error=str(cause), due_at=retry_at)
            channel.update(error=str(cause))
            if isinstance(cause, channels.ChannelDown):  # the others would each wait for the same failure
                others = waiting().filter(channel=message.channel, is_test=False, due_at__lt=retry_at)
                others.update(due_at=retry_at, failures=failures, error=str(cause))
    else:
        with transaction.atomic():
            row.update(state=Message.State.SENT, sent_at=tasks.now(), error="")
            channel.update(sent_at=tasks.now(), error="")
