from django.utils import timezone

from lineage.models import Receiver
from tests.review.routes import ADMINS, READERS, route
from tests.review.sample_account import MARKUP

# No worker runs in these tests, and a paused receiver would be sent nothing.
SETTINGS = {"kind": "marquez", "url": "http://127.0.0.1/", "paused": True}


def receiver(world):
    found, _ = Receiver.objects.get_or_create(name=f"{MARKUP}{world.job.pk}", error=MARKUP, **SETTINGS)
    found.deliveries.get_or_create(job=world.job, defaults={"due_at": timezone.now(), "failures": 1, "error": MARKUP})
    return [found.pk]


ROUTES = [
    route("export", GET=READERS),
    route("receiver", receiver, GET=ADMINS),
    route("api-export", GET=READERS),
    route("api-receivers", GET=ADMINS, POST=ADMINS, body=lambda world: {"name": "catalog", **SETTINGS}),
    route("api-receiver", receiver, GET=ADMINS, PATCH=ADMINS, DELETE=ADMINS),
    route("api-receiver-setup", receiver, GET=ADMINS),
    route("api-receiver-send", receiver, POST=ADMINS),
    route("api-receiver-waiting", receiver, GET=ADMINS),
]
