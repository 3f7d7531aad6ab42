"""Scans of real Iceberg tables, which pyiceberg writes to moto's S3 and Glue."""

import gzip
import json
from datetime import UTC, datetime

import pyarrow
import pytest
from django.test import Client
from pyiceberg.catalog.glue import GlueCatalog

from lineage.connectors.iceberg import connector as iceberg
from lineage.ingest import scans
from lineage.ingest.events import retention
from lineage.models import IcebergTable, Relationship, Run, Snapshot
from tests.connectors.glue.helpers import log, scan
from tests.review.users import person
from tests.store.helpers import dataset

WAREHOUSE, SALES = "s3://lake/warehouse", "mart.sales"
ROWS = pyarrow.table({"id": [1, 2, 3]})


@pytest.fixture
def source(transactional_db, account):
    folders = [f" {WAREHOUSE} "]
    return scans.add_source(account.region, account.role, external_id=account.external_id, iceberg_folders=folders)


@pytest.fixture
def catalog(account, moto_url):
    account.put("keep", b"", "lake")
    account.database("mart")
    s3 = {"s3.endpoint": moto_url, "s3.region": account.region, "s3.access-key-id": "a", "s3.secret-access-key": "b"}
    return GlueCatalog("glue", account.glue, warehouse=WAREHOUSE, **s3)


@pytest.fixture
def table(catalog):
    return catalog.create_table(SALES, ROWS.schema)


@pytest.fixture
def history(api):
    """Oldest first."""
    return lambda: api().get(f"/api/v1/snapshots/?dataset={SALES}").json()["results"][::-1]


@pytest.fixture
def state(api):
    return lambda: api().get(f"/api/v1/datasets/{dataset(SALES).pk}/state/").json()


def append(table, application=None, **properties):
    table.append(ROWS, snapshot_properties={**({"spark.app.id": application} if application else {}), **properties})
    return str(table.current_snapshot().snapshot_id)


def point_at(account, name, content):
    location = account.put(f"warehouse/metadata/{name}", content, "lake")
    account.table(SALES, "id", Parameters={"table_type": "iceberg", "metadata_location": location})


def compacted(table):
    """The table's metadata after a rewrite of its files, which pyiceberg cannot do."""
    metadata = json.loads(table.metadata.model_dump_json())
    last = metadata["snapshots"][-1]
    rewrite = {
        "snapshot-id": 2**63 - 1,
        "parent-snapshot-id": last["snapshot-id"],
        "timestamp-ms": last["timestamp-ms"] + 1,
    }
    summary = {"operation": "replace", "added-data-files": "1", "total-data-files": "1", "spark.app.id": "optimiser"}
    metadata["snapshots"].append(last | rewrite | {"summary": summary})
    metadata["current-snapshot-id"] = metadata["refs"]["main"]["snapshot-id"] = rewrite["snapshot-id"]
    return json.dumps(metadata).encode()


@pytest.mark.one_database
@pytest.mark.slow
def test_the_chain_is_read_within_the_policy_and_kept_past_expiry(source, catalog, table, gateway, history, state):
    catalog.create_table("mart.private", ROWS.schema, location="s3://lake/warehouse-private/t")
    first, second = append(table, api_key="hunter22", **{"partitions.country=de": "x"}), append(table)
    scan(source)
    assert [(one["snapshot_id"], one["parent_id"], one["current"]) for one in history()] == [
        (first, "", False),
        (second, first, True),
    ]
    shown, at = history()[0], datetime.fromtimestamp(table.snapshots()[0].timestamp_ms / 1000, UTC)
    assert (shown["operation"], datetime.fromisoformat(shown["committed_at"])) == ("append", at)
    assert shown["summary"]["added-records"] == "3" and "hunter22" not in str(shown) and "country" not in str(shown)
    assert [write["snapshot_id"] for write in state()["writes"]] == [second, first] and state()["complete"]
    assert not Relationship.objects.exists()

    scan(source)
    [read] = [call for call in gateway.calls if call.action.startswith("s3:")]
    policy = scans.policies(source)["permissions"]
    assert f"s3://{read.subject}" == table.metadata_location and read.allowed_by(policy, source.account)
    for forbidden in (table.current_snapshot().manifest_list, next(iter(table.scan().plan_files())).file.file_path):
        read.parameters["Key"] = forbidden.removeprefix("s3://lake/")
        assert not read.allowed_by(policy, source.account)

    table.overwrite(ROWS)
    table.maintenance.expire_snapshots().by_id(int(first)).commit()
    scan(source)
    assert [(one["operation"], bool(one["expired_at"]), one["aside"]) for one in history()] == [
        ("append", True, False),
        ("append", False, False),
        ("delete", False, False),
        ("append", False, False),
    ]
    assert history()[1]["parent_id"] == first and len(state()["writes"]) == 1


@pytest.mark.one_database
@pytest.mark.slow
def test_a_snapshot_that_no_scan_saw_leaves_a_hole_and_no_false_beginning(source, table, history, state):
    append(table)
    scan(source)
    missed, last = append(table), append(table)
    table.maintenance.expire_snapshots().by_id(int(missed)).commit()
    scan(source)
    assert [one["aside"] for one in history()] == [False, False]
    assert [write["snapshot_id"] for write in state()["writes"]] == [last] and not state()["complete"]


@pytest.mark.one_database
def test_nothing_is_read_unless_asked_for(source, table, gateway, history):
    append(table)
    scan(scans.change_source(source, iceberg_folders=[]))
    assert history() == [] and gateway.made("GetObject") == [] and "s3:" not in str(scans.policies(source))


