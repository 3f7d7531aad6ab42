"""Who is told of which change."""

import pytest

from lineage import store
from lineage.ingest.scans import control
from lineage.models import Job, Relationship, Scan, Source
from review.models import AuditEvent, Notice, TaggedPlace, User
from tests.review import estate
from tests.review.notifications.helpers import change_orders, member, notice, own, post, subscribe, team, told
from tests.review.users import BANK, SHOP
from tests.store.helpers import REGION, dataset, edge, output, record
from tests.tasks.helpers import propagate_tags

pytestmark = pytest.mark.django_db
REACHES = "Data tagged PII now reaches, or may reach,"


def test_drift_reaches_owners_downstream_at_any_distance_and_by_column(admin, webhook):
    estate.build()
    change_orders("id bigint", "amount float", "email", "note")  # history
    subscribe(admin, team("boards", "Weekly"), team("exports", "export"), team("raw", "raw.orders"), team("idle"), None)
    assert told(webhook) == {}

    change_orders("id bigint", "amount float", "note")
    dropped = "raw.orders.email was dropped from the catalog."
    assert told(webhook) == {"raw": [dropped], "everyone": [dropped]}

    change_orders("id bigint", "amount string", "note")
    retyped = "raw.orders.amount changed from float to string."
    assert told(webhook) == {
        "boards": [f"{retyped} This concerns Weekly."],
        "exports": [f"{retyped} This concerns the job export."],  # through a filter
        "raw": [retyped],
        "everyone": [retyped],
    }
    assert told(webhook) == {}


def test_a_column_that_is_no_longer_written_and_a_removed_job_are_told(admin, webhook):
    def load(*columns):
        edges = (edge(f"raw.a:{column}", f"clean.a:{column}", transformation="secret_code()") for column in columns)
        estate.confirm(edge("raw.a", "clean.a"), *edges, output("clean.a", *columns), name="load")

    load("x", "y")
    estate.confirm(edge("clean.a", "mart.a"), edge("clean.a:y", "mart.a:y"), name="publish")
    subscribe(admin, team("mart", "mart.a"))
    load("x")
    assert told(webhook) == {"mart": ["clean.a.y is no longer written by the job load. This concerns mart.a."]}
    store.retire_job(Job.objects.get(name="load"))
    assert told(webhook) == {
        "mart": ["clean.a was written by the job load, which has been removed. This concerns mart.a."]
    }


def test_a_retired_asset_is_drift_for_those_that_consume_it_until_it_is_back(admin, webhook, client_as):
    estate.build()
    metric = {"kind": "metric", "name": "Revenue", "consumes": [{"dataset": "mart.sales", "column": "revenue"}]}
    revenue = post(admin, "assets", **metric)["id"]
    post(admin, "assets", kind="dashboard", name="Board", consumes=[{"dataset": "Revenue"}])
    subscribe(admin, team("boards", "Board"), team("mart", "mart.sales"))
    assert admin.delete(f"/api/v1/assets/{revenue}/").status_code == 204

    assert told(webhook) == {"boards": ["The metric Revenue has been retired. This concerns Board."]}
    [drift] = admin.get("/api/v1/drift/?owner=boards").json()["results"]
    assert drift["detail"] == "The metric Revenue was retired."
    page = client_as("viewer").get(f"/drift/{drift['id']}/").text
    assert f'href="/assets/{revenue}/">Open the asset' in page and "Open the job" not in page
    assert f'href="/drift/{drift["id"]}/">The metric' in client_as("viewer").get("/audit/").text
    post(admin, "assets", **metric)
    assert admin.get(f"/api/v1/drift/{drift['id']}/").json()["ended_at"]


