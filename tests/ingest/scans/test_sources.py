"""Setting up accounts, and choosing jobs."""

import pytest

from lineage.ingest import scans
from lineage.models import Job, Source
from lineage.store import Refused
from tests.connectors.glue.helpers import counts, scan

pytestmark = pytest.mark.one_database

ROLE = "arn:aws:iam::111122223333:role/headwater"


def test_a_source_gets_an_external_id_that_its_other_regions_share(db):
    first = scans.add_source(
        " EU-West-1 ", f"{ROLE}\n", include=["orders_* \r", "", "orders_*"], locations=["s3a://code/jobs"]
    )
    assert (first.account, first.region, first.role_arn) == ("111122223333", "eu-west-1", ROLE)
    assert (first.include, first.locations) == (["orders_*"], ["s3://code/jobs/"])
    assert scans.add_source("us-east-1", ROLE).external_id == first.external_id
    assert scans.add_source("us-east-1", ROLE.replace("1111", "9999")).external_id != first.external_id


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ({"region": "eu-west-1"}, "already set up"),
        ({"region": "Ireland"}, "as in eu-west-1"),
        ({"role_arn": "headwater"}, "A role is written as in"),
        ({"include": ["tag:"]}, "tag:KEY=VALUE"),
        ({"include": "orders_*"}, "Give a list"),
        ({"locations": ["https://code/jobs"]}, "not an S3 folder"),
        ({"every_hours": 0}, "every_hours"),
    ],
)
def test_a_bad_source_is_refused(db, fields, said):
    scans.add_source("eu-west-1", ROLE)
    with pytest.raises(Refused, match=said):
        scans.add_source(**{"region": "us-east-1", "role_arn": ROLE, **fields})
    assert Source.objects.count() == 1


def test_credentials_of_another_account_scan_nothing(source):
    scans.change_source(source, role_arn="")
    assert scan(source).error == "The credentials are those of the account 123456789012, not of 111122223333."


def test_the_connection_test_names_each_missing_permission(account, source, gateway):
    account.job("load", "")
    result = scans.try_connection(source)
    assert result["ok"] and result["locations"] == [f"s3://{account.bucket}/jobs/"]
    scans.change_source(source, locations=result["locations"])
    published = {action for s in scans.policies(source)["permissions"]["Statement"] for action in s["Action"]}
    assert {finding["permission"] for finding in result["findings"]} == published

    for permission in (missing := ["glue:GetCrawlers", "glue:GetTables", "s3:GetObject"]):
        gateway.deny(permission)
    result = scans.try_connection(source)
    assert (result["ok"], result["missing"], result["locations"]) == (False, missing, [])
    gateway.external_ids[account.role] = "another"
    assert scans.try_connection(source)["missing"] == ["sts:AssumeRole"]


@pytest.mark.slow
def test_every_call_of_a_scan_is_read_only_and_allowed_by_the_published_policy(account, source, gateway):
    account.add_example_estate()
    account.table("shared.link", "", "", TargetTable={"CatalogId": "444455556666", "DatabaseName": "a", "Name": "b"})
    account.job("folders", "", {"--extra-files": "s3://shop-glue/sql/", "--extra-py-files": "s3://shop-glue/lib/"})
    scans.change_source(
        source, exclude=["tag:lineage=off"], locations=["s3://shop-glue", f"s3://{account.bucket}/jobs"]
    )
    assert counts(scan(source)) == {"analysed": 13}
    assert counts(scan(source)) == {"unchanged": 13}
    gateway.deny("s3:ListBucket", "shop-glue/jobs/")  # which makes it ask about each file
    assert counts(scan(source)) == {"unchanged": 13}

    policies = scans.policies(source)
    calls = [call for call in gateway.calls if not call.action.startswith("sts:")]
    assert all(call.operation.startswith(("Get", "Head", "List")) for call in calls)
    assert [call for call in calls if not call.allowed_by(policies["permissions"], account.number)] == []
    granted = {action for statement in policies["permissions"]["Statement"] for action in statement["Action"]}
    assert granted == {call.action for call in calls}, "the policy grants nothing that is not used"
    assert all(call.parameters["HidePassword"] for call in calls if call.operation == "GetConnections")
    assert {call.operation for call in gateway.calls if call not in calls} == {"AssumeRole", "GetCallerIdentity"}
    [trust] = policies["trust"]["Statement"]
    sent = {call.parameters["ExternalId"] for call in gateway.calls if call.operation == "AssumeRole"}
    assert sent == {trust["Condition"]["StringEquals"]["sts:ExternalId"]}


def test_rules_catch_new_jobs_and_a_persons_choice_wins(account, source):
    def chosen():
        done = scan(source)
        names = {job.name for job in source.jobs.all() if scans.is_chosen(job)}
        assert (
            done.total == len(names)
            and set(source.jobs.exclude(analysed_at=None).values_list("name", flat=True)) >= names
        )
        return names

    scans.change_source(source, include=["orders_*", "tag:Team=fin*"], exclude=["*_test"])
    for name in ("orders_load", "orders_test", "stock"):
        account.job(name, "")
    assert chosen() == {"orders_load"}
    assert Job.objects.get(name="stock").coverage == "unanalysed"
    account.job("Orders_New", "")
    account.job("ledger", "", Tags={"team": "Finance"})
    assert chosen() == {"orders_load", "Orders_New", "ledger"}
    Job.objects.filter(name="orders_load").update(selected=False)
    Job.objects.filter(name="orders_test").update(selected=True)
    assert chosen() == {"orders_test", "Orders_New", "ledger"}


def test_the_connection_test_tries_the_folders_in_arguments_and_not_glue_studios_bucket(account, source, gateway):
    studio, own = "s3://aws-glue-studio-transforms-244479516193-prod-eu-west-1", f"s3://{account.bucket}"
    arguments = {"--SQL_DIR": f"{own}/statements", "--rules": f"{own}/etc/rules.yaml", "--sql_output": f"{own}/out/"}
    account.job("load", "", {"--extra-py-files": f"{studio}/gs_common.py", "--source": f"{own}/a/b.json", **arguments})
    account.s3.put_object(Bucket=account.bucket, Key="statements/a.sql", Body=b"SELECT 1")
    gateway.deny("s3:*", "aws-glue-studio-*")
    result = scans.try_connection(source)
    assert result["ok"] and result["locations"] == [f"{own}/{name}/" for name in ("etc", "jobs", "statements")]

    gateway.deny("s3:GetObject", "*/statements/*")
    result = scans.try_connection(source)
    denied = [finding["resource"] for finding in result["findings"] if finding["state"] == "denied"]
    assert (result["ok"], denied) == (False, [f"{own}/statements/a.sql"])


def test_the_connection_test_tries_listed_folders_and_counts_those_past_its_limit(account, source, gateway):
    scans.change_source(source, locations=[f"s3://{account.bucket}/f{number:02}" for number in range(53)])
    gateway.deny("s3:ListBucket", "*/f07/")
    result = scans.try_connection(source)
    assert (result["missing"], result["untried"]) == (["s3:ListBucket"], 3)
