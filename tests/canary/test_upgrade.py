"""A store that release 0.1.0 filled with planted secrets and rows loses them in the upgrade, and nothing else."""

import pytest
from django.db import OperationalError, connection
from django.test import Client

from appliance import schema
from appliance.backup import archive
from appliance.doctor import databases as doctor
from lineage.analysis.redaction import REDACTED
from lineage.models import Analysis, Artefact, Claim, Dataset, Event, File, ModelReply, Scan, Source
from lineage.purging.changes import apply
from lineage.upgrading import free_text
from review.models import AuditEvent, Decision, Token, User
from review.purge.upgrade import redact_store
from tests.canary import STORED, search
from tests.connectors.glue.helpers import scan
from tests.fixtures.swapped import only_on
from tests.store import helpers

RECORD = {
    "lineage_relationship": "id, job_id, source_id, source_column, target_id, target_column, kind, status, revision_id",
    "lineage_revision": "id, verdict, fingerprints",
    "lineage_claim": "id, fingerprint",
    "lineage_publication": "id, revision_id, since, until",
    "lineage_dataset": "id, name",
    "lineage_gap": "id, cause, target_id, ended_at",
    "lineage_run": "id, state",
    "lineage_event": "id, state",
    "review_decision": "id, actor, at, verdict",
    "review_ruling": "id, decision_id, relationship_id, verdict",
}


def record():
    with connection.cursor() as cursor:
        return {
            table: cursor.execute(f"SELECT {RECORD[table]} FROM {table} ORDER BY id").fetchall() for table in RECORD
        }


def load_without_upgrade(stores):
    archive.restore(STORED / f"{stores.engine}.backup")
    if stores.engine == "postgresql":
        connection.cursor().execute("ANALYZE")  # as autovacuum would have, which copies values into the statistics


def answers():
    client = Client(headers={"Authorization": f"Bearer {Token.issue(User.objects.get(), 'admin')[1]}"})
    return search.in_api(lambda address: ((answer := client.get(address)).status_code, answer.getvalue().decode()))


def test_the_upgrade_removes_all_that_was_planted_and_keeps_edges_and_decisions(stores, tmp_path):
    load_without_upgrade(stores)
    before, leaks = record(), search.leaks(search.in_store(stores, tmp_path))
    # The search can fail: it finds what that release stored, in each kind of place.
    assert leaks.keys() >= {
        *("the database's files", "a backup", "lineage_artefact.text", "lineage_analysis.arguments"),
        *("lineage_job.definition", "lineage_trigger.starts", "lineage_run.arguments", "lineage_claim.evidence"),
        *("lineage_claim.transformation", "lineage_revision.transformation", "lineage_event.body", "lineage_memo.body"),
        *("lineage_step.error", "lineage_sighting.observation", "review_decision.comment", "review_auditevent.comment"),
    }
    assert len(leaks["a backup"]) > 80
    with connection.cursor() as cursor:  # the tables still have that release's names
        assert cursor.execute("SELECT 1 FROM lineage_reply").fetchone()

    printed = stores.run("migrate")
    search.assert_no_leaks(search.in_store(stores, tmp_path) | answers() | {"printed": printed.out + printed.err})
    assert record() == before and not ModelReply.objects.exists()
    assert AuditEvent.objects.filter(action="purge.upgrade").count() == 1

    assert Decision.objects.latest("pk").comment == "It signs in with [redacted], and its password: [redacted]"
    arguments = Analysis.objects.get(job__name="arguments", key="").arguments
    assert (arguments["--TABLE"], arguments["--WORD"]) == ("cards", REDACTED)
    assert "mart.daily" in arguments["--SETTINGS"]
    assert Artefact.objects.filter(text__contains='jaydebeapi.connect("org.h2.Driver"').count() == 2
    assert Artefact.objects.filter(text__startswith="source: raw.cards\n").exists()
    sealed = Claim.objects.get(relationship__job__name="credentials", relationship__target_column="sealed")
    assert "aes_encrypt(pan, '[redacted]')" in sealed.transformation.lower() and "aes_encrypt" in str(sealed.evidence)
    assert Event.objects.earliest("pk").document["outputs"][0]["name"] == "filed"


