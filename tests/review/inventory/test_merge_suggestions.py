"""Suggested merges: the names of one dataset are found, and two datasets never are."""

from dataclasses import replace

import pytest

from lineage import store
from review.models import AuditEvent
from tests.review.users import BANK, SHOP
from tests.store.helpers import REGION, dataset, edge, record, table

pytestmark = pytest.mark.django_db

RDS = "postgres://{}.eu-west-1.rds.amazonaws.com:5432/shop.public.{}"


def read(*names, account=BANK, columns=("id", "total")):
    for name in names:
        parts = [edge("x.y", "out.all"), *(edge(f"x.y:{column}", f"out.all:{column}") for column in columns)]
        record(*(replace(one, source=replace(one.source, dataset=name)) for one in parts), name=name, account=account)


def suggested(api):
    return {(one["alias"], one["into"]): one for one in api.get("/api/v1/merges/suggested/").json()["results"]}


def test_only_the_names_of_one_dataset_are_suggested(api_as):
    tables = [table(f"sales.{name}", "id", "total") for name in ("orders", "refunds", "items", "copied", "theirs")]
    tables += [table(name, "id", location="s3://lake/people") for name in ("hr.people", "hr_dev.people", "hr.people2")]
    tables += [table("hr.pay", "salary", location="s3://lake/people"), table("sales_dev.orders", "id", "total")]
    store.mirror_catalog(BANK, REGION, tables)
    store.mirror_catalog(
        SHOP, REGION, [table("sales.orders", "id", "total"), table("hr.people", location="s3://lake/people")]
    )
    same = {
        ("trino://trino:8080/hive.sales.orders", "sales.orders"),
        ("redshift://dw.eu-west-1:5439/dev.spectrum.refunds", "sales.refunds"),
        ("s3://lake/sales/items", "sales.items"),
        ("mysql://crm:3306/crm.leads", "mysql://crm.corp.example:3306/crm.leads"),
        (RDS.format("shop-proxy.proxy-c1x", "a"), RDS.format("shop.cluster-c1x", "a")),
        ("postgres://db.corp.example:5432/shop.public.b", RDS.format("shop.c1x", "b")),
    }
    read(*{name for pair in same for name in pair})
    read(
        "s3://lake-dev/sales/refunds",
        *(RDS.format(host, "twins") for host in ("shop-dev.c1x", "shop-prod.c1x", "shop.c2y")),
        *(f"mysql://{host}:3306/crm.which" for host in ("crm", "crm.eu.example", "crm.us.example")),
        *(f"mysql://shard{at}.corp.example:3306/crm.sharded" for at in (1, 2)),
        "postgres://db.staging.example:5432/shop.public.c",
        RDS.format("shop.c1x", "c"),
        "redshift://dw.eu-west-1:5439/dev.public.orders",
    )
    read("trino://trino:8080/hive.sales.theirs", account=SHOP)
    read("trino://trino:8080/hive.sales.items", columns=("other", "columns"))
    record(edge("s3://lake/sales/copied", "sales.copied"), name="copy")
    found = suggested(api_as("viewer"))
    assert set(found) == {*same, ("hr.people2", "hr.people")}
    assert found["hr.people2", "hr.people"]["reason"] == (
        "Both tables have the location s3://lake/people. They share 1 column."
    )
    assert suggested(api_as("viewer", [SHOP])) == {}


def test_a_suggestion_that_was_dismissed_or_undone_does_not_come_back(api_as, client_as):
    read("sales.a", "sales.b", "s3://lake/sales/a", "s3://lake/sales/b")
    api = api_as("steward")
    assert "the path ends in its database and name" in client_as("viewer").get("/datasets/merges/").text
    accepted, dismissed = suggested(api).values()
    merge = api.post("/api/v1/merges/", accepted).json()
    assert dataset("s3://lake/sales/a") == dataset("sales.a")
    assert api.post("/api/v1/merges/dismiss/", dismissed).status_code == 204
    api.delete(f"/api/v1/merges/{merge['id']}/")
    assert suggested(api) == {}
    assert AuditEvent.objects.get(action="merge.dismissed").subject == "s3://lake/sales/b into sales.b"
