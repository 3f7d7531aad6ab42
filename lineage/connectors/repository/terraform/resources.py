"""Gives a Terraform resource the type and the properties that CloudFormation has for it.

Both follow AWS's API, so botocore's model of the call that creates the resource says what to look for and what shape
it takes. The tables here hold only the differences.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import botocore.session

from lineage.analysis.report import Json
from lineage.connectors.repository.terraform.language import formats, functions
from lineage.connectors.repository.terraform.language.values import (
    Encoded,
    Partial,
    Unknown,
    Value,
    is_unknown,
    placed,
    spend,
)
from lineage.connectors.repository.terraform.plain import Plain


@dataclass(frozen=True, slots=True)
class Kind:
    type: str
    call: str
    members: str
    """Those of the call's input that lineage needs."""
    renamed: Mapping[str, str] = field(default_factory=dict)
    """Terraform's argument for a member, or "" where the member's own members are arguments of the same block."""
    arn: str = ""
    """The attribute by which other resources refer to it, if they need the property `Arn` to find it."""


_ENDPOINT = "EndpointIdentifier EndpointType EngineName ServerName Port DatabaseName ExtraConnectionAttributes"
_TASK = "SourceEndpointArn TargetEndpointArn TableMappings"
_DESTINATIONS = "ExtendedS3 Redshift Iceberg Amazonopensearchservice Elasticsearch HttpEndpoint Splunk Snowflake"
DEFINING = {
    "aws_glue_job": Kind(
        "AWS::Glue::Job",
        "glue CreateJob",
        "Name Command DefaultArguments NonOverridableArguments GlueVersion Connections",
    ),
    "aws_glue_trigger": Kind(
        "AWS::Glue::Trigger", "glue CreateTrigger", "Name WorkflowName Type Schedule Actions Predicate"
    ),
    "aws_glue_workflow": Kind("AWS::Glue::Workflow", "glue CreateWorkflow", "Name DefaultRunProperties"),
    "aws_glue_catalog_database": Kind(
        "AWS::Glue::Database", "glue CreateDatabase", "DatabaseInput", {"DatabaseInput": ""}
    ),
    "aws_athena_database": Kind("AWS::Glue::Database", "glue CreateDatabase", "DatabaseInput", {"DatabaseInput": ""}),
    "aws_glue_catalog_table": Kind(
        "AWS::Glue::Table", "glue CreateTable", "DatabaseName TableInput OpenTableFormatInput", {"TableInput": ""}
    ),
    "aws_glue_connection": Kind(
        "AWS::Glue::Connection", "glue CreateConnection", "ConnectionInput", {"ConnectionInput": ""}
    ),
    "aws_glue_crawler": Kind(
        "AWS::Glue::Crawler",
        "glue CreateCrawler",
        "Name DatabaseName TablePrefix Configuration Targets",
        {"Targets": ""},
    ),
    "aws_sfn_state_machine": Kind("AWS::StepFunctions::StateMachine", "stepfunctions CreateStateMachine", ""),
    "aws_emr_cluster": Kind("AWS::EMR::Cluster", "emr RunJobFlow", "Name Steps"),
    "aws_athena_named_query": Kind(
        "AWS::Athena::NamedQuery",
        "athena CreateNamedQuery",
        "Name Database QueryString WorkGroup",
        {"QueryString": "query"},
    ),
    "aws_athena_prepared_statement": Kind(
        "AWS::Athena::PreparedStatement",
        "athena CreatePreparedStatement",
        "StatementName QueryStatement WorkGroup",
        {"StatementName": "name"},
    ),
    "aws_kinesis_firehose_delivery_stream": Kind(
        "AWS::KinesisFirehose::DeliveryStream",
        "firehose CreateDeliveryStream",
        "DeliveryStreamName KinesisStreamSourceConfiguration MSKSourceConfiguration "
        + " ".join(f"{name}DestinationConfiguration" for name in _DESTINATIONS.split()),
        {
            "DeliveryStreamName": "name",
            "KinesisStreamSourceConfiguration": "kinesis_source_configuration",
            "AmazonopensearchserviceDestinationConfiguration": "opensearch_configuration",
            "CopyCommand": "",
            "CatalogConfiguration": "",
            "EndpointConfiguration": "",
        },
    ),
    "aws_dms_endpoint": Kind(
        "AWS::DMS::Endpoint",
        "dms CreateEndpoint",
        f"{_ENDPOINT} S3Settings KinesisSettings KafkaSettings RedshiftSettings",
        arn="endpoint_arn",
    ),
    "aws_dms_s3_endpoint": Kind(
        "AWS::DMS::Endpoint", "dms CreateEndpoint", f"{_ENDPOINT} S3Settings", {"S3Settings": ""}, "endpoint_arn"
    ),
    "aws_dms_replication_task": Kind(
        "AWS::DMS::ReplicationTask", "dms CreateReplicationTask", f"ReplicationTaskIdentifier MigrationType {_TASK}"
    ),
    "aws_dms_replication_config": Kind(
        "AWS::DMS::ReplicationConfig",
        "dms CreateReplicationConfig",
        f"ReplicationConfigIdentifier ReplicationType {_TASK}",
    ),
    "aws_quicksight_data_source": Kind(
        "AWS::QuickSight::DataSource",
        "quicksight CreateDataSource",
        "DataSourceId Name Type DataSourceParameters",
        {"DataSourceParameters": "parameters"},
        "arn",
    ),
    "aws_quicksight_data_set": Kind(
        "AWS::QuickSight::DataSet",
        "quicksight CreateDataSet",
        "DataSetId Name ImportMode PhysicalTableMap LogicalTableMap",
        arn="arn",
    ),
    "aws_quicksight_analysis": Kind(
        "AWS::QuickSight::Analysis", "quicksight CreateAnalysis", "AnalysisId Name Definition SourceEntity"
    ),
    "aws_quicksight_dashboard": Kind(
        "AWS::QuickSight::Dashboard", "quicksight CreateDashboard", "DashboardId Name Definition SourceEntity"
    ),
}
"""These are jobs, or describe datasets."""
SUPPORTING = {
    "aws_cloudwatch_event_rule": Kind("AWS::Events::Rule", "events PutRule", "Name EventPattern"),
    "aws_cloudwatch_event_target": Kind(
        "AWS::Events::Rule",
        "events PutTargets",
        "Rule Targets",
        {"Targets": "", "EcsParameters": "ecs_target", "InputPathsMap": "input_paths"},
    ),
    "aws_scheduler_schedule": Kind("AWS::Scheduler::Schedule", "scheduler CreateSchedule", "Name Target"),
    "aws_ecs_task_definition": Kind(
        "AWS::ECS::TaskDefinition", "ecs RegisterTaskDefinition", "family containerDefinitions"
    ),
    "aws_ssm_parameter": Kind("AWS::SSM::Parameter", "ssm PutParameter", "Name Type"),
}
"""These matter only to the others, and most of them have nothing to do with data."""
KINDS = DEFINING | SUPPORTING
_NOT_NEEDED = re.compile(
    r"(?i).*(password|secret|credential|token|accesskey|privatekey|passphrase|role|kms|encryption|logging|network).*"
    r"|tags|description|username|user|logConfiguration|portMappings|mountPoints|healthCheck|dockerLabels"
    r"|PhysicalConnectionRequirements|BufferingHints|DeadLetterConfig|RetryPolicy"
)


