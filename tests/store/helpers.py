"""Reports written by hand: `edge("raw.orders:amount", "mart.sales:revenue")`."""

import hashlib

from lineage import store
from lineage.analysis.bundle import Table
from lineage.analysis.gap_codes import Cause, GapCode
from lineage.analysis.report import Edge, Endpoint, Gap, Kind, Output, Quote, Report
from lineage.analysis.sandbox import SourceFile
from lineage.models import Job, Publication, Relationship

ACCOUNT, OTHER, REGION = "111111111111", "222222222222", "eu-west-1"
SCRIPT = "s3://etl/job.py"


def end(text):
    """`dataset`, `dataset:column`, and either with `@account`."""
    text, _, account = text.partition("@")
    dataset, _, column = text.replace("://", "\t").partition(":")
    return Endpoint(dataset.replace("\t", "://"), column or None, account or None, REGION if account else None)


def edge(source, target, kind=None, fingerprint="", line=1, confidence=0.9, transformation=""):
    source, target = end(source), end(target)
    kind = Kind(kind or ("calculation" if target.column else "filter" if source.column else "table"))
    quote = Quote(SCRIPT, line, line, "select")
    return Edge(source, target, kind, confidence, (quote,), fingerprint=fingerprint, transformation=transformation)


def gap(target=None, reason="Not known.", cause=Cause.CODE, sources=(), subject=""):
    return Gap(target and end(target), reason, GapCode.general(cause), (), tuple(map(end, sources)), subject)


def output(dataset, *columns, complete=True, location=None):
    """Columns are `name` or `name type`."""
    named = tuple((*column.split(), None)[:2] for column in columns)
    return Output(end(dataset), named, complete, location, (Quote(SCRIPT, 9, 9, "write"),))


def table(name, *columns, location=None):
    return Table(*name.split("."), tuple((*column.split(), "string")[:2] for column in columns), location=location)


def job(name="load", account=ACCOUNT):
    return Job.objects.get_or_create(account=account, region=REGION, name=name)[0]


def report(*parts, name="load", failed=False, reads=()):
    edges, gaps, outputs = (tuple(part for part in parts if isinstance(part, kind)) for kind in (Edge, Gap, Output))
    return Report(name, tuple(reads), (), edges, gaps, outputs, failed)


def record(*parts, name="load", account=ACCOUNT, code="select", script=SCRIPT, failed=False, reads=(), **options):
    file = SourceFile(script, hashlib.sha256(code.encode()).hexdigest(), code)
    arguments = options.pop("arguments", {})
    provenance = store.Provenance([file], (), arguments, kept_arguments=arguments, inputs=options.pop("inputs", {}))
    return store.record(
        job(name, account), report(*parts, name=name, failed=failed, reads=reads), provenance, **options
    )


def publish(*parts, **options):
    recorded = record(*parts, **options)
    store.decide(recorded.proposed, "confirmed")
    return recorded.proposed


def dataset(name):
    return store.find_dataset(name, None)


def label(relationship):
    ends = (
        (relationship.source.node, relationship.source_column),
        (relationship.target.node, relationship.target_column),
    )
    return " > ".join(f"{node}:{column}" if column else node.name for node, column in ends)


def statuses():
    return {label(relationship): relationship.status for relationship in Relationship.objects.shown()}


def published(at=None):
    return sorted(label(publication.relationship) for publication in Publication.objects.at(at))