@pytest.mark.parametrize("propagated", [True, False])
def test_a_tag_in_a_new_place_is_told_to_its_owner_and_to_that_of_the_source(admin, webhook, propagated):
    def copy(*columns):
        record(edge("mart.sales", "out.list"), *(edge(f"mart.sales:{one}", f"out.list:{one}") for one in columns))

    estate.build()
    store.add_tag("PII", dataset("raw.orders"), "email", "steward")
    if propagated:
        propagate_tags()
    copy("revenue")
    subscribe(
        admin, team("raw", "raw.orders"), team("out", "out.list"), team("loaders", "load"), team("mid", "mart.big")
    )
    assert told(webhook) == {}

    copy("revenue", "buyer")
    reached = f"{REACHES} out.list (buyer)."
    news = {
        "out": [reached],
        "raw": [f"{reached} This concerns raw.orders."],
        "loaders": [f"{reached} This concerns the job load."],
    }
    assert told(webhook) == news
    store.decide(Relationship.objects.filter(status="pending").values_list("pk", flat=True), "confirmed")
    assert told(webhook) == {}
    copy("revenue")
    assert REACHES not in str(told(webhook))
    copy("revenue", "buyer")
    assert told(webhook) == news


def test_a_new_tag_is_news_downstream_and_a_new_name_of_a_place_is_not(admin, webhook):
    estate.build()
    record(edge("other.a", "other.big"), edge("other.a:id", "other.big:id"))
    subscribe(admin, None)
    tag = store.add_tag("PII", dataset("clean.orders"), "id", "steward")
    assert told(webhook) == {"everyone": [f"{REACHES} mart.big (id).", f"{REACHES} s3://out/big (id)."]}
    store.merge(dataset("s3://out/big"), dataset("other.big"), "One table.", "steward")
    assert told(webhook) == {}
    store.remove_tagging(tag)
    assert told(webhook) == {} and not TaggedPlace.objects.exists()


def test_a_stop_that_lapses_is_told_once_without_its_reason_or_code(admin, webhook):
    def hash_with(code):
        record(edge("raw.a", "safe.a"), edge("raw.a:email", "safe.a:hash", fingerprint=code, transformation=code))
        return Relationship.objects.get(target_column="hash", job__name="load")

    masking = hash_with("sha1")
    estate.confirm(edge("safe.a", "mart.a"), edge("safe.a:hash", "mart.a:hash"), name="publish")
    store.add_tag("PII", dataset("raw.a"), "email", "steward")
    store.stop_tag("PII", masking, "sha1(email) hides it", "steward")
    masking = hash_with("sha2")  # history
    subscribe(admin, team("mart", "mart.a"), team("loaders", "load"), topics=["stops"])
    assert told(webhook) == {}
    store.stop_tag("PII", masking, "sha2(email) hides it", "steward")
    assert told(webhook) == {}
    hash_with("lower")
    lapsed = "The stop of the tag PII at safe.a.hash has lapsed, because the code of the job load changed."
    assert told(webhook) == {"loaders": [lapsed], "mart": [f"{lapsed} This concerns mart.a."]}
    assert told(webhook) == {}
    hash_with("upper")
    audited = AuditEvent.objects.filter(action="tag.stop_lapsed").values_list("subject", flat=True)
    assert list(audited) == ["PII at load: raw.a.email → safe.a.hash"] * 2  # once for each stop


def test_a_failed_scan_is_told_to_the_accounts_owners_and_admins_without_its_error(admin, webhook):
    def scan(source, state, *errors):
        one = Scan.objects.create(source=source)
        for error in errors:
            control.log(one, error, level="error")
        control.end(one, state, "password = 'hunter2'")

    estate.build()
    bank, shop = (Source.objects.create(account=account, region=REGION) for account in (BANK, SHOP))
    scan(bank, "failed")  # history
    people = [member("admin")[1], member("admin", [BANK])[1], member("steward")[1]]
    subscribe(admin, team("raw", "raw.orders"), *people)
    scan(shop, "failed")
    scan(bank, "cancelled")
    assert told(webhook) == {"admin": [f"A scan of {SHOP} in {REGION} failed, so its lineage may be out of date."]}
    scan(bank, "done", "Athena was not scanned.")
    in_part = [f"A scan of {BANK} in {REGION} could not read everything, so some of its lineage may be out of date."]
    assert told(webhook) == dict.fromkeys(["admin", f"admin-{BANK}", "raw"], in_part)
    scan(bank, "done", "Athena was not scanned.")
    assert told(webhook) == {}
    failed = AuditEvent.objects.filter(action="scan.failed").order_by("pk")
    assert [(event.account, event.comment) for event in failed] == [(BANK, ""), (SHOP, "")]


