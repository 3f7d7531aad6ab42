"""The routes that producers post to, the inbox behind them, and the command that reads a file."""

import gzip
import io
import json
import threading
from datetime import timedelta

import pytest
from django.utils import timezone

from appliance.cli import main
from lineage.connectors.openlineage.connector import OpenLineageConnector
from lineage.ingest.events import inbox, latest_observations
from lineage.ingest.events.observations import MissingPrerequisite
from lineage.ingest.events.recorder import Recorder
from lineage.models import Dataset, Event, LatestObservation, Run, RunStep
from review.models import Token
from review.web import large_body as bodies
from tests.ingest.events.helpers import IDENTITY, ORDERS, SALES, action, columns, data, edges, event, field, send
from tests.review.users import bearer, person

pytestmark = pytest.mark.django_db
GOOD = action("COMPLETE", [ORDERS], [SALES])
BODY = json.dumps(GOOD).encode()
ZIPPED = {"HTTP_CONTENT_ENCODING": "gzip"}


@pytest.fixture
def post(api_as):
    client = api_as("ingest")

    def send(body, path="", **extra):
        body = body if isinstance(body, bytes) else json.dumps(body)
        return client.generic("POST", f"/api/v1/lineage{path}", body, "application/json", **extra)

    return send


def test_an_event_is_stored_and_answered_before_it_is_read(post, api_as):
    chunked = {"CONTENT_LENGTH": "", "wsgi.input_terminated": True, "wsgi.input": io.BytesIO(gzip.compress(BODY))}
    answers = [post(b"\xef\xbb\xbf" + BODY), post(gzip.compress(BODY), **ZIPPED), post(b"x", **ZIPPED, **chunked)]
    assert [answer.status_code for answer in answers] == [200] * 3
    assert [one.document for one in Event.objects.waiting()] == [GOOD] * 3 and edges() == {}
    inbox.drain()
    shown = api_as("steward").get(f"/api/v1/events/{answers[0].json()['id']}/").json()
    assert (shown["state"], shown["job"], shown["sender"], len(edges())) == ("done", "load", "ingest", 2)


REFUSED = {
    "empty": (b"", {}, 400, "empty"),
    "cut short": (BODY[:-5], {}, 400, "not JSON"),
    "not text": (gzip.compress(BODY), {}, 400, "Content-Encoding: gzip"),
    "not gzip": (BODY, ZIPPED, 400, "not complete gzip"),
    "gzip cut short": (gzip.compress(BODY)[:-9], ZIPPED, 400, "not complete gzip"),
    "brotli": (BODY, {"HTTP_CONTENT_ENCODING": "br"}, 415, "gzip"),
    "large": (b" " * (2**20 + 1), {}, 413, "limit of 1 MB"),
    "bomb": (gzip.compress(b" " * 2**20) * 1000, ZIPPED, 413, "limit of 1 MB"),
    "tiny objects": (gzip.compress(BODY[:-1] + b',"x":[' + b"{}," * 25_000 + b"{}]}"), ZIPPED, 413, "25,000 objects"),
    "tiny values": (BODY[:-1] + b',"x\\\\":[' + b"0," * 60_000 + b"0]}", {}, 413, "60,000 values"),
    "very deep": (b"[" * 100_000, {}, 400, "limit of 100 levels"),
    "deep": (BODY[:-1] + b',"x":' + b"[" * 101 + b"]" * 101 + b"}", {}, 400, "limit of 100 levels"),
    "long number": (b"9" * 5000, {}, 400, "digits"),
    "list": ([GOOD], {}, 400, "/api/v1/lineage/batch"),
    "no time": ({**GOOD, "eventTime": "yesterday"}, {}, 400, "eventTime"),
    "no job": ({**GOOD, "job": None}, {}, 400, '"job"'),
    "no run id": ({**GOOD, "run": {}}, {}, 400, "runId"),
    "type": ({**GOOD, "eventType": "DONE"}, {}, 400, "eventType"),
    "input": ({**GOOD, "inputs": [ORDERS, {"name": "x"}]}, {}, 400, "inputs[1]"),
}


