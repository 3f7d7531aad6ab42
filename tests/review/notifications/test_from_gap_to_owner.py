"""In Chromium: a hint shows where personal data goes, a steward tags it, and the owner of its copy is told."""

import pytest
from playwright.sync_api import expect

from lineage import store
from lineage.models import Gap, Relationship
from lineage.suggested_tags.background import refresh_now
from tests.hints.conftest import load, shared_analyser  # noqa: F401
from tests.review.notifications.helpers import subscribe, team, told

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.slow, pytest.mark.one_database]


def test_one_hint_and_an_accepted_tag_reach_an_owner(browse, load, admin, webhook):  # noqa: F811
    for name in ("billing", "marketing"):
        load(name, f'spark.read.parquet("s3://vendor/people").write.saveAsTable("{name}.people")')
    subscribe(admin, team("Marketing", "marketing.people"))
    assert told(webhook) == {}

    page = browse("steward", "/gaps/")
    page.get_by_role("row", name="2 gaps in 2 jobs").get_by_role("link", name="Give its columns").click()
    page.get_by_label("Columns of").fill("id,email")
    page.get_by_label("How you know").fill("The vendor's contract.")
    page.get_by_role("button", name="Save and analyse again").click()
    expect(page.get_by_text("It closed 2 gaps in 2 jobs.")).to_be_visible()
    assert not Gap.objects.open().exists()

    store.decide(list(Relationship.objects.live().values_list("pk", flat=True)), "confirmed")
    refresh_now()
    page.get_by_role("navigation", name="Main").get_by_role("link", name="Tags").click()
    page.get_by_role("link", name="Review 1 suggested column").click()
    expect(page.locator("tbody tr")).to_contain_text("s3://vendor/people.email")
    page.get_by_role("button", name="Decide all 1").click()
    page.get_by_role("button", name="Accept").click()
    expect(page.get_by_role("heading", name="No suggestion is waiting")).to_be_visible()

    [(recipient, changes)] = told(webhook).items()
    assert recipient == "Marketing" and "marketing.people" in str(changes) and "billing" not in str(changes)