def test_a_person_is_told_for_their_teams_and_only_of_what_they_chose(admin, api_as, webhook):
    estate.build()
    _, viewer = member("viewer")
    team("boards", "Weekly").members.add(viewer)
    subscribe(admin, viewer)
    client = api_as("viewer")
    [url] = (f"/api/v1/subscriptions/{one['id']}/" for one in client.get("/api/v1/subscriptions/").json()["results"])
    for type, choices, expected in [
        ("float", {}, ["viewer"]),
        ("int", {"with_teams": False}, []),
        ("date", {"with_teams": True, "topics": ["tags"]}, []),
    ]:
        assert client.patch(url, choices).status_code == 200
        change_orders("id bigint", f"amount {type}", "email", "note")
        assert list(told(webhook)) == expected
    assert Notice.objects.count() == 3


class TestAccounts:
    """BANK's raw.orders feeds SHOP's shop.copy, by way of a job and a table of BANK's."""

    HIDDEN = "Something upstream was removed or changed in another account. This concerns shop.copy."

    @pytest.fixture(autouse=True)
    def two_accounts(self):
        estate.build()
        edges = edge(f"clean.orders@{BANK}", "shop.copy"), edge(f"clean.orders:total@{BANK}", "shop.copy:total")
        estate.confirm(*edges, name="copy", account=SHOP)

    def test_each_recipient_gets_what_their_accounts_allow_at_the_time_of_sending(self, admin, webhook):
        (narrowed, first), (left, second), (_, third) = member("steward"), member("viewer"), member("admin")
        both = team("both", "shop.copy", "mart.sales")
        both.members.add(first, second, third)
        subscribe(admin, first, second, third, both)
        change_orders("id bigint", "email", "note")
        notice()
        User.objects.filter(pk=narrowed.pk).update(accounts=[SHOP])
        User.objects.filter(pk=left.pk).update(is_active=False, accounts=[])
        everything = "raw.orders.amount was dropped from the catalog. This concerns mart.sales and shop.copy."
        assert told(webhook) == {"steward": [self.HIDDEN], "both": [self.HIDDEN], "admin": [everything]}
        [withheld] = admin.get("/api/v1/messages/?state=withheld").json()["results"]
        assert (withheld["recipient"], withheld["text"]) == ("viewer", "")

    def test_a_channel_and_a_team_keep_to_their_own_accounts(self, admin, webhook):
        channel = subscribe(admin, team("shop", "shop.copy", accounts=[SHOP]), team("bank", "mart.sales"), None)
        change_orders("id bigint", "amount int", "email", "note")
        assert told(webhook)["shop"] == [self.HIDDEN]
        admin.patch(f"/api/v1/channels/{channel}/", {"accounts": [SHOP]})
        change_orders("id bigint", "email", "note")
        assert told(webhook) == {"shop": [self.HIDDEN]}

    def test_tags_and_stops_name_nothing_of_another_account(self, admin, webhook):
        shop, bank = team("shop", "shop.copy", accounts=[SHOP]), team("bank", accounts=[BANK])
        stop = store.stop_tag(
            "PII", Relationship.objects.get(target__name="clean.orders", target_column="total"), "x", "a"
        )
        store.add_tag("PII", dataset("raw.orders"), "amount", "steward")
        propagate_tags()
        subscribe(admin, shop, own(bank, "raw.orders"), topics=["tags", "stops"])
        record(edge("raw.orders", "clean.orders"), edge("raw.orders:amount", "clean.orders:total"), name="clean")
        stop.relationship.refresh_from_db()
        news = told(webhook)
        assert sorted(news["shop"]) == [
            "A stop of the tag PII has lapsed in another account, so tagged data may now come through."
            " This concerns shop.copy.",
            f"{REACHES} shop.copy (total).",
        ]
        assert f"{REACHES} a dataset in another account. This concerns raw.orders." in news["bank"]
        assert "shop" not in str(news["bank"])