def test_bad_input_is_refused_with_its_cause(post, settings):
    settings.HEADWATER_EVENT_MEGABYTES = 1
    for case, (body, extra, status, cause) in REFUSED.items():
        answer = post(body, **extra)
        assert answer.status_code == status and cause in answer.json()["detail"], (case, answer.json())
    assert not Event.objects.exists()


def test_wide_lineage_and_punctuation_in_text_are_within_the_limits(post, settings):
    settings.HEADWATER_EVENT_MEGABYTES = 1
    wide = data("s3://b/wide", columnLineage=columns(**{f"c{n}": [field(ORDERS, "a", IDENTITY)] for n in range(4500)}))
    assert post(action("COMPLETE", [ORDERS], [wide])).status_code == 200
    assert post(action(sql='"[{,' * 70_000)).status_code == 200


def test_every_route_counts_values_before_it_parses(api_as):
    admin = api_as("admin")
    for path in ("api/v1/decisions/", "api/v1/lineage/batch", "producer/execution-plans", "producer/execution-events"):
        answer = admin.generic("POST", f"/{path}", b"[" + b"[]," * 400_000, "application/json")
        assert answer.status_code == 413 and "objects and lists" in answer.json()["detail"]


def test_large_bodies_leave_threads_for_other_requests(post, monkeypatch):
    monkeypatch.setattr(bodies, "_admitted", threading.BoundedSemaphore(1))
    large = BODY + b" " * bodies.SMALL
    assert [post(one).status_code for one in (large, large + b"x", large)] == [200, 400, 200]
    with bodies._admitted:
        assert (post(large).headers["Retry-After"], post(BODY).status_code) == ("5", 200)


def test_a_batch_is_answered_as_the_specification_says(post):
    assert post([GOOD, GOOD], "/batch").status_code == 204
    answer = post([7, GOOD], "/batch")
    assert (answer.status_code, Event.objects.count()) == (200, 3)
    assert answer.json() == {
        "status": "partial_success",
        "summary": {"received": 2, "successful": 1, "failed": 1, "retriable": 0, "non_retriable": 1},
        "failed_events": [{"index": 0, "reason": "An event is a JSON object.", "retriable": False}],
    }
    assert [post(body, "/batch").status_code for body in (GOOD, [{}] * 5001)] == [400, 413]


def test_no_secret_is_stored(post):
    secret = "hunter2x"
    users = data(f"postgres://app:{secret}@db:5432/shop.auth.users")
    users["facets"]["dataSource"] = {"uri": f"jdbc:postgresql://db/shop?user=app&password={secret}&ssl=true"}
    copy = data("s3://b/users", columnLineage=columns(password=[field(users, "password", IDENTITY)]))
    facets = {
        "spark_properties": {"properties": {"spark.hadoop.fs.s3a.secret.key": secret, "x.auth.apiKey": secret}},
        "environmentVariables": {"environmentVariables": [{"name": "DB_PASSWORD", "value": secret}]},
        "executionParameters": {"parameters": [{"key": "--api-token", "value": secret}]},
        "own": {
            "argv": ["job.py", "--db_password", secret],
            "command": f"job.py --db_password {secret} --day 1",
            "credentials": {"user": "app", "key": secret},
        },
    }
    sql = f"COPY t FROM 's3://b/in' CREDENTIALS 'aws_secret_access_key={secret}'"
    assert post(event("copy", "COMPLETE", [users], [copy], sql=sql, **facets)).status_code == 200
    error = {"message": f"Login failed for jdbc:sqlserver://db;user=sa;password={secret};"}
    assert post(event("copy", "FAIL", run="r2", errorMessage=error)).status_code == 200
    inbox.drain()
    assert secret not in str(
        [list(model.objects.values()) for model in (Event, Dataset, Run, RunStep, LatestObservation)]
    )
    assert "postgres://db:5432/shop.auth.users:password > s3://b/users:password" in edges()


