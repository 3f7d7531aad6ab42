"""The resources that IAM checks for a call, by AWS's service authorization reference. For the rest it is `*`."""

_RESOURCES = {
    "athena": {
        "datacatalog/{Name}": "GetDataCatalog",
        "workgroup/{WorkGroup}": """
            BatchGetNamedQuery BatchGetPreparedStatement BatchGetQueryExecution GetNamedQuery GetPreparedStatement
            GetQueryExecution GetWorkGroup ListNamedQueries ListPreparedStatements ListQueryExecutions
        """,
    },
    "dms": {
        "{ReplicationTaskArn}": "DescribeTableStatistics",
        "{ReplicationConfigArn}": "DescribeReplicationTableStatistics",
        "{ResourceArn}": "ListTagsForResource",
    },
    "elasticmapreduce": {"cluster/{ClusterId}": "DescribeCluster DescribeStep ListSteps"},
    "emr-serverless": {
        "/applications/{applicationId}": "GetApplication ListJobRuns",
        "/applications/{applicationId}/jobruns/{jobRunId}": "GetJobRun",
    },
    "firehose": {"deliverystream/{DeliveryStreamName}": "DescribeDeliveryStream ListTagsForDeliveryStream"},
    "quicksight": {
        "analysis/{AnalysisId}": "DescribeAnalysis ListAnalyses",
        "dashboard/{DashboardId}": "DescribeDashboard ListDashboards",
        "dataset/{DataSetId}": "DescribeDataSet",
        "{ResourceArn}": "ListTagsForResource",
    },
    "sagemaker": {
        "processing-job/{ProcessingJobName}": "DescribeProcessingJob",
        "training-job/{TrainingJobName}": "DescribeTrainingJob",
        "{ResourceArn}": "ListTags",
    },
    "states": {
        "{executionArn}": "DescribeExecution GetExecutionHistory",
        "{stateMachineArn}": "DescribeStateMachine ListExecutions",
        "{resourceArn}": "ListTagsForResource",
    },
}


class _Parameters(dict):
    def __missing__(self, name):
        return "any"


def resources_of(call, account):
    prefix, _, name = call.action.partition(":")
    if call.action == "redshift-data:ExecuteStatement":
        cluster, place = call.parameters.get("ClusterIdentifier"), f"{call.region}:{account}"
        return [
            f"arn:aws:redshift:{place}:cluster:{cluster}"
            if cluster
            else f"arn:aws:redshift-serverless:{place}:workgroup/id"
        ]
    for template, actions in _RESOURCES.get(prefix, {}).items():
        if name in actions.split():
            resource = template.format_map(_Parameters(call.parameters))
            return [resource if resource.startswith("arn:") else f"arn:aws:{prefix}:{call.region}:{account}:{resource}"]
    return ["*"]
