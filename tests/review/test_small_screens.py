"""The lists and the side bar fit a phone and a laptop, in Chromium."""

import pytest
from playwright.sync_api import expect

from lineage.models import Drift
from lineage.suggested_tags.background import refresh_now
from tests.review import estate
from tests.review.notifications.helpers import change_orders, subscribe, team
from tests.store.helpers import edge, gap, record

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.slow, pytest.mark.one_database]

OVERFLOW = "main => main.scrollWidth - main.clientWidth"


def test_no_list_or_tab_is_out_of_sight(browse, api_as):
    estate.build()
    record(edge("raw.orders", "mart.copy"), name="waiting")
    channel = subscribe(api_as("admin"), team("Finance", "Weekly"))
    change_orders("id bigint", "email", "note")
    refresh_now()
    page = browse("admin")
    server = page.url.rstrip("/")
    expect(page.locator(".sidebar a").last).to_be_in_viewport(ratio=1)

    page.set_viewport_size({"width": 375, "height": 667})
    paths = ["tags/suggestions", "review", "owners", "audit", f"drift/{Drift.objects.get().pk}"]
    for path in (*paths, f"notifications/channels/{channel}"):
        page.goto(f"{server}/{path}/")
        assert page.locator("tbody tr").count() and page.locator("main").evaluate(OVERFLOW) == 0, path
        expect(page.locator(".sidebar [aria-current]")).to_be_in_viewport(ratio=0.9)


def test_a_gaps_box_in_the_graph_has_room_for_its_title(browse):
    estate.confirm(edge("raw.a", "clean.a"), gap(sources=["clean.a"]))
    expect(browse("viewer", "/graph/?dataset=clean.a").locator(".stub")).to_contain_text("Unknown destination")
