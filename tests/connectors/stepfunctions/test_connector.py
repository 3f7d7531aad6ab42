import json
from datetime import UTC, datetime

import pytest

from lineage.connectors.glue.workflows import order_around, workflows_of
from lineage.connectors.stepfunctions.connector import StepFunctionsConnector
from lineage.ingest import scans
from lineage.models import Gap, Job
from tests.aws.account import HEADER
from tests.canary.planted import found_in
from tests.connectors.emr.helpers import GLUE_METASTORE
from tests.connectors.glue.helpers import copy, counts, edges, log, scan
from tests.connectors.stepfunctions.machines import (
    assert_read_only,
    chain,
    deploy,
    everything_stored,
    execute,
    glue,
    task,
)

pytestmark = pytest.mark.slow

LOADER = 'a = getResolvedOptions(sys.argv, ["T"])\n' + copy('"raw.orders"', '"clean." + a["T"]')
INSERT = "INSERT INTO ids SELECT id FROM raw.orders WHERE note = '{}'"


def set_up(account, source, *more):
    scans.change_source(source, connectors={name: {} for name in ("glue", "stepfunctions", *more)})
    account.table("raw.orders", "id:bigint note")
    account.table("mart.ids", "id:bigint")
    account.job("load", LOADER)


def targets():
    return {edge.target.name for edge in edges().values()}


def origins(target):
    evidence = edges()[f"raw.orders.id -> {target}.id"].to_json()["evidence"]
    return [item.get("origin") for item in evidence if "parameter" in item]


def gaps(name):
    return " ".join(Gap.objects.open().filter(job__name=name).values_list("reason", flat=True))


def athena(sql):
    key = "QueryString.$" if sql.startswith("States.") else "QueryString"
    return task("athena:startQueryExecution.sync", {key: sql, "QueryExecutionContext": {"Database": "mart"}})


def test_a_definition_gives_order_arguments_statements_and_steps(account, source, gateway):
    set_up(account, source)
    script = account.put("emr/score.py", HEADER + copy('"mart.ids"', "sys.argv[1]"))
    words = ["spark-submit", script, "ml.scores", "--password", "zebrastep"]
    step = {"ClusterId.$": "$.ClusterId", "Step": {"HadoopJarStep": {"Jar": "command-runner.jar", "Args": words}}}
    container = {"TaskDefinition": "export:3", "Overrides": {"Environment": [{"Name": "A", "Value": "zebraecs"}]}}
    states = {
        "First": glue("load", {"--T": "a", "--WORD": "zebraargument"}, Comment="zebracomment"),
        "Second": glue("load", {"--T": "b", "--DAY.$": "$$.Execution.StartTime"}),
        "Insert": athena("States.Format('" + INSERT.replace("'", r"\'") + " -- zebraremark', $.note)"),
        "Create": task("elasticmapreduce:createCluster.sync", {"Name": "c", "Configurations": GLUE_METASTORE}),
        "Score": task("elasticmapreduce:addStep.sync", step),
        "Export": task("ecs:runTask.sync", container),
    }
    deploy(account, "nightly", chain(**states))
    account.trigger("other", "load", {"--T": "a"})
    arn = f"arn:aws:states:{account.region}:{account.number}:stateMachine:nightly"
    account.client("stepfunctions").tag_resource(resourceArn=arn, tags=[{"key": "team", "value": "Night"}])
    assert scans.try_connection(source)["locations"] == [f"s3://{account.bucket}/{name}/" for name in ("emr", "jobs")]
    scans.change_source(source, locations=[f"s3://{account.bucket}"])
    assert counts(scan(source)) == {"analysed": 4}
    assert targets() == {"clean.a", "clean.b", "mart.ids", "ml.scores"}
    assert origins("clean.b") == ["the state Second of the state machine nightly"]
    assert "ECS task export" in gaps("nightly") and not gaps("load") and not found_in(everything_stored())
    assert Job.objects.get(name="nightly").tags == {"team": "Night"}
    statement = Job.objects.get(kind="athena")
    [_, workflow] = workflows_of(source)
    assert [[(item["name"], bool(item["job_id"])) for item in stage] for stage in workflow["stages"]] == [
        [(name, name != "export")] for name in ("load", "load", statement.name, script, "export")
    ]
    assert [item["name"] for item in order_around(statement)["starts"]] == [script]
    assert counts(scan(source)) == {"unchanged": 4}
    assert_read_only(gateway, source, StepFunctionsConnector)

    for action in ("states:ListStateMachines", "states:DescribeStateMachine"):
        gateway.deny(action)
        assert "Step Functions was not scanned" in log(scan(source))
        gateway.faults.clear()
    scan(source, services=["glue"])
    assert len(targets()) == 4 and len(workflows_of(source)) == 2

    deploy(account, "nightly", chain(First=states["First"]))
    scan(source)
    assert targets() == {"clean.a"} and not gaps("nightly")