def test_one_bad_event_blocks_no_other_and_can_be_read_again(monkeypatch, api_as, client_as):
    add = Recorder.add
    monkeypatch.setattr(Recorder, "add", lambda self, seen: add(self, seen) if seen.job.name != "bad" else 1 / 0)
    bad, _ = send(event("bad", "COMPLETE", [SALES], [data("s3://b/out")]), GOOD, failing=1)
    assert len(edges()) == 2
    [shown] = api_as("viewer").get("/api/v1/events/?state=failed").json()["results"]
    assert "ZeroDivisionError" in shown["note"] and shown["note"] in client_as("viewer").get("/events/").text
    monkeypatch.undo()
    assert [api_as("steward").post(f"/api/v1/events/{bad.pk}/retry/").status_code for _ in "12"] == [200, 409]
    inbox.drain()
    assert len(edges()) == 3


def test_an_event_is_read_again_after_a_kill_but_not_for_ever(monkeypatch):
    def killed(*_):
        raise SystemExit

    inbox.accept("openlineage", [GOOD])
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(latest_observations, "save", killed)
        inbox.drain()
    inbox.drain()
    assert (Event.objects.get().state, RunStep.objects.count(), len(edges())) == ("done", 1, 2)

    [fatal] = inbox.accept("openlineage", [GOOD])
    monkeypatch.setattr(Recorder, "add", killed)
    for _ in range(inbox.ATTEMPTS):
        with pytest.raises(SystemExit):
            inbox.drain()
    inbox.drain()
    assert "stopped 5 times" in Event.objects.get(pk=fatal.pk, state="failed").note


def test_an_event_waits_a_day_for_another(monkeypatch):
    def early(*_):
        raise MissingPrerequisite("Its plan has not come.")

    monkeypatch.setattr(OpenLineageConnector, "read", early)
    [waiting] = send(GOOD, failing=1)
    assert (waiting.state, waiting.note) == ("waiting", "Its plan has not come.")
    Event.objects.update(received_at=timezone.now() - timedelta(hours=25), due_at=timezone.now())
    inbox.drain()
    assert Event.objects.get().state == "failed"


def test_a_file_is_imported_but_for_its_bad_lines(tmp_path, capsys, settings):
    settings.HEADWATER_EVENT_MEGABYTES = 1
    lines = [b"\xef\xbb\xbf" + BODY, b"", b"{oops", b"x" * (2**20 + 9), b"{}", BODY]
    (tmp_path / "a.jsonl.gz").write_bytes(gzip.compress(b"\r\n".join(lines)))
    (tmp_path / "pretty.json").write_text(json.dumps(GOOD, indent=2))
    assert main(["events", *(str(tmp_path / name) for name in ("a.jsonl.gz", "none", "pretty.json"))]) == 2
    out, errors = capsys.readouterr()
    assert out == "2 events imported, 5 refused\n" and len(edges()) == 2
    causes = ["gz:3: It is not JSON", "gz:4: The line is over", 'gz:5: "eventTime"', "No such file", "one event a line"]
    assert all(cause in line for cause, line in zip(causes, errors.splitlines(), strict=True))


def test_refused_events_are_counted_by_sender_and_reason(post, api_as, client):
    for spaces in (5, 9):
        post(b" " * spaces + BODY[:-1])
    post([GOOD, {"password": "hunter2-hunter2"}, {"password": "hunter2-other"}], "/batch")
    token, secret = Token.issue(person("ingest", ["111111111111"]), "ingest", days=-1)
    for one in (secret, "hw_unknown", "hw_other"):
        assert bearer(one).post("/api/v1/lineage", GOOD).status_code == 401
    rows = api_as("viewer").get("/api/v1/events/refused/").json()["results"]
    assert [(row["sender"], row["count"]) for row in rows] == [("", 2), (token.user.username, 1), *[("ingest", 2)] * 2]
    assert "expired" in rows[1]["reason"] and "not JSON" in rows[3]["reason"] and "hunter2" not in str(rows)
    assert api_as("admin", ["111111111111"]).get("/api/v1/events/refused/").json()["results"] == []
    client.force_login(person("viewer"))
    assert "expired or revoked" in client.get("/events/").content.decode()
