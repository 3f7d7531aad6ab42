"""The life of an appliance, one boot at a time. `run` starts this inside the image; only /run/kept outlasts a boot."""

import gzip
import json
import re
import shutil
import socket
import sys
import sysconfig
import threading
import uuid
from pathlib import Path

from units import Failed, Units
from using import Browser, eventually, shell

KEPT, DATA, SITE = Path("/run/kept"), Path("/var/lib/headwater"), Path(sysconfig.get_path("purelib"))
PASSWORD = "only for this rehearsal"
REVENUE = "/api/v1/graph/?dataset=reporting.sales_report&column=revenue&direction=upstream&depth=10"
NAME = "lineage.example.test"


def passed(what):
    print("ok:", what)


def launch(units):
    """A Marketplace launch: no user data, no role, no GPU, and a blank volume that comes late."""
    shell(f"cd {KEPT} && rm -f volume && truncate --size=4G volume")

    def attach_late():
        eventually("the wait for the volume", lambda: "Waiting for the data volume" in units.journal())
        attach("volume")

    threading.Thread(target=attach_late, daemon=True).start()
    units.start()
    assert "Formatting" in units.journal()
    browser = Browser(shell("headwater-certificate export")).await_ready()
    passed("first boot waits for the volume, formats it, and serves over TLS")
    for check in (confinement, set_up, review, receive_an_event, operate, start_again, own_certificate):
        check(units, browser)


def confinement(units, browser):
    users = {part: f"headwater-{part}" for part in ("web", "worker", "proxy")}
    assert units.running() == users | {"postgresql": "postgres", "neo4j": "neo4j"}, units.running()
    assert all("NoNewPrivs:\t1\nSeccomp:\t2" in units.status(name) for name in units.running())
    listening = {line.split()[3] for line in shell("ss --no-header --listening --numeric --tcp").splitlines()}
    listening = {address.replace("[::ffff:127.0.0.1]", "127.0.0.1") for address in listening}
    assert listening == {"0.0.0.0:443", "127.0.0.1:7687", "127.0.0.1:8000"}, listening
    for user, ports in {
        "nobody": [443],
        "neo4j": [],
        "headwater-proxy": [8000],
        "headwater-worker": [443, 7687],
    }.items():
        for port in (443, 7687, 8000):
            shell(f"bash -c ': </dev/tcp/127.0.0.1/{port}'", user=user, status=0 if port in ports else 1)
    assert "Peer authentication failed" in shell("psql -U headwater -c ''", user="nobody", status=2)
    for file in (f"{DATA}/secrets/secret-key", f"{DATA}/tls/server.pem", "/run/headwater/setup-token"):
        assert "Permission denied" in shell(f"cat {file}", user="headwater-web", status=1)
    old_tls = "openssl s_client -connect 127.0.0.1:443 -tls1_1 -cipher DEFAULT@SECLEVEL=0 </dev/null"
    assert "alert protocol version" in shell(old_tls, status=1)
    assert browser.request("GET", "/sign-in/", Host="another.example.test").status == 400
    too_large = browser.request("POST", "/api/v1/lineage", Content_Length=str(2**30))
    assert too_large.status == 413 and "limit" in json.loads(too_large.text)["detail"]
    units_here = "$(cd /usr/lib/systemd/system && ls -d headwater*.service | grep -v -e gpu -e model)"
    assert shell(f"systemd-analyze verify --recursive-errors=no {units_here}") == ""
    passed("each service has its own user, and the firewall, the files and PostgreSQL refuse the others")


def set_up(units, browser):
    assert browser.request("GET", "/").headers["Location"] == "/setup/"
    page = browser.request("GET", "/setup/")
    assert "no IAM role" in page.text and "The model is off" in page.text and "The model is off" in units.journal()
    assert "max-age" in page.headers["Strict-Transport-Security"]
    assert all(browser.request("GET", asset).status == 200 for asset in re.findall(r'"(/static/[^"]+)"', page.text))
    first = Path("/run/headwater/setup-token").read_text().strip()
    admin = {"name": "admin", "password": PASSWORD, "again": PASSWORD}
    assert "too short" in browser.submit("/setup/", **admin | {"token": first, "password": "short"}).text
    newest = shell("headwater setup-token")
    assert "not the setup token" in browser.submit("/setup/", token=first, **admin).text
    assert browser.submit("/setup/", token=newest, **admin).status == 302
    assert browser.api("/api/v1/me/")["role"] == "admin" and browser.cookies["sessionid"]["secure"]
    assert "Setup is done" in shell("headwater setup-token", status=2)
    assert first not in units.journal() and newest not in units.journal()
    passed("the setup token creates the first admin, once")


