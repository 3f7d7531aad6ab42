from datetime import timedelta

from django.db.models import DateTimeField, ExpressionWrapper
from django_q.models import OrmQ

from lineage import tasks
from lineage.graph import propagation
from lineage.models import Task
from lineage.tasks import clock_and_backoff


def later(monkeypatch, **wait):
    """Moves the database's clock forward."""
    moment = clock_and_backoff.Now
    monkeypatch.setattr(
        clock_and_backoff, "Now", lambda: ExpressionWrapper(moment() + timedelta(**wait), DateTimeField())
    )


def make_due():
    """Ends every lease and every wait, as time would."""
    Task.objects.update(due_at=tasks.now() - timedelta(seconds=1))


def messages():
    """The kind and group of each message that waits for django-q2."""
    return [message.args() for message in OrmQ.objects.order_by("pk")]


def deliver_messages():
    """Does what django-q2 would, until no task is due."""
    tasks.wake_workers()
    while waiting := messages():
        OrmQ.objects.all().delete()
        for arguments in waiting:
            tasks.work(*arguments)
        tasks.wake_workers()


def propagate_tags():
    propagation.enqueue_due_tags()
    tasks.run(propagation.TAGS)