@pytest.mark.slow
def test_a_snapshot_is_tied_only_to_the_one_run_that_its_application_names(source, table, report, used, history, state):
    early = report("load", application="app-1", writes=[used(SALES)])
    report("last_week", ago=10_000, application="app-2")
    for twin in ("one", "other"):
        report(twin, application="app-3", reads=[used("raw.x")])
    ids = [append(table, application) for application in ("app-1", "app-2", "app-3", "app-4", None, None)]
    report("listener", application="app-5", writes=[used(SALES, version={"datasetVersion": ids[4]})])
    trino = report("query", writes=[used(SALES, version={"datasetVersion": ids[5]})])
    scan(source)
    late = report("load", application="app-4", reads=[used("raw.x")])
    assert [one["run"] and one["run"]["run_id"] for one in history()] == [early, None, None, late, None, trino]

    append(table)
    scan(source)
    assert state()["run"] is None and state()["answer"].startswith("A writer that cannot be tied to a run appended")


@pytest.mark.one_database
def test_compaction_and_failed_runs_do_not_produce_the_state(
    source, table, account, report, used, state, api, settings
):
    append(table, "app-1")
    run = report("load", application="app-1", reads=[used("raw.x")])
    report("optimise", application="optimiser", writes=[used(SALES, "overwrite")])
    report("load", application="app-2", writes=[used(SALES, "overwrite")], ends="FAIL")
    point_at(account, "1.gz.metadata.json", gzip.compress(compacted(table)))
    scan(source)
    assert (state()["basis"], state()["run"]["run_id"]) == ("snapshots", run) and "compacted" in state()["notes"][0]
    assert IcebergTable.objects.get().current_snapshot_id == "9223372036854775807"
    [written] = api().get(f"/api/v1/runs/?writes={SALES}&run_id={run}").json()["results"][0]["writes"]
    assert written["rows"] == 3, "the snapshot counts what the listener did not"

    newer = report("load", ago=-1, application="app-3", writes=[used(SALES, "append")])
    assert (state()["basis"], state()["run"]["run_id"]) == ("events", newer)
    settings.HEADWATER_RUN_DAYS = -1
    retention.prune()
    assert Run.objects.filter(run_id=run).exists()


@pytest.mark.one_database
@pytest.mark.slow
def test_a_rollback_and_a_new_table_of_the_same_name_set_snapshots_aside(source, catalog, table, history, state):
    first, _ = append(table), append(table)
    scan(source)
    table.manage_snapshots().rollback_to_snapshot(int(first)).commit()
    scan(source)
    assert [one["aside"] for one in history()] == [False, True]
    assert [write["snapshot_id"] for write in state()["writes"]] == [first] and "rollback" in state()["notes"][0]

    catalog.drop_table(SALES)
    append(catalog.create_table(SALES, ROWS.schema, properties={"format-version": "1"}))
    scan(source)
    assert [(one["aside"], bool(one["expired_at"])) for one in history()] == [
        (True, True),
        (True, True),
        (False, False),
    ]


@pytest.mark.one_database
@pytest.mark.slow
def test_metadata_that_cannot_be_read_is_named_and_loses_nothing(source, table, account, gateway, history, monkeypatch):
    append(table)
    scan(source)
    before, good = history(), compacted(table)
    monkeypatch.setattr(iceberg, "METADATA_BYTES", 2**20)
    gateway.deny("s3:GetObject", "*denied*")
    for name, content, cause in [
        ("denied.metadata.json", good, "was denied"),
        ("rows.parquet", good, "is not named as"),
        ("cut.metadata.json", good[:-9], "not Iceberg metadata"),
        ("list.metadata.json", b'["hunter22"]', "not Iceberg metadata"),
        ("plain.gz.metadata.json", good, "not Iceberg metadata"),
        ("large.metadata.json.gz", gzip.compress(b" " * 2**21), "more than the limit"),
        ("time.metadata.json", good.replace(b'"timestamp-ms": ', b'"timestamp-ms": 9999'), "out of range"),
    ]:
        point_at(account, name, content)
        scanned = scan(source)
        assert scanned.state == "done" and cause in log(scanned) and "hunter22" not in log(scanned), name
        assert cause in IcebergTable.objects.get().error and history() == before
    point_at(account, "mended.metadata.json", good)
    scan(source)
    assert len(history()) == 2 and IcebergTable.objects.get().error == ""


@pytest.mark.one_database
@pytest.mark.slow
def test_a_model_pins_what_it_was_trained_on(source, table, api):
    first, second = append(table), append(table)
    scan(source)
    steward = api("steward")
    model, metric = (
        steward.post("/api/v1/assets/", {"kind": kind, "name": "Churn", "consumes": [{"dataset": SALES}]}).json()["id"]
        for kind in ("model", "metric")
    )

    def pin(**fields):
        return steward.post("/api/v1/pins/", {"model_id": model, "dataset": SALES, **fields})

    assert [pin(snapshot_id=first, version="1").status_code for _ in range(2)] == [201, 200]
    current = pin(version="2").json()
    assert current["snapshot_id"] == second
    assert (pin(snapshot_id="7").status_code, pin(model_id=metric).status_code) == (404, 400)
    table.maintenance.expire_snapshots().by_id(int(first)).commit()
    scan(source)
    steward.delete(f"/api/v1/pins/{current['id']}/")
    [kept] = api().get(f"/api/v1/pins/?dataset={SALES}").json()["results"]
    assert (kept["model"], kept["snapshot_id"], bool(kept["expired_at"])) == ("Churn", first, True)

    (browser := Client()).force_login(person("viewer"))
    assert first in browser.get(f"/assets/{model}/").text
    assert "trained Churn" in browser.get(f"/datasets/{Snapshot.objects.first().dataset_id}/").text
