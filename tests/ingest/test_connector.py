"""A connector that exists only in this file is scanned like the product's own, with no change to the product."""

from datetime import UTC, datetime

import pytest

from lineage.analysis import bundle
from lineage.analysis.report import Edge, Endpoint, Kind, Parameter, Report
from lineage.aws.access import AwsError
from lineage.aws.policies import Permission
from lineage.ingest import scans
from lineage.ingest.connector import JobBundle, JobList, ScanConnector
from lineage.ingest.events.observations import DatasetName, DatasetUse, JobName, Observation, ObservedEdge
from lineage.ingest.jobs.declarations import Declaration
from lineage.ingest.jobs.lookups import InMemoryFiles
from lineage.models import Job, Source
from lineage.store import Refused
from tests.connectors.generated import generated_files
from tests.connectors.glue.helpers import confirm_all, counts, edges, log, scan


class Copier(ScanConnector):
    """A service whose jobs each copy one column of raw.orders. It describes a job as SQL, as a mapping or as a run."""

    title = "Copier"
    job_kinds = ("copier",)
    permissions = (Permission({"glue:ListRegistries": {"MaxResults": 1}}, ("arn:${partition}:glue:*:${account}:x",)),)
    endpoints = {"copier": ("glue:ListRegistries",)}
    option_patterns = {"database": r"[a-z]+"}

    complete, failure = True, None

    def list_jobs(self, identity):
        self.bookmark["listings"] = self.bookmark.get("listings", 0) + 1
        if self.failure:
            raise self.failure
        listed = {name: {"column": column} for name, column in self.jobs.items()}
        yield JobList("copier", listed, complete=self.complete)

    def fetch(self, job):
        self.fetched.append(job.name)
        column, target = job.definition["column"], f"{self.options['database']}.{job.name}"
        if column == "broken":
            raise AwsError("The service is broken.")
        if job.name == "sql":
            files = InMemoryFiles({"copier://job.sql": f"CREATE TABLE {target} AS SELECT {column} FROM raw.orders"})
            return JobBundle(bundle.Job(job.name, "copier://job.sql"), self.lookups(job, files))
        if job.name == "mapping":
            ends = Endpoint("raw.orders", column), Endpoint(target, column)
            edge = Edge(*ends, Kind.DIRECT, 1.0, (Parameter("column", column),))
            return Declaration.of(Report(job.name, ("raw.orders",), (target,), (edge,)))
        read, written = DatasetName(table="raw.orders"), DatasetName(table=target)
        link = ObservedEdge(read, written, Kind.DIRECT, column, column)
        moved = {"reads": (DatasetUse(read),), "writes": (DatasetUse(written),), "edges": (link,)}
        return [Observation("copier", JobName(job.name), datetime.now(UTC), step=f"run-{column}", **moved)]


@pytest.fixture
def copier(settings, monkeypatch, account, source):
    settings.CONNECTORS = {**settings.CONNECTORS, "copier": f"{__name__}.Copier"}
    monkeypatch.setattr(Copier, "jobs", dict.fromkeys(("mapping", "run", "sql"), "id"), raising=False)
    monkeypatch.setattr(Copier, "fetched", [], raising=False)
    account.table("raw.orders", "id total")
    scans.change_source(source, connectors={"glue": {}, "copier": {"database": "clean"}})
    return Copier


def copies(column, *jobs):
    return {f"raw.orders.{column} -> clean.{job}.{column}" for job in jobs}


def test_a_bundle_a_report_and_a_run_all_become_edges(copier, source):
    assert counts(scan(source)) == {"analysed": 3}
    assert set(edges()) == copies("id", "mapping", "run", "sql")
    assert Job.objects.get(name="run").runs.count() == 1
    assert Job.objects.get(name="mapping").relationships.values_list("origin").distinct().get() == ("declared",)


def test_only_a_new_fingerprint_fetches_a_run_again(copier, source):
    scan(source)
    copier.fetched.clear()
    assert counts(scan(source)) == {"unchanged": 3} and copier.fetched == ["mapping", "sql"]
    copier.jobs |= {"mapping": "total", "sql": "total"}
    assert counts(scan(source)) == {"analysed": 2, "unchanged": 1}
    assert set(edges()) == copies("id", "run") | copies("total", "mapping", "sql")


def test_a_job_that_goes_is_retired_and_returns_with_its_verdict(copier, source):
    scan(source)
    confirm_all()
    del copier.jobs["mapping"]
    scan(source)
    assert set(edges("confirmed")) == copies("id", "run", "sql")
    copier.jobs["mapping"] = "id"
    scan(source)
    assert set(edges("confirmed")) == copies("id", "mapping", "run", "sql")


