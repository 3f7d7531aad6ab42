from lineage.models import Event
from tests.review.routes import READERS, SENDERS, STEWARDS, route


def event(world):
    job, output = {"namespace": "tools", "name": "copy"}, {"namespace": "s3://lake", "name": "copy"}
    return {"eventTime": "2026-01-31T06:00:00Z", "run": {"runId": "1"}, "job": job, "outputs": [output]}


def failed(world):
    text = world.job.name
    found, _ = Event.objects.get_or_create(job=world.job, kind="openlineage", state="failed", note=text, body=text)
    return [found.pk]


ROUTES = [
    route("api-lineage", POST=SENDERS, body=event),
    route("api-lineage-batch", POST=SENDERS),
    route("api-event", failed, GET=STEWARDS),
    route("api-event-retry", failed, POST=STEWARDS),
    route("api-events", GET=READERS),
    route("api-refused-events", GET=READERS),
    route("events", GET=READERS),
    route("reconciliation", "job", GET=READERS, query=lambda world: {"seen": "code"}),
    route("api-reconciliation", "job", GET=READERS),
]
