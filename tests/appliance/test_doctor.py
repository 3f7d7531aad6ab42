import json
import socket
from datetime import timedelta

import pytest
from cryptography import x509
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import Encoding
from django.db.migrations.recorder import MigrationRecorder
from django.utils import timezone
from django_q.models import OrmQ

from appliance.doctor import checks, host
from appliance.models import Heartbeat
from lineage import graph
from lineage.ingest import scans
from lineage.models import GraphState, Receiver
from tests.assistant.server import ModelServer


def found(check):
    """Its state, and all that is said of it."""
    [one] = [one for one in checks.run_checks()["checks"] if one["check"] == check]
    assert bool(one["remedy"]) == (one["state"] in ("warning", "failed"))
    return one["state"], f"{one['detail']} {one['remedy']}"


@pytest.fixture
def deaf():
    """The address of a port that is ours, and refuses connections until it is told to listen."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held, "{}:{}".format(*held.getsockname())


def test_with_everything_down_it_names_each_and_prints_no_secret(headwater, deaf):
    _, address = deaf
    headwater.settings |= {
        "HEADWATER_DATABASE_URL": f"postgresql://u:hunter2@{address}/x",
        "HEADWATER_NEO4J_URL": f"bolt://u:hunter2@{address}",
        "HEADWATER_MODEL_URL": f"http://u:hunter2@{address}/v1",
        "HEADWATER_MODEL_KEY": "hunter2",
        "HEADWATER_OIDC_ISSUER": f"http://{address}",
        "HEADWATER_OIDC_CLIENT_ID": "headwater",
        "HEADWATER_OIDC_CLIENT_SECRET": "hunter2",
        "HEADWATER_OIDC_GROUPS": '{"admins": "admin"}',
        "HEADWATER_PUBLIC_URL": "https://localhost",
        "HEADWATER_CERTIFICATE": "missing.pem",
    }
    done = headwater("doctor", "--json", status=1)
    failed = {one["check"] for one in json.loads(done.stdout)["checks"] if one["state"] == "failed" and one["remedy"]}
    assert failed == {"database", "neo4j", "model", "sign-on", "certificate"}
    assert "hunter2" not in done.stdout + done.stderr and not [*headwater.folder.iterdir()]


def test_a_server_that_never_answers_does_not_hold_it_up(db, settings, deaf, monkeypatch):
    deaf[0].listen()
    settings.HEADWATER_MODEL_URL = f"http://{deaf[1]}/v1"
    monkeypatch.setattr(checks, "SECONDS", 0)
    assert found("model")[1].startswith("It did not answer in time.")


def test_the_model_is_off_or_named(db, settings):
    assert found("model")[0] == "off"
    server = ModelServer()
    settings.HEADWATER_MODEL_URL = server.url
    assert found("model") == ("ok", "small is served. ")
    server.status = 401
    assert "refused the key" in found("model")[1]
    server.stop()


def test_the_worker_and_what_waits_for_it(db, settings):
    assert found("worker")[0] != "failed" and found("queues") == ("ok", "No work is waiting. ")
    OrmQ.objects.create(key="headwater", payload="", lock=timezone.now() - timedelta(minutes=20))
    assert found("worker")[0] == "warning" and "tasks 1 (for 20 minutes)" in found("queues")[1]
    settings.HEADWATER_IMAGE = "1"
    Heartbeat.beat("one")
    assert found("worker")[0] == "ok"
    Heartbeat.objects.update(seen_at=timezone.now() - timedelta(minutes=1))
    state, said = found("worker")
    assert state == "failed" and "restart headwater-worker" in said


def test_tables_of_another_version(db):
    assert found("database")[0] == "ok"
    migrations = MigrationRecorder.Migration.objects
    migrations.filter(app="sessions").delete()
    assert "older" in found("database")[1] and found("worker")[0] == "unknown"
    migrations.create(app="lineage", name="9999_later")
    assert "newer" in found("database")[1]


def test_neo4j_is_compared_and_not_mended(transactional_db, on_neo4j):
    assert "out of sync" in found("neo4j")[1] and not GraphState.objects.exists()
    graph.drain()
    assert found("neo4j")[0] == "ok"
    GraphState.objects.update(mark="of another installation")
    assert "out of sync" in found("neo4j")[1]


@pytest.mark.one_database
def test_each_sources_role_is_tried(db, account, monkeypatch):
    monkeypatch.setattr(checks, "SECONDS", 120)
    source = scans.connect(account.region, account.role, account.external_id)
    check = f"aws {account.number} {account.region}"
    assert found(check)[0] == "ok"
    scans.change_source(source, external_id="outdated")
    by_name = {one["check"]: one for one in checks.run_checks()["checks"]}
    assert by_name["aws"]["state"] == "ok" and by_name[check]["state"] == "failed"
    assert "ExternalId" in by_name[check]["detail"] and "outdated" not in repr(by_name)


def test_a_receiver_that_fails(db):
    Receiver.objects.create(name="catalog", kind="marquez", url="http://127.0.0.1", error="It answered 401.")
    assert found("export catalog")[0] == "failed"


@pytest.mark.one_database
@pytest.mark.parametrize(("days", "state"), [(90, "ok"), (10, "warning"), (-1, "failed")])
def test_the_first_certificate_of_the_chain_to_expire_decides(db, settings, tmp_path, days, state):
    def certificate(days):
        key, name, now = Ed25519PrivateKey.generate(), x509.Name.from_rfc4514_string("CN=headwater"), timezone.now()
        builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(9), now + timedelta(days))
        return builder.sign(key, None).public_bytes(Encoding.PEM)

    settings.HEADWATER_CERTIFICATE = tmp_path / "chain.pem"
    settings.HEADWATER_CERTIFICATE.write_bytes(certificate(365) + certificate(days))
    assert found("certificate")[0] == state


@pytest.mark.one_database
def test_the_state_folder_and_its_disk(db, settings, tmp_path, monkeypatch):
    (file := tmp_path / "file").touch()
    settings.HEADWATER_HOME = file / "home"
    monkeypatch.setattr(host, "DISK_FAILS", 2**70)
    assert found("folder")[0] == found("disk")[0] == "failed"