def review(units, browser):
    shell(f"headwater import {write_jobs()}")
    pending = browser.results("/api/v1/relationships/?status=pending")
    assert pending and browser.api(REVENUE)["edges"] == []
    browser.api("/api/v1/decisions/", {"relationships": [edge["id"] for edge in pending], "verdict": "confirmed"})
    nodes = eventually("the published path", lambda: (found := browser.api(REVENUE))["edges"] and found["nodes"])
    assert {(node["dataset"], node["column"]) for node in nodes} == {
        ("raw.orders", "amount"),
        ("clean.orders", "amount"),
        ("reporting.sales_report", "revenue"),
    }
    eventually("the edges in Neo4j", lambda: edges_in_neo4j() == len(pending))
    passed(f"import, review of {len(pending)} edges, and a traversal in Neo4j")


def write_jobs():
    jobs = {
        "clean": "INSERT INTO clean.orders (day, amount) SELECT day, CAST(amount AS DOUBLE) FROM raw.orders",
        "report": "INSERT INTO reporting.sales_report (revenue) SELECT SUM(amount) FROM clean.orders GROUP BY day",
    }
    for name, sql in jobs.items():
        Path(f"/var/tmp/{name}.sql").write_text(sql)
    return " ".join(f"/var/tmp/{name}.sql" for name in jobs)


def edges_in_neo4j():
    from neo4j import GraphDatabase

    auth = "neo4j", (DATA / "secrets/neo4j-password").read_text().strip()
    with GraphDatabase.driver("bolt://127.0.0.1:7687", auth=auth, telemetry_disabled=True) as driver:
        return driver.execute_query("MATCH ()-[edge]->() RETURN count(edge)").records[0][0]


def receive_an_event(units, browser):
    """In chunks of gzip with no length, as the Java client sends it."""
    event = {
        "eventType": "COMPLETE",
        "eventTime": shell("date --utc --iso-8601=seconds"),
        "run": {"runId": str(uuid.uuid4())},
        "job": {"namespace": "rehearsal", "name": "copy_files"},
        "inputs": [{"namespace": "s3://landing", "name": "files"}],
        "outputs": [{"namespace": "s3://lake", "name": "files"}],
    }
    body, token = gzip.compress(json.dumps(event).encode()), shell("headwater token listener --role ingest")
    headers = {"Authorization": f"Bearer {token}", "Content_Type": "application/json", "Content_Encoding": "gzip"}
    answer = browser.request("POST", "/api/v1/lineage", iter([body[:40], body[40:]]), **headers)
    assert answer.status // 100 == 2, (answer.status, answer.text)
    eventually(
        "the event's edge",
        lambda: [edge for edge in browser.results("/api/v1/relationships/") if "copy_files" in edge["job"]],
    )
    assert token not in units.journal()
    passed("a chunked gzip event becomes a proposal")


def operate(units, browser):
    print(shell("headwater doctor"))
    token = shell("headwater token monitor --role admin")
    assert "headwater_" in browser.request("GET", "/metrics", Authorization=f"Bearer {token}").text
    shell(f"headwater backup {DATA}/backups/by-hand.backup && cp {DATA}/backups/by-hand.backup {KEPT}")
    (KEPT / "answers.json").write_text(json.dumps(answers(browser)))
    shell(f"cd {DATA}/backups && touch $(seq -f nightly-2000010%g.backup 8)", user="headwater")
    units.run("backup")
    nightly = sorted((DATA / "backups").glob("nightly-*"))
    assert len(nightly) == 7 and nightly[-1].stat().st_size > 0
    journal = units.journal()
    assert '"path":"/api/v1/graph/"' in journal
    hidden = [PASSWORD, "sales_report", *(file.read_text().strip() for file in (DATA / "secrets").iterdir())]
    assert not [text for text in hidden if text in journal]
    passed("doctor, metrics, backups, and logs with no secret or query in them")


