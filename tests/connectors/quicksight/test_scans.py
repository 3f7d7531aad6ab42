import json

import pytest
from django.core.management import call_command

from appliance.check.formats import as_text
from lineage import graph, store
from lineage.export import events
from lineage.ingest import scans
from lineage.ingest.events import inbox
from lineage.models import Dataset, Gap, Job, Relationship
from review.models import Policy
from tests.connectors.glue.helpers import confirm_all, counts, edges, log, scan
from tests.connectors.quicksight.account import QuickSight, columns, custom_sql, definition, relational
from tests.review.users import person
from tests.store.helpers import dataset, edge, output, report

pytestmark = pytest.mark.slow

COLUMNS = " ".join(["id", "email", "amount", *(f"extra{number}" for number in range(20))])


@pytest.fixture
def quicksight(source, account, gateway):
    scans.change_source(source, connectors={"glue": {}, "quicksight": {}})
    account.table("mart.sales", COLUMNS)
    return QuickSight(gateway, account)


def assets(impact):
    return sorted(item.name for item in impact.items if item.type == "asset")


def described(gateway):
    found = [call.operation for call in gateway.calls if call.service == "quicksight" and "Describe" in call.operation]
    gateway.calls.clear()
    return found


def test_a_dashboard_is_an_asset_in_impact_tags_check_and_export(source, account, gateway, quicksight, api_as):
    account.table("raw.sales", "id amount")
    account.job("load", 'spark.table("raw.sales").write.saveAsTable("mart.sales")')
    arn = quicksight.dashboard_on("mart.sales", COLUMNS, shown="email amount")
    data_set = quicksight.resources["dataset"]["revenue-data"]["Arn"]
    quicksight.dashboard("copy", "Revenue", definition(data_set, "id"))
    quicksight.dashboard("third", "Other", definition(data_set, "total", {"total": "sum(amount)"}))
    quicksight.analysis("draft", "Revenue", definition(data_set, "email"))
    quicksight.analysis("gone", "Deleted", definition(data_set, "email"), status="DELETED")
    quicksight.tags[arn] = [{"Key": "Owner", "Value": "Sales"}]
    gateway.fail("quicksight:*", "ThrottlingException", times=3)
    assert counts(scan(source)) == {"analysed": 6}
    assert [one["arn"] for one in api_as("viewer").get("/api/v1/assets/?owner=sales").json()["results"]] == [arn]
    sales = dataset("mart.sales")
    assert assets(graph.impact(sales, "amount")) == []  # until a steward has confirmed it
    confirm_all()

    assert assets(graph.impact(sales, "amount")) == ["Other", "Revenue"]
    assert assets(graph.impact(sales)) == ["Other", "Revenue", "Revenue", "Revenue (analysis)"]
    assert assets(graph.impact(sales, "extra0")) == [] and not graph.impact(sales).leaves_estate
    store.add_tag("PII", sales, "email", "steward")
    assert assets(graph.tagged_data("PII")) == ["Revenue", "Revenue (analysis)"]
    changed = report(edge("raw.sales", "mart.other"), output("mart.other", "id"), name="load")
    result = graph.check(changed, account=account.number, region=account.region).to_json()
    assert "    asset Revenue, through dashboard Revenue (revenue)" in as_text(result | {"notes": [], "unscanned": []})

    steward, asset = api_as("steward"), store.find_dataset(arn, None)
    shown = steward.get(address := f"/api/v1/assets/{asset.pk}/").json()
    assert (shown["kind"], shown["url"]) == (
        "dashboard",
        "https://eu-west-1.quicksight.aws.amazon.com/sn/dashboards/revenue",
    )
    assert {end["column"] for end in shown["consumes"]} == {"email", "amount"}
    own = {"kind": "dashboard", "name": "Revenue", "consumes": [{"dataset": "mart.sales", "column": "id"}]}
    assert steward.put(address, own, content_type="application/json").status_code == 400
    assert steward.delete(address).status_code == 400
    assert steward.post("/api/v1/assets/", own, content_type="application/json").status_code == 201

    calls = [call for call in gateway.calls if not call.action.startswith(("sts:", "s3:"))]
    policy = scans.policies(source)["permissions"]
    assert all(call.operation.startswith(("Get", "List", "Describe")) for call in calls)
    assert [call for call in calls if not call.allowed_by(policy, account.number)] == []

    def nodes():
        found = Dataset.objects.exclude(arn="", job=None).values_list("key", "kind", "name", "arn", "location")
        return set(found), Relationship.objects.count()

    before, lines = nodes(), [*map(json.loads, events.json_lines(Job.objects.all(), events.Audience()))]
    call_command("flush", interactive=False, verbosity=0)
    inbox.accept("openlineage", lines, scope=None)
    inbox.drain()
    assert nodes() == before


