"""`make stored-database`. It uses only commands and HTTP, so the code of an earlier commit can stand in."""

import gzip
import json
import os
import re
import shutil
import socket
import sys
import threading
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import urlencode

from django.conf import settings
from werkzeug.serving import make_server
from werkzeug.wrappers import Response

from appliance import tables
from tests.assistant.server import ModelServer
from tests.fixtures.command import Headwater, Server
from tests.fixtures.everything import unpacked
from tests.fixtures.release import code_of
from tests.upgrade import STORED, steady
from tests.upgrade.story import Story

ROOT = Path(__file__).parents[2]
EMPTY_BECAUSE = {
    "auth_group": "Django's own, which Headwater does not use.",
    "auth_group_permissions": "Django's own, which Headwater does not use.",
    "lineage_taginvalidation": "It notes which tags to follow anew, and may be gone at any moment.",
    "review_deferrededge": "It holds an edge for the policies, until its batch has ended.",
    "review_policypreview": "It holds a preview's digest, until the policy is turned on.",
    "review_recheck": "It asks for the policies' verdicts to be checked, and may be gone at any moment.",
    "review_decisionpart": "It holds a decision on over 10,000 edges, until the worker has applied it.",
}
NOT_STORED = {"status/", "agents/", "model/", "graph-store/", "sources/{id}/setup/", "check/job/", "check/catalog/"}
"""These answer from the settings, from other machines, or about what the caller sends."""
IDS_ASKED = 4


def test_record(stores, headwater, account, tmp_path):
    url = stores.new()
    headwater.settings = {"HEADWATER_HOME": str(settings.HEADWATER_HOME), "HEADWATER_DATABASE_URL": url or ""}
    maker, model = Headwater(tmp_path), ModelServer()
    commit = os.environ["STORED_COMMIT"]
    maker.settings = headwater.settings | (code_of(commit, tmp_path / "code") if commit else {})
    maker.settings["HEADWATER_MODEL_URL"] = model.url
    token = maker("token", "admin", "--role", "admin").stdout.strip()
    with _web_server(maker) as server, _receiver() as receiver:
        routes = server.api("/api/schema/?format=json", None)["paths"]
        story = Story(maker, server, token, account, model, receiver, routes)
        story.tell()
        answers = dict(_answers(server, token, routes, story.questions()))
        recorded = {"at": datetime.now(UTC).isoformat(), "token": token, "answers": answers}
        headwater("backup", backup := tmp_path / f"{stores.engine}.backup")
    model.stop()

    empty = {*tables.data_tables()} - {*tables.holding_data()} - EMPTY_BECAUSE.keys()
    assert not empty, "Fill these tables in story.py, or give the reason in EMPTY_BECAUSE."
    assert_tells_nothing_of_this_machine(unpacked(backup) + json.dumps(recorded).encode(), tmp_path)

    (folder := STORED / os.environ["STORED_NAME"]).mkdir(parents=True, exist_ok=True)
    shutil.copyfile(backup, folder / backup.name)
    (folder / f"{stores.engine}.json.gz").write_bytes(gzip.compress(json.dumps(recorded).encode(), mtime=0))


def assert_tells_nothing_of_this_machine(content, tmp_path):
    ours = [f"{ROOT}/", f"{tmp_path.parent}/", f"{Path.home()}/", f"{sys.prefix}/", socket.gethostname() + ":"]
    assert not [text for text in ours if text.encode() in content], "It tells of this machine."


@contextmanager
def _web_server(maker):
    """Without a worker, so that the store stands still while it is asked."""
    gunicorn = Headwater(maker.folder, Path(sys.executable).with_name("gunicorn"))
    gunicorn.settings = maker.settings
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        address = "{}:{}".format(*probe.getsockname())
    with gunicorn.background("appliance.wsgi", "--bind", address, "--timeout", 300, "--no-control-socket") as process:
        assert Story.soon(lambda: "Listening" in process.log.read_text()), process.log.read_text()
        yield Server(f"http://{address}", process)


@contextmanager
def _receiver():
    """A catalog that takes every event."""
    server = make_server("127.0.0.1", 0, Response(status=201), threaded=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    yield f"http://127.0.0.1:{server.port}/api/v1/lineage"
    server.shutdown()


def _answers(server, token, routes, questions):
    """Every route that reads, a few of each list's items, and the questions that need a query."""
    listed = {}
    for route in sorted(routes, key=len):
        name = route.removeprefix("/api/v1/")
        if "get" not in routes[route] or not route.endswith("/") or name in NOT_STORED:
            continue
        if "{" in route:
            ids = listed.get(route.partition("{")[0], [])
            addresses = [re.sub(r"{\w+}", str(pk), route) for pk in ids[:: len(ids) // IDS_ASKED + 1]]
        else:
            addresses = [f"{route}?{urlencode(query)}".rstrip("?") for query in questions.get(name, [{}])]
        for address in addresses:
            status, text = server.request(address, token)
            assert status == 200 or "{" in route, f"{address} needs a query in `Story.questions`: {text}"
            if status == 200:
                answer = json.loads(text)
                assert not answer.get("next"), f"{address} has more than a page."
                listed.setdefault(route, [item["id"] for item in answer.get("results", ()) if "id" in item])
                yield address, steady(answer)