def properties(kind: str, given: Mapping[str, Value], attributes: Mapping[str, Value], plain: Plain) -> Json:
    """`given` is what the block sets. `attributes` also has what the provider computes."""
    if kind == "aws_sfn_state_machine":
        return {"StateMachineName": plain.text(attributes["name"]), **_definition(attributes["definition"], plain)}
    model = KINDS[kind]
    found = _Translation(model, plain).structure(given, _input_of(model.call), model.members.split())
    found = {name[0].upper() + name[1:]: value for name, value in found.items()}
    if "Name" in model.members.split() and "Name" not in found:
        found["Name"] = plain.text(attributes["name"])
    if model.arn:
        found["Arn"] = plain.text(attributes[model.arn])
    if kind == "aws_glue_trigger" and given.get("enabled") is False:
        found["Enabled"] = False
    if kind == "aws_dms_s3_endpoint":
        found["EngineName"] = "s3"
    if kind == "aws_ssm_parameter" and found.get("Type") in ("String", "StringList"):
        found["Value"] = plain.text(given.get("value") or given.get("insecure_value") or "")
    if "ConnectionProperties" in (connection := found.get("ConnectionInput", {})):
        kept = connection["ConnectionProperties"].items()
        connection["ConnectionProperties"] = {key: value for key, value in kept if not _NOT_NEEDED.fullmatch(key)}
    return found


