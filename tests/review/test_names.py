"""Every page, filter and form takes a name in the same forms, and suggests names that it takes."""

import html
import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone
from playwright.sync_api import expect

from lineage import graph, store
from lineage.analysis.bundle import Table
from lineage.models import Event, Run
from tests.review import estate
from tests.review.users import BANK, SHOP
from tests.store.helpers import REGION, dataset, edge, job, publish, record

pytestmark = pytest.mark.django_db


def choices(response):
    listed = response.text.partition('class="name-choices"')[2].partition("</ul>")[0]
    return {name: html.unescape(url) for url, name in re.findall(r'href="([^"]+)">([^<]+)', listed)}


def test_pages_take_each_form_and_link_each_choice(client_as):
    estate.build()
    get = client_as("viewer").get
    assert "If you drop raw.orders.amount" in get("/impact/", {"dataset": ' "RAW.orders.amount"'}).text
    assert get("/graph/", {"dataset": "sales"}).context["dataset"].name == "mart.sales"
    assert get("/graph/", {"dataset": "report"}).context["dataset"].name == "mart.sales"  # the job's one output
    assert get("/graph/", {"dataset": "sales.revenue"}).url.endswith(f"={dataset('mart.sales').pk}&column=revenue")
    assert "mart.sales" in get("/datasets/", {"q": "'sales.revenue'"}).text
    assert "s3://out/big" in get("/search/", {"q": "s3a://out/big/"}).text.replace("<wbr>", "")

    for path, query, wanted in [
        ("/impact/", {"dataset": "orders"}, ["raw.orders", "clean.orders"]),
        ("/impact/", {"dataset": "report"}, ["mart.sales"]),
        ("/impact/", {"dataset": "raw.orders", "column": "amont"}, ["amount"]),
        ("/graph/", {"dataset": "mart.salse"}, ["mart.sales"]),
        ("/history/", {"job": "reprot"}, ["report"]),
        ("/runs/", {"job": "reprot"}, ["report"]),
        ("/runs/", {"dataset": "salse"}, ["mart.sales"]),
        ("/events/", {"job": "reprot"}, ["report"]),
        ("/audit/", {"job": "reprot"}, ["report"]),
        ("/review/", {"source": "mart.salse"}, ["mart.sales"]),
    ]:
        refused = get(path, query)
        assert (refused.status_code in (400, 404), list(choices(refused))) == (True, wanted), path
        assert get(path + choices(refused)[wanted[0]]).status_code == 200


def test_filters_take_each_form(api_as, client_as):
    estate.build()
    store.mirror_catalog(BANK, REGION, [Table("crm", "people", (("home", "struct<zip:string>"),))])
    publish(edge("crm.people:home", "crm.copy:home"), name="report_people")
    for name in ("report", "report_people"):
        Run.objects.create(job=job(name), run_id=f"jr_Ab12{name}", state="FAILED", started_at=timezone.now())
        Event.objects.create(kind="openlineage", body="{}", job=job(name))
    api, get = api_as("steward"), client_as("viewer").get

    def found(path, **query):
        return len(api.get(f"/api/v1/{path}/", query).json()["results"])

    assert api.post("/api/v1/tags/", {"name": "PII", "dataset": "raw.orders.Email"}).json()["column"] == "email"
    assert (found("tags", dataset="orders.email"), found("tags", dataset="orders.amount")) == (1, 0)
    assert found("relationships", source="raw.orders.amount") == 1
    assert found("relationships", source_column="`raw`.`orders`.`amount`") == 1
    assert found("relationships", source="people", source_column="home.zip") == 1
    assert (found("gaps", dataset="sales.score"), found("gaps", dataset="sales.revenue")) == (1, 0)
    for path, whole in {"runs": 1, "events": 1, "gaps": 1, "relationships": 3}.items():
        assert (found(path, job=' "Report"'), found(path, job="repo")) == (whole, 0)
    assert (found("jobs", name="REPORT"), found("jobs", q="'repo'"), found("datasets", name="S3://out/big/")) == (
        1,
        2,
        1,
    )
    assert api.get("/api/v1/impact/", {"dataset": "raw.orders.id", "column": "amount"}).status_code == 400

    for path in ("/runs/", "/events/"):
        assert [len(get(path, {"job": text}).context["page"]) for text in ("REPO", "Report", "people")] == [2, 1, 1]
    assert [len(get("/runs/", {"run_id": text}).context["page"]) for text in ("ab12", "jr_Ab12report")] == [2, 1]


