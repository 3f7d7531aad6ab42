"""Runs suggest hints, and contradict them."""

from lineage import hints
from lineage.models import Event, Hint
from tests.hints.helpers import SSM, argument, causes, export, gap_of, post, targets
from tests.ingest.events.helpers import ORDERS, data, event, send
from tests.store.helpers import OTHER


def ran(job, inputs=(), outputs=(), scope=None, run="r1", **facets):
    sent = event(job.name, inputs=inputs, outputs=outputs, run=run, **facets)
    sent["job"]["namespace"] = f"arn:aws:glue:{job.region}:{job.account}"
    send(sent, scope=scope)
    hints.analyse_waiting()


def suggested(client):
    return client.get("/api/v1/hints/?state=suggested").json()["results"]


def with_schema(uri, *names):
    return data(uri, schema={"fields": [{"name": name, "type": "string"} for name in names]})


def test_a_schema_facet_is_suggested_and_a_later_one_contradicts_it(load, steward):
    job = load("copy", 'spark.read.json("s3://in/people").write.parquet("s3://lake/mid")')
    for run in ("r1", "r2"):
        ran(job, [with_schema("s3://in/people", "id", "name")], run=run)
    [hint] = suggested(steward)
    assert (hint["summary"], hint["suggested_by"], targets()) == ("id, name", "run", set())
    assert post(steward, f"{hint['id']}/accept/", 200)["author"] == "steward"
    assert targets() == {"s3://lake/mid.id*", "s3://lake/mid.name*"}

    wider = with_schema("s3://in/people", "id", "name", "email")
    ran(job, [with_schema("s3://in/people", "id")], run="r3")
    ran(load("foreign", "print(1)", account=OTHER), [wider], run="r4", scope=[OTHER])
    assert not Hint.objects.get(pk=hint["id"]).contradiction
    ran(job, [wider], run="r5")
    assert Hint.objects.get(pk=hint["id"]).contradiction == "A run showed columns that the hint lacks: email."
    assert (targets(), causes()) == (set(), {("copy", "no_schema:s3://in/people")})
    post(steward, f"{suggested(steward)[0]['id']}/accept/", 200)
    assert len(targets()) == 3 and Hint.objects.active().count() == 1


def test_values_are_suggested_from_arguments_and_names_and_a_dismissed_one_stays_away(load, steward):
    by_name, by_argument = load("named", export(SSM, "a")), load("given", export(argument("TIER"), "b"))
    for tier in ("gold", "tin"):
        ran(by_name, [ORDERS], [data(f"s3://lake/{tier}/a"), data("s3://lake/other/z")], run=tier)
    given = {"parameters": [{"key": "TIER", "value": "lead"}, {"key": "CUSTOMER", "value": "someone"}]}
    ran(by_argument, [ORDERS], executionParameters=given)
    found = {hint["subject"]: hint for hint in suggested(steward)}
    assert {name: hint["values"] for name, hint in found.items()} == {"/app/tier": ["gold", "tin"], "--TIER": ["lead"]}
    assert post(steward, f"{found['--TIER']['id']}/withdraw/", 200)["state"] == "dismissed"
    ran(by_argument, [ORDERS], run="r2", executionParameters=given)
    assert len(suggested(steward)) == 1
    assert not Event.objects.filter(body__contains="someone").exists()


def test_a_run_that_writes_elsewhere_overrules_the_hint_for_its_job(load, steward):
    first, _ = load("first", export(SSM, "a")), load("second", export(SSM, "b"))
    hint = post(steward, gap=gap_of(first), values=["gold"])
    ran(first, [ORDERS], [data("s3://lake/gold/a"), data("s3://logs/first")])
    assert not Hint.objects.get().contradiction
    ran(first, [ORDERS], [data("s3://lake/tin/a")], run="r2")
    assert "used s3://lake/tin/a" in Hint.objects.get(pk=hint["id"]).contradiction
    assert targets() == {"s3://lake/{tier}/a.id", "s3://lake/gold/b.id*"}
