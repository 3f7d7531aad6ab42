"""Explanations, the screens in Chromium, and the whole way through `headwater serve`."""

import html
import json
import re
from urllib.parse import urljoin

import pytest
from playwright.sync_api import expect

from lineage.assistant import explanations
from lineage.models import Relationship
from tests.assistant.jobs import PREAMBLE
from tests.assistant.server import hang
from tests.assistant.test_gaps import LIBRARY, TABLES, drain, load, truthful
from tests.services import wait_until
from tests.store.helpers import OTHER, dataset, edge, publish


@pytest.fixture
def explain(api_as):
    [pk] = publish(edge("raw.orders:amount", "mart.sales:net_amount", transformation="amount - discount"))
    client = api_as("steward")

    def explain():
        response = client.post(f"/api/v1/relationships/{pk}/explanation/")
        return response.status_code, response.json()

    return explain


def test_an_explanation_is_one_sentence_with_the_models_name(explain, server):
    server.answer = lambda request: {"sentence": "The net_amount is the amount less the discount.\nConfirm it now."}
    said = (200, {"sentence": "The net_amount is the amount less the discount.", "model": "small"})
    assert explain() == explain() == said
    [request] = server.requests
    assert "amount - discount" in request.text


@pytest.mark.parametrize(
    ("answer", "why"),
    [
        ({"sentence": "It is the amount less the sales_tax."}, "not in this edge"),
        ({"sentence": 7}, "one sentence"),
        (hang, "did not answer"),
    ],
)
def test_a_bad_explanation_is_not_shown(explain, server, monkeypatch, answer, why):
    monkeypatch.setattr(explanations, "PATIENCE_SECONDS", 0.2 if answer is hang else 30)
    server.answer = lambda request: answer
    status, body = explain()
    assert status == 424 and why in body["detail"]


def test_without_a_model_the_api_says_so(explain, api_as):
    assert explain() == (424, {"detail": "No model is set up: HEADWATER_MODEL_URL is empty."})
    load(name="risk")
    viewer = api_as("viewer")
    assert viewer.get("/api/v1/model/").json().items() >= {"state": "off", "waiting": 1}.items()
    assert [gap["state"] for gap in viewer.get("/api/v1/model/gaps/").json()["results"]] == ["waiting"]
    assert api_as("steward", [OTHER]).get("/api/v1/model/").json()["waiting"] == 0


def test_a_columns_page_leads_to_questions_about_it(client_as):
    publish(edge("raw.orders:amount", "mart.sales:net", transformation="amount - discount"))
    viewer, url = client_as("viewer"), f"/datasets/{dataset('mart.sales').pk}/?column=net"
    for link in ("Ask", "How is this column calculated?"):
        [*_, href] = re.findall(rf'href="([^"]*)">{re.escape(link)}<', viewer.get(url).text)
        url = urljoin(url, html.unescape(href))
    assert "from raw.orders.amount: amount - discount" in viewer.get(url).text


def test_a_steward_sees_what_waits_reviews_it_and_asks(browse, server, live_server):
    job = load()
    publish(edge("old.orders:amount", "old.sums:total"), name="old")
    server.status = 503
    drain()
    page = browse("steward", "/gaps/")
    expect(page.locator(".notice")).to_contain_text("1 gap waits for the model. The model server is busy or starting")

    server.status, server.answer = 200, truthful
    drain()
    page.get_by_role("link", name="1 gap waits for the model.").click()
    expect(page.get_by_role("row").last).to_contain_text("The model proposed 1 that passed the checks")

    server.answer = lambda request: {"sentence": "The risk is a <b>score</b> of the amount."}
    page.goto(f"{live_server.url}/review/{job.pk}/?edge={Relationship.objects.get(origin='model').pk}")
    expect(page.get_by_text("The model proposed this edge.")).to_be_visible()
    page.get_by_role("button", name="Explain in plain words").click()
    expect(page.locator("#explanation")).to_contain_text("a <b>score</b> of the amount. Written by small")
    with page.expect_response("**/decisions/"):
        page.get_by_role("button", name="Confirm", exact=True).last.click()

    page.get_by_role("link", name="Ask", exact=True).first.click()
    page.get_by_label("Question").fill("what breaks if I drop orders.amount?")
    page.keyboard.press("Enter")
    page.get_by_role("link", name="raw.orders.amount").click()
    expect(page.get_by_label("Answer")).to_contain_text("Columns: mart.risk.risk.")
    page.get_by_label("Question").fill("who reads it?")
    page.keyboard.press("Enter")
    expect(page.get_by_label("Answer")).to_contain_text("raw.orders.amount is read by load.")
    page.get_by_role("link", name="load.py:6").click()
    expect(page.get_by_text("The model proposed this edge.")).to_be_visible()


def test_an_import_does_not_wait_for_the_model_and_the_server_takes_up_its_work(headwater, server):
    bundle = headwater.folder / "bundle"
    (bundle / "s3/code").mkdir(parents=True)
    (bundle / "s3/code/load.py").write_text(PREAMBLE + LIBRARY)
    (bundle / "job.json").write_text(json.dumps({"Name": "load", "Command": {"ScriptLocation": "s3://code/load.py"}}))
    columns = [{"Name": name, "Type": "string"} for name in TABLES["raw.orders"]]
    orders = {"DatabaseName": "raw", "Name": "orders", "StorageDescriptor": {"Columns": columns}}
    (bundle / "catalog.json").write_text(json.dumps({"TableList": [orders]}))
    headwater.settings["HEADWATER_MODEL_URL"], server.answer = server.url, truthful

    headwater("import", bundle)
    assert server.requests == []
    token = headwater("token", "viewer", "--role", "viewer").stdout.strip()
    with headwater.serving() as appliance:
        wait_until(lambda: appliance.api("/api/v1/model/", token)["answered"], 120)
        [proposal] = appliance.results("/api/v1/relationships/?origin=model", token)
    assert (proposal["source"]["column"], proposal["status"]) == ("amount", "pending")
