"""The export to DataZone and Glue: the events and their limits, and posting them to stand-ins."""

import json
from collections import Counter
from datetime import UTC, datetime

import pytest

from lineage import store
from lineage.analysis.report import Kind
from lineage.analysis.reporting.openlineage import Flow, Name, event_of, facet
from lineage.export import aws_events, events
from lineage.models import Job, Receiver, Run
from review.models import Token
from tests.connectors.datazone.stand_in import DOMAIN, MAX_BYTES, DataZone
from tests.export.test_delivery import deliver
from tests.export.test_events import GLUE, exported, take
from tests.review.users import bearer, person
from tests.store.helpers import ACCOUNT, OTHER, REGION, edge, publish, record

pytestmark = pytest.mark.django_db
ARNS = {"datazone": f"arn:aws:datazone:{REGION}:{ACCOUNT}:domain/{DOMAIN}", "glue": f"{GLUE}:catalog"}
ROLE = f"arn:aws:iam::{ACCOUNT}:role/headwater-writer"


@pytest.fixture
def admin():
    return bearer(Token.issue(person("admin"), "admin")[1])


def flow(source, source_column, target, target_column, kind, text=""):
    ends = Name(GLUE, f"table/raw/{source}"), source_column, Name(GLUE, f"table/mart/{target}"), target_column
    return Flow(*ends, Kind(kind), "static", 1, text)


def column_edges(event):
    for output in event["outputs"]:
        stated = output["facets"].get("columnLineage", {"fields": {}, "dataset": []})
        for column, uses in [
            ("", stated["dataset"]),
            *((c, one["inputFields"]) for c, one in stated["fields"].items()),
        ]:
            for use in uses:
                yield use["name"], use["field"], output["name"], column, use["transformations"][0]["subtype"]


@pytest.mark.one_database
def test_a_wide_job_is_split_into_jobs_that_hold_each_edge_once():
    flows = [
        *(flow("a", f"größe_{n}", "wide", f"列{n}", "calculation", "é" * 300) for n in range(400)),
        *(flow("b", f"c{n}", "total", "sum", "aggregation", "x" * 5000) for n in range(200)),
        *(flow(f"day_{n}", "", "union", "", "table") for n in range(150)),
        flow("c", "key", "small", "", "join"),
        flow("c", "name", "small", "namespace", "rename"),
    ]
    whole = event_of({"namespace": GLUE, "name": "load"}, flows, datetime.now(UTC))
    for dataset in (*whole["inputs"], *whole["outputs"]):
        size = {"a": 4500, "wide": 4500, "b": 20_000}.get(dataset["name"].split("/")[2], 1)
        described = facet("headwater", kind="table") | facet("schema", fields=[{"name": "c" * 10}] * size)
        dataset["facets"] = dataset.get("facets", {}) | described

    parts = events.for_receiver(whole, "glue")
    assert all(len(aws_events.encoded(part).encode()) <= MAX_BYTES and len(part["inputs"]) <= 100 for part in parts)
    assert [part["job"]["name"] for part in parts] == ["load", *(f"load (part {n + 1})" for n in range(1, len(parts)))]
    assert len({part["run"]["runId"] for part in parts}) == len(parts) < 25
    assert Counter(one for part in parts for one in column_edges(part)) == Counter(column_edges(whole))
    pairs = {(one["name"], to["name"]) for part in parts for one in part["inputs"] for to in part["outputs"]}
    assert pairs == {(one.source.name, one.target.name) for one in flows}
    assert sum("table/mart/small" in str(part["outputs"]) for part in parts) == 1


def test_each_service_gets_the_names_by_which_it_knows_tables_and_paths():
    publish(edge("raw.a:x", "s3://out/b:y"), edge("s3://in/c:z", "s3://out/b", "filter"))
    [datazone], [glue] = exported("datazone"), exported("glue")
    assert datazone["eventType"] == glue["eventType"] == "COMPLETE" and datazone["job"]["name"] == "load"
    assert "GLUE_VERSION" in datazone["run"]["facets"]["environment-properties"]["environment-properties"]
    links = [one["facets"]["symlinks"]["identifiers"] for one in datazone["inputs"] if "symlinks" in one["facets"]]
    assert links == [[{"namespace": GLUE, "name": "table/raw/a", "type": "TABLE"}]]
    for event, root in ((datazone, ""), (glue, "/")):
        assert {one["name"] for one in event["inputs"]} == {f"{root}c", "table/raw/a"}
        assert set(column_edges(event)) == {
            ("table/raw/a", "x", f"{root}b", "y", "TRANSFORMATION"),
            (f"{root}c", "z", f"{root}b", "", "FILTER"),
        }
    assert len(take([datazone, glue])) == 2 and not Run.objects.exists() and Job.objects.count() == 1


