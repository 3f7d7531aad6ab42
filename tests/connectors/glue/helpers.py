from lineage import graph, store
from lineage.ingest import scans
from lineage.models import Relationship


def scan(source, **options):
    started = scans.start(source, "steward", queue=False, **options)
    scans.work(started.pk)
    started.refresh_from_db()
    return started


def counts(scan):
    assert scan.state == "done", scan.error
    return {name: getattr(scan, name) for name in ("analysed", "unchanged", "failed") if getattr(scan, name)}


def log(scan):
    return "\n".join(scan.lines.values_list("text", flat=True))


def worded(edge):
    ends = (".".join(filter(None, (edge[end]["dataset"], edge[end]["column"]))) for end in ("source", "target"))
    return " -> ".join(ends)


def edges(status="pending", **filters):
    """Value edges, by their words."""
    found = Relationship.objects.shown().filter(**{"status": status, "category": "value", **filters})
    return {worded(edge.to_json()): edge for edge in found}


def confirm_all():
    store.decide(Relationship.objects.filter(status="pending").values_list("pk", flat=True), "confirmed")
    graph.drain()


def copy(source, target, columns='"id"'):
    return f"spark.table({source}).select({columns}).write.saveAsTable({target})\n"