def answers(browser):
    return [browser.api(REVENUE), browser.results("/api/v1/relationships/"), browser.results("/api/v1/jobs/")]


def start_again(units, browser):
    kept = f"cat {DATA}/secrets/* {DATA}/tls/*.pem"
    before = shell(kept)
    units.stop()
    units.start()
    assert shell(kept) == before and not Path("/run/headwater/setup-token").exists()
    assert answers(browser.await_ready()) == json.loads((KEPT / "answers.json").read_text())
    assert not list((DATA / "backups").glob("before-upgrade-*"))
    passed("first boot, run again, changes nothing")


def own_certificate(units, browser):
    new = "openssl req -x509 -quiet -newkey rsa:2048 -noenc -days 400"
    named = f"-subj /CN={NAME} -addext subjectAltName=DNS:{NAME}"
    shell(
        f"cd {KEPT} && {new} -subj /CN=CA -addext keyUsage=keyCertSign -keyout ca.key -out ca.pem && "
        f"{new} -subj /CN=other -keyout other.key -out other.pem && "
        f"{new} {named} -CA ca.pem -CAkey ca.key -keyout own.key -out own.pem -addext basicConstraints=CA:FALSE && "
        f"{new.replace('2048', '1024')} {named} -keyout weak.key -out weak.pem && "
        f"openssl req -x509 {named} -key own.key -not_before 20200101000000Z -not_after 20210101000000Z "
        "-out old.pem && "
        "cat own.key own.pem ca.pem >all.pem && "
        "sed 's/$/\\r/' own.pem >windows.pem && openssl x509 -in ca.pem -outform DER -out ca.cer && "
        "openssl pkey -in own.key -aes256 -passout pass:rehearsal -out locked.key"
    )
    before = shell("headwater-certificate export")
    for arguments, cause in {
        "own.pem other.key": "not the key",
        "own.key own.pem": "no certificate",
        "own.pem locked.key": "passphrase",
        "own.pem own.key other.pem": "unable to get local issuer",
        "weak.pem weak.key": "too weak",
        "old.pem own.key": "expired",
        "other.pem other.key": "no subject alternative name",
    }.items():
        assert cause in shell(f"cd {KEPT} && headwater-certificate install {arguments}", status=2), arguments
    assert shell("headwater-certificate export") == before

    shell(f"cd {KEPT} && headwater-certificate install all.pem all.pem")  # as HEADWATER_TLS gives it
    assert shell("headwater-certificate export") == shell(f"cd {KEPT} && cat own.pem ca.pem")
    assert "Set HEADWATER_PUBLIC_URL" in shell(f"cd {KEPT} && headwater-certificate install windows.pem own.key ca.cer")
    shell(f"headwater-certificate trust {KEPT}/ca.pem")
    (DATA / "settings.env").write_text(f"HEADWATER_PUBLIC_URL=https://{NAME}\n")
    units.reload("proxy")
    by_name = named_browser()
    eventually("the new certificate", lambda: by_name.request("GET", "/static/review/logo.svg"))
    passed("the admin's own certificate and CA are served, and wrong files are refused")


def named_browser():
    with open("/etc/hosts", "a") as hosts:
        print("127.0.0.1", NAME, file=hosts)
    return Browser((KEPT / "ca.pem").read_text(), NAME)


def upgrade(units):
    """A later image, which has one more migration, on the old volume."""
    last = max(file.stem for file in (SITE / "review/migrations").glob("0*.py"))
    (SITE / "review/migrations/9999_later.py").write_text(
        "from django.db import migrations\n"
        "class Migration(migrations.Migration):\n"
        f"    dependencies = [('review', '{last}')]\n"
        "    operations = [migrations.RunSQL('CREATE TABLE of_a_later_version ()')]\n"
    )
    attach("volume")
    units.start()
    assert "Adopting the data volume" in units.journal() and not Path("/run/headwater/setup-token").exists()
    [backup] = (DATA / "backups").glob("before-upgrade-*")
    shutil.copy(backup, KEPT / "before-upgrade.backup")
    assert has_later_table()
    has_the_old_data(named_browser())
    shell(f"openssl verify {KEPT}/own.pem")
    shell("headwater doctor")
    passed("a new image adopts the volume, backs up, migrates, and keeps the data, certificate, CA and settings")


