import base64
import json

import pytest
from botocore.stub import Stubber

from lineage.analysis.bundle import Job, Unavailable
from lineage.aws import files
from lineage.aws.access import Access, AwsError, Denied, Identity, NoAccess
from lineage.aws.connection_test import code_folders
from lineage.aws.files import FileDenied, Files
from lineage.aws.policies import permission_policy, trust_policy
from lineage.connectors.glue import catalog, jobs
from lineage.connectors.glue.permissions import PERMISSIONS
from lineage.connectors.glue.views import view_of


@pytest.fixture
def access(account):
    return Access(account.region, account.role, account.external_id)


def test_a_role_is_assumed_once_with_its_external_id(access, account, gateway):
    assert access.identity() == Identity("aws", account.number, account.role)
    jobs.definitions(access)
    [assumed] = [call for call in gateway.calls if call.operation == "AssumeRole"]
    assert assumed.parameters["ExternalId"] == account.external_id


def test_a_wrong_external_id_names_the_role_and_the_remedy(account):
    with pytest.raises(NoAccess, match=f"sts:AssumeRole on {account.role} was denied. Check the ExternalId"):
        Access(account.region, account.role, "wrong").identity()


def test_credentials_that_expire_early_are_renewed(access, gateway, no_backoff):
    access.identity()
    gateway.expire_credentials()
    assert jobs.definitions(access) == {}
    assert [call.operation for call in gateway.calls[-3:]] == ["GetJobs", "AssumeRole", "GetJobs"]


def test_credentials_that_stay_expired_are_named(access, gateway, no_backoff):
    gateway.fail("glue:*", "ExpiredTokenException")
    with pytest.raises(NoAccess, match="have expired"):
        jobs.definitions(access)


def test_throttling_is_outwaited(access, account, gateway, no_backoff):
    account.job("load", "")
    gateway.fail("glue:GetJobs", "ThrottlingException", times=7)
    assert [*jobs.definitions(access)] == ["load"]


def test_an_endpoint_out_of_reach_is_named(no_backoff):
    with pytest.raises(AwsError, match=r"sts:GetCallerIdentity failed: http://127.0.0.1:\d+ cannot be reached"):
        Access("eu-west-1").identity()


def test_no_credentials(monkeypatch):
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    with pytest.raises(NoAccess, match="no AWS credentials"):
        Access("eu-west-1").identity()


@pytest.mark.parametrize(
    ("error", "said"),
    [
        ("AccessDeniedException", "glue:GetTables on raw was denied."),
        (("AccessDeniedException", "Insufficient Lake Formation permission(s)"), "grant DESCRIBE"),
        ("GlueEncryptionException", "kms:Decrypt"),
    ],
)
def test_a_denial_names_what_is_missing(access, gateway, error, said):
    gateway.fail("glue:GetTables", error)
    with pytest.raises(Denied, match=said):
        catalog.entries(access, "111122223333", {"Name": "raw"})


def test_every_page_of_a_listing_is_read():
    access = Access("eu-west-1")
    with Stubber(access._method("glue", "get_tables").__self__) as glue:  # moto does not page tables
        glue.add_response("get_tables", {"TableList": [{"Name": "a"}], "NextToken": "1"}, {"DatabaseName": "raw"})
        glue.add_response("get_tables", {"TableList": [], "NextToken": "2"}, {"DatabaseName": "raw", "NextToken": "1"})
        glue.add_response("get_tables", {"TableList": [{"Name": "B"}]}, {"DatabaseName": "raw", "NextToken": "2"})
        assert [*catalog.entries(access, "111122223333", {"Name": "raw"})] == ["a", "b"]


def test_only_named_fields_are_kept_and_a_connection_is_redacted(access, account):
    arguments = {"--db_password": "hunter2", "--url": "jdbc:mysql://db/x?password=hunter2", "--table": "orders"}
    account.job("load", "", arguments, SourceControlDetails={"AuthToken": "hunter2"})
    properties = {"JDBC_CONNECTION_URL": arguments["--url"], "PASSWORD": "hunter2"}
    account.glue.create_connection(
        ConnectionInput={"Name": "db", "ConnectionType": "JDBC", "ConnectionProperties": properties}
    )
    assert "AuthToken" not in repr(jobs.definitions(access))
    seen = catalog.connections(access)
    assert "hunter2" not in repr(seen) and "jdbc:mysql://db/x" in repr(seen)


def test_a_file_that_cannot_be_had_names_its_key_or_the_permission(access, account, gateway):
    uri, s3 = account.put("lib/a.py", b"x" * 100), Files(access)
    for asked, limit, said in [
        (f"{uri}c", 1000, f"{uri}c does not exist"),
        ("s3://no-such-bucket/a.py", 1000, "does not exist"),
        (uri, 99, "larger than the limit"),
        ("/etc/hostname", 1000, "is not an S3 path"),
        ("s3://not a bucket/a.py", 1000, "is not an S3 path"),
    ]:
        with pytest.raises(Unavailable, match=said):
            s3.read(asked, limit)
    gateway.deny("s3:GetObject")
    with pytest.raises(FileDenied, match=f"s3:GetObject on {uri} was denied"):
        s3.read(uri, 1000)