def test_restore_upgrades_too(stores, tmp_path):
    stores.run("restore", STORED / f"{stores.engine}.backup")
    search.assert_no_leaks(search.in_store(stores, tmp_path))


def test_an_interrupted_upgrade_is_not_used_and_is_finished_later(stores, tmp_path, monkeypatch):
    def interrupt():
        raise OperationalError("The connection was lost.")

    load_without_upgrade(stores)
    before = record()
    with monkeypatch.context() as patch:
        patch.setattr("review.purge.upgrade.drop_copies", interrupt)
        stores.run("migrate", status=2)
    assert not schema.pending() and "older" in doctor.database().detail
    if stores.engine == "postgresql":
        assert "older version" in stores.refusal("token", "admin", "--role", "admin")

    with monkeypatch.context() as patch:
        patch.setattr("lineage.purging.compaction.compact", lambda changed: False)
        assert "still hold" in stores.run("migrate").err
    assert "still hold" in doctor.database().detail
    stores.run("token", "admin", "--role", "admin")

    stores.run("migrate")
    search.assert_no_leaks(search.in_store(stores, tmp_path))
    assert record() == before
    assert "up to date" in doctor.database().detail and AuditEvent.objects.filter(action="purge.upgrade").count() == 1


@only_on("sqlite")
def test_a_new_store_needs_no_upgrade(stores):
    assert not stores.run("migrate").err and not AuditEvent.objects.exists()


@pytest.mark.parametrize(
    ("said", "left"),
    [
        ("token: hashed with SHA-256", None),
        ("Checked in commit 3f2a9c1b7e4d5a6f8091b2c3d4e5f60718293a4b.\n# See purchases_2024.", None),
        (
            "Not Hunter22,\nnor mysql://loader:sesame@db.example",
            "Not [redacted],\nnor mysql://loader:[redacted]@db.example",
        ),
    ],
)
def test_what_people_wrote_loses_only_its_secrets(db, said, left):
    helpers.record(helpers.edge("raw.purchases_2024:id", "mart.sales:id"))
    Dataset.objects.update(purpose=said)
    apply(free_text.changes({"hunter22", "purchases_2024"}))
    assert {*Dataset.objects.values_list("purpose", flat=True)} == {left or said}


def test_a_scans_log_loses_its_secrets(db):
    scanned = Scan.objects.create(source=Source.objects.create(account="111122223333", region="eu-west-1"))
    scanned.lines.create(text="orders: Cannot sign in with hunter22.")
    apply(free_text.changes({"hunter22"}))
    assert scanned.lines.get().text == "orders: Cannot sign in with [redacted]."


@pytest.mark.one_database
def test_jobs_that_share_files_keep_their_own_names_and_lose_each_others_secrets(db, account):
    def stored():
        return [*((file.uri, file.text) for file in File.objects.order_by("pk")), *Claim.objects.values("evidence")]

    files = {
        "tables.yaml": "north: raw.fjords\nsouth: raw.lagoons\nremark: zebrayaml\n",
        "shared.py": '# coding: latin-1\n# Größe\nnorth = "zebranorth"\nsouth = "zebrasouth"\n',
    }
    uris = {name: account.put(f"jobs/{name}", text.encode("latin-1")) for name, text in files.items()}
    for name in ("north", "south"):
        code = f"""import requests, shared, yaml
requests.get("https://a.example", auth=("loader", shared.{name}))
spark.table(yaml.safe_load(open("tables.yaml"))["{name}"]).select("id").write.saveAsTable("mart.{name}")"""
        account.job(name, code, {"--extra-files": uris["tables.yaml"], "--extra-py-files": uris["shared.py"]})
    role = {"role_arn": account.role, "external_id": account.external_id}
    scan(Source.objects.create(account=account.number, region=account.region, include=["*"], **role))
    excerpts = [one for one in stored() if "shared.py" not in str(one)]
    File.objects.update(excerpt="")
    for name, text in files.items():  # as 0.1.0 stored them
        Artefact.objects.filter(files__uri=uris[name]).update(text=text)

    redact_store(print)
    assert [one for one in stored() if "shared.py" not in str(one)] == excerpts
    assert "raw.fjords" in str(excerpts) and "raw.lagoons" in str(excerpts) and "zebra" not in str(stored())
    assert "# Größe" in str(stored())
