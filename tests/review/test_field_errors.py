"""Each refusal of a form names the field that is at fault."""

import json

import pytest

from lineage import store
from lineage.models import Relationship
from tests.review import estate
from tests.review.users import BANK, PASSWORD, SHOP
from tests.store.helpers import REGION, dataset, edge, record

pytestmark = pytest.mark.django_db


def test_each_refusal_names_its_field(api_as, client_as):
    estate.build()
    record(edge("s3://out/big", "theirs.copy"), account=SHOP)
    source = dataset("raw.orders")
    store.add_tag("PII", source, "email", "steward")
    model, _ = store.save_asset("model", "Churn", account=BANK, region=REGION, consumes=[(source, "id")], author="s")
    value, whole = (Relationship.objects.filter(category=category).first().pk for category in ("value", "table"))
    admin, steward = api_as("admin"), client_as("steward", [BANK])
    policy, server = {"name": "Plain", "min_confidence": 0.9}, "http://127.0.0.1:9/consumer"
    admin.post("/api/v1/policies/", policy)
    forms = {
        (admin, "tags"): (
            {"name": "PII", "dataset": "raw.orders", "column": "id"},
            [("name", " "), ("dataset", "raw.ordres"), ("dataset", "orders"), ("column", "idd"), ("column", "")],
        ),
        (admin, "tag-stops"): (
            {"name": "PII", "relationship": value, "reason": "Hashed."},
            [("name", "PIII"), ("reason", " "), ("relationship", whole), ("revision", 0)],
        ),
        (steward, "merges"): (
            {"alias": "mart.big", "into": "mart.sales", "reason": "One."},
            [
                *(("alias", name) for name in ("mart.bgi", "sales", "Weekly", "mart.big.id", "s3://out/big")),
                *(("into", "nothing"), ("reason", "")),
            ],
        ),
        (admin, "assets"): (
            {"kind": "dashboard", "name": "Daily", "consumes": [{"dataset": "raw.orders"}]},
            [
                *(("consumes", [{"dataset": name}]) for name in ("nothing", "raw.orders.idd", "orders")),
                *(("name", "weekly"), ("url", "ftp://x"), ("consumes", [])),
            ],
        ),
        (admin, "pins"): (
            {"model_id": model.pk, "dataset": "raw.orders"},
            [("dataset", "nothing"), ("dataset", "raw.orders"), ("snapshot_id", "7"), ("model_id", 0)],
        ),
        (steward, "policies"): (
            policy | {"name": "Other"},
            [("name", "plain"), ("min_confidence", 2), ("accounts", [SHOP]), ("accounts", ["1"]), ("origins", [])],
        ),
        (admin, "purges/preview"): ({}, [("text", "ab"), ("text", "raw.orders"), ("file", "s3://no/file")]),
        (admin, "purges"): ({"text": "a long secret", "reason": "Leaked."}, [("file", "s3://a/b"), ("reason", "")]),
        (steward, "tokens"): ({}, [("user", "admin"), ("role", "admin"), ("days", 0)]),
        (steward, "me"): (
            {"old_password": PASSWORD, "password": "another long phrase"},
            [("old_password", "wrong"), ("password", "short")],
        ),
        (admin, "spline/pulls"): (
            {"apiUrl": server, "executionPlansUntil": "2026-01-01"},
            [
                *(("apiUrl", url) for url in ("ftp://x", f"{server}?key=1")),
                *(("executionPlansSince", day) for day in ("soon", "2026-02-01")),
                *(("file", text) for text in ("{", "{}", '{"apiUrl": "x"}')),
                *(("executionPlanIds", ["x"]), ("awsRegion", "Ireland"), ("executionPlansUntil", "later")),
            ],
        ),
    }
    for (client, route), (body, faults) in forms.items():
        for field, wrong in faults:
            answer = client.generic("POST", f"/api/v1/{route}/", json.dumps(body | {field: wrong}), "application/json")
            assert list(answer.json().get("errors", ())) == [field], (route, field, wrong, answer.json())
            assert isinstance(answer.json()["detail"], str)
