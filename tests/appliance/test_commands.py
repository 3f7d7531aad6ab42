import json
import os
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from appliance.cli import main
from lineage.models import Job, Source
from review.models import AuditEvent
from tests.services import wait_until

pytestmark = pytest.mark.one_database

CODE = """\
from pyspark.sql import SparkSession
SparkSession.builder.getOrCreate().sql("INSERT INTO b.{0} (id) SELECT id FROM a.t")
"""


def bundle(folder, name, code=CODE, **fields):
    job = {"Name": name, "Command": {"ScriptLocation": "s3://code/job.py"}, **fields}
    (folder / name / "s3/code").mkdir(parents=True)
    (folder / name / "job.json").write_text(json.dumps({"Job": job}))
    if code:
        (folder / name / "s3/code/job.py").write_text(code.format(name))
    return folder / name


@pytest.fixture
def command(transactional_db, capsys):
    """Runs in this process, and gives the exit status, the output, and the lines of standard error."""

    def command(*arguments):
        status = main([*map(str, arguments)])
        printed = capsys.readouterr()
        return status, printed.out, printed.err.splitlines()

    return command


def test_analyze_loads_nothing_that_other_commands_need(tmp_path):
    code = "import sys; from appliance.cli import main; main(sys.argv[1:]); print(*sys.modules)"
    done = subprocess.run(
        [sys.executable, "-c", code, "analyze", bundle(tmp_path, "one")], capture_output=True, text=True
    )
    assert "b.one" in done.stdout
    assert not {"django", "boto3", "botocore", "gunicorn", "neo4j", "urllib.request"} & set(done.stdout.split())


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ([], "a command is required"),
        (["analyse"], "invalid choice"),
        (["scan"], "--region"),
        (["scan", "--region", "Ireland"], "as in eu-west-1"),
        (["scan", "--region", "eu-west-1", "--external-id", "x"], "needs --role-arn"),
        (["import", "nowhere"], "nowhere does not exist"),
        (["import", ".", "--account", "12"], "12 digits"),
        (["token", "two words", "--role", "admin"], "cannot be a name"),
        (["serve", "--port", "70000"], "between 0 and 65535"),
    ],
)
def test_a_refusal_is_one_line(command, arguments, said):
    status, printed, [line] = command(*arguments)
    assert (status, printed) == (2, "") and said in line


def test_a_wrong_external_id_is_refused_and_stores_nothing(command, account):
    status, _, [line] = command(*account.scan_arguments[:-1], "wrong")
    assert status == 2 and "Check the ExternalId" in line and not Source.objects.exists()


def test_scan_analyses_the_jobs_that_match_and_later_the_rest(command, account):
    for name in ("orders", "stock"):
        account.job(name, "")
    assert "[1/1] orders: 0 edges" in command(*account.scan_arguments, "--jobs", "ord*")[1]
    assert "1 analysed, 1 unchanged" in command(*account.scan_arguments, "--location", "s3a://b1/sql")[1]
    assert command(*account.scan_arguments, "--location", "sql")[0] == 2
    [change] = AuditEvent.objects.filter(action="account.changed")
    assert change.detail == {"locations": ["s3://b1/sql/"]}


def test_one_bad_bundle_harms_no_other(command, tmp_path):
    (bundle(tmp_path, "a_malformed") / "job.json").write_text("{")
    bundle(tmp_path, "b_no_script", None)
    bundle(tmp_path, "c_syntax", "def (")
    bundle(tmp_path, "d_sound", DefaultArguments={"--password": "hunter2"})
    status, printed, [refusal] = command("import", tmp_path)
    assert status == 2 and "a_malformed/job.json is not valid JSON" in refusal
    assert "b_no_script: " in printed and "s3://code/job.py is not in the bundle" in printed
    coverage = dict(Job.objects.values_list("name", "coverage"))
    assert coverage == {"b_no_script": "failed", "c_syntax": "failed", "d_sound": "complete"}
    sound = Job.objects.get(name="d_sound")
    assert "hunter2" not in repr([sound.definition, [*sound.analyses.values()]])
    assert command("import", tmp_path / "c_syntax", tmp_path / "d_sound")[0] == 0
    assert sound.analyses.count() == 1


def test_two_bundles_of_one_name_are_refused(command, tmp_path):
    status, _, [line] = command("import", bundle(tmp_path / "old", "load"), bundle(tmp_path / "new", "load"))
    assert status == 2 and "is a job named load, as" in line


def test_settings_that_cannot_be_used_are_named_without_their_passwords(headwater):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        port = closed.getsockname()[1]
        for url, said in (
            ("mysql://u:hunter2@127.0.0.1/x", "postgresql://"),
            (f"postgresql://u:hunter2@127.0.0.1:{port}/x", "refused"),
        ):
            headwater.settings["HEADWATER_DATABASE_URL"] = url
            line = headwater.refusal("migrate")
            assert said in line and "hunter2" not in line
        closed.listen()
        assert "Address already in use" in headwater.refusal("serve", "--port", port)


def descendants(pid):
    children = [
        int(child) for task in Path(f"/proc/{pid}/task").iterdir() for child in (task / "children").read_text().split()
    ]
    return [process for child in children for process in (child, *descendants(child))]


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


def test_serve_keeps_its_parts_running_and_none_outlives_it(headwater):
    for ending, status in ((signal.SIGTERM, 0), (signal.SIGKILL, -signal.SIGKILL)):
        with headwater.serving() as server:
            serve = server.process
            assert server.api("/healthz", None) == {"status": "ok"}
            if ending == signal.SIGTERM:
                os.kill(web_server := descendants(serve.pid)[0], signal.SIGKILL)
                assert wait_until(lambda: "'web_server' has ended" in serve.log.read_text(), 30)  # noqa: B023
                assert not is_alive(web_server) and server.request("/healthz")[0] == 200
            # gunicorn and its two; the cluster, its guard, two workers, monitor and pusher; the publisher; the reader
            assert wait_until(lambda: len(descendants(serve.pid)) >= 11, 30)  # noqa: B023
            parts = descendants(serve.pid)
            serve.send_signal(ending)
            assert serve.wait(30) == status
            assert wait_until(lambda: not any(map(is_alive, parts)), 10)  # noqa: B023
