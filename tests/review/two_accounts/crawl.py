"""Every answer that a reader of OURS can get: each route, with each id of theirs and some of the other account's."""

import json
import re
from itertools import chain
from urllib.parse import urlencode

from django.db import transaction
from django.db.models import Q
from django.urls import reverse

from lineage import models
from lineage.models import Dataset, Job, Relationship
from review.gaps.root_causes import by_root_cause
from review.models import Channel, Decision, Message, Policy, Subscription, User
from tests.review.test_routes import ROUTES
from tests.review.two_accounts.estate import OURS, THEIRS

BY_ID = {
    Job: "job api-job review-job reconciliation api-reconciliation api-job-changes",
    Dataset: "dataset api-dataset snapshots api-dataset-state api-dataset-tags asset api-asset",
    Relationship: "edge-pane api-relationship api-drawn-edge",
    models.Gap: "api-gap-hint gap-pane",
    models.Hint: "api-hint hint",
    models.File: "file api-file",
    models.Run: "run api-run",
    models.Drift: "drift api-drift api-drift-dependents",
    models.Owner: "owner api-owner",
    models.OwnerRule: "api-owner-rule",
    models.Event: "api-event",
    models.Source: "account api-source api-source-setup api-workflows",
    models.Scan: "scan api-scan api-scan-log",
    models.Receiver: "receiver api-receiver api-receiver-setup api-receiver-waiting",
    models.SplinePull: "api-spline-pull",
    Channel: "channel api-channel",
    Message: "message api-message api-message-changes",
    Subscription: "api-subscription",
    Decision: "decision api-decision",
    Policy: "policy api-policy api-policy-preview",
    User: "person api-person",
}
MODEL_OF = {name: model for model, names in BY_ID.items() for name in names.split()}
NOT_ABOUT_DATA = {"api-schema", "api-docs", "sign-on", "sign-on-callback", "status", "api-status", "readyz"}
NOISE = re.compile(r"<wbr>|\b[A-Za-z0-9]{64}\b")  # a break within a name, and a CSRF token, which may spell anything
QUESTIONS = [
    "Where does this come from?",
    "Where does this go?",
    "What breaks if I drop this?",
    "Who writes this?",
    "Who reads this?",
    "What tags does this have?",
]
PATHS = [f"s3://shared/{name}" for name in ("orders", "drop", "wide", "bare", "inbox")] + ["s3://private/unused"]


def text_of(response):
    return (b"".join(response.streaming_content) if response.streaming else response.content).decode()


def crawl(client, screens, moment=None):
    """Each request in words, with its status and its answer. A token gets the API, and a session the `screens`.

    With a `moment`, it also asks each question of each dataset, and as of then.
    """
    for name, args, query in chain(_plain_gets(), _queries(moment) if moment else ()):
        url = f"{reverse(name, args=args)}?{urlencode(query)}"
        if url.startswith("/api/") != screens:
            response = client.get(url)
            yield url, response.status_code, NOISE.sub("", text_of(response))
    for url, body in _posts() if moment and not screens else ():
        with transaction.atomic():
            response = client.generic("POST", url, json.dumps(body), "application/json")
            transaction.set_rollback(True)
        yield f"POST {url} {body}", response.status_code, text_of(response)


def _plain_gets():
    for route in ROUTES:
        if "GET" not in route.allowed or route.name in NOT_ABOUT_DATA:
            continue
        # A new route that takes an id fails to reverse here, until it is in BY_ID.
        for args in _ids(MODEL_OF[route.name]) if route.name in MODEL_OF else [()]:
            yield route.name, args, {}