def has_later_table():
    return shell("psql headwater -Atc \"SELECT to_regclass('of_a_later_version')\"", user="postgres") != ""


def has_the_old_data(browser):
    assert browser.await_ready().submit("/sign-in/", username="admin", password=PASSWORD).status == 302
    eventually("the graph", lambda: browser.request("GET", REVENUE).status == 200)
    assert answers(browser) == json.loads((KEPT / "answers.json").read_text())
    assert "Setup is closed" in browser.request("GET", "/setup/").text
    addresses = {event["detail"].get("address") for event in browser.results("/api/v1/audit/?action=sign_in.succeeded")}
    assert addresses == {"127.0.0.1"}, addresses


def restore(units):
    """The way back from an upgrade: the earlier image, a blank volume, and the backup from before the migration."""
    shell(f"cd {KEPT} && rm -f foreign blank && truncate --size=64M foreign && truncate --size=4G blank")
    before = shell(f"cd {KEPT} && mkfs.ext4 -q -L payroll foreign && sha256sum foreign")
    attach("foreign")
    assert refuses(units, "neither blank nor Headwater's") and shell(f"cd {KEPT} && sha256sum foreign") == before
    passed("a volume with other data on it is refused, and left as it is")

    attach("blank")
    units.start()
    browser = Browser(shell("headwater-certificate export")).await_ready()
    shell(f"install -o headwater {KEPT}/before-upgrade.backup {DATA}/backups")
    shell(f"headwater restore {DATA}/backups/before-upgrade.backup")
    assert not has_later_table()
    has_the_old_data(browser)
    passed("the backup from before the upgrade restores onto an empty appliance, with the same answers")


def refuses(units, cause):
    try:
        units.start()
    except Failed:
        return cause in units.journal()


def worker(units):
    """A further host: no volume, and a database elsewhere, for which one on loopback stands in."""
    settings, programs = Path("/etc/headwater/settings.env"), "/usr/lib/postgresql/17/bin"
    settings.write_text(
        "HEADWATER_ROLE=worker\nHEADWATER_DATABASE_URL=postgresql://postgres:literal@127.0.0.1/postgres"
    )
    assert refuses(units, "holds the secret HEADWATER_DATABASE_URL") and "literal" not in units.journal()
    passed("a secret in user data is refused")

    settings.write_text(settings.read_text().replace(":literal", ""))
    shell(f"{programs}/initdb --no-sync -D /tmp/elsewhere --auth=trust --encoding=UTF8", user="postgres")
    shell(f"{programs}/pg_ctl start -D /tmp/elsewhere -l /tmp/elsewhere/log -o '-h 127.0.0.1 -k /tmp'", user="postgres")
    units.start()

    def count(rows):
        return shell(f"psql -h 127.0.0.1 -U postgres -Atc 'SELECT count(*) FROM {rows}' || true")

    eventually("a periodic task's turn", lambda: count("lineage_task WHERE NOT again") in set("123456789"))
    eventually("an empty queue", lambda: count("django_q_ormq") == "0")
    assert count("django_q_task WHERE NOT success") == "0" and units.running() == {"worker": "headwater-worker"}
    passed("a worker host runs tasks, and nothing else")


def attach(volume):
    Path("/dev/sdf").unlink(missing_ok=True)
    Path("/dev/sdf").symlink_to(KEPT / volume)


if __name__ == "__main__":
    assert KEPT.is_mount(), "Start this with `run`, which keeps it apart from the machine."
    Path("/etc/hosts").write_text(f"127.0.0.1 localhost {socket.gethostname()}\n")
    units = Units()
    try:
        {boot.__name__: boot for boot in (launch, upgrade, restore, worker)}[sys.argv[1]](units)
        units.stop()
    except BaseException:
        lines = [line for line in units.journal().splitlines() if '"path":"/readyz"' not in line]
        print("The end of the journal:", *lines[-50:], sep="\n", file=sys.stderr)
        raise
