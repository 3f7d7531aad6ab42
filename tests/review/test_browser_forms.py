"""The other screens' forms in Chromium."""

import json

import pytest
from playwright.sync_api import expect

from lineage.ingest import scans
from lineage.models import Job, Scan
from tests.review.users import BANK, PASSWORD, bearer
from tests.store.helpers import edge, publish, published, record

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.one_database]


def submit(page, button, **fields):
    for name, value in fields.items():
        page.locator(f"[name={name}]:visible").fill(value)
    page.get_by_role("button", name=button, exact=True).click()


def test_an_admin_switches_a_service_on_and_the_policy_follows(browse, source):
    page = browse("admin", f"/accounts/{source.pk}/")
    for name, policy in (("Athena", "athena:ListWorkGroups"), ("Redshift", "redshift-data:ExecuteStatement")):
        expect(page.locator("#permissions")).not_to_contain_text(policy)
        page.get_by_role("checkbox", name=name).check()
        submit(page, "Save")
        expect(page.locator("#permissions")).to_contain_text(policy)
    page.get_by_role("checkbox", name="Redshift").uncheck()
    submit(page, "Save")
    expect(page.locator("#permissions")).not_to_contain_text("redshift")
    source.refresh_from_db()
    assert source.connectors == {"glue": {}, "athena": {}}


def test_an_admin_connects_an_account_and_chooses_its_jobs(browse, account, gateway):
    account.table("raw.orders", "amount:int")
    for name in ("wanted", "other"):
        account.job(name, "spark.table('raw.orders').write.saveAsTable('mart.sales')")
    page = browse("admin", "/accounts/")
    submit(page, "Add an account or Region")
    submit(page, "Continue", region=" EU-West-1", role_arn=account.role)
    [trusting] = json.loads(page.locator("#trust").inner_text())["Statement"]
    submit(page, "Test")
    expect(page.locator("#outcome")).to_contain_text("ExternalId")

    # As the owner would: paste the two policies, and test again.
    gateway.external_ids[account.role] = trusting["Condition"]["StringEquals"]["sts:ExternalId"]
    policy = json.loads(page.locator("#permissions").inner_text())
    gateway.faults.append(
        lambda call: "AccessDenied" * (call.action[:3] != "sts" and not call.allowed_by(policy, account.number))
    )
    submit(page, "Test")
    expect(page.locator("#outcome")).to_contain_text("The role lacks s3:GetObject")
    submit(page, "Add them")
    expect(page.locator("#permissions")).to_contain_text(account.bucket)
    policy = json.loads(page.locator("#permissions").inner_text())
    submit(page, "Test")
    expect(page.locator("#outcome")).to_contain_text("The connection works")

    submit(page, "Scan now")
    expect(page.locator("#scan")).to_contain_text("queued")
    scans.work(Scan.objects.get().pk)
    expect(page.locator("#scan .stats")).to_contain_text("2found")
    page.get_by_role("link", name="Choose jobs").click()
    page.get_by_role("checkbox", name="wanted").check()
    submit(page, "Choose and analyse")
    page.get_by_role("link", name="Scanning").click()
    assert Scan.objects.active().get().only == [Job.objects.get(name="wanted", selected=True).pk]
    submit(page, "Cancel the scan")
    expect(page.locator("#scan")).to_contain_text("Cancelled by admin")


def test_an_admin_adds_a_person_and_issues_and_revokes_a_token(browse):
    page = browse("admin", "/people/")
    submit(page, "Add a person")
    submit(page, "Add", name="reader", accounts="1234", password=PASSWORD)
    expect(page.get_by_role("alert")).to_contain_text("12 digits")
    assert "400" in page.problems.pop()
    submit(page, "Add", accounts=f" {BANK}, ")
    expect(page.get_by_role("row", name="reader")).to_contain_text(BANK)

    page.get_by_role("link", name="API tokens").click()
    submit(page, "New token")
    page.locator("[name=user]").select_option("reader")
    submit(page, "Create")
    expect(page.locator("#secret")).to_contain_text("hw_")
    api = bearer(page.locator("#secret").inner_text())
    assert api.get("/api/v1/me/").json()["accounts"] == [BANK]
    submit(page, "Done")
    page.on("dialog", lambda question: question.accept())
    submit(page, "Revoke")
    expect(page.get_by_role("row", name="reader")).to_contain_text("revoked")
    assert api.get("/api/v1/me/").status_code == 401


