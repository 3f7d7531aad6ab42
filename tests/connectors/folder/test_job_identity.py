"""An import replaces the job of its name only if it is that job, and retires only what that job has stopped doing."""

import json

import pytest

from lineage.analysis.bundle import BundleError
from lineage.connectors.folder.importer import Importer
from lineage.models import Job
from tests.aws.account import HEADER
from tests.connectors.glue.helpers import confirm_all, copy, edges

pytestmark = [pytest.mark.django_db, pytest.mark.one_database]
LOADER = 'a = getResolvedOptions(sys.argv, ["TABLE"])\n' + copy('"raw." + a["TABLE"]', '"clean." + a["TABLE"]')


def targets(status):
    return {edge.target.name for edge in edges(status).values()}


@pytest.fixture
def add(analyser):
    return lambda *given, **options: Importer(analyser, "000000000000", "us-east-1").add(*given, **options)


@pytest.fixture
def script(tmp_path):
    def script(path, copies, remote=None):
        """`copies` are as in "a>b a>c". With a remote, the path's first folder is a checkout."""
        file = tmp_path / path
        file.parent.mkdir(parents=True, exist_ok=True)
        pairs = (pair.split(">") for pair in copies.split())
        file.write_text(HEADER + "".join(copy(f'"db.{source}"', f'"db.{target}"') for source, target in pairs))
        if remote:
            (git := tmp_path / path.partition("/")[0] / ".git").mkdir(exist_ok=True)
            (git / "config").write_text(f'[core]\n\tbare = false\n[remote "origin"]\n\turl = {remote}\n')
        return file

    return script


@pytest.fixture
def bundle(tmp_path):
    def bundle(folder, code=LOADER, runs=None, script="code/load.py", defaults=None):
        file = (folder := tmp_path / folder) / "s3" / script
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(HEADER + code)
        job = {"Name": "load", "Command": {"ScriptLocation": f"s3://{script}"}, "DefaultArguments": defaults}
        (folder / "job.json").write_text(json.dumps({"Job": job}))
        (folder / "runs.json").write_text(json.dumps({"JobRuns": runs or []}))
        return folder

    return bundle


def run(table, day, state="SUCCEEDED"):
    return {"StartedOn": f"2026-{day}T01:00:00+00:00", "JobRunState": state, "Arguments": {"--TABLE": table}}


ETL = "https://git.example/etl.git"


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (("finance/load.py", "a>b"), ("risk/load.py", "c>d")),
        (("finance/load.py", "a>b"), ("risk/load.py", "a>d")),
        (("finance/load.py", "a>b"), ("risk/load.py", "c>b")),
        (("finance/src/load.py", "a>b a>log"), ("risk/src/load.py", "a>d a>log")),
        (("one/daily/load.py", "a>b"), ("two/daily/load.py", "c>d")),
        (("ci/finance/load.py", "a>b", ETL), ("ci/risk/load.py", "a>b a>c", ETL)),
        (("one/load.py", "a>b", ETL), ("two/load.py", "a>d", "https://git.example/risk.git")),
    ],
)
def test_another_job_of_the_same_name_is_refused_or_kept_apart(add, script, first, second):
    add(script(*first))
    confirm_all()
    before, definition = targets("confirmed"), Job.objects.get().definition
    with pytest.raises(BundleError, match=f"came from .*{first[0]}.*--name"):
        add(other := script(*second))
    assert Job.objects.get().definition == definition
    add(other, "risk_load")
    add(other, "risk_load")
    assert targets("confirmed") == before and targets("pending") and Job.objects.count() == 2


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (("finance/load.py", "a>b"), ("finance/load.py", "c>d")),
        (("ci-1/finance/load.py", "a>b"), ("ci-2/finance/load.py", "a>d")),
        (("ci-1/finance/src/load.py", "a>b"), ("ci-2/finance/src/load.py", "c>b")),
        (("ci-1/load.py", "a>b"), ("ci-2/load.py", "a>b a>c")),
        (
            ("ci-1/load.py", "a>b", "https://ci:t0ken@git.example/etl"),
            ("ci-2/load.py", "c>d", "git@git.example:etl.git"),
        ),
        (("ci-1/old/load.py", "a>b", ETL), ("ci-2/new/load.py", "a>b", ETL)),
    ],
)
def test_a_new_version_is_taken_from_any_checkout(add, script, first, second):
    add(script(*first))
    add(script(*second))
    assert targets("pending") == {f"db.{pair[2:]}" for pair in second[1].split()} and Job.objects.count() == 1


def test_a_person_may_say_that_it_is_the_same_job(add, script):
    add(script("old/load.py", "a>b"))
    add(script("new/load.py", "c>d"), same=True)
    assert (targets("retired"), targets("pending")) == ({"db.b"}, {"db.d"})


def test_bundles_are_told_apart_too(add, bundle):
    add(bundle("v1", copy('"db.a"', '"db.b"')))
    add(bundle("v2", copy('"db.a"', '"db.c"')))
    add(bundle("v3", "def ("))
    add(bundle("v4", copy('"db.a"', '"db.c"'), script="code/8f3a.py"))
    for script in ("risk/load.py", "code/8f3a.py"):
        with pytest.raises(BundleError, match="does not seem to be"):
            add(bundle("risk", copy('"db.x"', '"db.y"'), script=script))
    assert targets("pending") == {"db.c"}


@pytest.mark.parametrize(
    "later",
    [
        [run("orders", "01-01"), run("refunds", "01-02"), run("odrers", "01-03", "FAILED")],
        [run("odrers", "01-03", "FAILED")],
        [run("odrers", "12-01", "FAILED")],
        [{"Arguments": {"--TABLE": "odrers"}, "StartedOn": "soon"}],
        [],
    ],
)
def test_a_failed_run_with_a_typo_retires_nothing(add, bundle, later):
    add(bundle("load", runs=[run("orders", "01-01"), run("refunds", "01-02")]))
    confirm_all()
    _, outcome = add(bundle("load", runs=later))
    assert targets("confirmed") == {"clean.orders", "clean.refunds"} and not outcome.retired


def test_a_failed_run_does_not_displace_the_defaults(add, bundle):
    code = 'a = getResolvedOptions(sys.argv, ["TABLE"]) if "--TABLE" in sys.argv else {"TABLE": "orders"}\n'
    code += LOADER.partition("\n")[2] + 'import vendor\nvendor.load(spark).write.saveAsTable("db.other")'
    add(bundle("load", code))
    confirm_all()
    add(bundle("load", code, [run("odrers", "01-03", "FAILED")]))
    assert targets("confirmed") == {"clean.orders"}


def test_a_set_that_the_job_has_long_run_without_is_retired(add, bundle):
    add(bundle("load", runs=[run("orders", "01-01")]))
    add(bundle("load", runs=[run("refunds", "06-01")]))
    assert (targets("retired"), targets("pending")) == ({"clean.orders"}, {"clean.refunds"})
