"""An upgrade changes how fingerprints are made. It must cost no verdict, and must hide no edit."""

import pytest
from django.test import Client

from appliance.check.server import Server
from appliance.cli import main
from lineage.models import Analysis, Claim, Job, Relationship, Revision, TagStop
from review.people.credentials import token_for
from tests.connectors.glue.helpers import confirm_all, edges
from tests.upgrade import masking

pytestmark = pytest.mark.parametrize("stores", ["sqlite"], indirect=True)
UNMASKED = {f"raw.{name}.pan -> clean.{name}.pan" for name in masking.UNMASKED}


@pytest.fixture(params=["scan", "import"])
def analyse(request, stores, tmp_path):
    """Deploys the jobs and analyses them. Gives the edges that are then pending, and the jobs whose stop has lapsed."""
    stores.run("restore", masking.BACKUP)
    account = request.getfixturevalue("account") if request.param == "scan" else None
    jobs = Job.objects.filter(source__isnull=not account)

    def analyse(edited=False):
        if account:
            masking.deploy(account, edited)
        stores.run(*account.scan_arguments if account else ["import", *masking.write_bundles(tmp_path, edited)])
        assert set(jobs.values_list("coverage", flat=True)) == {"complete"}
        stops = TagStop.objects.with_status().filter(relationship__job__in=jobs)
        assert len(stops) == len(masking.JOBS)
        return set(edges(job__in=jobs)), {stop.relationship.job.name for stop in stops if not stop.holds}

    return analyse


def as_another_version_made_it():
    for analysis in Analysis.objects.all():
        analysis.inputs["analyser"] = 3
        analysis.save()
    for claim in Claim.objects.all():
        Claim.objects.filter(pk=claim.pk).update(fingerprint=claim.fingerprint[::-1])
    for revision in Revision.objects.all():
        Revision.objects.filter(pk=revision.pk).update(fingerprints=[one[::-1] for one in revision.fingerprints])


def test_unchanged_jobs_keep_their_verdicts_at_this_upgrade_and_the_next(analyse):
    before = set(Relationship.objects.values_list("pk", "revision", "status"))
    for _ in range(2):
        assert analyse() == (set(), set())
        assert set(Relationship.objects.values_list("pk", "revision", "status")) == before
        assert not Job.objects.exclude(code_changed_at=None)
        as_another_version_made_it()
    assert analyse(edited=True) == (UNMASKED, {*masking.UNMASKED})


def test_an_edit_at_the_time_of_the_upgrade_queues_only_its_own_edge(analyse):
    assert analyse(edited=True) == (UNMASKED, {*masking.UNMASKED})


def test_a_verdict_returns_with_its_code_after_an_upgrade(stores, tmp_path):
    stores.run("restore", masking.BACKUP)
    stores.run("import", masking.write_bundles(tmp_path, edited=True)[0])
    confirm_all()
    as_another_version_made_it()
    stores.run("import", masking.write_bundles(tmp_path)[0])
    assert not edges() and not TagStop.objects.with_status().filter(holds=False)


def test_check_before_the_first_scan(stores, tmp_path, monkeypatch, capsys):
    stores.run("restore", masking.BACKUP)
    client = Client(headers={"Authorization": f"Bearer {token_for('ci', 'steward')}"})
    monkeypatch.setenv("HEADWATER_TOKEN", "unused")
    monkeypatch.setattr(Server, "get", lambda _, route, **query: ask(client.get, route, query))
    monkeypatch.setattr(Server, "post", lambda _, route, body: ask(client.post, route, body, "application/json"))

    def failing(edited, names):
        masking.write_bundles(tmp_path, edited)
        options = ["--server", "http://127.0.0.1", "--account", "111122223333"]
        return {name for name in names if main(["check", str(tmp_path / name), *options])}

    assert failing(False, masking.JOBS) == set(), capsys.readouterr().out
    deployed = masking.UNMASKED.keys() - {"run"}  # a run's arguments are no part of a deployment
    assert failing(True, deployed) == deployed


def ask(method, route, given, *options):
    answer = method(f"/api/v1/{route}", {key: value for key, value in given.items() if value is not None}, *options)
    assert answer.status_code == 200, answer.content
    return answer.json()