def test_an_address_must_fit_its_kind_and_a_role_keeps_its_external_id(admin):
    def add(name="r", **fields):
        return admin.post("/api/v1/receivers/", {"name": name, "paused": True, **fields})

    for field, fields in (
        ("url", {"kind": "datazone", "url": ARNS["glue"]}),
        ("url", {"kind": "glue", "url": "https://glue.example.com"}),
        ("url", {"kind": "marquez", "url": ARNS["glue"]}),
        ("role_arn", {"kind": "glue", "url": ARNS["glue"], "role_arn": "writer"}),
        ("role_arn", {"kind": "glue", "url": ARNS["glue"], "role_arn": ROLE.replace(ACCOUNT, OTHER)}),
    ):
        refused = add(**fields)
        assert refused.status_code == 400 and [*refused.json()["errors"]] == [field]
    first, second = (add(kind, kind=kind, url=arn, role_arn=ROLE).json() for kind, arn in ARNS.items())
    assert first["external_id"] == second["external_id"] != ""
    address = f"/api/v1/receivers/{first['id']}/"
    assert admin.patch(address, {"kind": "marquez"}).status_code == 400
    assert admin.patch(address, {"name": "renamed"}).json()["external_id"] == first["external_id"]
    assert admin.patch(address, {"kind": "marquez", "url": "http://127.0.0.1"}).json()["role_arn"] == ""


@pytest.mark.slow
@pytest.mark.parametrize(("kind", "invalid"), [("datazone", "ValidationException"), ("glue", "InvalidInputException")])
def test_parts_are_posted_with_the_role_and_withdrawn(kind, invalid, admin, gateway, no_backoff, monkeypatch):
    def sent():
        admin.post(f"{address}send/", {})
        deliver()
        taken = [*aws.documents(), *aws.in_glue]
        aws.events[DOMAIN].clear()
        aws.in_glue.clear()
        return [(event["job"]["name"], [one["name"][-1] for one in event["inputs"]]) for event in taken]

    aws, action = DataZone(gateway, DOMAIN), f"{kind}:PostLineageEvent"
    monkeypatch.setattr(aws_events, "MAX_DATASETS", 1)
    added = admin.post("/api/v1/receivers/", {"name": "aws", "kind": kind, "url": ARNS[kind], "role_arn": ROLE}).json()
    address, gateway.external_ids[ROLE] = f"/api/v1/receivers/{added['id']}/", added["external_id"]
    ids = publish(edge("raw.a", "mart.x"), edge("raw.b", "mart.y"))

    gateway.deny(action)
    assert sent() == [] and action in (shown := admin.get(address).json())["error"] and shown["state"] == "failing"
    gateway.faults.clear()
    gateway.fail(action, invalid, times=1)
    assert sent() == [] and admin.get(address).json()["rejected"] == 1
    gateway.fail(action, "ThrottlingException", times=3)
    assert sent() == [("load", ["a"]), ("load (part 2)", ["b"])] and sent() == []
    assert admin.get(address).json()["state"] == "up_to_date"

    store.decide(ids[:1], "rejected")
    assert sent() == [("load (part 2)", []), ("load", ["b"])]
    record()
    assert sent() == [("load", [])]

    policies = admin.get(f"{address}setup/").json()
    calls = [call for call in gateway.calls if not call.action.startswith("sts:")]
    assert all(call.action == action and call.allowed_by(policies["permissions"], ACCOUNT) for call in calls)
    assert added["external_id"] in json.dumps(policies["trust"])


@pytest.mark.slow
def test_nothing_goes_to_the_glue_catalog_of_another_account(admin, gateway):
    aws = DataZone(gateway)
    added = admin.post("/api/v1/receivers/", {"name": "aws", "kind": "glue", "url": ARNS["glue"]}).json()
    publish(edge("raw.a", "mart.x"))
    deliver()
    assert not aws.in_glue and "Give a role" in admin.get(f"/api/v1/receivers/{added['id']}/").json()["error"]


def test_an_admin_adds_a_domain_and_is_shown_the_roles_policies(browse, gateway):
    page = browse("admin", "/export/")
    page.get_by_role("button", name="Add a receiver").click()
    token, role = page.get_by_label("Variable that holds"), page.get_by_label("Role to assume")
    assert token.is_visible() and not role.is_visible()
    page.locator("#add").get_by_label("Name", exact=True).fill("Sales")
    page.locator("#add select").select_option("datazone")
    page.get_by_label("Address").fill(ARNS["datazone"])
    role.fill(ROLE)
    assert not token.is_visible()
    page.get_by_role("button", name="Add, and start sending").click()
    assert "datazone:PostLineageEvent" in page.locator("#permissions").inner_text()
    assert Receiver.objects.get().external_id in page.locator("#trust").inner_text()
