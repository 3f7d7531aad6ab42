"""Tries each call that a scan makes, and names every permission that is missing."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

from lineage.analysis.bundle import Job, Unavailable, s3_uri
from lineage.analysis.report import Json
from lineage.aws.access import Access, AwsError, Denied, Identity, Missing
from lineage.aws.code_locations import code_paths, folder_of
from lineage.aws.files import bucket_and_key

FOLDERS_TRIED = 20
_ABSENT = "headwater-connection-test"  # IAM is asked before the name is looked up, so any name shows a denial


@dataclass(frozen=True, slots=True)
class PermissionCheck:
    permission: str
    resource: str
    state: Literal["allowed", "denied", "failed"]
    detail: str = ""


def probe(access: Access, identity: Identity) -> tuple[list[PermissionCheck], list[str]]:
    """What was found, and the S3 folders in which the jobs keep their code."""
    findings: list[PermissionCheck] = []

    def attempt(permission: str, operation: str, resource: str = "", **parameters: Any) -> Json:
        try:
            response = access.call(permission.partition(":")[0], operation, resource, **parameters)
        except Missing:
            response = {}
        except AwsError as error:
            findings.append(
                PermissionCheck(permission, resource, "denied" if isinstance(error, Denied) else "failed", str(error))
            )
            return {}
        findings.append(PermissionCheck(permission, resource, "allowed"))
        return response

    jobs = attempt("glue:GetJobs", "get_jobs", MaxResults=200).get("Jobs") or []
    if findings[0].state == "failed":  # Glue is out of reach, and each further call would wait as long
        return findings, []
    job = jobs[0]["Name"] if jobs else _ABSENT
    attempt("glue:GetJobRuns", "get_job_runs", JobName=job, MaxResults=1)
    arn = f"arn:{identity.partition}:glue:{access.region}:{identity.account}:job/{job}"
    attempt("glue:GetTags", "get_tags", ResourceArn=arn)
    attempt("glue:GetTriggers", "get_triggers", MaxResults=1)
    attempt("glue:GetCrawlers", "get_crawlers", MaxResults=1)
    attempt("glue:GetConnections", "get_connections", HidePassword=True, MaxResults=1)
    databases = attempt("glue:GetDatabases", "get_databases", ResourceShareType="ALL").get("DatabaseList")
    database = databases[0]["Name"] if databases else _ABSENT
    tables = attempt("glue:GetTables", "get_tables", DatabaseName=database, MaxResults=1).get("TableList")
    attempt("glue:GetTable", "get_table", DatabaseName=database, Name=tables[0]["Name"] if tables else _ABSENT)

    folders = code_folders(jobs)
    for folder, example in [*folders.items()][:FOLDERS_TRIED]:
        bucket, key = bucket_and_key(example)
        prefix = folder.removeprefix(f"s3://{bucket}/")
        attempt("s3:ListBucket", "list_objects_v2", folder, Bucket=bucket, Prefix=prefix, MaxKeys=1)
        if findings[-1].state == "failed":
            break
        # One byte is fetched because a HEAD needs no kms:Decrypt.
        if key != prefix.rstrip("/") and (
            file := attempt("s3:GetObject", "get_object", example, Bucket=bucket, Key=key, Range="bytes=0-0")
        ):
            file["Body"].close()
    return findings, [*folders]


def code_folders(definitions: Iterable[Json]) -> dict[str, str]:
    """Each outermost S3 folder that holds a job's script or libraries, with one of its files."""
    found: dict[str, str] = {}
    for job in map(Job.from_glue, definitions):
        for path in code_paths(job):
            try:
                bucket_and_key(path)
            except Unavailable:
                continue
            found.setdefault(folder_of(path), s3_uri(path))
    outermost: dict[str, str] = {}
    for folder in sorted(found):
        if not folder.startswith(tuple(outermost)):
            outermost[folder] = found[folder]
    return outermost
