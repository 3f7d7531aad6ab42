"""Teams, rules and names, each owner's queue, and the owners that other pages and answers show."""

import csv
import io

import pytest

from lineage import store
from lineage.models import Drift, Job, Owner, Relationship
from review.models import AuditEvent
from tests.review.users import BANK, SHOP, person
from tests.store.helpers import REGION, dataset, edge, gap, job, output, publish, record, table

pytestmark = pytest.mark.django_db


def post(api, route, status=201, **body):
    response = api.post(f"/api/v1/{route}/", body)
    assert response.status_code == status, response.json()
    return response.json()


def listed(api, route, field="name", **query):
    return sorted(row[field] for row in api.get(f"/api/v1/{route}/", query).json()["results"])


def page(client, url):
    response = client.get(url)
    assert response.status_code == 200
    return response.content.decode().replace("<wbr>", "")


@pytest.fixture
def estate(api_as):
    """Finance has the report and what it writes, and so depends on what `load` writes."""
    publish(edge("raw.a:x", "mart.b:x"), edge("raw.a:y", "mart.b:y"), output("mart.b", "x", "y"))
    publish(edge("mart.b:y", "finance.c:y"), name="report")
    record(edge("raw.a:x", "finance.d:x"), edge("raw.a:x", "mart.e:x"), gap("finance.d:z"), gap("mart.e"), name="other")
    api = api_as("steward")
    post(api, "owners", name="Finance", members=["STEWARD"], address="money@example.com")
    post(api, "owner-rules", owner="finance", patterns=["finance.*", "report"])
    return api


def test_an_owners_queue_has_their_edges_gaps_and_the_removals_that_reach_them(estate, client):
    record(edge("raw.a:x", "mart.b:x"), output("mart.b", "x"), code="edited")
    store.retire_job(job("other"))
    record(edge("raw.a:x", "finance.d:x"), edge("raw.a:x", "mart.f:x"), gap("finance.d:z"), gap("mart.f"), name="new")
    counts = {"jobs": 1, "datasets": 2, "assets": 0, "pending": 1, "gaps": 1, "drift": 2}
    for name in ("Finance", "me", "money@example.com"):
        assert estate.get("/api/v1/owners/queue/", {"owner": name}).json() == counts
    assert set(estate.get("/api/v1/owners/queue/", {"owner": "steward"}).json().values()) == {0}
    sentence = "The job load no longer writes mart.b.y."
    assert listed(estate, "drift", "detail", owner="Finance") == [
        sentence,
        "The job other, which wrote finance.d, was removed.",
    ]
    assert listed(estate, "drift", "dataset", owner="none") == ["mart.e"]
    assert listed(estate, "jobs", owner="none", deleted=False) == ["load", "new"]
    assert listed(estate, "datasets", owner="me") == ["finance.c", "finance.d"]
    assert [len(listed(estate, "gaps", "id", owner=name)) for name in ("Finance", "none", "Risk")] == [1, 1, 0]
    drift = Drift.objects.get(change="unwritten")
    dependents = estate.get(f"/api/v1/drift/{drift.pk}/dependents/").json()["results"]
    assert {(one["name"], one["ownership"]["name"]) for one in dependents} == {
        ("report", "Finance"),
        ("finance.c", "Finance"),
    }

    unowned = Relationship.objects.get(target__name="mart.f")
    estate.patch(f"/api/v1/relationships/{unowned.pk}/", {"owner": "FINANCE"})
    assert len(listed(estate, "relationships", "id", owner="Finance", status="pending")) == 2

    client.force_login(person("steward"))
    for url in ("/owners/queue/", "/review/", "/review/?owner=me", "/drift/", f"/drift/{drift.pk}/", "/audit/"):
        assert sentence in page(client, url), url
    assert sentence not in page(client, "/review/?owner=none")


def test_pages_lists_impact_and_the_export_name_the_owner(estate, client):
    post(estate, "assets", kind="dashboard", name="Board", owner="BI desk", consumes=[{"dataset": "finance.c"}])
    answer = estate.get(f"/api/v1/datasets/{dataset('finance.c').pk}/").json()
    assert (answer["owner"], answer["ownership"]["kind"], answer["ownership"]["source"]) == ("Finance", "team", "rule")
    assert listed(estate, "assets", "owner") == ["BI desk"]
    asked = {"dataset": "raw.a", "column": "y"}
    impact = estate.get("/api/v1/impact/", asked).json()
    expected = {"load": "", "mart.b": "", "report": "Finance", "finance.c": "Finance", "Board": "BI desk"}
    assert {item["name"]: item["owner"] for item in impact["results"]} == expected
    assert impact["owners"] == ["BI desk", "Finance"]
    text = b"".join(estate.get("/api/v1/impact/", asked | {"format": "csv"}).streaming_content).decode()
    assert {
        row["name"]: row["owner"] for row in csv.DictReader(io.StringIO(text)) if row["depth"]
    }.items() >= expected.items()
    exported = b"".join(estate.get("/api/v1/export.jsonl").streaming_content).decode()
    assert '"owners": [{"name": "Finance"}]' in exported
    assert "finance.c" in estate.get("/api/v1/search/", {"q": "money@example.com"}).content.decode()

    client.force_login(person("viewer"))
    assert "is for everything named finance.*" in page(client, f"/datasets/{dataset('finance.c').pk}/")
    assert "is for everything named report" in page(client, f"/jobs/{job('report').pk}/")
    for url in ("/impact/?dataset=raw.a&column=y", "/jobs/", "/datasets/"):
        assert "/owners/queue/?owner=Finance" in page(client, url), url


