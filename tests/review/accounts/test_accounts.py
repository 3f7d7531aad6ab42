"""Correcting and removing a source, its rules, and the order of its jobs."""

import pytest
from django.urls import reverse

from lineage import store, tasks
from lineage.ingest import scans
from lineage.ingest.scans import removal
from lineage.models import Job, Relationship
from tests.connectors.glue.helpers import scan
from tests.review.users import BANK, SHOP, person
from tests.store.helpers import edge, publish, published

pytestmark = [pytest.mark.django_db, pytest.mark.one_database]
SOURCES = "/api/v1/sources/"


def role(account):
    return f"arn:aws:iam::{account}:role/headwater"


def exported(admin):
    return b"".join(admin.get(reverse("api-export")).streaming_content).count(b"\n")


def scan_and_confirm(account, source, *names):
    account.table("raw.orders", "amount:int")
    for name in names:
        account.job(name, f"spark.table('raw.orders').write.saveAsTable('mart.{name}')")
    scan(source)
    store.decide(list(Relationship.objects.values_list("pk", flat=True)), "confirmed")
    return published()


def test_a_removed_source_leaves_the_graph_and_the_export_until_it_is_scanned_again(
    account, source, api_as, monkeypatch
):
    confirmed, admin = scan_and_confirm(account, source, "one", "two"), api_as("admin")
    assert exported(admin) == 2
    monkeypatch.setattr(removal, "SECONDS_AT_ONCE", 0)
    assert admin.delete(f"{SOURCES}{source.pk}/").status_code == 204
    assert admin.get("/api/v1/jobs/?deleted=false").json()["results"] == [] and exported(admin) == 1
    tasks.run(removal.RETIRING)
    assert not published() and exported(admin) == 0

    scan(again := scans.add_source(account.region, account.role, external_id=account.external_id, include=["*"]))
    assert published() == confirmed
    assert admin.delete(f"/api/v1/jobs/{again.jobs.first().pk}/").status_code == 409
    admin.delete(f"{SOURCES}{again.pk}/?keep_lineage=true")
    assert published() == confirmed


def test_an_admin_retires_a_job_that_no_scan_reads(api_as):
    publish(edge("raw.a", "mart.x"))
    assert api_as("admin").delete(f"/api/v1/jobs/{Job.objects.get().pk}/").status_code == 204
    assert not published() and Job.objects.get().deleted_at


def test_a_mistyped_account_or_region_is_corrected_until_jobs_are_found(api_as, client, moto_url):
    admin = api_as("admin", [BANK, SHOP])
    url = f"{SOURCES}{admin.post(SOURCES, {'region': 'eu-wast-1', 'role_arn': role(SHOP)}).json()['id']}/"
    client.force_login(person("admin"))
    page = url.replace(SOURCES, "/accounts/")
    assert "knows no AWS Region" in client.get(page).content.decode()
    assert "role_arn" in admin.patch(url, {"role_arn": role("333333333333")}).json()["errors"]
    shown = admin.patch(url, {"region": "EU-West-1", "role_arn": role(BANK)}).json()
    assert (shown["account"], shown["region"]) == (BANK, "eu-west-1")
    assert "knows no AWS Region" not in client.get(page).content.decode()

    Job.objects.create(account=BANK, region="eu-west-1", name="load", source_id=shown["id"])
    assert "Jobs have been found" in admin.patch(url, {"region": "us-east-1"}).json()["errors"]["region"][0]
    assert "Jobs have been found" in admin.patch(url, {"role_arn": role(SHOP)}).json()["errors"]["role_arn"][0]
    assert admin.patch(url, {"region": " EU-WEST-1", "role_arn": f"{role(BANK)}-2"}).status_code == 200


def test_several_rules_or_folders_on_one_line_are_separated(db):
    source = scans.add_source("eu-west-1", role(BANK), locations=["s3://one/a, s3://two/b c/ s3://three;"])
    assert source.locations == ["s3://one/a/", "s3://two/b c/", "s3://three/"]
    Job.objects.create(account=BANK, region="eu-west-1", name="Orders, daily", source=source)
    scans.change_source(source, include=["a_*, b_*;tag:team=x,", "[c,d]_*", "orders, daily"])
    assert source.include == ["a_*", "b_*", "tag:team=x", "[c,d]_*", "orders, daily"]


def test_an_account_id_that_nothing_has_gets_a_warning(api_as, client):
    scans.add_source("eu-west-1", role(BANK))
    admin = api_as("admin")
    added = admin.post("/api/v1/people/", {"name": "reader", "role": "viewer", "accounts": [BANK, SHOP]}).json()
    assert SHOP in added["warning"] and BANK not in added["warning"]
    client.force_login(person("admin"))
    assert client.get("/people/").content.decode().count(">unknown<") == 1
    assert admin.patch(f"/api/v1/people/{added['id']}/", {"accounts": [BANK]}).json()["warning"] == ""
    receiver = {"name": "catalog", "kind": "marquez", "url": "http://127.0.0.1:9", "accounts": [SHOP], "paused": True}
    assert SHOP in admin.post("/api/v1/receivers/", receiver).json()["warning"]


def test_the_order_shows_which_triggers_are_off_and_which_wait_for_any(account, source, api_as, client):
    for name in ("a", "b", "either", "both", "stopped", "never"):
        account.job(name, "")
    conditions = [{"LogicalOperator": "EQUALS", "JobName": name, "State": "SUCCEEDED"} for name in "ab"]
    predicate = {"Logical": "ANY", "Conditions": conditions}
    account.glue.create_trigger(
        Name="either", Type="CONDITIONAL", Actions=[{"JobName": "either"}], Predicate=predicate, StartOnCreation=True
    )
    for name in ("both", "stopped", "never"):
        account.trigger(name, name, after="ab", StartOnCreation=name != "never")
    account.trigger("a", "a")
    account.glue.stop_trigger(Name="stopped")
    scan(source)
    [workflow] = api_as("viewer").get(f"{SOURCES}{source.pk}/workflows/").json()["workflows"]
    assert {one["name"]: (one["active"], one["waits_for_any"]) for stage in workflow["stages"] for one in stage} == {
        "a": (True, False),
        "either": (True, True),
        "both": (True, False),
        "stopped": (False, False),
        "never": (False, False),
    }
    client.force_login(person("viewer"))
    text = client.get("/workflows/").content.decode()
    assert [text.count(words) for words in ("trigger off", "after any of", "after all of")] == [2, 1, 3]