def _queries(moment):
    for (pk,) in _ids(Dataset):
        for query, form in (({}, "csv"), ({"column": "id"}, "csv"), ({"as_of": moment.isoformat()}, "json")):
            about = {"dataset": pk, **query}
            yield "api-graph", (), about | {"direction": "both", "format": form}
            yield "api-impact", (), about | {"format": form}
        yield "api-drawing", (), {"dataset": pk, "column": "id", "pending": "true"}
        yield from ((name, (), {"dataset": pk}) for name in ("graph", "impact", "ask", "api-merges", "api-runs"))
        yield "ask", (), {"dataset": pk, "q": QUESTIONS[2]}
        yield "new-hint", (), {"dataset": pk}
    for cause in by_root_cause(models.Gap.objects.open()):
        yield "gap-group", (), {"id": cause.id}
        yield "api-gaps", (), {"group": cause.id}
    yield from (("new-hint", (), {"gap": pk}) for (pk,) in _ids(models.Gap))
    yield "api-gaps", (), {"state": "closed"}
    for (pk,) in _ids(Job):
        yield "reconciliation", (pk,), {"seen": "code"}
    for query in ({}, {"format": "csv"}):
        yield "api-tagged", (), {"tag": "PII", **query}
    yield from (("tagged", (), {"tag": "PII", "part": part}) for part in ("", "columns", "stops"))
    yield from ((name, (), {"since": "2020-01-01"}) for name in ("history", "api-history"))
    for text in ("s", "id", "7", "orders", "shared orders.id"):
        yield from ((name, (), {"q": text}) for name in ("search", "api-search", "datasets", "api-datasets"))
    for text in ("s", "orders", "ordres", "s3://shared/orders.", "id"):  # suggestions, and a refusal's choices
        yield from (("api-names", (), {"q": text, "type": type}) for type in ("place", "job", "asset"))
        yield from (("api-names", (), {"dataset": text, "type": "column"}), ("api-impact", (), {"dataset": text}))
        yield "api-audit", (), {"job": text}
    yield from (("api-names", (), {"dataset": path, "type": "column"}) for path in PATHS)
    place = {"account": OURS, "region": "eu-west-1"}
    asks = [{"ask": "table_at", "name": path} for path in PATHS] + [{"ask": "databases"}]
    asks += [{"ask": "tables", "database": "shared"}, {"ask": "table", "database": "shared", "name": "linked"}]
    yield from (("api-check-catalog", (), place | ask) for ask in asks)
    yield "api-check-catalog", (), {"account": THEIRS, "region": "eu-west-1", "ask": "databases"}
    yield from (("api-check-job", (), {"name": job.name}) for job in Job.objects.filter(account=OURS))


def _posts():
    ask, jobs = reverse("api-ask"), Job.objects.filter(account=OURS, kind="glue")
    for (pk,) in _ids(Dataset):
        yield from ((ask, {"question": question, "dataset": str(pk)}) for question in QUESTIONS)
    words = ["Where does PII end up?", "What changed?", "Where does id come from?", "Who reads orders?", "Who reads 7?"]
    words += [f"What does {job} {verb}?" for job in jobs for verb in ("read", "write")]
    yield from ((ask, {"question": question}) for question in words)
    for (pk,) in _ids(Relationship):
        yield reverse("api-explanation", args=[pk]), {}
    place = {"account": OURS, "region": "eu-west-1"}
    for job in jobs:  # it no longer does anything
        yield reverse("api-check"), place | {"report": {"job": job.name}}
    for path in PATHS:
        for ends in ((path, "mine.new"), ("raw.people", path)):
            source, target = ({"dataset": name} for name in ends)
            edges = [{"source": source, "target": target, "kind": "table"}]
            edges += [{"source": source | {"column": "id"}, "target": target | {"column": "id"}, "kind": "direct"}]
            for some in (edges, edges[:1]):
                yield reverse("api-check"), place | {"report": {"job": "location", "edges": some}}
        about = {"dataset": path, "column": "id"}
        yield reverse("api-tags"), {"name": "New", **about}
        yield reverse("api-assets"), {"kind": "metric", "name": "New", "consumes": [{"dataset": path}]}
        yield reverse("api-merges"), {"alias": path, "into": "mine.bare", "reason": "One."}
        for gap in (None, *models.Gap.objects.filter(job__name="into_location").values_list("pk", flat=True)):
            edge = {"source": about, "target": {"dataset": "mine.new", "column": "id"}, "kind": "direct", "closes": gap}
            yield reverse("api-relationships"), edge | {"job_id": jobs.get(name="into_location").pk, "reason": "Seen."}


def _ids(model):
    rows = model.objects.order_by("pk")
    if model is Dataset:  # the paths, a link, tables beside theirs, and one of theirs
        names = ["shared.linked", "mine.ids", "mine.named", "mine.people", "raw.returned", "zq7_db.zq7_orders"]
        rows = rows.filter(Q(kind__in=["path", "model"]) | Q(name__in=names))
    elif model is Relationship:
        rows = rows.filter(Q(job__account=OURS) & ~Q(category="table") | Q(target_column="zq7_hash"))
    elif model is Decision:
        rows = rows.filter(Q(size__gt=1) | Q(actor="zq7_steward"))
    return list(rows.values_list("pk"))
