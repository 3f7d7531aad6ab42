from tests.review.routes import ADMINS, READERS, STEWARDS, route
from tests.review.users import BANK


def source(world):
    return {"region": "eu-north-1", "role_arn": f"arn:aws:iam::{BANK}:role/reader"}


ROUTES = [
    route("accounts", GET=READERS),
    route("account", "source", GET=ADMINS),
    route("scans", GET=READERS),
    route("scan", "scan", GET=READERS),
    route("workflows", GET=READERS),
    route("api-sources", GET=READERS, POST=ADMINS, body=source),
    route("api-source", "source", GET=READERS, PATCH=ADMINS, DELETE=ADMINS),
    route("api-source-setup", "source", GET=ADMINS),
    route("api-source-test", "source", POST=ADMINS),
    route("api-workflows", "source", GET=READERS),
    route("api-scans", GET=READERS, POST=STEWARDS, body=lambda world: {"source_id": world.source.pk}),
    route("api-scan", "scan", GET=READERS),
    route("api-scan-log", "scan", GET=READERS),
    route("api-scan-cancel", "scan", POST=STEWARDS),
    route("api-selection", POST=STEWARDS, body=lambda world: {"jobs": [world.job.pk], "selected": True}),
]
