"""The review page in Chromium, used as a steward would."""

from collections import Counter
from dataclasses import replace

import pytest
from django.urls import reverse
from playwright.sync_api import expect

from lineage import store
from lineage.analysis.report import Parameter, Quote
from lineage.analysis.sandbox import SourceFile
from lineage.models import Relationship
from review.models import Decision
from tests.review.sample_account import CODE, MARKUP, World, decide
from tests.store.helpers import SCRIPT, edge, gap, job, publish, published, record, report, statuses

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.one_database]


def open_job(browse, name="load", role="steward"):
    page = browse(role, reverse("review-job", args=[job(name).pk]))
    expect(page.locator("#detail header h2")).to_be_visible()
    return page


def press(page, keys):
    for key in keys:
        page.keyboard.press(f"Shift+{key}" if key.isupper() else key)


def tally(page, **counts):
    for status, count in counts.items():
        expect(page.locator(f"[data-count={status}]")).to_have_text(str(count))


def test_a_job_of_200_edges_with_one_wrong_is_reviewed_in_five_keystrokes(browse):
    right = [edge(f"raw.a:c{at}", f"mart.a:c{at}", confidence=0.99) for at in range(199)]
    record(*right, edge("raw.a:wrong", "mart.a:c77", confidence=0.6))
    record(edge("raw.b", "mart.b"), name="next")
    page = browse("steward", "/review/")
    expect(page.get_by_role("link", name="Start reviewing")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator("#detail header h2")).to_be_visible()
    press(page, "lran")
    expect(page.locator("h1")).to_have_text("next")
    assert Counter(statuses().values()) == {"confirmed": 199, "rejected": 1, "pending": 1}
    assert statuses()["raw.a:wrong > mart.a:c77"] == "rejected"


def test_keys_decide_an_edge_a_column_or_the_rest_and_undo_takes_them_back(browse):
    pairs = [("p", "a"), ("q", "a"), ("p", "b"), ("p", "c"), ("p", "d"), ("p", "e")]
    record(*[edge(f"raw.t:{source}", f"mart.t:{target}") for source, target in pairs])
    record(edge("raw.t:p", "mart.t:guess"), origin="model")
    page = open_job(browse)

    def verdicts():
        return "".join(
            status[0] for status in Relationship.objects.order_by("target_column").values_list("status", flat=True)
        )

    press(page, "Crpa")
    tally(page, pending=2, confirmed=4, rejected=1)
    assert verdicts() == "ccrpccp"
    press(page, "uuu")
    tally(page, pending=5, confirmed=2, rejected=0)
    expect(page.locator("#detail header h2")).to_contain_text("mart.t.b")
    press(page, "m")
    page.keyboard.type("a copy, not a sum")  # these letters are no shortcuts here
    page.locator("#with-comment").get_by_role("button", name="Reject").click()
    tally(page, rejected=1)
    assert (verdicts(), Decision.objects.latest("pk").comment) == ("ccrpppp", "a copy, not a sum")
    press(page, "k")
    expect(page.locator("#detail")).to_contain_text("Rejected by steward, just now: a copy, not a sum")


def test_the_code_follows_the_evidence_across_files(browse):
    script = SourceFile(SCRIPT, "1", "\n" * 300 + "write(total)\n")
    query = SourceFile("s3://etl/total.sql", "2", "SELECT\n  sum(x)\n  AS total\nFROM a")
    evidence = (Quote(query.uri, 2, 3, "sum(x)"), Quote(SCRIPT, 301, 301, "write"), Parameter("--DB", "raw"))
    total = replace(edge("raw.a:x", "mart.a:total"), evidence=evidence, reasons=("The schema was checked.",))
    store.record(job(), report(total), store.Provenance([script, query]))
    page = open_job(browse)
    expect(page.locator("#source .shown")).to_have_text(["sum(x)", "AS total"])
    expect(page.locator("#source .k").first).to_have_text("SELECT")
    for text in ("--DB = raw", "The schema was checked."):
        expect(page.locator("#detail")).to_contain_text(text)
    press(page, "e")
    expect(page.locator("#source .shown")).to_have_text(["write(total)"])
    expect(page.locator("#source .shown")).to_be_in_viewport()


def test_a_changed_edge_stands_beside_the_diff_and_a_second_change_is_not_overwritten(browse):
    def analyse(rate):
        changed = edge("raw.a:x", "mart.a:x", fingerprint=rate, transformation=f"x * {rate}")
        return record(changed, edge("raw.a", "mart.a"), code=f"tax = x * {rate}\nwrite(tax)").proposed

    decide(analyse("0.19"))
    analyse("0.20")
    page = open_job(browse)
    expect(page.locator("#source .removed")).to_have_text("tax = x * 0.19")
    expect(page.locator("#source .added")).to_have_text("tax = x * 0.20")
    analyse("2.00")
    press(page, "cn")
    expect(page.locator("#conflict")).to_contain_text("The code of load has changed")
    assert statuses()["raw.a:x > mart.a:x"] == "pending"
    assert "409" in page.problems.pop()


