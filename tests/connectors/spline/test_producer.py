import gzip
import json

import pytest
from django.test import Client

from lineage.analysis.sandbox import Analyser
from lineage.connectors.folder.importer import Importer
from lineage.connectors.spline import documents, tracing
from lineage.ingest.events import inbox
from lineage.ingest.events.observations import InvalidEvent
from lineage.models import Claim, Dataset, Event, Gap, Job, ReaderState, Relationship, Run, RunStep, Transfer
from tests.connectors.spline.recorded import ACCOUNT, BUNDLE, REGION, WRITES_OF_THE_JOB, posted, written_to
from tests.connectors.spline.test_tracing import by_the_schema

TYPE = "application/vnd.absa.spline.producer.v1.2+json"
ACCEPT = "text/html, image/gif, image/jpeg, *; q=.2, */*; q=.2"  # Java's own


@pytest.fixture
def agent(api_as):
    return api_as("ingest")


def post(client, resource, body, **headers):
    packed = gzip.compress(json.dumps(body).encode())
    headers |= {"Content-Encoding": "gzip", "Accept": ACCEPT}
    return client.generic("POST", f"/producer/{resource}", packed, TYPE, headers=headers)


def send(client, *pairs, **headers):
    for plan, event in pairs:
        answer = post(client, "execution-plans", plan, **headers)
        assert (answer.status_code, answer.json()) == (201, plan["id"])
        assert post(client, "execution-events", [event]).status_code == 201
    inbox.drain()
    assert list(Event.objects.exclude(state="done").values_list("note", flat=True)) == []


def test_the_handshake(agent):
    for path in ("/producer/status", "/producer//status"):
        answer = agent.head(path, headers={"Accept": ACCEPT})
        assert answer.status_code == 200
        assert answer["ABSA-Spline-API-Version"] == answer["ABSA-Spline-API-LTS-Version"] == "1.1"
        assert answer["ABSA-Spline-Accept-Request-Encoding"] == "gzip"
    assert Client().head("/producer/status").status_code == 401


def test_a_run_lands_on_the_codes_datasets_and_edges(agent):
    with Analyser() as analyser:
        Importer(analyser, ACCOUNT, REGION).add(BUNDLE)
    edges, datasets = set(Relationship.objects.values_list("pk", flat=True)), Dataset.objects.filter(merged_into=None)
    names = set(datasets.values_list("name", flat=True))
    send(agent, *posted()[:WRITES_OF_THE_JOB])
    assert set(Claim.objects.filter(key="spline").values_list("relationship", flat=True)) == edges
    assert set(datasets.values_list("name", flat=True)) == names
    run = Run.objects.get()
    assert (run.job.name, run.run_id[:5], run.state, run.steps.count()) == ("Build-MartsV2", "jr_5d", "SUCCEEDED", 5)
    assert Transfer.objects.get(writes=True, dataset__name="s3://shop-exports/pages").rows == 2


def test_an_event_may_come_before_its_plan_and_both_may_come_again(agent):
    plan, event = written_to("swapped")
    post(agent, "execution-events", [event])
    inbox.drain()
    assert "has not come" in Event.objects.get(state="waiting").note
    post(agent, "execution-plans", plan)
    inbox.drain()
    assert Relationship.objects.count() == 5
    send(agent, (plan, event))
    assert (Relationship.objects.count(), RunStep.objects.count(), Transfer.objects.count()) == (5, 1, 2)


def test_neither_a_plan_alone_nor_a_failed_write_is_lineage(agent):
    post(agent, "execution-plans", written_to("swapped")[0])
    send(agent, written_to("failed"))
    step = RunStep.objects.get()
    assert step.state == "FAILED" and "Job aborted" in step.error and "\n" not in step.error
    assert not Relationship.objects.exists()


def test_a_job_that_is_not_scanned_gets_its_account_and_its_gaps(agent):
    send(agent, written_to("scalar"), **{"Headwater-Namespace": f"arn:aws:glue:{REGION}:{ACCOUNT}"})
    job, gap = Job.objects.get(), Gap.objects.get()
    assert (job.name, job.kind, job.account, job.region) == ("Build-MartsV2", "external", ACCOUNT, REGION)
    assert (gap.target_column, "subquery" in gap.reason) == ("most", True)


def test_no_option_constant_or_credential_is_stored(agent):
    plan, event = written_to("after_union")
    plan["operations"]["reads"][0] |= {"inputSources": ["jdbc:mysql://u:hunter2@db/crm?x=hunter2:people"]}
    plan["operations"]["write"]["params"] = {"sfOption": "hunter2"}
    plan["expressions"]["constants"][0]["value"] = "hunter2"
    send(agent, (plan, event), (plan, event | {"timestamp": 5, "error": "No driver for jdbc:x://db?password=hunter2"}))
    assert Dataset.objects.filter(name="mysql://db:3306/crm.people").exists()
    assert "hunter2" not in str(
        [list(model.objects.values()) for model in (Event, ReaderState, RunStep, Dataset, Claim)]
    )


def spoil(*path, to):
    plan = holder = by_the_schema()
    for key in path[:-1]:
        holder = holder[key]
    holder[path[-1]] = to
    return plan


def test_a_bad_plan_or_event_is_refused_with_its_cause(agent):
    refused = {
        "cycle, through 'g'|cycle, through 'sort'": spoil("operations", "other", 1, "childIds", to=["sort"]),
        "cycle": spoil("expressions", "functions", 0, "childRefs", to=[{"__attrId": "b"}]),
        "does not define 'gone', which 'w'": spoil("operations", "write", "childIds", to=["gone"]),
        "does not define 'lost', which 'r'": spoil("operations", "reads", 0, "output", to=["lost"]),
        "does not define 'f', which 'b'": spoil("expressions", to={}),
        "defines 'a' twice": spoil("attributes", 1, "id", to="a"),
        "limit of 10,000 operations": spoil("operations", "other", to=[{}] * 10_001),
        "limit of 100,000 attributes": spoil("attributes", to=[{}] * 100_001),
        "version 1": spoil("operations", "write", "id", to=0),
        "`outputSource` must be": spoil("operations", "write", "outputSource", to={"x": {}}),
        "must be a UUID": spoil("id", to="7"),
        "must be a JSON object": [],
    }
    for causes, plan in refused.items():
        answer = post(agent, "execution-plans", plan)
        assert answer.status_code == 400 and any(cause in answer.json()["detail"] for cause in causes.split("|")), (
            causes
        )
    good = written_to("swapped")[1]
    for cause, events in {
        "list": good,
        "timestamp": [good, good | {"timestamp": 1e30}],
        "planId": [{"timestamp": 1}],
    }.items():
        answer = post(agent, "execution-events", events)
        assert answer.status_code == 400 and cause in answer.json()["detail"]
    assert not Event.objects.exists()


ODD = ("jdbc:x://]:t", "jdbc:x://\ue000\U000f0001:t", ["s3://b/\ue000\U000f0001/x"] * 30)


def places(value, path=()):
    for key, inner in value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ():
        yield (*path, key)
        yield from places(inner, (*path, key))


def test_any_part_of_a_plan_may_be_spoilt():
    outcomes = set()
    for path in places(by_the_schema()):
        for bad in (None, 1, "", "w", "g", "b", "CTERelationRef", "WithCTE", "Union", [], {}, [{}], ["a"], *ODD):
            try:
                tracing.trace(documents.plan(spoil(*path, to=bad)))
                outcomes.add("read")
            except InvalidEvent:
                outcomes.add("refused")
    assert outcomes == {"read", "refused"}