def test_a_failed_fetch_or_a_connector_that_is_switched_off_retires_nothing(copier, source):
    scan(source)
    copier.jobs["mapping"] = "broken"
    failing = scan(source)
    assert counts(failing) == {"failed": 1, "unchanged": 2} and "mapping: The service is broken." in log(failing)
    scans.change_source(source, connectors={"glue": {}})
    assert counts(scan(source)) == {}
    assert set(edges()) == copies("id", "mapping", "run", "sql")
    assert not any(map(scans.is_chosen, Job.objects.all()))


def test_a_failing_service_costs_only_itself_and_is_named_as_not_scanned(copier, source, account, monkeypatch):
    def note():
        return [str(one) for one in scans.unscanned(None) if one.service in ("glue", "copier")]

    assert note() == ["Glue", "Copier"]
    scan(source)
    assert note() == []
    account.job("late", "spark.table('raw.orders').select('id').write.saveAsTable('clean.late')")
    for failure, said in ((AwsError("It is down."), "It is down."), (KeyError("x"), "a fault of its own")):
        monkeypatch.setattr(copier, "failure", failure)
        done = scan(source)
        assert done.state == "done" and "Copier was not scanned" in log(done) and said in log(done)
        assert set(edges()) == copies("id", "late", "mapping", "run", "sql")
        assert note() == ["Copier (its last scan failed)"]
    assert source.service_states.get(service="copier").bookmark == {"listings": 1}

    monkeypatch.setattr(copier, "failure", None)
    scan(source)
    scans.add_source("eu-west-2", account.role)
    assert note() == [f"{name} (in 111122223333 eu-west-2)" for name in ("Glue", "Copier")]
    scans.change_source(source, connectors={"glue": {}})
    assert note()[1] == "Copier" and all(not one.sources for one in scans.unscanned(["444455556666"]))


def test_a_history_retires_nothing(copier, source, monkeypatch):
    monkeypatch.setattr(copier, "complete", False)
    scan(source)
    copier.jobs.clear()
    assert counts(scan(source)) == {"unchanged": 3}
    assert set(edges()) == copies("id", "mapping", "run", "sql")


def test_services_named_for_one_scan_bring_the_catalog_and_leave_the_sources_choice(copier, source, account, gateway):
    account.job("other", "")
    copier.jobs["sql"] = "*"
    started = scans.start(source, "test", services=[" Copier "], queue=False)
    scans.work(started.pk)
    assert copies("total", "sql") < set(edges()) and not gateway.made("GetJobs")
    assert Source.objects.get().connectors.keys() == {"glue", "copier"}
    assert {"glue", "copier"} <= {*scans.named_services(["all"])}
    for name in ("catalog", "gleu"):
        with pytest.raises(Refused, match=f"no service '{name}'. Choose from glue,"):
            scans.start(source, "test", services=[name])


def test_its_declarations_reach_the_policy_the_connection_test_and_terraform(copier, source, gateway):
    granted = {"Effect": "Allow", "Action": ["glue:ListRegistries"], "Resource": ["arn:aws:glue:*:111122223333:x"]}
    assert granted in scans.policies(source)["permissions"]["Statement"]
    gateway.deny("glue:ListRegistries")
    assert scans.try_connection(source)["missing"] == ["glue:ListRegistries"]
    assert all("glue:ListRegistries" in text for text in generated_files().values())

    scans.change_source(source, connectors={"glue": {}})
    assert granted not in scans.policies(source)["permissions"]["Statement"]
    assert scans.try_connection(source)["ok"]


def test_a_source_is_refused_unknown_connectors_and_bad_options(copier, source):
    for connectors, said in (
        (["glue"], "Give each connector with its options"),
        ({"gleu": {}}, "no connector 'gleu'"),
        ({"folder": {}}, "no connector 'folder'"),
        ({"glue": {"database": "x"}}, "has no option 'database'"),
        ({"copier": {"database": "A B"}}, "must match"),
        ({"copier": {"database": 1}}, "must match"),
        ({}, "at least one service"),
    ):
        with pytest.raises(Refused, match=said):
            scans.change_source(source, connectors=connectors)
    assert Source.objects.get().connectors == {"glue": {}, "copier": {"database": "clean"}}


def test_the_files_that_terraform_reads_equal_the_declarations():
    for path, text in generated_files().items():
        assert path.read_text() == text, "Run: python -m tests.connectors.generated"
