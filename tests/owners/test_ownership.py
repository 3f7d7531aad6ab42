"""Who owns what, and why."""

from dataclasses import replace

import pytest

from lineage import store
from lineage.analysis.bundle import Table
from lineage.models import CatalogListing, Dataset, Drift, Job, Owner, OwnerRule, OwnerSettings, Source
from lineage.owners import Owners, drift_reaching, holdings
from tests.store.helpers import ACCOUNT, OTHER, REGION, dataset, edge, job, publish, record, table

pytestmark = pytest.mark.django_db


def team(name, **fields):
    return Owner.objects.create(kind="team", name=name, **fields)


def of(subject):
    found = (Owners().of_jobs if isinstance(subject, Job) else Owners().of_datasets)([subject.pk]).get(subject.pk)
    return found and (found.name, found.source, bool(found.owner))


def test_a_jobs_owner_is_set_directly_or_by_a_tag_or_by_a_rule():
    load, finance, platform = job(), team("Finance", address="money@example.com"), team("Platform")
    assert of(load) is None
    Job.objects.update(tags={"Team": "fin-ops", "cost": "7"})
    assert of(load) == ("fin-ops", "tag", False)
    OwnerRule.objects.create(owner=platform)
    assert of(load) == ("Platform", "rule", True)
    assert [one.name for one in Owners().of_jobs([load.pk])[load.pk].overruled] == ["fin-ops"]
    finance.aliases.create(name="FIN-OPS")
    assert of(load) == ("Finance", "tag", True)
    Job.objects.update(tags={"team": "Platform", "OWNER": " Money@example.com"})
    assert of(load) == ("Finance", "tag", True)
    OwnerSettings.objects.create(tag_keys=["squad", "Team"])
    assert of(load) == ("Platform", "tag", True)
    Job.objects.update(owner="The night shift")
    assert of(load) == ("The night shift", "direct", False)


def test_a_table_takes_the_catalogs_owner_where_it_means_something_and_then_its_databases_tag():
    def listed(name, **fields):
        return Table.from_glue({"DatabaseName": "raw", "Name": name, **fields})

    tables = listed("a", Owner="hadoop"), listed("b", Owner="risk"), listed("c", Parameters={"owner": "ops"})
    store.mirror_catalog(ACCOUNT, REGION, [*tables, listed("d", Owner="arn:aws:iam::1:role/etl")])
    expected = [None, ("risk", "catalog", False), ("ops", "catalog", False), None]
    assert [of(dataset(f"raw.{name}")) for name in "abcd"] == expected
    source = Source.objects.create(account=ACCOUNT, region=REGION)
    CatalogListing.objects.create(source=source, database="raw", tags={"owner": "lake"})
    team("Lake"), team("Risk")
    assert [of(dataset(f"raw.{name}"))[:2] for name in "abc"] == [
        ("Lake", "database_tag"),
        ("Risk", "catalog"),
        ("Lake", "database_tag"),
    ]
    store.mirror_catalog(ACCOUNT, REGION, [replace(tables[1], owner="")])
    assert of(dataset("raw.b"))[0] == "Lake"


def test_the_first_rule_whose_conditions_all_hold_wins():
    record(edge("raw.a", "s3://lake/out"), name="load [eu]")
    record(edge("s3://lake/out", "mart.b"), name="report", account=OTHER)
    for name, conditions in {
        "late": {"patterns": ["raw.*"], "priority": 200},
        "jobs": {"type": "job", "patterns": ["x*", "Load [eu]"]},
        "reader": {"accounts": [OTHER], "type": "dataset"},
        "paths": {"accounts": [ACCOUNT], "kind": "path"},
        "raw": {"patterns": ["RAW.?"]},
    }.items():
        OwnerRule.objects.create(owner=team(name), **conditions)
    names = {str(one): (of(one) or [None])[0] for one in (*Job.objects.all(), *Dataset.objects.all())}
    assert names == {"load [eu]": "jobs", "report": None, "raw.a": "raw", "s3://lake/out": "paths", "mart.b": "reader"}


def test_drift_reaches_the_owners_of_what_changed_and_of_what_depended_on_it():
    store.mirror_catalog(ACCOUNT, REGION, [table("raw.a", "x", "y")])
    publish(edge("raw.a:x", "mart.b:x"))
    publish(edge("mart.b:x", "mart.c:x"), name="report")
    publish(edge("raw.a:y", "mart.d:y"), name="other")
    for name in ("raw.a", "mart.c", "mart.d"):
        Dataset.objects.filter(name=name).update(owner=f"Owner of {name}")
    store.mirror_catalog(ACCOUNT, REGION, [table("raw.a", "y")])

    def reaches(name, scope=None):
        return drift_reaching(Drift.objects.all(), holdings([f"owner of {name}"], scope)).exists()

    assert [reaches("raw.a"), reaches("mart.c"), reaches("mart.d"), reaches("mart.c", [OTHER])] == [1, 1, 0, 0]
