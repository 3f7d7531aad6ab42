"""A steward's way from a cause of gaps to a hint and back, in Chromium."""

import pytest
from playwright.sync_api import expect

from lineage.models import Gap, Hint, Relationship
from tests.hints.conftest import load, shared_analyser  # noqa: F401
from tests.hints.helpers import argument, export, targets

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.one_database, pytest.mark.slow]

DDL = "CREATE EXTERNAL TABLE people (\n  id bigint COMMENT 'key',\n  email string\n) STORED AS PARQUET"


def test_one_hint_closes_a_group_of_gaps_in_several_jobs(browse, load):  # noqa: F811
    for name in ("billing", "marketing", "support"):
        load(name, f'spark.read.parquet("s3://vendor/people").write.saveAsTable("{name}.people")')
    load("other", 'spark.read.parquet("s3://vendor/other").write.saveAsTable("mart.other")')
    page = browse("steward", "/gaps/")
    first = page.locator("tbody tr").first
    expect(first).to_contain_text("The schema of s3://vendor/people is unknown")
    expect(first).to_contain_text("3 gaps in 3 jobs")
    first.get_by_role("link", name="Give its columns").click()
    page.get_by_label("Columns of").fill(DDL)
    expect(page.locator("#preview")).to_have_text("2 columns: id bigint, email string")
    page.get_by_label("How you know").fill("The vendor's contract.")
    page.get_by_role("button", name="Save and analyse again").click()
    expect(page.get_by_text("It closed 3 gaps in 3 jobs.")).to_be_visible()
    hint_page = page.url
    assert [gap.job.name for gap in Gap.objects.open()] == ["other"]
    hinted = {f"{name}.people.{column}*" for name in ("billing", "marketing", "support") for column in ("id", "email")}
    assert targets(status="pending") == hinted

    edge = Relationship.objects.get(job__name="billing", target_column="email")
    page.get_by_role("link", name="billing").first.click()
    page.goto(f"{page.url.partition('?')[0]}?edge={edge.pk}")
    expect(page.locator("#detail")).to_contain_text("The vendor's contract.")
    page.locator(f'#detail a[href$="/hints/{Hint.objects.get().pk}/"]').click()
    expect(page).to_have_url(hint_page)

    page.get_by_role("link", name="Go on to the next cause").click()
    expect(page.locator("tbody tr")).to_have_count(1)
    page.get_by_role("link", name="Closed").click()
    expect(page.get_by_role("row").filter(has_text="A hint answered it").filter(has_text="steward")).to_have_count(3)

    page.goto(hint_page)
    page.get_by_role("button", name="Withdraw…").click()
    page.get_by_role("dialog").get_by_role("button", name="Withdraw").click()
    expect(page.locator("h1")).to_contain_text("withdrawn")
    assert (Gap.objects.open().count(), targets()) == (4, set())


def test_values_are_given_for_ticked_jobs_and_a_function_is_described(browse, load):  # noqa: F811
    for name in ("one", "two", "three"):
        load(name, export(argument("FOLDER"), name))
    load("helped", 'import vendor\nvendor.clean(spark.table("raw.orders")).write.saveAsTable("mart.clean")')
    page = browse("steward", "/gaps/")
    page.get_by_role("link", name="The argument --FOLDER is not set").click()
    page.get_by_label("Values of --FOLDER").fill("gold\ntin")
    page.get_by_role("checkbox", name="two").check()
    page.get_by_label("How you know").fill("The runbook.")
    page.get_by_role("button", name="Save and analyse again").click()
    expect(page.get_by_text("It closed 2 gaps in 2 jobs.")).to_be_visible()

    page.get_by_role("link", name="Go on to the next cause").click()
    page.get_by_role("link", name="The module vendor is missing").click()
    page.get_by_label("Function").first.fill("vendor.clean")
    page.get_by_label("It adds").fill("net = amount, id")
    page.get_by_label("It drops").fill("amount")
    page.get_by_label("How you know").fill("Its manual.")
    page.get_by_role("button", name="Save and analyse again").click()
    expect(page.get_by_role("row", name="Adds net")).to_contain_text("from amount, id")
    assert targets(job__name="helped") == {"mart.clean.id*", "mart.clean.net*"}

    page.get_by_role("link", name="Go on to the next cause").click()
    page.get_by_role("link", name="The argument --FOLDER is not set").click()
    page.get_by_role("button", name="Accept…").click()
    page.get_by_role("dialog").get_by_label("Why").fill("The job is going.")
    page.get_by_role("dialog").get_by_role("button", name="Accept").click()
    expect(page.get_by_role("heading", name="No gaps wait")).to_be_visible()
    assert Gap.objects.open().get().acceptance.reason == "The job is going."