def _definition(text: Value, plain: Plain) -> Json:
    if isinstance(text, Encoded):
        return {"Definition": _json(text.value, plain)}
    quoted = formats.with_unknowns_quoted(text) if isinstance(text, str) else text
    return {"DefinitionString": plain.text(placed(quoted, getattr(text, "place", None)))}


def _json(value: Value, plain: Plain) -> Any:
    spend()
    if isinstance(value, Mapping):
        if isinstance(value, Partial):
            plain.lacks(value.rest, "fields of a state machine's definition")
        return {plain.text(key): _json(item, plain) for key, item in value.items()}
    if isinstance(value, list):
        return [_json(item, plain) for item in value]
    return plain.text(value) if isinstance(value, str | Unknown) else value


@cache
def _input_of(call: str) -> Any:
    service, operation = call.split()
    return _session().get_service_model(service).operation_model(operation).input_shape


@cache
def _session() -> botocore.session.Session:
    return botocore.session.Session()


@cache
def _stem(name: str) -> str:
    """What `S3Targets` and `s3_target`, or `AthenaParameters` and `athena`, have in common."""
    plain = name.lower().replace("_", "").replace("identifier", "id")
    return re.sub(r"(?<=.)(parameters|list|s)$", "", re.sub(r"destination(?=.)", "", plain))


@dataclass(frozen=True, slots=True)
class _Translation:
    kind: Kind
    plain: Plain

    def structure(self, given: Mapping[str, Value], shape: Any, members: list[str] | None = None) -> Json:
        arguments = {_stem(name): name for name in given}
        found: Json = {}
        for member in members or [name for name in shape.members if not _NOT_NEEDED.fullmatch(name)]:
            argument = self.kind.renamed.get(member, arguments.get(_stem(member)))
            if argument is not None:
                value = self.value(given.get(argument) if argument else given, shape.members[member], member)
                if value is not None and (value or argument):
                    found[member] = value
        return found

    def value(self, value: Value, shape: Any, name: str) -> Any:
        spend()
        if value is None or (value == [] and shape.type_name != "list"):
            return None
        if shape.type_name not in ("structure", "list", "map"):
            if isinstance(value, list | Mapping):
                return None
            return self.plain.text(value) if shape.type_name == "string" or is_unknown(value) else value
        if name == "containerDefinitions" and isinstance(value, str):
            value = functions.call("jsondecode", [value])
        if isinstance(value, Unknown | Partial):
            self.plain.lacks(value if isinstance(value, Unknown) else value.rest, f"{name} of a resource")
        if isinstance(value, Unknown):
            return None
        if shape.type_name == "list":
            items = (self.value(item, shape.member, name) for item in (value if isinstance(value, list) else [value]))
            return [item for item in items if item is not None]
        if shape.type_name == "map":
            if isinstance(value, list):  # blocks, each with its own key
                value = {block[key]: block for block in value for key in block if key.endswith("_map_id")}
            pairs = value.items() if isinstance(value, Mapping) else ()
            return {
                self.plain.text(key): self.value(item, shape.value, name) for key, item in pairs if item is not None
            }
        if name == "Connections" and isinstance(value, list):
            value = {"connections": value}
        block = value[0] if isinstance(value, list) else value
        return self.structure(block, shape) if isinstance(block, Mapping) else None