@pytest.mark.parametrize("may_list", [True, False])
def test_a_version_is_known_without_a_download(access, account, gateway, may_list):
    uris, reader = [account.put(f"jobs/{name} é.py", name) for name in "abc"], Files(access)
    for uri in uris:
        reader.read(uri, 10)
    account.put("jobs/b é.py", "changed")
    gateway.calls.clear()
    if not may_list:
        gateway.deny("s3:ListBucket")
    later = Files(access)
    assert [later.version(uri) == reader.versions_read[uri] for uri in uris] == [True, False, True]
    assert [call.operation for call in gateway.calls] == ["ListObjectsV2"] + ([] if may_list else ["HeadObject"] * 3)


def test_keys_are_those_of_a_folder_up_to_a_limit(access, account, monkeypatch):
    inside = [account.put(key, "") for key in ("sql/a.sql", "sql/deep/b.sql")]
    account.put("sql2/c.sql", "")
    assert Files(access).keys(f"s3://{account.bucket}/sql") == inside
    monkeypatch.setattr(files, "KEYS_UNDER_PREFIX", 1)
    with pytest.raises(Unavailable, match="limit of 1 files"):
        Files(access).keys(f"s3://{account.bucket}/sql")


def test_the_policies_hold_what_they_are_given():
    [trust] = trust_policy("arn:aws:iam::1:role/box", 'a"b')["Statement"]
    assert trust["Principal"] == {"AWS": "arn:aws:iam::1:role/box"}
    assert trust["Condition"] == {"StringEquals": {"sts:ExternalId": 'a"b'}}
    policy = permission_policy(PERMISSIONS, "aws-cn", "111122223333", ["s3://code/jobs", "s3://config/"], ["arn:key"])
    resources = {resource for statement in policy["Statement"] for resource in statement["Resource"]}
    assert {"arn:aws-cn:s3:::code/jobs/*", "arn:aws-cn:s3:::config/*", "arn:key"} < resources
    assert "${" not in json.dumps(policy)


def test_the_folders_of_code_are_the_outermost():
    libraries = {"--extra-py-files": "s3://one/jobs/lib/a.zip, s3a://two/x.py", "--additional-python-modules": "six==1"}
    job = {"Name": "j", "Command": {"ScriptLocation": "s3://one/jobs/j.py"}, "DefaultArguments": libraries}
    assert [*code_folders([Job.from_glue(job)], ())] == ["s3://one/jobs/", "s3://two/"]


@pytest.mark.parametrize("encoded", [b"not json", b"[]", b"{}"])
def test_a_view_that_cannot_be_decoded_has_no_sql(encoded):
    text = f"/* Presto View: {base64.b64encode(encoded).decode()} */"
    assert (
        view_of({"DatabaseName": "d", "Name": "v", "TableType": "VIRTUAL_VIEW", "ViewOriginalText": text})["Sql"] == ""
    )


def test_listings_page_by_each_services_own_token_and_errors_name_the_iam_action(gateway):
    def pages(token, key, item):
        return lambda given: (
            {key: [item]} | ({} if given.get(token) == "2" else {token: "2" if token in given else "1"})
        )

    gateway.stand_in("emr", "ListClusters", pages("Marker", "Clusters", {"Id": "j-1"}))
    gateway.stand_in("quicksight", "ListDataSets", pages("NextToken", "DataSetSummaries", {"Name": "a"}))
    gateway.stand_in("athena", "ListWorkGroups", pages("NextToken", "WorkGroups", {"Name": "a"}))
    access = Access("eu-west-1")
    assert len([*access.listing("emr", "list_clusters", "Clusters")]) == 3
    assert len([*access.listing("quicksight", "list_data_sets", "DataSetSummaries", AwsAccountId="1" * 12)]) == 3
    assert len([*access.listing("athena", "list_work_groups", "WorkGroups")]) == 3
    gateway.deny("states:ListStateMachines")
    with pytest.raises(Denied, match="states:ListStateMachines was denied"):
        access.call("stepfunctions", "list_state_machines")


@pytest.mark.parametrize("region", ["us-east-1", "eu-west-1", "us-gov-west-1", "cn-north-1"])
def test_code_is_fetched_from_a_host_that_names_its_region(region, monkeypatch):
    monkeypatch.delenv("AWS_ENDPOINT_URL", raising=False)
    client = Access(region)._method("s3", "get_object").__self__
    assert f".{region}.amazonaws.com" in client.meta.endpoint_url