def test_a_name_that_stands_for_nobody_is_shown_and_can_be_linked(estate, client):
    Job.objects.filter(name="load").update(tags={"Team": "<fin-ops>"})
    estate.patch(f"/api/v1/jobs/{job('other').pk}/", {"owner": "<FIN-OPS>"})
    [unknown] = estate.get("/api/v1/owners/unknown/").json()["results"]
    assert (unknown["name"].lower(), unknown["jobs"]) == ("<fin-ops>", 2)
    assert listed(estate, "jobs", owner="<fin-ops>") == ["load", "other"]
    client.force_login(person("steward"))
    assert "The AWS tag Team=&lt;fin-ops&gt; names it." in page(client, f"/jobs/{job().pk}/")
    team = post(estate, "owners/aliases", 200, name="<fin-ops>", owner="Finance")
    assert listed(estate, "owners/unknown") == []
    assert listed(estate, "jobs", "owner", owner="Finance") == ["<FIN-OPS>", "Finance", "Finance"]

    estate.patch(f"/api/v1/datasets/{dataset('raw.a').pk}/", {"owner": "Finance"})
    url = f"/api/v1/owners/{team['id']}/"
    assert sorted(estate.patch(url, {"name": "Treasury"}).json()["aliases"]) == ["<fin-ops>", "Finance"]
    assert listed(estate, "datasets", owner="Treasury") == ["finance.c", "finance.d", "raw.a"]
    assert estate.delete(url).status_code == 204
    assert listed(estate, "datasets", "owner") == ["", "", "", "", "Finance"]
    actions = set(AuditEvent.objects.values_list("action", flat=True))
    assert actions >= {"owner.added", "owner.rule_added", "job.annotated", "owner.changed", "owner.removed"}


@pytest.mark.parametrize(
    ("route", "body", "field"),
    [
        ("owners", {"name": " FINANCE"}, "name"),
        ("owners", {"name": "steward"}, "name"),
        ("owners", {"name": "None"}, "name"),
        ("owners", {"name": "Risk", "members": ["nobody"]}, "members"),
        ("owners", {"name": "Risk", "aliases": ["finance"]}, "aliases"),
        ("owners", {"name": "Risk", "address": "risk"}, "address"),
        ("owners/aliases", {"name": "Finance", "owner": "steward"}, "name"),
        ("owner-rules", {"owner": "Risk"}, "owner"),
        ("owner-rules", {"owner": "Finance", "type": "job", "kind": "table"}, "kind"),
    ],
)
def test_bad_input_names_its_field_and_changes_nothing(api_as, route, body, field):
    post(api := api_as("steward"), "owners", name="Finance")
    assert [*post(api, route, 400, **body)["errors"]] == [field]
    assert Owner.objects.filter(kind="team").count() == 1


def test_nobody_changes_or_sees_an_owner_of_accounts_that_are_not_theirs(api_as):
    store.mirror_catalog(SHOP, REGION, [table("shop.a", "x")])
    everywhere, bank, shop = api_as("steward"), api_as("steward", [BANK]), api_as("steward", [SHOP])
    wide = post(everywhere, "owners", name="Platform", members=[f"steward-{BANK}", f"steward-{SHOP}"])
    rule = post(everywhere, "owner-rules", owner="Platform", patterns=["x"])
    assert post(shop, "owners", name="Till")["accounts"] == [SHOP]
    assert listed(bank, "owners", kind="team") == ["Platform"]
    assert bank.get(url := f"/api/v1/owners/{wide['id']}/").json()["members"] == [f"steward-{BANK}"]
    assert bank.patch(url, {"address": "me@example.com"}).status_code == 403
    assert bank.delete(f"/api/v1/owner-rules/{rule['id']}/").status_code == 403
    post(bank, "owners/aliases", 403, name="mine", owner="Platform")
    post(bank, "owner-rules", 400, owner="Till")
    post(bank, "owner-rules", 400, owner="Platform", accounts=[SHOP])
    assert post(bank, "owner-rules", owner="Platform")["accounts"] == [BANK]
    assert listed(everywhere, "datasets", "owner") == [""]

    address = {"address": "a@example.com"}
    url = f"/api/v1/owners/{Owner.objects.get(name=f'steward-{BANK}').pk}/"
    assert [one.patch(url, address).status_code for one in (everywhere, api_as("admin"))] == [403, 200]
    assert api_as("viewer").patch("/api/v1/owners/me/", address).json()["address"] == "a@example.com"
    keys = {"tag_keys": ["squad"]}
    admins = api_as("admin", [BANK]), api_as("admin")
    assert [one.put("/api/v1/owners/tag-keys/", keys).status_code for one in admins] == [403, 200]
    assert bank.get("/api/v1/owners/tag-keys/").json() == keys
