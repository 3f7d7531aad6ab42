"""A steward sets up owners in the browser."""

import pytest
from playwright.sync_api import expect

from lineage.models import Job
from tests.store.helpers import edge, job, output, publish, record

pytestmark = [pytest.mark.slow, pytest.mark.django_db(transaction=True)]


def submit(page, opener, button, **fields):
    page.get_by_role("button", name=opener).click()
    dialog = page.locator("dialog[open]")
    for name, value in fields.items():
        dialog.locator(f"[name={name}]").fill(value)
    with page.expect_navigation():
        dialog.get_by_role("button", name=button, exact=True).click()


def test_a_team_gets_things_by_a_rule_and_a_tag_and_sees_a_removal(browse):
    publish(edge("raw.a:x", "mart.b:x"), output("mart.b", "x"))
    publish(edge("mart.b:x", "finance.c:x"), name="report")
    Job.objects.filter(name="report").update(tags={"team": "fin-ops"})
    page = browse("steward", "/owners/")
    base = page.url.removesuffix("/owners/")
    submit(page, "Add a team", "Add", name="Finance", members="steward")
    page.goto(f"{base}/owners/rules/")
    submit(page, "Add a rule", "Add", owner="Finance", patterns="finance.*, ledger.*")
    expect(page.locator("table")).to_contain_text("Everything named finance.* or ledger.*")
    page.get_by_role("link", name="Names to link").click()
    submit(page, "Link…", "Link", owner="finance")
    expect(page.locator("main")).to_contain_text("No names to link")

    record(output("mart.b", "id"), code="edited")
    page.get_by_role("link", name="My queue").click()
    expect(page.locator(".stats")).to_contain_text("1 job")
    page.get_by_role("link", name="mart.b.x").click()
    expect(page.get_by_role("row", name="finance.c").first).to_contain_text("Finance")

    page.goto(f"{base}/jobs/{job().pk}/")
    submit(page, "Set the owner…", "Save", owner="steward")
    expect(page.locator(".facts").first).to_contain_text("It was set directly.")
    page.goto(f"{base}/owners/rules/")
    page.on("dialog", lambda dialog: dialog.accept())
    submit(page, "Edit…", "Remove")
    expect(page.locator("main")).to_contain_text("No rules")
