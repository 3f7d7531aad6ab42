import json
from datetime import UTC, datetime

import pytest

from lineage import tasks
from lineage.connectors.spline import pulls, scanner_file
from lineage.ingest.events import inbox
from lineage.models import Event, Relationship, RunStep, SplinePull
from lineage.store import Refused
from tests.connectors.spline.recorded import written_to
from tests.tasks.helpers import make_due

NAMES = ("swapped", "distinct", "partition")
UNKNOWN = "0c7a3f0e-5b7c-5d55-9d7e-3f2a1b4c5d6e"


@pytest.fixture
def held(spline, db):
    pairs = [written_to(name) for name in NAMES]
    for plan, event in pairs:
        spline.hold(plan, event)
    return pairs


def start(spline, **settings):
    return pulls.start(scanner_file.read({"apiUrl": spline.url} | settings)[0][0])


def pull(spline, **settings):
    started = start(spline, **settings)
    tasks.run(pulls.PULLS)
    inbox.drain()
    started.refresh_from_db()
    return started


def targets():
    return {name.rpartition("/")[2] for name in Relationship.objects.values_list("target__name", flat=True)}


def test_a_window_holds_both_its_ends(spline, held):
    since, until = (event["timestamp"] for _, event in held[1:])
    done = pull(
        spline, executionPlansSince=since, executionPlansUntil=until, apiUrl=spline.url.removesuffix("consumer")
    )
    assert (done.state, done.pulled, targets(), RunStep.objects.count()) == ("done", 2, {"distinct", "partition"}, 2)


def test_a_write_that_the_server_lists_with_an_error_has_failed(spline, db):
    plan, event = written_to("swapped")
    spline.hold(plan, event | {"error": "Job aborted.\n\tat org.apache.spark"})
    pull(spline)
    assert (list(RunStep.objects.values_list("state", "error")), targets()) == ([("FAILED", "Job aborted.")], set())


def test_by_id_with_its_runs_or_without_any(spline, held):
    lone = written_to("unpivot")[0]
    spline.hold(lone)
    done = pull(spline, executionPlanIds=[UNKNOWN, held[0][0]["id"], lone["id"]])
    assert (done.state, done.pulled, done.problems) == ("done", 2, [f"Plan {UNKNOWN}: The server answered 404."])
    assert (targets(), RunStep.objects.count()) == ({"swapped", "unpivot"}, 1)
    assert Relationship.objects.filter(target__name__endswith="unpivot").first().revision.confidence == 0.7


def test_a_pull_goes_on_where_it_stopped_across_pages(spline, held):
    spline.largest_page, started = 2, start(spline)
    for position in (1, 2, 3, 3):
        tasks.run(pulls.PULLS, go_on=lambda: False)
        started.refresh_from_db()
        assert started.position == position
    assert (started.state, Event.objects.filter(kind="spline-event").count()) == ("done", 3)
    pull(spline)
    assert (targets(), RunStep.objects.count()) == (set(NAMES), 3)


def test_a_pull_that_another_worker_has_taken_is_left_alone(spline, held):
    start(spline)
    stalled = tasks.Lease(pulls.PULLS)
    other = pulls.Puller(SplinePull.objects.get(), stalled, *stalled.claim())
    make_due()
    tasks.run(pulls.PULLS, go_on=lambda: False)
    with pytest.raises(tasks.LeaseLost):
        other.run()
    assert Event.objects.count() == 2


def test_a_pull_that_keeps_killing_its_worker_is_given_up(spline, held):
    started = start(spline)
    for _ in range(pulls.PULLS.attempts):
        assert tasks.Lease(pulls.PULLS).claim()
        make_due()
    tasks.run(pulls.PULLS)
    started.refresh_from_db()
    assert (started.state, started.error) == ("failed", "6 workers have died on it.")


