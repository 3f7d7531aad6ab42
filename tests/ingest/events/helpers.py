"""OpenLineage events written by hand, in the shapes that their producers give them."""

from datetime import UTC, datetime, timedelta

from lineage.connectors.spline import documents
from lineage.ingest.events import inbox, reconciliation
from lineage.ingest.events.recorder import Recorder
from lineage.models import Event, Relationship
from tests.store.helpers import ACCOUNT, REGION, label

GLUE = f"arn:aws:glue:{REGION}:{ACCOUNT}"
START = datetime.now(UTC).replace(microsecond=0) - timedelta(hours=2)
PLAN = "0c7a3f0e-5b7c-5d55-9d7e-3f2a1b4c5d6e"
IDENTITY, FILTER = ("DIRECT", "IDENTITY"), ("INDIRECT", "FILTER")


def data(uri, **facets):
    scheme, _, rest = uri.partition("://")
    authority, _, name = rest.partition("/")
    return {"namespace": f"{scheme}://{authority}", "name": name, "facets": facets}


def glue(name, namespace=GLUE, **facets):
    """As Spark names a catalog table: by its files, with a symlink."""
    link = {"namespace": namespace, "name": "table/" + name.replace(".", "/"), "type": "TABLE"}
    return data("s3://lake/" + name.replace(".", "/"), symlinks={"identifiers": [link]}, **facets)


def field(dataset, column, *steps):
    transformations = [{"type": type, "subtype": subtype} for type, subtype in steps]
    named = {"namespace": dataset["namespace"], "name": dataset["name"], "field": column}
    return named | ({"transformations": transformations} if steps else {})


def columns(dataset=(), **fields):
    return {"fields": {name: {"inputFields": sources} for name, sources in fields.items()}, "dataset": list(dataset)}


def event(name, type="COMPLETE", inputs=(), outputs=(), *, run="r1", minute=0, tool=None, sql=None, **run_facets):
    facets = {"jobType": {"integration": tool, "processingType": "BATCH"}} if tool else {}
    return {
        "eventTime": (START + timedelta(minutes=minute)).isoformat(),
        **({"eventType": type} if type else {}),
        **({"run": {"runId": run, "facets": run_facets}} if run else {}),
        "job": {"namespace": "prod", "name": name, "facets": facets | ({"sql": {"query": sql}} if sql else {})},
        "inputs": list(inputs),
        "outputs": list(outputs),
    }


def action(type="COMPLETE", inputs=(), outputs=(), *, app="load", run="a1", of="r1", **options):
    """One Spark action, as a child of its application's run."""
    parent = {"run": {"runId": of}, "job": {"namespace": "prod", "name": app}}
    name = f"{app}.execute_insert_into_hadoop_fs_relation_command.out"
    return event(name, type, inputs, outputs, run=run, tool="SPARK", parent=parent, **options)


ORDERS = glue("raw.orders")
SALES = glue("mart.sales", columnLineage=columns(revenue=[field(ORDERS, "amount", ("DIRECT", "AGGREGATION"))]))
TABLE_EDGE, COLUMN_EDGE = "raw.orders > mart.sales", "raw.orders:amount > mart.sales:revenue"


def send(*events, scope=None, failing=0):
    stored = inbox.accept("openlineage", events, "sender", scope)
    inbox.drain()
    read = list(Event.objects.filter(pk__in=[one.pk for one in stored]).order_by("pk"))
    assert len([one for one in read if one.state != "done"]) == failing, [one.note for one in read]
    return read


def spline(*errors, app="load", scope=None, minute=0, target="s3://lake/mart/sales"):
    """A plan that copies `amount`, and an event for each error, all of one write."""
    operations = {
        "write": {"id": "w", "outputSource": target, "childIds": ["r"]},
        "reads": [{"id": "r", "inputSources": ["s3://lake/raw/orders"], "output": ["a"]}],
    }
    plan = {"id": PLAN, "name": app, "operations": operations, "attributes": [{"id": "a", "name": "amount"}]}
    inbox.accept(documents.PLAN, [documents.plan(plan)], scope=scope)
    said = {"planId": PLAN, "timestamp": START.timestamp() * 1000 + minute * 60_000, "extra": {"appId": "app-1"}}
    inbox.accept(documents.EVENT, [documents.event(said | {"error": error}) for error in errors], scope=scope)
    inbox.drain()


def observe(observation):
    recorder = Recorder([observation], None)
    recorder.add(observation)
    recorder.flush()


def edges():
    return {label(one): one.kind for one in Relationship.objects.live().shown()}


def seen(job):
    job.refresh_from_db()
    found = [(label(one), one.seen) for one in reconciliation.edges_of(job)]
    assert len(found) == len(dict(found)), "One edge is there twice."
    return dict(found)
