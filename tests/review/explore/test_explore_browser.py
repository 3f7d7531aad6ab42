"""The explorer's screens in Chromium, as a steward uses them. A console error or outside request fails a test."""

import csv
import itertools
import re
import struct
from datetime import timedelta
from xml.etree import ElementTree

import pytest
from django.db.models import F
from django.utils import timezone
from playwright.sync_api import expect

from lineage import store
from lineage.models import Publication
from tests.review import estate
from tests.review.estate import confirm
from tests.review.sample_account import MARKUP, World
from tests.services import free_port
from tests.store.helpers import dataset, edge, job, record

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.one_database]


@pytest.fixture(autouse=True)
def still(page):
    page.emulate_media(reduced_motion="reduce")


def settled(page):
    page.wait_for_selector("#explorer[aria-busy=false]")


def press(page, name):
    page.get_by_role("button", name=name).first.click()
    settled(page)


def drawn(page):
    settled(page)
    return sorted(page.locator(".card").evaluate_all("cards => cards.map(card => card.dataset.card)"))


def lit(page):
    settled(page)
    labels = page.locator(".row.lit").evaluate_all("rows => rows.map(row => row.ariaLabel)")
    return sorted(label.partition(" (")[0] for label in labels)


def click_wire(page, title):
    """With the mouse, on the line itself."""
    line = page.locator(".wire", has_text=title).locator(".line")
    near_its_end = """line => {
        const { x, y } = line.getPointAtLength(line.getTotalLength() - 30).matrixTransform(line.getScreenCTM());
        return [x, y];
    }"""
    page.mouse.click(*line.evaluate(near_its_end))
    settled(page)


def saved(page, control):
    with page.expect_download() as download:
        control.click()
    return download.value.path()


def assert_nothing_overlaps(page):
    boxes = page.locator(".card .body, .step .face, .fold .face, .stub .face").evaluate_all(
        "all => all.map(one => one.getBoundingClientRect().toJSON())"
    )
    for a, b in itertools.combinations(boxes, 2):
        assert a["right"] <= b["left"] or b["right"] <= a["left"] or a["bottom"] <= b["top"] or b["bottom"] <= a["top"]


def test_from_a_search_to_the_evidence_of_an_edge(browse):
    estate.build()
    page = browse("steward", "/search/")
    page.get_by_label("Words to find").fill("raw.orders")
    page.keyboard.press("Enter")
    page.get_by_role("link", name="raw.orders", exact=True).click()
    assert drawn(page) == ["clean.orders", "raw.orders"]
    press(page, "Show 2 more datasets downstream of clean.orders")
    assert drawn(page) == ["clean.orders", "mart.big", "mart.sales", "raw.orders"]
    press(page, "1 gap in mart.sales")
    expect(page.locator("#pane")).to_contain_text("A UDF computes it.")

    press(page, "raw.orders.amount")
    path = ["Weekly.revenue", "clean.orders.total", "mart.sales.revenue", "raw.orders.amount"]
    assert lit(page) == path
    assert_nothing_overlaps(page)
    click_wire(page, "clean.orders.total → mart.sales.revenue")
    for _ in ("as chosen", "from the address alone"):
        for told in ("sum(total)", "job.py:1", "Confirmed bysteward", "Matches the specification."):
            expect(page.locator("#pane")).to_contain_text(told)
        assert lit(page) == path
        page.reload()

    press(page, "Table")
    expect(page.locator("#table table").first.locator("tbody tr")).to_have_count(3)
    page.go_back()
    image = saved(page, page.get_by_role("button", name="Save PNG")).read_bytes()
    assert image.startswith(b"\x89PNG")
    assert struct.unpack(">I", image[16:20])[0] > 1500
    texts = set(ElementTree.parse(saved(page, page.get_by_role("button", name="Save SVG"))).getroot().itertext())
    assert {"orders", "revenue", "report", "Weekly", "1 gap"} <= texts

    press(page, "Hide what is downstream of clean.orders")
    page.keyboard.press("Escape")
    settled(page)
    page.keyboard.press("Escape")
    assert (drawn(page), lit(page)) == (["clean.orders", "raw.orders"], [])