def test_rescans_follow_changes_and_a_denial_retires_nothing(source, account, gateway, quicksight):
    Policy.objects.create(
        name="Declared",
        author=person("steward"),
        enabled=True,
        origins=["declared"],
        min_confidence=0.9,
        kinds=["table", "direct"],
    )
    arn = quicksight.dashboard_on("mart.sales", "id amount")
    athena = quicksight.resources["datasource"]["athena"]["Arn"]
    quicksight.data_set("query", custom_sql(athena, "SELECT * FROM mart.later", "id"))
    assert counts(scan(source)) == {"analysed": 3} and len(described(gateway)) == 3
    confirmed, asset = set(edges("confirmed")), store.find_dataset(arn, None)
    assert "quicksight://data-sets/mart.sales.amount -> Revenue.amount" in confirmed
    assert counts(scan(source)) == {"unchanged": 3} and not described(gateway)

    account.table("mart.later", "id")
    quicksight.dashboard("revenue", "Income", quicksight.resources["dashboard"]["revenue"]["Definition"])
    assert counts(scan(source)) == {"analysed": 2, "unchanged": 1}
    asset.refresh_from_db()
    assert (asset.name, asset.job.name, Job.objects.count()) == ("Income", "dashboard Income (revenue)", 3)
    assert set(edges("confirmed")) == (confirmed := {one.replace("Revenue", "Income") for one in confirmed})

    dashboard = quicksight.resources["dashboard"].pop("revenue")
    gateway.deny("quicksight:ListD*")
    assert "ListDataSets was denied" in log(scan(source)) and set(edges("confirmed")) == confirmed
    gateway.faults.clear()
    scan(source)
    asset.refresh_from_db()
    assert asset.missing_at and not any("Income" in one for one in edges("confirmed"))
    quicksight.resources["dashboard"]["revenue"] = dashboard
    scan(source)
    asset.refresh_from_db()
    assert not asset.missing_at and set(edges("confirmed")) == confirmed


def test_what_cannot_be_described_is_its_own_gap_and_stops_an_all_clear(source, account, quicksight):
    account.table("raw.sales", "id amount")
    account.job("load", 'spark.table("raw.sales").write.saveAsTable("mart.unread")')
    quicksight.dashboard_on("mart.sales", "id amount", shown="id")

    def verdict():
        smaller = report(edge("raw.sales", "mart.unread"), output("mart.unread", "id"), name="load")
        return graph.check(smaller, account=account.number, region=account.region).safe

    quicksight.errors["revenue"] = "UnsupportedUserEditionException"
    assert counts(scan(source)) == {"analysed": 2, "failed": 1}
    confirm_all()
    impact = graph.impact(dataset("mart.sales"), "amount")
    assert [item.name for item in impact.possible if item.type == "asset"] == ["Revenue"] and len(impact.gaps) == 1
    assert verdict()

    quicksight.data_set("upload", relational("unlisted", "a.b", "c"))
    quicksight.errors = {"upload": "InvalidParameterValueException"}
    assert counts(scan(source)) == {"analysed": 1, "unchanged": 2, "failed": 1}
    assert [gap.job.name for gap in graph.impact(dataset("mart.unread")).gaps] == ["data set upload"]
    assert not verdict()

    gap = Gap.objects.open().get()
    reason = {"author": "steward", "reason": "It is an upload of this export.", "closes": gap}
    store.add_manual_edge(
        gap.job, store.dataset_named("s3://budget/export", gap.job), None, gap.target, None, "table", **reason
    )
    confirm_all()
    scan(source)
    assert verdict()


def test_an_account_without_a_subscription_is_no_failure(source, account, gateway, quicksight):
    gateway.fail("quicksight:*", ("UnsupportedUserEditionException", "The account is not subscribed for QuickSight"))
    assert "no subscription" in log(scan(source))
    assert not source.service_states.exclude(error="").exists()
    assert scans.try_connection(source)["ok"]
    gateway.faults.clear()
    gateway.deny("quicksight:DescribeDashboard")
    assert scans.try_connection(source)["missing"] == ["quicksight:DescribeDashboard"]

    quicksight.dashboard_on("mart.sales", "id")  # the Standard edition, whose dashboards cannot be listed
    gateway.fail("quicksight:ListDashboards", "UnsupportedUserEditionException")
    assert counts(scan(source)) == {"analysed": 1}
    assert "ListDashboards" in source.service_states.get(service="quicksight").error


def test_an_rds_instance_is_named_by_its_address(source, account, quicksight):
    rds = account.client("rds")
    made = rds.create_db_instance(
        DBInstanceIdentifier="shop", DBInstanceClass="db.t3.micro", Engine="postgres", MasterUsername="zebrauser"
    )
    origin = quicksight.data_source("shop", "POSTGRESQL", RdsParameters={"InstanceId": "shop", "Database": "shop"})
    quicksight.data_set("orders", custom_sql(origin, "SELECT id FROM orders WHERE name = 'zebrasql'", "id"))
    scan(source)
    host = made["DBInstance"]["Endpoint"]["Address"]
    assert set(edges()) == {f"postgres://{host}:5432/shop.public.orders.id -> quicksight://data-sets/orders.id"}


def test_a_data_set_follows_the_columns_of_its_parent(source, quicksight):
    athena = quicksight.data_source("athena", "ATHENA", AthenaParameters={"WorkGroup": "primary"})

    def parent(names):
        return quicksight.data_set("parent", relational(athena, "mart.sales", names), OutputColumns=columns(names))

    tables = {"main": {"Alias": "main", "Source": {"DataSetArn": parent("id")}}}
    quicksight.data_set("child", {}, PhysicalTableMap={}, LogicalTableMap=tables)
    scan(source)
    assert counts(scan(source)) == {"unchanged": 2}
    parent("id email")
    assert counts(scan(source)) == {"analysed": 2}
    assert "quicksight://data-sets/parent.email -> quicksight://data-sets/child.email" in edges()
