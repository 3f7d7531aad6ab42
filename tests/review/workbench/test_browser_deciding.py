"""In Chromium: slips of the hand, slow or failed saves and changes by others decide nothing that was not shown."""

import re

import pytest
from playwright.sync_api import expect

from lineage import store
from lineage.models import Relationship
from review.models import Decision, Policy
from tests.review.sample_account import decide
from tests.review.users import person
from tests.review.workbench.test_browser_review import open_job, press, tally
from tests.store.helpers import dataset, edge, published, record

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.one_database]

SAVES, PANES = "**/api/v1/decisions/", "**/review/edges/*/"


def propose(columns="abc", **options):
    return record(*[edge(f"raw.t:{name}", f"mart.t:{name}") for name in columns], **options).proposed


def verdicts():
    edges = Relationship.objects.order_by("target_column", "source_column")
    return "".join(status[0] for status in edges.values_list("status", flat=True))


def button(page, name, within="#detail"):
    return page.locator(within).get_by_role("button", name=name)


def shows(page, column):
    expect(page.locator("#detail header h2")).to_contain_text(f"mart.t.{column}")


def hold(page, url):
    """Keeps the next request unanswered. The function that it returns waits for the request, and gives its route."""
    held = []
    page.route(url, lambda route: held.append(route), times=1)

    def route():
        for _ in range(600):
            if held:
                return held[0]
            page.wait_for_timeout(50)
        pytest.fail(f"Nothing asked for {url}.")

    return route


def fail(page, route):
    with page.expect_console_message():
        route.fulfill(status=503, json={"detail": "The database is away."})
    assert "503" in page.problems.pop()


def test_a_double_click_or_a_held_key_decides_once(browse):
    propose("abcde")
    page = open_job(browse)
    box = button(page, "Confirm").bounding_box()
    page.mouse.move(box["x"] + 10, box["y"] + 10)
    for clicks in (1, 2):
        page.mouse.down(click_count=clicks)
        page.mouse.up(click_count=clicks)
        shows(page, "b")
        expect(button(page, "Confirm")).to_be_enabled()
    for _ in range(3):
        page.keyboard.down("r")
        shows(page, "c")
    page.keyboard.up("r")
    press(page, "p")
    expect(page.locator("[data-left]")).to_have_count(1)
    assert verdicts() == "crppp"
    button(page, "Undo", ".heading").focus()
    page.keyboard.down("Enter")
    expect(page.locator("[data-left]")).to_have_count(0)
    button(page, "Undo", ".heading").focus()
    page.keyboard.down("Enter")
    page.keyboard.up("Enter")
    press(page, "c")
    tally(page, confirmed=2)
    assert verdicts() == "crcpp"


def test_while_the_next_edge_loads_the_last_is_not_shown_and_the_same_key_does_nothing(browse):
    propose()
    page = open_job(browse)
    pane = hold(page, PANES)
    press(page, "cc")
    tally(page, confirmed=1)
    expect(page.locator("#detail")).to_have_text("Loading raw.t.b → b…")
    fail(page, pane())
    press(page, "r")
    expect(page.locator("#conflict")).to_contain_text("could not be shown")
    assert verdicts() == "cpp"


def test_a_failed_rejection_is_shown_again_and_is_not_confirmed_with_the_rest(browse):
    propose()
    page = open_job(browse)
    save = hold(page, SAVES)
    press(page, "ran")
    shows(page, "b")
    fail(page, save())
    expect(page.locator("#conflict")).to_contain_text("What you pressed after it was not sent")
    shows(page, "a")
    assert verdicts() == "ppp"
    press(page, "a")
    tally(page, confirmed=2)
    button(page, "Reject").click()
    tally(page, rejected=1)
    assert verdicts() == "rcc"
    expect(page.locator("#conflict")).to_be_hidden()


def test_a_comment_outlives_a_failed_save_and_not_a_cancel(browse):
    propose()
    page = open_job(browse)
    dialog = page.locator("#with-comment")
    for cancel in (button(page, "Cancel", "#with-comment").click, lambda: page.keyboard.press("Escape")):
        press(page, "m")
        expect(dialog.get_by_label("Why")).to_have_value("")
        dialog.get_by_label("Why").fill("Never mind.")
        dialog.get_by_label("The rest of the list").check()
        cancel()
    press(page, "m")
    expect(dialog.get_by_label("This edge")).to_be_checked()
    page.keyboard.type("It is a sum.")
    save = hold(page, SAVES)
    button(page, "Reject", "#with-comment").click()
    fail(page, save())
    expect(dialog.get_by_role("alert")).to_contain_text("The database is away.")
    expect(dialog.get_by_label("Why")).to_have_value("It is a sum.")
    page.reload()
    shows(page, "a")
    press(page, "m")
    button(page, "Reject", "#with-comment").click()
    shows(page, "b")
    assert (verdicts(), Decision.objects.get().comment) == ("rpp", "It is a sum.")