def test_suggestions_are_names_that_fields_take_within_the_callers_accounts(api_as):
    estate.build()
    record(edge("raw.orders:secret", "hidden.sales:secret"), name="report", account=SHOP)
    ours, both = api_as("viewer", [BANK]), api_as("viewer")

    def suggested(q, type="place", api=ours, **query):
        return [one["value"] for one in api.get("/api/v1/names/", {"q": q, "type": type, **query}).json()["results"]]

    assert suggested("sal") == suggested("mart.salse") == suggested("repo") == ["mart.sales"]
    assert suggested("raw.orders.am") == suggested("amou") == ["raw.orders.amount"]
    assert suggested("raw.orders.amount", "dataset") == ["raw.orders"]
    assert suggested("", "column", dataset="raw.orders") == ["amount", "email", "id", "note"]
    assert (suggested("week", "asset"), suggested("REP", "job")) == (["Weekly"], ["report"])
    assert suggested("secret") == suggested("hidden") == suggested("") == suggested("'") == []
    namesakes = suggested("raw.ord", api=both)
    assert {store.find_dataset(value, None).account for value in namesakes} == {BANK, SHOP}
    assert {store.find_job(value, None).account for value in suggested("rep", "job", both)} == {BANK, SHOP}

    counts = []
    for size in (15, 60):
        estate.hub(size, f"core.hub{size}")
        with CaptureQueriesContext(connection) as queries:
            assert len(suggested("branch.t0")) == 12
        counts.append(len(queries))
    assert counts[0] == counts[1]


def test_an_asset_takes_only_the_columns_of_another_and_keeps_its_page_once_retired(api_as, client_as):
    estate.build()
    api = api_as("steward")

    def add(name, *consumes):
        return api.post("/api/v1/assets/", {"kind": "metric", "name": name, "consumes": list(consumes)})

    for end in ({"dataset": "Weekly", "column": "revenu"}, {"dataset": "weekly revenu"}):
        assert "Did you mean" in add("Margin", end).json()["errors"]["consumes"][0]
    assert add("Margin", {"dataset": "weekly.revenue"}).status_code == add("All", {"dataset": "Weekly"}).status_code
    reached = {item.name for item in graph.impact(dataset("mart.sales"), "revenue").items if item.type == "asset"}
    assert reached == {"Weekly", "Margin", "All"}

    namesake = add("mart.sales", {"dataset": "sales buyer"}).json()["id"]
    form = client_as("steward").get(f"/assets/{namesake}/").text
    [line] = re.search(r'<textarea name="consumes"[^>]*>([^<]*)', form)[1].splitlines()
    body = {"kind": "metric", "name": "mart.sales", "consumes": [{"dataset": line}]}
    assert api.put(f"/api/v1/assets/{namesake}/", body).json()["consumes"][0]["column"] == "buyer"
    assert len(api.get("/api/v1/impact/?dataset=mart.sales").json()["choices"]) == 2
    api.delete(f"/api/v1/assets/{namesake}/")
    assert api.get("/api/v1/impact/?dataset=mart.sales").status_code == 200
    page = client_as("steward").get(f"/assets/{namesake}/").text
    assert "It was retired" in page and "buyer" in page and "Edit" not in page
    assert client_as("steward", [SHOP]).get(f"/assets/{namesake}/").status_code == 404
    assert "retired" in add("Late", {"dataset": str(namesake)}).json()["errors"]["consumes"][0]


@pytest.mark.django_db(transaction=True)
@pytest.mark.one_database
@pytest.mark.slow
def test_suggestions_work_by_keyboard_in_a_page_and_in_a_dialog(browse):
    estate.build()
    page = browse("steward", "/impact/")
    options = page.get_by_role("listbox").get_by_role("option")
    page.get_by_role("combobox", name="Dataset").press_sequentially("orders.am")
    expect(options).to_have_text([re.compile("raw.orders.amount")])
    for key in ("ArrowDown", "Enter", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_role("heading", level=1)).to_have_text("If you drop raw.orders.amount")

    page.get_by_role("link", name="Assets", exact=True).click()
    page.get_by_role("button", name="Add an asset").click()
    page.locator("dialog [name=name]").fill("Margin")
    consumes = page.get_by_label("What it consumes")
    consumes.press_sequentially("Weekly revenue\nbuy")
    expect(options).to_have_text([re.compile("mart.sales.buyer")])
    page.keyboard.press("Escape")
    expect(options).to_have_count(0)
    consumes.press("e")
    options.click()
    expect(consumes).to_have_value("Weekly revenue\nmart.sales.buyer")
    page.get_by_role("button", name="Add", exact=True).click()
    expect(page.get_by_role("row", name="Margin")).to_contain_text("Weekly.revenue")