def test_a_steward_previews_a_policy_turns_it_on_and_adds_an_asset(browse):
    publish(edge("raw.a", "mart.a"), name="done")
    record(edge("raw.a:x", "mart.a:x", confidence=0.99), edge("raw.a:y", "mart.a:y", confidence=0.5))
    page = browse("steward", "/policies/")
    submit(page, "Write a policy")
    submit(page, "Save and preview", name="Plain")
    expect(page.locator("main")).to_contain_text("It would confirm 1 of 2 pending edges")
    submit(page, "Turn on, and confirm 1 edge")
    expect(page.locator("#toast")).to_have_text("The policy is on.")
    assert published() == ["raw.a > mart.a", "raw.a:x > mart.a:x"]

    page.get_by_role("link", name="Assets").click()
    submit(page, "Add an asset")
    submit(page, "Add", name="Sales", consumes="\n  MART.a   X \n\n")
    page.get_by_role("link", name="Sales").click()
    submit(page, "Edit…")
    submit(page, "Save", owner="Finance")
    expect(page.locator(".facts")).to_contain_text("Finance")
    page.get_by_role("link", name="mart.a.x").click()
    expect(page.locator("section", has_text="Upstream of x")).to_contain_text("raw.a.x")
    expect(page.locator("section", has_text="Downstream of x")).to_contain_text("Sales")


def test_each_error_is_beside_its_field_and_scan_now_saves_the_rules(browse, source):
    page = browse("admin", f"/accounts/{source.pk}/")
    submit(page, "Scan now", include="a_*, b_*", locations="https://code/jobs")
    expect(page.locator("label:has([name=locations]) [role=alert]")).to_contain_text("not an S3 folder")
    assert "400" in page.problems.pop() and not Scan.objects.exists()
    submit(page, "Scan now", locations="")
    expect(page.locator("#scan")).to_contain_text("queued")
    assert Scan.objects.get().source.include == ["a_*", "b_*"]

    page.get_by_role("link", name="People").click()
    submit(page, "Add a person")
    submit(page, "Add", name="reader", accounts=f"{BANK}, 1234", password="short")
    expect(page.locator("label:has([name=accounts]) [role=alert]")).to_have_text(
        "1234: An AWS account id has 12 digits."
    )
    expect(page.locator("label:has([name=password]) [role=alert]").first).to_contain_text("too short")
    assert "400" in page.problems.pop()
    submit(page, "Add", accounts=BANK, password=PASSWORD)
    expect(page.locator("#toast")).to_contain_text(f"Headwater knows nothing of {BANK}")


def test_at_phone_width_the_search_field_and_the_graphs_pane_are_in_sight(browse):
    publish(edge("raw.orders", "mart.sales"), edge("raw.orders:amount", "mart.sales:total"))
    page = browse("viewer")
    page.set_viewport_size({"width": 375, "height": 667})
    page.goto(f"{page.url}graph/?dataset=mart.sales&column=total")
    assert page.locator("#search").bounding_box()["width"] > 300
    expect(page.locator("#pane")).to_be_in_viewport(ratio=1)
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    page.locator("#search").fill("orders")
    page.keyboard.press("Enter")
    expect(page.get_by_role("link", name="Impact").last).to_be_in_viewport(ratio=1)
    assert page.locator(".found :is(td, th)").evaluate_all("all => all.every(c => c.scrollWidth <= c.clientWidth)")