def test_an_edge_left_pending_stays_so_on_the_page_and_in_the_queue(browse, live_server):
    propose()
    page = open_job(browse)
    press(page, "p")
    expect(page.locator("[data-left]")).to_contain_text("left pending")
    page.goto(page.url.partition("?")[0])
    shows(page, "b")
    expect(page.locator("[data-left]")).to_contain_text("left pending")
    press(page, "a")
    tally(page, confirmed=2)
    propose("abcd")
    page.goto(f"{live_server.url}/review/")
    expect(page.locator("tbody")).to_contain_text("1 left pending")
    page.get_by_role("button", name="Decide all 1 pending edge").click()
    page.get_by_role("button", name="Confirm").click()
    expect(page.locator("h1")).to_have_text("steward confirmed 1 edge")
    assert verdicts() == "pccc"


def test_confirming_a_column_skips_what_was_rejected_left_pending_or_guessed(browse):
    record(*[edge(f"raw.t:{name}", "mart.t:x") for name in "abcd"])
    record(edge("raw.t:e", "mart.t:x"), origin="model")
    page = open_job(browse)
    press(page, "rpC")
    tally(page, confirmed=2)
    assert verdicts() == "rpccp"


def test_undo_says_what_a_colleague_decided_since_and_goes_on(browse):
    _, second, _ = propose()
    page = open_job(browse)
    press(page, "rc")
    tally(page, confirmed=1)
    decide([second], actor="colleague")
    press(page, "u")
    expect(page.locator("#conflict")).to_contain_text("1 edge had changed or been decided again")
    press(page, "u")
    tally(page, rejected=0)
    assert verdicts() == "pcp" and "409" in page.problems.pop()


@pytest.mark.parametrize("which", ["Decide all", "Decide the ticked jobs"])
def test_a_filter_that_comes_to_match_other_edges_decides_nothing(browse, which):
    propose()
    tag = store.add_tag("PII", dataset("raw.t"), "a", "steward")
    page = browse("steward", "/review/?tag=PII")
    store.add_tag("PII", dataset("raw.t"), "b", "steward")
    store.remove_tagging(tag)
    page.get_by_role("checkbox", name="load").check()
    page.get_by_role("button", name=which).click()
    expect(page.locator("dialog[open] h2")).to_have_text(re.compile("Decide 1 (pending )?edge"))
    page.get_by_role("button", name="Confirm").click()
    expect(page.get_by_role("alert")).to_contain_text("edges that you were not shown")
    assert verdicts() == "ppp" and "409" in page.problems.pop()


def test_a_cancelled_dialog_and_the_back_button_leave_no_text_filter_or_tick_behind(browse):
    propose()
    page = browse("steward", "/review/")
    page.get_by_role("button", name="Decide all").click()
    page.keyboard.type("Never mind.")
    page.keyboard.press("Escape")
    page.get_by_role("button", name="Decide all").click()
    expect(page.locator("dialog[open] textarea")).to_have_value("")
    page.keyboard.press("Escape")
    page.get_by_role("checkbox", name="load").check()
    with page.expect_navigation():
        page.get_by_label("Kind").select_option("cast")
    page.go_back()
    expect(page.get_by_role("checkbox", name="load")).not_to_be_checked()
    expect(page.get_by_label("Kind")).to_have_value("")


def test_a_policy_is_not_turned_on_once_a_scan_has_added_edges(browse):
    propose("a")
    policy = Policy.objects.create(name="Plain", author=person("steward"), origins=["static"], min_confidence=0.5)
    page = browse("steward", f"/policies/{policy.pk}/")
    propose("abc")
    page.get_by_role("button", name="Turn on, and confirm 1 edge").click()
    expect(page.locator("#toast")).to_contain_text("it would now confirm 3")
    assert published() == [] and "409" in page.problems.pop()


@pytest.mark.slow
def test_undo_goes_back_through_earlier_jobs(browse):
    propose("a")
    propose("b", name="more")
    page = open_job(browse)
    press(page, "cn")
    shows(page, "b")
    press(page, "rn")
    expect(page.get_by_role("heading", level=1)).to_have_text("Queue")
    expect(page.get_by_role("button", name="Undo")).to_be_visible()
    assert verdicts() == "cr"
    for column, name, left in (("b", "more", "cp"), ("a", "load", "pp")):
        press(page, "u")
        expect(page.locator("#toast")).to_have_text(f"Undone: 1 edge of {name}.")
        shows(page, column)
        assert verdicts() == left
    expect(page.get_by_role("button", name="Undo")).to_be_disabled()
