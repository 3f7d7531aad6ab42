from lineage.models import SplinePull
from tests.review.routes import ADMINS, READERS, SENDERS, route
from tests.review.sample_account import MARKUP

PLAN = "0c7a3f0e-5b7c-5d55-9d7e-3f2a1b4c5d6e"


def pull(world):
    return [SplinePull.objects.create(name=MARKUP, url="http://127.0.0.1:9/consumer", error=MARKUP, state="failed").pk]


def scanners(world):
    window = {"executionPlansSince": "2026-01-01", "executionPlansUntil": "2026-02-01"}
    scanner = {"name": "a", "apiUrl": "http://127.0.0.1:9", "executionPlanIds": [PLAN], "awsRegion": "eu-west-1"}
    return {"scannerConfigs": [scanner | window]}


def plan(world):
    operations = {
        "write": {
            "id": "w",
            "outputSource": "s3://b/out",
            "childIds": ["r"],
            "params": {"table": {"identifier": "d.t"}},
        },
        "reads": [{"id": "r", "inputSources": ["s3://b/in"], "output": ["a"]}],
    }
    return {"id": PLAN, "name": "job", "operations": operations, "attributes": [{"id": "a", "name": "x"}]}


ROUTES = [
    route("agents", GET=READERS),
    route("api-agents", GET=READERS),
    route("spline-pulls", GET=ADMINS),
    route("api-spline-pulls", GET=ADMINS, POST=ADMINS, body=scanners),
    route("api-spline-pull", pull, GET=ADMINS, DELETE=ADMINS),
    route("spline-status", GET=SENDERS),
    route("spline-plans", POST=SENDERS, body=plan),
    route("spline-events", POST=SENDERS),
]