def test_what_comes_from_the_input_is_a_gap_until_an_execution_shows_it(account, source, gateway):
    set_up(account, source)
    inner = deploy(account, "inner", chain(Load=glue("load", {"--T.$": "$.t"})), type="EXPRESS")
    definition = chain(
        Inner=task("states:startExecution.sync:2", {"StateMachineArn": inner, "Input": {"t": "in"}}, ResultPath=None),
        Load=glue("load", {"--T.$": "$.table", "--WORD.$": "$.word"}, ResultPath=None),
        Ask=task("lambda:invoke", {"FunctionName": "plan"}),
        Query=athena("States.Format('{}', $.Payload.sql)"),
    )
    machine = deploy(account, "daily", definition)
    scan(source)
    assert targets() == {"clean.in", "clean.{t}"} and "--T" in gaps("load") and "Query" in gaps("daily")

    def history(given):
        request = {"QueryString": INSERT.format("zebrarow"), "QueryExecutionContext": {"Database": "mart"}}
        scheduled = {"resourceType": "athena", "resource": "x", "region": "r", "parameters": json.dumps(request)}
        shared = {"timestamp": datetime.now(UTC)}
        if "nextToken" not in given:
            entered = {"id": 1, "type": "TaskStateEntered", "stateEnteredEventDetails": {"name": "Query"}}
            return {"events": [shared | entered], "nextToken": "more"}
        event = {"id": 2, "previousEventId": 1, "type": "TaskScheduled", "taskScheduledEventDetails": scheduled}
        return {"events": [shared | event]}

    gateway.stand_in("stepfunctions", "GetExecutionHistory", history)
    gateway.fail("states:ListExecutions", "ThrottlingException", times=1)
    execute(account, machine, {"table": "x", "word": "zebrainput", "rows": ["zebradata"]})
    scan(source)
    assert targets() == {"clean.in", "clean.x", "mart.ids"} and not gaps("load") + gaps("daily")
    assert origins("clean.x") == ["an execution, through the state Load of the state machine daily"]
    assert not found_in(everything_stored())

    execute(account, machine, {"table": "y", "word": "w"})
    gateway.calls.clear()
    scan(source)
    assert len(gateway.made("DescribeExecution")) == 1
    gateway.stand_in("stepfunctions", "ListExecutions", lambda given: {"executions": []})
    assert counts(scan(source)) == {"unchanged": 4}
    assert targets() == {"clean.in", "clean.x", "clean.y", "mart.ids"}


def test_a_statement_is_the_same_job_as_in_athena(account, source, gateway):
    set_up(account, source, "athena")
    deploy(account, "nightly", chain(Insert=athena(INSERT.format("a"))))
    scan(source)
    job = Job.objects.get(kind="athena")
    assert "retired" not in log(scan(source)) and targets() >= {"mart.ids"}

    times = {"State": "SUCCEEDED", "SubmissionDateTime": datetime.now(UTC)}
    query = {"QueryExecutionId": "q", "Query": INSERT.format("b"), "QueryExecutionContext": {"Database": "mart"}}
    gateway.stand_in("athena", "ListQueryExecutions", lambda given: {"QueryExecutionIds": ["q"]})
    gateway.stand_in("athena", "BatchGetQueryExecution", lambda given: {"QueryExecutions": [query | {"Status": times}]})
    deploy(account, "nightly", chain(Nothing={"Type": "Pass"}))
    scan(source)
    assert Job.objects.get(kind="athena", deleted_at=None) == job and job.runs.count() == 1
