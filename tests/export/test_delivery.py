"""Pushing, to a receiver that the tests run on loopback."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from django.core import serializers

from lineage import store, tasks
from lineage.export import delivery
from lineage.models import Delivery, ExportChange, Receiver
from review.models import AuditEvent, Token
from tests.review.users import bearer, person
from tests.store.helpers import ACCOUNT, OTHER, REGION, dataset, edge, job, publish, record, table
from tests.tasks.helpers import later

pytestmark = pytest.mark.django_db
SECRET = "s3cret-of-the-catalog"


class Catalog(ThreadingHTTPServer):
    """`answer` gives the status for an event. None takes the event and hangs up."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url, self.requests, self.answer = f"http://127.0.0.1:{self.server_port}", [], lambda event: 201

    def taken(self):
        """The jobs and their inputs in what has come since the last call."""
        requests, self.requests = self.requests, []
        return [(event["job"]["name"], [one["name"] for one in event["inputs"]]) for _, _, event in requests]


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        event = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.path, self.headers["Authorization"], event))
        if status := self.server.answer(event):
            self.send_response(status, f"Echo {self.headers['Authorization']}")
            self.send_header("Location", f"{self.server.url}/elsewhere")
            self.end_headers()
            self.wfile.write(str(self.headers).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def catalog():
    with Catalog() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def admin():
    return bearer(Token.issue(person("admin"), "admin")[1])


@pytest.fixture
def receiver(admin, catalog):
    """Its address in the API."""
    added = admin.post("/api/v1/receivers/", {"name": "catalog", "kind": "marquez", "url": catalog.url})
    return f"/api/v1/receivers/{added.json()['id']}/"


def deliver():
    delivery.enqueue_receivers()
    tasks.run(delivery.SENDING)


def sent(catalog):
    deliver()
    return catalog.taken()


A, B = "table/raw/a", "table/raw/b"


def test_all_is_sent_once_and_then_each_change(admin, catalog, receiver):
    ids = publish(edge("raw.a", "mart.x"), edge("raw.b", "mart.x"))
    record(edge("raw.a", "mart.pending"), name="pending")
    assert admin.get(receiver).json()["state"] == "sending"
    assert sent(catalog) == [("load", [A, B])] and sent(catalog) == []
    assert [admin.get(receiver).json()[key] for key in ("state", "holds", "waiting")] == ["up_to_date", 1, 0]

    store.decide(ids[1:], "rejected")
    assert sent(catalog) == [("load", [A])]
    store.merge(dataset("raw.a"), store.dataset_named("raw.c", job()), "The same.", "steward")
    assert sent(catalog) == [("load", ["table/raw/c"])]
    record()
    assert sent(catalog) == [("load", [])], "the last edge is withdrawn too"
    admin.post(f"{receiver}send/", {"everything": True})
    assert sent(catalog) == []


def test_what_changes_without_a_decision_follows_within_a_day(catalog, receiver, monkeypatch):
    publish(edge("raw.a", "mart.x"))
    publish(edge("raw.b", "mart.y"), name="same")
    sent(catalog)
    store.mirror_catalog(ACCOUNT, REGION, [table("raw.a", "id")])
    later(monkeypatch, hours=25)
    assert sent(catalog) == [("load", [A])]


def test_a_renamed_asset_is_withdrawn_under_its_old_name(admin, catalog, receiver):
    publish(edge("raw.a", "mart.x"))
    body = {"kind": "metric", "name": "Old", "consumes": [{"dataset": "raw.a"}]}
    asset = admin.post("/api/v1/assets/", body).json()["id"]
    sent(catalog)
    admin.put(f"/api/v1/assets/{asset}/", body | {"name": "New"})
    assert sent(catalog) == [("asset/metric Old", []), ("asset/metric New", [A])]


def test_settings_decide_what_a_receiver_gets(admin, catalog, receiver):
    publish(edge("raw.a:x", "mart.x:y", transformation="x * margin"))
    publish(edge("raw.b", "mart.y"), name="theirs", account=OTHER)
    deliver()
    assert "margin" not in str(catalog.requests) and catalog.requests[0][:2] == ("/api/v1/lineage", None)
    catalog.taken()
    admin.patch(receiver, {"expressions": True, "accounts": [ACCOUNT], "paused": True})
    assert sent(catalog) == []
    admin.patch(receiver, {"paused": False})
    deliver()
    assert "margin" in str(catalog.requests) and catalog.taken() == [("load", [A])]
    for change, path in [
        ({"kind": "datahub", "url": f"{catalog.url}/"}, "/openapi/openlineage/api/v1/lineage"),
        ({"url": f"{catalog.url}/own/path"}, "/own/path"),
    ]:
        admin.patch(receiver, change)
        deliver()
        assert catalog.requests[0][0] == path and catalog.taken() == [("load", [A])]
    admin.post(f"{receiver}send/", {"everything": True})
    assert sent(catalog) == [("load", [A])]


@pytest.mark.parametrize("status", [302, 401, 404, 429, 503])
@pytest.mark.one_database
def test_a_receiver_that_is_down_is_tried_ever_less_often_and_misses_nothing(
    admin, catalog, receiver, monkeypatch, status
):
    ids = publish(edge("raw.a", "mart.x"), edge("raw.b", "mart.x"))
    publish(edge("raw.a", "mart.y"), name="second")
    catalog.answer = lambda event: status
    attempts = []
    for _ in range(4):
        attempts.append(len(sent(catalog)))
        later(monkeypatch, seconds=31)
    assert attempts == [1, 1, 0, 1]
    shown = admin.get(receiver).json()
    assert (shown["state"], shown["waiting"]) == ("failing", 2) and str(status) in shown["error"]

    store.decide(ids[1:], "rejected")
    catalog.answer = lambda event: 200
    later(monkeypatch, hours=1)
    assert sorted(sent(catalog)) == [("load", [A]), ("second", [A])]
    assert [admin.get(receiver).json()[key] for key in ("state", "error")] == ["up_to_date", ""]


def test_a_rejected_event_holds_up_no_other(admin, catalog, receiver, monkeypatch):
    for name in ("large", "small"):
        publish(edge("raw.a", "mart.x"), name=name)
    catalog.answer = lambda event: 413 if event["job"]["name"] == "large" else 201
    assert len(sent(catalog)) == 2 and sent(catalog) == []
    [waiting] = admin.get(f"{receiver}waiting/?rejected=true").json()["results"]
    assert waiting["job"] == "large" and "too large" in waiting["error"]
    catalog.answer = lambda event: 201
    later(monkeypatch, minutes=1)
    assert sent(catalog) == [("large", [A])] and admin.get(receiver).json()["state"] == "up_to_date"


def test_a_receiver_that_rejects_everything_is_not_sent_everything(admin, catalog, receiver):
    for name in "abcdefgh":
        publish(edge("raw.a", "mart.x"), name=name)
    catalog.answer = lambda event: 500
    assert len(sent(catalog)) == delivery.REFUSALS_IN_A_ROW and "in a row" in admin.get(receiver).json()["error"]


def test_an_event_whose_answer_was_lost_is_put_right(catalog, receiver):
    ids = publish(edge("raw.a", "mart.x"), edge("raw.b", "mart.x"))
    sent(catalog)
    store.decide(ids[1:], "rejected")
    catalog.answer = lambda event: None
    assert sent(catalog) == [("load", [A])]
    store.decide(ids[1:], "confirmed")
    catalog.answer = lambda event: 201
    assert sent(catalog) == [("load", [A, B])]


def test_a_decision_during_a_request_is_sent_after_it(catalog, receiver, monkeypatch):
    ids, post = publish(edge("raw.a", "mart.x"), edge("raw.b", "mart.x")), delivery.Sender._post

    def meanwhile(courier, statement):
        store.decide(ids[1:], "rejected")
        deliver()  # another worker, which queues the change and finds the receiver taken
        post(courier, statement)

    monkeypatch.setattr(delivery.Sender, "_post", meanwhile)
    assert sent(catalog) == [("load", [A, B]), ("load", [A])]


def test_a_dead_workers_lease_runs_out(catalog, receiver, monkeypatch):
    publish(edge("raw.a", "mart.x"))
    assert tasks.Lease(delivery.SENDING).claim()
    assert sent(catalog) == []
    later(monkeypatch, minutes=4)
    assert sent(catalog) == [("load", [A])]


def test_without_a_receiver_nothing_piles_up():
    publish(edge("raw.a", "mart.x"))
    deliver()
    assert not ExportChange.objects.exists() and not Delivery.objects.exists()


def test_the_token_is_sent_and_never_kept(admin, catalog, receiver, monkeypatch, caplog):
    publish(edge("raw.a", "mart.x"))
    admin.patch(receiver, {"token_variable": "HEADWATER_RECEIVER_CATALOG"})
    assert sent(catalog) == [] and "HEADWATER_RECEIVER_CATALOG does not hold" in admin.get(receiver).json()["error"]
    monkeypatch.setenv("HEADWATER_RECEIVER_CATALOG", f"{SECRET}\n")
    caplog.set_level("DEBUG")
    for status in (401, 400):
        catalog.answer = lambda event, status=status: status
        admin.post(f"{receiver}send/")
        deliver()
        assert catalog.requests.pop()[1] == f"Bearer {SECRET}"
        rows = [row for model in (Receiver, Delivery, AuditEvent) for row in model.objects.all()]
        assert SECRET not in serializers.serialize("json", rows) + caplog.text


def test_settings_that_would_store_or_leak_a_secret_are_refused(admin, catalog, receiver):
    host = catalog.url.removeprefix("http://")
    for bad in (
        {"url": f"http://user:{SECRET}@{host}"},
        {"url": f"{catalog.url}/?key={SECRET}"},
        {"url": host},
        {"token": SECRET},
        {"token_variable": SECRET},
        {"token_variable": "HEADWATER_DATABASE_URL"},
    ):
        refused = admin.patch(receiver, bad)
        assert refused.status_code == 400 and SECRET not in refused.text, bad
    body = {"name": "catalog", "kind": "marquez", "url": catalog.url}
    assert "has this name" in admin.post("/api/v1/receivers/", body).json()["detail"]
    partial = bearer(Token.issue(person("admin", [ACCOUNT]), "admin")[1])
    assert partial.post("/api/v1/receivers/", body | {"name": "other"}).status_code == 403


def state(admin, receiver):
    deliver()
    return admin.get(receiver).json()["state"]


def test_a_receiver_is_up_to_date_only_once_it_has_taken_something(admin, catalog, receiver):
    assert state(admin, receiver) == "not_contacted"
    ids = publish(edge("raw.a", "mart.x"))
    assert state(admin, receiver) == "up_to_date"
    store.decide(ids, "rejected")
    deliver()
    admin.patch(receiver, {"url": f"{catalog.url}/other"})
    assert state(admin, receiver) == "not_contacted"


@pytest.mark.parametrize("status", [500, 503])
@pytest.mark.one_database
def test_a_receiver_that_has_recovered_is_soon_shown_so(admin, catalog, receiver, monkeypatch, status):
    publish(edge("raw.a", "mart.x"))
    catalog.answer = lambda event: status
    for _ in range(9):
        later(monkeypatch, hours=1)
        assert state(admin, receiver) == "failing"
    catalog.answer = lambda event: 201
    publish(edge("raw.b", "mart.y"), name="second")
    later(monkeypatch, minutes=6)
    assert state(admin, receiver) == "up_to_date"


def test_an_error_ends_when_nothing_is_left_to_send_or_an_admin_sends_again(admin, catalog, receiver, monkeypatch):
    publish(edge("raw.a", "mart.x"))
    catalog.answer = lambda event: 503
    assert state(admin, receiver) == "failing"
    assert admin.post(f"{receiver}send/", {}).json()["state"] == "sending"
    assert state(admin, receiver) == "failing"
    Delivery.objects.all().delete()
    later(monkeypatch, minutes=6)
    assert state(admin, receiver) == "not_contacted"
