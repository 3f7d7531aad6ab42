"""What a rescan notices, and what it leaves alone."""

import pytest

from lineage.ingest import scans
from lineage.models import Job
from tests.connectors.glue.helpers import confirm_all, copy, counts, edges, log, scan

pytestmark = pytest.mark.one_database

SCRIPT = """\
import boto3, helpers
args = getResolvedOptions(sys.argv, ["TARGET", "BUCKET"])
query = boto3.client("s3").get_object(Bucket=args["BUCKET"], Key="sql/load.sql")["Body"].read().decode()
helpers.finish(spark.sql(query)).write.saveAsTable(args["TARGET"])
"""


@pytest.fixture
def arguments(account):
    library = account.put("lib/helpers.py", "def finish(frame):\n    return frame\n")
    return {"--TARGET": "clean.orders", "--BUCKET": account.bucket, "--extra-py-files": library}


@pytest.fixture
def scanned(account, source, gateway, arguments):
    account.table("raw.orders", "id amount")
    account.put("sql/load.sql", "SELECT * FROM raw.orders")
    scans.change_source(source, locations=[f"s3://{account.bucket}/sql"])
    account.job("load", SCRIPT, arguments)
    assert counts(scan(source)) == {"analysed": 1}
    assert set(edges()) == {"raw.orders.id -> clean.orders.id", "raw.orders.amount -> clean.orders.amount"}
    confirm_all()
    gateway.calls.clear()


def test_an_unchanged_job_is_neither_downloaded_nor_analysed(scanned, account, source, gateway):
    account.table("raw.unrelated", "id")
    assert counts(scan(source)) == {"unchanged": 1}
    assert gateway.made("GetObject") == [] and Job.objects.get().analyses.count() == 1


@pytest.mark.slow
def test_each_input_is_watched(scanned, account, source, arguments, monkeypatch):
    def rescan(reason):
        assert counts(again := scan(source)) == {"analysed": 1} and reason in log(again)
        proposed = set(edges())
        confirm_all()
        return proposed

    account.table("raw.orders", "id amount vat")
    assert rescan("raw.orders changed") == {"raw.orders.vat -> clean.orders.vat"}
    account.put("sql/load.sql", "SELECT id AS number FROM raw.orders")
    assert rescan("sql/load.sql changed") == {"raw.orders.id -> clean.orders.number"}
    account.put("lib/helpers.py", "def finish(frame):\n    return frame.toDF('key')\n")
    assert rescan("lib/helpers.py changed") == {"raw.orders.id -> clean.orders.key"}
    account.job("load", None, arguments | {"--TARGET": "clean.sales"})
    assert rescan("its definition changed") == {"raw.orders.id -> clean.sales.key"}
    account.script("load", f"# A comment.\n{SCRIPT}")
    assert rescan("jobs/load.py changed") == set()
    monkeypatch.setattr("lineage.ingest.jobs.refresh.VERSION", -1)
    assert rescan("a new version of the analyser") == set()
    assert set(edges("confirmed")) == {"raw.orders.id -> clean.sales.key"}


def test_the_same_bytes_under_a_new_etag_are_downloaded_once(scanned, source, gateway):
    analysis = Job.objects.get().analyses.get()
    analysis.inputs["versions"] = dict.fromkeys(analysis.inputs["versions"], "as before an upload under SSE-KMS")
    analysis.save()
    assert counts(scan(source)) == counts(scan(source)) == {"unchanged": 1}
    assert len(gateway.made("GetObject")) == 3


def test_a_file_that_was_missing_is_noticed_when_it_comes(account, source):
    account.job("load")
    assert counts(first := scan(source)) == {"failed": 1} and "jobs/load.py does not exist" in log(first)
    account.script("load", copy('"raw.orders"', '"clean.orders"'))
    assert counts(scan(source)) == {"analysed": 1}


