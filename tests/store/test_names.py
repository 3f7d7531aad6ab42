"""Every form in which a name is printed finds it, and any other text gets choices."""

import pytest

from lineage import store
from lineage.analysis.bundle import Table
from lineage.store.names import JobForDataset
from tests.store.helpers import ACCOUNT, OTHER, REGION, dataset, edge, job, publish, table

pytestmark = pytest.mark.django_db
SHOP = "postgres://db.shop.example/shop.public.payments"


@pytest.fixture(autouse=True)
def estate():
    people = Table("raw", "people", (("home", "struct<zip:string,`a.b`:int>"), ("geo.lat", "double")))
    orders = table("raw.orders", "id", "amount", location="s3://lake/raw/orders")
    store.mirror_catalog(ACCOUNT, REGION, [orders, people, table("raw.all", "x", location="s3://lake/raw")])
    publish(edge("raw.orders", "clean.orders"), edge("raw.orders:amount", "clean.orders:total"), name="Clean_Orders")
    publish(
        edge(SHOP, "s3://out/Big"), edge("raw.orders:id", "s3://out/Big:id"), edge(SHOP, "mart.2024"), name="export"
    )
    publish(edge("raw.people", "secret.orderz"), edge("raw.people:home", "secret.orderz:amounts"), account=OTHER)


def asset(name, *consumes, kind="dashboard"):
    consumes = consumes or [(dataset("raw.orders"), "amount")]
    return store.save_asset(kind, name, account=ACCOUNT, region=REGION, consumes=consumes, author="steward")[0]


def offered(text, find=store.find_place, scope=(ACCOUNT,), refusal=store.Unknown):
    with pytest.raises(refusal) as raised:
        find(text, scope)
    return [choice.value for choice in raised.value.choices]


def test_each_form_of_a_name_finds_it():
    asset("Weekly Sales")
    forms = {
        "raw.orders": [
            " RAW.Orders ",
            '"raw.orders"',
            "' raw.orders'",
            "`raw`.`orders`",
            "[raw].[orders]",
            "“raw.orders”",
            "AwsDataCatalog.raw.orders",
            "s3://lake/raw/orders/",
            "s3a://lake/raw/orders/day=1/part-0.parquet",
        ],
        "raw.orders.amount": [
            "raw.orders.amount",
            "orders.AMOUNT",
            '"raw"."orders"."amount"',
            "raw.orders amount",
            "s3://lake/raw/orders.amount",
        ],
        "raw.people": ["people", "PEOPLE"],
        "raw.people.home.zip": ["raw.people.home.zip", "people.Home.Zip"],
        "raw.people.geo.lat": ["raw.people.geo.lat"],
        "s3://out/Big": ["s3://out/Big/", "S3://OUT/BIG", "out/Big/", "'s3://out/Big/'"],
        "s3://out/Big.id": ["s3://out/Big.id", "s3://out/Big/.id", "s3://out/Big/ id"],
        SHOP: ["payments", "public.payments", "shop.public.payments", SHOP.upper()],
        "Weekly Sales": ["weekly  sales", "dashboard Weekly Sales"],
        "Weekly Sales.amount": ["Weekly Sales.amount", "Weekly Sales amount"],
    }
    for name, texts in forms.items():
        assert {text: str(store.find_place(text, [ACCOUNT])) for text in texts} == dict.fromkeys(texts, name)
    for text in ("AMOUNT", ' "amount" ', "raw.orders.amount", "orders.amount"):
        assert store.find_column(dataset("raw.orders"), text, None) == "amount"
    for text in ("Clean_Orders", " clean_orders", "`CLEAN_ORDERS`", str(job("Clean_Orders").pk)):
        assert store.find_job(text, [ACCOUNT]).name == "Clean_Orders"


def test_any_other_name_gets_choices_from_the_callers_accounts():
    assert offered("orders", refusal=store.Ambiguous) == ["raw.orders", "clean.orders"]
    assert offered("raw.ordres") == ["raw.orders"]
    assert offered("mart.people") == offered("peple") == ["raw.people"]
    assert offered("raw.orders.amont") == offered("amount") == ["raw.orders.amount"]
    assert offered("raw.ordrs.amount")[0] == "raw.orders.amount"
    assert offered("raw.people.home.zap")[0] == "raw.people.home.zip"
    assert offered("s3://out/Big/day=1") == offered("s3://out/Bgi") == ["s3://out/Big"]
    assert offered("s3://lake/raw/orders.amont") == ["raw.orders.amount"]  # and not the table above that path
    assert offered("clean_orders", refusal=JobForDataset) == ["clean.orders"]
    assert offered("export", refusal=JobForDataset) == ["s3://out/Big", "mart.2024"]
    assert offered("raw.orders.amount", store.find_dataset, refusal=store.Refused) == ["raw.orders"]
    assert offered("clean_ordres", store.find_job) == ["Clean_Orders"]
    for nothing in ("zebra", "2024", "", "''", ".", "/", "%", "a\0b", "x." * 900, "load", "secret.orderz.amounts"):
        assert not [value for value in offered(nothing) if "secret" in value or "2024" in value]
    assert offered("secret.orders", scope=None)[0] == "secret.orderz"
    assert offered("lod", store.find_job) == []


def test_each_choice_among_namesakes_finds_one():
    job("export", OTHER)
    people = offered("raw.people.home", scope=None, refusal=store.Ambiguous)
    assert [store.find_place(value, None).dataset.account for value in people] == [ACCOUNT, OTHER]
    assert not set(offered(people[1])) & set(people)
    jobs = offered("export", store.find_job, None, store.Ambiguous)
    assert [store.find_job(value, None).account for value in jobs] == [ACCOUNT, OTHER]


def test_a_retired_asset_gives_up_its_name():
    whole, short, alone = asset("clean.orders"), asset("payments"), asset("Weekly")
    assert len(offered("clean.orders", refusal=store.Ambiguous)) == 2
    for one in (whole, short, alone):
        store.retire_asset(one)
    assert (dataset("clean.orders").kind, dataset("payments").name) == ("table", SHOP)
    assert str(store.find_place("clean.orders.total", None)) == "clean.orders.total"
    assert (dataset(str(whole.pk)), dataset(f"clean.orders #{whole.pk}"), dataset("weekly")) == (whole, whole, alone)