def test_the_keyboard_pan_zoom_and_the_pending_overlay(browse):
    estate.build()
    record(edge("raw.orders", "mart.draft"), name="draft")
    page = browse("viewer", "/graph/?dataset=raw.orders")
    assert "mart.draft" not in drawn(page)
    page.get_by_label("Pending edges").check()
    assert "mart.draft" in drawn(page)
    expect(page.locator(".step.pending")).to_have_count(1)

    card = page.locator(".focus .body")
    before = card.bounding_box()
    page.mouse.move(before["x"] + 40, before["y"] + 55)
    page.mouse.down()
    page.mouse.move(before["x"] + 100, before["y"] + 85, steps=3)
    page.mouse.up()
    after = card.bounding_box()
    assert (round(after["x"] - before["x"]), round(after["y"] - before["y"]), lit(page)) == (60, 30, [])
    page.locator("#canvas").focus()
    page.keyboard.press("+")
    assert card.bounding_box()["width"] == pytest.approx(1.25 * before["width"], abs=1)

    for key in ("ArrowDown", "ArrowDown", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    assert "mart.sales.revenue" in lit(page)
    assert card.bounding_box()["width"] > 1.2 * before["width"], "The user's zoom is kept."
    expect(page.locator(":focus")).to_have_accessible_name(re.compile("raw.orders.amount"))
    expect(page.get_by_role("button", name="Tag…")).to_have_count(0)
    page.locator("#pane").get_by_role("button", name="clean.orders.total").press("Enter")
    expect(page.locator("#pane")).to_contain_text("Source code is hidden from your role.")


def test_a_hub_stays_readable_and_a_cycle_ends(browse, live_server):
    estate.hub(300)
    estate.cycle()
    page = browse("viewer", "/graph/?dataset=core.hub")
    assert len(drawn(page)) == 7
    fold = page.get_by_role("button", name="294 more datasets")
    expect(fold).to_be_in_viewport(ratio=1)
    assert page.locator(".focus .title").bounding_box()["height"] > 11
    fold.click()
    page.get_by_label("Filter the datasets").fill("t277")
    press(page, "branch.t277")
    assert "branch.t277" in drawn(page)
    press(page, "Draw 20 more")
    assert len(drawn(page)) == 29
    assert_nothing_overlaps(page)
    press(page, "Table")
    expect(page.get_by_role("row").filter(has_text="branch.t299")).to_have_count(1)

    page.goto(f"{live_server.url}/graph/?dataset=loop.a&column=x")
    assert lit(page) == ["loop.a.x", "loop.b.x", "loop.c.x"]
    expect(page.locator(".wire.value")).to_have_count(4)
    expect(page.locator("#pane")).to_contain_text("2 columns upstream, 2 downstream")
    assert_nothing_overlaps(page)


def test_what_would_break_and_its_csv(browse):
    estate.build()
    page = browse("viewer", "/impact/")
    page.get_by_label("Dataset").fill("raw.ord")
    expect(page.get_by_role("listbox", name="Suggestions")).to_contain_text("raw.orders")
    page.get_by_label("Dataset").fill("raw.orders")
    with page.expect_navigation():
        page.keyboard.press("Enter")
    for label, value in (("Column", "amount"), ("Change", "retype")):
        with page.expect_navigation():
            page.get_by_label(label, exact=True).select_option(value)
    expect(page.get_by_role("heading", level=1)).to_have_text("If you retype raw.orders.amount")

    cells = "rows => rows.map(row => [...row.cells].map(cell => cell.innerText.trim()))"
    screen = page.locator(".reached tbody tr").evaluate_all(cells)
    *items, gap, note, unscanned = csv.DictReader(saved(page, page.get_by_role("link", name="Download CSV")).open())
    assert len(screen) == 14 and "leaves the estate" in note["path"] and "Not scanned" in unscanned["path"]
    for shown, row in zip(screen, items, strict=True):
        name = ".".join(filter(None, [row["name"], row["column"]]))
        name += " leaves the estate" if row["leaves_estate"] else ""
        kind = row["type"].removeprefix("possible_")
        assert shown[:7] == [kind, name, row["owner"], row["account"], row["effect"], row["depth"], row["job"]]
        steps = shown[7].splitlines()[1 : None if kind == row["type"] else -1]  # a possible item ends with its reason
        assert re.findall(r"\]-> (\S+)", row["path"]) == [line.split()[-1] for line in steps]
    expect(page.get_by_role("table", name="Where the answer may be incomplete")).to_contain_text(gap["path"])

    page.get_by_role("link", name="filter").first.click()
    expect(page.locator(".wire.influence.chosen")).to_have_count(1)


def test_a_steward_tags_a_column_and_stops_the_tag_at_a_masking_step(browse):
    estate.build()
    page = browse("steward", "/graph/?dataset=raw.orders")
    press(page, "raw.orders.email")
    page.get_by_role("button", name="Tag…").click()
    page.get_by_role("combobox", name="Tag").fill("pii")
    page.keyboard.press("Enter")
    press(page, "mart.sales.buyer (PII)")
    expect(page.locator("#pane")).to_contain_text("PII from raw.orders.email")

    page.locator("#pane").get_by_role("link", name="PII").click()
    page.get_by_role("row", name="column mart.sales").get_by_role("link", name="calculation").click()
    page.get_by_role("button", name="Stop it here…").click()
    page.get_by_label("Reason").fill(f"Hashed {MARKUP}")
    page.get_by_role("button", name="Stop the tag").click()
    expect(page.locator("#pane")).to_contain_text(f"PII stops here: “Hashed {MARKUP}”")
    expect(page.get_by_role("button", name="mart.sales.buyer", exact=True)).to_be_visible()

    page.get_by_role("link", name="Tags", exact=True).click()
    page.get_by_role("button", name="Tag a column…").click()
    for label, value in (("Tag", "PII"), ("Dataset", "raw.orders"), ("Column", "note")):
        page.get_by_role("combobox", name=label).fill(value)
    with page.expect_navigation():
        page.keyboard.press("Enter")
    expect(page.get_by_role("row", name="PII 2 1")).to_be_visible()
    page.get_by_role("link", name="Where does it end up?").click()
    expect(page.get_by_role("link", name="2 datasets")).to_be_visible()
    page.get_by_role("link", name="Stops 1").click()
    with page.expect_navigation():
        page.get_by_role("button", name="Remove").click()
    page.get_by_role("link", name="Report", exact=True).click()
    expect(page.get_by_role("link", name="3 datasets")).to_be_visible()


def test_history_and_the_graph_of_a_past_moment(browse):
    estate.build()
    Publication.objects.update(since=F("since") - timedelta(days=10))
    confirm(*estate.report("avg(total)"), name="report")
    store.retire_job(job("export"))
    page = browse("viewer", "/history/")
    expect(page.locator(".counts a")).to_have_text(["0 edges added", "1 edge changed", "2 edges removed"])
    page.get_by_role("row", name="changed").get_by_role("link", name="Before").click()
    expect(page.locator("#pane")).to_contain_text("sum(total)")
    press(page, "Back to now")
    expect(page.locator("#pane")).to_contain_text("avg(total)")

    page.goto(page.url.partition("?")[0] + "?dataset=mart.big")
    assert drawn(page) == ["clean.orders", "mart.big"]
    press(page, "As of…")
    page.get_by_label("As of").fill(f"{timezone.now() - timedelta(days=1):%Y-%m-%dT%H:%M}")
    expect(page.locator("#notices")).to_contain_text("This is the graph as of")
    assert "s3://out/big" in drawn(page)


def test_markup_in_names_stays_text_in_the_drawing_the_panes_and_the_table(browse):
    world = World()
    store.add_tag(MARKUP, dataset(world.edge.source.name), "amount", "steward")
    page = browse("steward", f"/graph/?edge={world.edge.pk}")
    expect(page.locator("#pane")).to_contain_text(f"{MARKUP}one")
    expect(page.locator("#pane")).to_contain_text("Its code has changed.")
    for control in (".step.job", ".step.gap", ".focus .header", ".row >> nth=0", "[data-view=table]"):
        page.locator(control).click()
        settled(page)
        expect(page.locator("#pane")).to_contain_text(MARKUP)
        expect(page.locator("main img, main image")).to_have_count(0)
    expect(page.locator("#table")).to_contain_text(MARKUP)


def test_the_graph_says_that_neo4j_is_down_and_comes_back(browse, settings):
    estate.build()
    settings.HEADWATER_NEO4J_URL = f"bolt://neo4j:password@127.0.0.1:{free_port()}"
    page = browse("viewer", "/graph/?dataset=raw.orders")
    expect(page.get_by_role("alert")).to_contain_text("Neo4j")
    assert "503" in page.problems.pop()
    settings.HEADWATER_NEO4J_URL = ""
    press(page, "Try again")
    assert drawn(page) == ["clean.orders", "raw.orders"]