def test_a_denied_file_is_a_gap_that_names_the_permission(account, source, gateway, arguments):
    scans.change_source(source, locations=[f"s3://{account.bucket}/sql"])
    account.job("load", SCRIPT + copy('"raw.orders"', '"clean.other"'), arguments)
    gateway.deny("s3:GetObject", "*/sql/*")
    assert counts(scan(source)) == {"analysed": 1}
    assert any(
        "s3:GetObject on s3://code-111122223333/sql/load.sql" in gap.reason for gap in Job.objects.get().gaps.open()
    )
    assert set(edges()) == {"raw.orders.id -> clean.other.id"}


@pytest.mark.parametrize("denied", ["s3:*", "glue:GetTables", "glue:GetDatabases", "glue:GetJobs"])
def test_a_denied_call_retires_nothing(scanned, account, source, gateway, denied):
    before = set(edges("confirmed"))
    gateway.deny(denied)
    assert "was denied" in log(scan(source))
    assert set(edges("confirmed")) == before and not edges()
    gateway.faults.clear()
    assert "failed" not in counts(scan(source))
    assert set(edges("confirmed")) == before and not edges() and not Job.objects.get().gaps.open()


def test_a_job_that_falls_back_when_a_file_is_denied_proposes_nothing(account, source, gateway):
    account.put("jobs/target.txt", "clean.orders")
    reading = f'boto3.client("s3").get_object(Bucket="{account.bucket}", Key="jobs/target.txt")["Body"].read().decode()'
    code = f'import boto3\ntry:\n    target = {reading}\nexcept Exception:\n    target = "scratch.orders"\n'
    account.job("load", code + copy('"raw.orders"', "target"))
    scan(source)
    confirm_all()
    gateway.deny("s3:*", "*/target.txt")
    gateway.deny("s3:ListBucket")
    assert counts(scan(source)) == {"failed": 1}
    assert "raw.orders.id -> clean.orders.id" in edges("confirmed") and not edges()


def test_a_folder_that_was_never_listed_is_no_lost_access(account, source, gateway):
    gateway.deny("s3:ListBucket")
    for target in ("a", "b"):
        account.job(
            "load", copy('"raw.orders"', f'"clean.{target}"'), {"--extra-files": f"s3://{account.bucket}/jobs/"}
        )
        assert counts(scan(source)) == {"analysed": 1}


def test_one_bad_job_harms_no_other(account, source, gateway):
    for name in ("a_syntax", "b_missing", "c_unreachable", "d_sound"):
        account.job(
            name, None if name == "b_missing" else "def (" if name == "a_syntax" else copy('"raw.a"', f'"clean.{name}"')
        )
    gateway.fail("s3:GetObject", "InternalError", "*/c_unreachable.py")
    assert counts(done := scan(source)) == {"analysed": 1, "failed": 3}
    assert set(edges()) == {"raw.a.id -> clean.d_sound.id"}
    assert [line.job.name for line in done.lines.filter(level="error")] == ["a_syntax", "b_missing", "c_unreachable"]


def test_a_schema_travels_down_a_chain_of_paths_whatever_the_order(account, source):
    def hop(name, reads, writes):
        account.job(name, f'spark.read.parquet("s3://lake/{reads}").write.parquet("s3://lake/{writes}")')

    hop("a_last", "two", "three")
    hop("b_middle", "one", "two")
    account.table("raw.orders", "id amount")
    account.job("c_first", 'spark.table("raw.orders").write.parquet("s3://lake/one/")')
    assert counts(scan(source)) == {"analysed": 3}
    last = edges(job__name="a_last")
    assert set(last) == {"s3://lake/two.id -> s3://lake/three.id", "s3://lake/two.amount -> s3://lake/three.amount"}
    assert all(any("b_middle.py" in item.get("file", "") for item in edge.revision.evidence) for edge in last.values())
    assert not Job.objects.exclude(coverage="complete")
    assert counts(scan(source)) == {"unchanged": 3}

    account.table("raw.orders", "id amount vat")
    assert counts(scan(source)) == {"analysed": 3}
    assert "s3://lake/two.vat -> s3://lake/three.vat" in edges()