def test_a_gap_is_closed_and_its_edge_annotated(browse):
    publish(edge("raw.a", "mart.a"), gap("mart.a:score", sources=["raw.a:x"]))
    page = browse("steward", "/gaps/")
    page.get_by_role("link", name="mart.a.score").click()
    page.get_by_role("button", name="Close with an edge").click()
    page.get_by_label("How you know").fill("The UDF scales x.")
    page.get_by_role("button", name="Add and confirm").click()
    expect(page.locator("#detail")).to_contain_text("steward: “The UDF scales x.”")
    expect(page.locator("[data-gap]")).to_have_count(0)
    page.get_by_role("button", name="Annotate").click()
    page.get_by_label("Owner").fill("Risk")
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#detail")).to_contain_text("Owner: Risk")
    assert "raw.a:x > mart.a:score" in published()


def test_ticked_jobs_are_decided_under_the_filter_and_undone(browse):
    for name in ("one", "two"):
        record(edge(f"raw.{name}:x", f"mart.{name}:x", "cast"), edge(f"raw.{name}", f"mart.{name}"), name=name)
    page = browse("steward", "/review/")
    with page.expect_navigation():
        page.get_by_label("Kind").select_option("cast")
    page.get_by_role("checkbox", name="two").check()
    page.get_by_role("button", name="Decide the ticked jobs").click()
    page.get_by_role("button", name="Confirm").click()
    expect(page.locator("h1")).to_have_text("steward confirmed 1 edge")
    assert published() == ["raw.two:x > mart.two:x"]
    page.get_by_role("button", name="Undo").click()
    expect(page.locator("h1")).to_have_text("steward put back 1 edge")
    assert published() == []


def test_markup_stays_text_and_a_viewer_neither_decides_nor_reads_code(browse):
    world = World()
    page = open_job(browse, world.job.name)
    for pane in ("#source", "#detail", "#edges"):
        expect(page.locator(pane)).to_contain_text(MARKUP)
    expect(page.locator("main img")).to_have_count(0)

    page.context.clear_cookies()
    page, before, writes = open_job(browse, world.job.name, "viewer"), statuses(), []
    page.on("request", lambda request: request.method != "GET" and writes.append(request.url))
    press(page, "craJ")
    expect(page.locator("#detail header h2")).to_contain_text("Not known")
    assert (statuses(), writes) == (before, []) and CODE not in page.content()
    assert page.locator("main").get_by_role("button").all_inner_texts() == ["Filter", "All keys\n?"]


def test_a_notebooks_evidence_points_at_its_cell(browse):
    uri = "s3://code/load.ipynb"
    code = '# %% Cell 2\n%glue_version 5.0\n\n# %% Cell 4\na = spark.table("raw.a")\na.write.saveAsTable("mart.a")\n'
    quote = Quote(uri, 6, 6, 'a.write.saveAsTable("mart.a")', cell=4, cell_heading=4)
    record(replace(edge("raw.a", "mart.a"), evidence=(quote,)), code=code, script=uri)
    page = open_job(browse)
    expect(page.locator("a.quote")).to_contain_text("load.ipynb:cell 4:2")
    expect(page.locator(".cited")).to_have_text(quote.snippet)
    expect(page.locator(".cited")).to_have_attribute("data-line", "2")


def test_a_manual_edge_suggests_names_and_asks_before_it_closes_a_whole_table(browse):
    publish(edge("raw.orders", "mart.a"), edge("raw.orders:amount", "mart.a:total"), gap("mart.a"))
    page = browse("steward", "/gaps/")
    page.get_by_role("link", name="mart.a", exact=True).click()
    page.get_by_role("button", name="Close with an edge").click()
    expect(page.get_by_text("may hide more edges than this one")).to_be_visible()
    page.get_by_label("From dataset").fill("raw.ord")
    page.get_by_role("option", name="raw.orders").click()
    page.get_by_label("From column").fill("amont")
    page.get_by_label("To column").fill("margin")
    page.get_by_label("The target is a new").check()
    page.get_by_label("How you know").fill("A ticket.")
    page.get_by_role("button", name="Add and confirm").click()
    expect(page.get_by_role("alert")).to_contain_text("Did you mean amount?")
    assert "400" in page.problems.pop()
    page.get_by_label("From column").fill("amount")
    page.get_by_label("How you know").focus()
    page.get_by_role("button", name="Add and confirm").click()
    expect(page.locator("#toast")).to_contain_text("The gap on all of its dataset stays open.")
    expect(page.locator("[data-gap]")).to_have_count(1)
    page.get_by_role("button", name="Add an edge").click()
    expect(page.get_by_text("may hide more edges than this one")).to_be_hidden()
