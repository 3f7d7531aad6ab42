"""The DMS connector, which lists replication tasks and Serverless configurations with their endpoints."""

from collections.abc import Iterable
from functools import partial
from typing import Any, NamedTuple

from lineage.analysis.report import Json
from lineage.analysis.sandbox import Analysis
from lineage.aws.access import AwsError, Denied, Identity, Missing, attempt
from lineage.aws.policies import Permission, TrialContext
from lineage.connectors.configuration.translation import Context
from lineage.connectors.dms.definitions import definition_of
from lineage.connectors.dms.tasks import translate_task
from lineage.ingest.connector import JobList, ScanConnector
from lineage.ingest.jobs.declarations import Analyse, Declaration
from lineage.ingest.scans.aws_tags import Tags, as_mapping, read_tags
from lineage.ingest.scans.control import warn
from lineage.models import Job


class _Kind(NamedTuple):
    """The names in the API for tasks, or for Serverless configurations."""

    noun: str
    listing: str
    statistics: str
    statistics_key: str
    prefix: str = ""
    """Before a job's name, since a task and a configuration may have the same one."""


_TASK = _Kind("ReplicationTask", "describe_replication_tasks", "describe_table_statistics", "TableStatistics")
_SERVERLESS = _Kind(
    "ReplicationConfig",
    "describe_replication_configs",
    "describe_replication_table_statistics",
    "ReplicationTableStatistics",
    "serverless/",
)
_CONTROL_TABLES = "awsdms_"


def _first(kind: _Kind, resource: str, test: TrialContext) -> Json:
    """IAM is asked before the resource is looked up, so any ARN shows a denial."""
    absent = f"arn:{test.identity.partition}:dms:{test.region}:{test.identity.account}:{resource}:HEADWATERTEST"
    listed = test.responses[f"dms:Describe{kind.noun}s"].get(f"{kind.noun}s") or [{}]
    return {f"{kind.noun}Arn": listed[0].get(f"{kind.noun}Arn", absent), "MaxRecords": 20}


def _first_resource(test: TrialContext) -> Json:
    return {"ResourceArn": _first(_TASK, "task", test)["ReplicationTaskArn"]}


class DmsConnector(ScanConnector):
    title = "DMS"
    job_kinds = (Job.Kind.DMS,)
    permissions = (
        Permission({"dms:DescribeEndpoints": {"MaxRecords": 20}, "dms:DescribeReplicationTasks": {"MaxRecords": 20}}),
        Permission({"dms:DescribeReplicationConfigs": {"MaxRecords": 20}}, everywhere=False),
        Permission(
            {
                "dms:DescribeTableStatistics": partial(_first, _TASK, "task"),
                "dms:DescribeReplicationTableStatistics": partial(_first, _SERVERLESS, "replication-config"),
                "dms:ListTagsForResource": _first_resource,
            },
            tuple(f"arn:${{partition}}:dms:*:${{account}}:{kind}:*" for kind in ("task", "replication-config")),
            everywhere=False,
        ),
    )
    endpoints = {"dms": tuple(sorted(action for permission in permissions for action in permission.actions))}

    def list_jobs(self, identity: Identity) -> Iterable[JobList]:
        endpoints = {one["EndpointArn"]: one for one in self._listing("describe_endpoints", "Endpoints")}
        self._arns: dict[str, str] = {}
        tasks, serverless = (attempt(partial(self._definitions, kind, endpoints)) for kind in (_TASK, _SERVERLESS))
        hidden = list[str]()
        if isinstance(tasks, AwsError):
            if isinstance(serverless, AwsError):
                raise tasks
            self.shortfalls.append(f"{tasks} The lineage of tasks stays as it was.")
            tasks, hidden = {}, [name for name in self.stored if not name.startswith(_SERVERLESS.prefix)]
        elif isinstance(serverless, AwsError):  # not every Region has DMS Serverless
            text = f"{serverless} The lineage of Serverless replications stays as it was."
            hidden = [name for name in self.stored if name.startswith(_SERVERLESS.prefix)]
            self.shortfalls.append(text) if hidden or isinstance(serverless, Denied) else warn(self.scan, text)
        definitions = tasks | ({} if isinstance(serverless, AwsError) else serverless)
        yield JobList(Job.Kind.DMS, definitions, hidden, read_tags(self.scan, definitions, self._tags))

    def fetch(self, job: Job) -> Declaration:
        def translate(lookups: Any, analyse: Analyse) -> Analysis:
            context = Context(lookups, analyse, job.account, job.region)
            return translate_task(job.name, job.definition, context, lookups.tables_in)

        return Declaration(
            translate, self.lookups(job), {"tables_in": lambda at: sorted(self._catalog.servers.tables_in(at))}
        )

    def _tags(self, name: str) -> Tags:
        answer = self.access.call("dms", "list_tags_for_resource", name, ResourceArn=self._arns[name])
        return as_mapping(answer.get("TagList"))

    def _listing(self, operation: str, key: str) -> list[Json]:
        try:
            return [*self.access.listing("dms", operation, key, MaxRecords=100)]
        except Missing:  # how DMS may say that there are none
            return []

    def _definitions(self, kind: _Kind, endpoints: dict[str, Json]) -> dict[str, Json]:
        found = {}
        for task in self._listing(kind.listing, f"{kind.noun}s"):
            name = kind.prefix + task[f"{kind.noun}Identifier"]
            self._arns[name] = task[f"{kind.noun}Arn"]
            source, target = (endpoints.get(task.get(f"{end}EndpointArn", ""), {}) for end in ("Source", "Target"))
            definition = definition_of(task, source, target)
            found[name] = definition | {"Tables": self._tables(kind, task, name, definition)}
        return found

    def _tables(self, kind: _Kind, task: Json, name: str, definition: Json) -> list[list[str]]:
        """Returns the tables in a task's statistics. Those of an earlier scan stand in while DMS gives none."""
        arn = {f"{kind.noun}Arn": task[f"{kind.noun}Arn"]}
        rows = attempt(
            lambda: [*self.access.listing("dms", kind.statistics, kind.statistics_key, name, MaxRecords=500, **arn)]
        )
        if isinstance(rows, AwsError):
            if not isinstance(rows, Missing) and "InvalidResourceStateFault" not in str(rows):  # it has not run
                text = f"{rows} Tables that its wildcards have newly matched may be missing."
                self.shortfalls.append(text) if isinstance(rows, Denied) else warn(self.scan, text)
            rows = []
        tables = {(row.get("SchemaName", ""), row.get("TableName", "")) for row in rows}
        if counted := [[*table] for table in sorted(tables) if not table[1].lower().startswith(_CONTROL_TABLES)]:
            return counted
        earlier = self.stored.get(name, {})
        return [*earlier.get("Tables", ())] if earlier.get("Source") == definition["Source"] else []
