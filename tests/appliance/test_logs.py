import io
import json
import logging
import subprocess
import sys
import traceback

import pytest
from django.db import connection, transaction
from django.test import Client

from appliance.logs.formatter import Formatter
from tests.review.users import person

PRIVATE = "confidential"


@pytest.fixture
def log():
    """Gives the lines so far, none of which may hold PRIVATE."""
    handler = logging.StreamHandler(io.StringIO())
    handler.setFormatter(Formatter())
    logging.root.addHandler(handler)

    def lines():
        assert PRIVATE not in handler.stream.getvalue()
        return [*map(json.loads, handler.stream.getvalue().splitlines())]

    yield lines
    logging.root.removeHandler(handler)


def test_a_request_is_logged_by_its_route_and_id(db, log, caplog):
    caplog.set_level("INFO", "appliance.requests")
    (client := Client()).force_login(viewer := person("viewer"))
    given = client.get(f"/api/v1/search/?q={PRIVATE}", headers={"X-Request-ID": "ab" * 16})
    made = client.generic(PRIVATE, f"/{PRIVATE}/", headers={"X-Request-ID": PRIVATE * 2, "Host": PRIVATE})
    client.get("/healthz")
    first, refusal, second = log()
    expected = {"method": "GET", "route": "api-search", "status": 200, "user_id": viewer.pk, "request_id": "ab" * 16}
    assert first.items() > expected.items() and given["X-Request-ID"] == "ab" * 16
    assert refusal["logger"] == "django.security.DisallowedHost" and second["message"] == "other none 400"
    assert refusal["request_id"] == second["request_id"] == made["X-Request-ID"]


def test_a_database_error_gives_its_code_and_place_and_not_its_words(db, log, monkeypatch):
    def fail(*_):
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute(f"SELECT {PRIVATE}")

    monkeypatch.setattr("appliance.doctor.views.run_checks", fail)
    (client := Client(raise_request_exception=False)).force_login(person("admin"))
    response = client.get(f"/api/v1/status/?{PRIVATE}")
    failure = log()[0]
    ours, drivers = failure["errors"]
    assert failure["request_id"] == response["X-Request-ID"] and drivers["code"] in ("SQLITE_ERROR", "42703")
    assert ours["type"].startswith("django.db.") and any("appliance/doctor/views.py:" in at for at in ours["at"])


def test_what_libraries_put_in_their_messages_is_cut_out(log):
    try:
        compile(f"{PRIVATE} = (", f"s3://{PRIVATE}/job.py", "exec")
    except SyntaxError as error:
        result = f"{error} : {traceback.format_exc()}"
        logging.getLogger("lineage.ingest.scans").error("Job %d of %s failed: %s", 7, "scan", error)
    logging.getLogger("django-q").error(f"Failed 'lineage.tasks.work_on_scan' (two-words) - {result}")
    logging.getLogger("gunicorn.error").error("Error handling request %s %s", "GET", f"/?q={PRIVATE}")
    logging.getLogger("gunicorn.error").error(f"Invalid request from ip=127.0.0.1: {PRIVATE}")
    logging.getLogger("neo4j").error(ValueError(PRIVATE))
    logging.getLogger("review").error("It is at %s", f"postgresql://user:{PRIVATE}@host/")
    assert [line["message"] for line in log()] == [
        "Job 7 of scan failed: SyntaxError",
        "The task lineage.tasks.work_on_scan failed.",
        "Error handling request ... ...",
        "Invalid request from ip ...",
        "ValueError",
        "It is at postgresql://user:[redacted]@host/",
    ]
    [error] = log()[1]["errors"]
    assert error["type"] == "SyntaxError" and error["at"][0].startswith("tests/appliance/test_logs.py:")


def test_a_dying_thread_or_process_prints_no_message():
    code = f"""if True:
        import logging.config, multiprocessing, threading
        from appliance import logs
        logging.config.dictConfig(logs.configuration("info"))
        logs.capture_stderr()
        logging.config.dictConfig(logs.configuration("info"))  # as the WSGI application does again
        for kind in (threading.Thread, multiprocessing.get_context("fork").Process):
            (dying := kind(target=int, args=[{PRIVATE!r}])).start()
            dying.join()
    """
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr
    errors = [error["type"] for line in printed.splitlines() for error in json.loads(line).get("errors", ())]
    assert errors == ["ValueError"] * 2 and PRIVATE not in printed