def test_a_server_that_fails(spline, held):
    spline.fault = lambda path: "operations" in path and (200, {"schemas": 7})
    done = pull(spline)
    assert (done.state, done.skipped) == ("done", 3) and "not in the shape" in done.problems[0]
    spline.fault = lambda path: (401, {"echo": "hunter2"})
    assert "answered 401. Set HEADWATER_SPLINE_URL" in pull(spline).error
    spline.fault = lambda path: (200, "<html>")
    assert "does not answer as Spline's consumer API" in pull(spline).error
    spline.shutdown()
    spline.server_close()
    assert "takes no connection" in pull(spline).error


def test_the_token_goes_only_to_its_own_server(spline, db, settings):
    settings.HEADWATER_SPLINE_TOKEN = "secret"
    for settings.HEADWATER_SPLINE_URL, sent in (("http://127.0.0.1:1", None), (spline.url, "Bearer secret")):
        pull(spline)
        assert spline.requests[-1][1] == sent


def file_of(**settings):
    usual = {
        "name": "glue",
        "sourceType": "AWS_GLUE",
        "description": "Jobs",
        "apiUrl": "https://spline.example/consumer",
    }
    empty = {
        "executionPlanIds": [],
        "executionPlansSince": "",
        "executionPlansUntil": None,
        "awsKey": "",
        "awsSecret": None,
    }
    return {"scannerConfigs": [usual | empty | settings]}


def test_the_api_takes_a_scanner_file(spline, held, api_as):
    admin, file = api_as("admin"), file_of(apiUrl=spline.url, awsRegion="eu-west-1")
    file["scannerConfigs"].append({"name": "reports", "sourceType": "POWER_BI"})
    answer = admin.post("/api/v1/spline/pulls/", file, content_type="application/json")
    assert (answer.status_code, answer.json()["ignored"]) == (202, ["reports"])
    tasks.run(pulls.PULLS)
    [shown] = admin.get("/api/v1/spline/pulls/").json()["results"]
    assert (shown["name"], shown["state"], shown["pulled"], shown["region"]) == ("glue", "done", 3, "eu-west-1")
    answer = admin.post(
        "/api/v1/spline/pulls/", {"file": json.dumps(file_of(awsSecret="hunter2"))}, content_type="application/json"
    )
    assert answer.status_code == 400 and "role" in answer.json()["detail"] and "hunter2" not in answer.text


def test_the_command(spline, headwater, tmp_path):
    plan, event = written_to("swapped")
    spline.hold(plan, event)
    file, scanners = tmp_path / "scanner.json", file_of(apiUrl=spline.url, executionPlanIds=[plan["id"], UNKNOWN])
    file.write_text(json.dumps(scanners, indent=2), encoding="utf-8-sig", newline="\r\n")
    done = headwater("pull-spline", file, status=2)
    assert done.stdout == "glue: 1 write pulled, 1 skipped\n"
    assert done.stderr == f"headwater: glue: Plan {UNKNOWN}: The server answered 404.\n"


@pytest.mark.parametrize(
    "since", ["2026-01-31", "2026-01-31T00:00:00", "2026-01-31 01:00+01:00", 1769817600000, " 1769817600000"]
)
def test_times_as_people_write_them(since):
    [wanted], _ = scanner_file.read(file_of(executionPlansSince=since, executionPlansUntil="2026-01-31"))
    assert wanted.since == datetime(2026, 1, 31, tzinfo=UTC)
    assert wanted.until == datetime(2026, 1, 31, 23, 59, 59, 999999, tzinfo=UTC)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"awsKey": "@@ref:ata:[key]"}, "glue: Headwater takes no AWS keys.*role"),
        ({"executionPlansSince": "01/02/2026"}, "Write it as 2026-01-31"),
        ({"executionPlansSince": "2026-02-01", "executionPlansUntil": "2026-01-01"}, "is after"),
        ({"executionPlanSince": "2026-02-01"}, "is none of"),
        ({"executionPlanIds": ["seven"]}, "not a UUID"),
        ({"apiUrl": "https://u:p@spline.example"}, "no credentials"),
        ({"apiUrl": "file:///consumer"}, "must be the address"),
        ({"sourceType": "ORACLE"}, "no scanner"),
    ],
)
def test_a_scanner_is_refused_with_its_cause(settings, cause):
    with pytest.raises(Refused, match=cause):
        scanner_file.read(file_of(**settings))
