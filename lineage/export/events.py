"""Builds one OpenLineage event for each job, which states all of the job's published edges."""

import json
import uuid
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib.metadata import version

from django.db.models import QuerySet
from django.utils import timezone

from lineage.analysis.report import Endpoint, Json, Kind
from lineage.analysis.reporting.openlineage import Flow, Name, event_of, facet, glue_namespace, identify, schema_url
from lineage.export import aws_events, datahub_events
from lineage.models import Accounts, Column, Dataset, Job, Publication, Receiver
from lineage.owners import Owners
from lineage.store.text import digest
from lineage.store.visibility import Visibility

JOBS_AT_ONCE = 50
OWN_NAMESPACE = "headwater"  # for what the specification has no name for


@dataclass(frozen=True, slots=True)
class Audience:
    """The kind of receiver that the events are for, and what it may see."""

    kind: str = Receiver.Kind.JOB_EVENTS
    scope: Accounts = None
    expressions: bool = True

    def sees(self, holder: Job | Dataset) -> bool:
        """As in the graph: a URI has no account, and is seen with the job that uses it."""
        if self.scope is None or isinstance(holder, Job):
            return self.scope is None or holder.account in self.scope
        if holder.job and holder.job.account not in self.scope:  # a placeholder is named for its job
            return False
        return not holder.account or holder.account in self.scope


def json_lines(jobs: QuerySet[Job], audience: Audience) -> Iterator[str]:
    """Yields JSON Lines, in bounded memory. A job with nothing published has no line."""
    remaining = jobs.filter(pk__in=Job.objects.within(audience.scope)).defer("definition").order_by("pk")
    encode = aws_events.encoded if audience.kind in Receiver.IN_AWS else json.dumps
    batch = list(remaining[:JOBS_AT_ONCE])
    while batch:
        for event in job_events(batch, audience):
            if event["outputs"]:
                yield from (f"{encode(part)}\n" for part in for_receiver(event, audience.kind))
        batch = list(remaining.filter(pk__gt=batch[-1].pk)[:JOBS_AT_ONCE])


def job_events(jobs: Sequence[Job], audience: Audience) -> Iterator[Json]:
    """Yields an event for each job, in order. The same lineage always gives the same event, except for its time."""
    now = timezone.now()  # before the reading, so that of two events the later one never holds the older lineage
    published = Publication.objects.at().filter(relationship__job__among=[job.pk for job in jobs if audience.sees(job)])
    ends = ("job", "source", "source_column", "target", "target_column")
    details = ("kind", "origin", "confidence", "transformation", "via")
    fields = [*(f"relationship__{name}" for name in ends), *(f"revision__{name}" for name in details)]
    rows = list(published.values_list(*fields))
    datasets = _Datasets({row[at] for row in rows for at in (1, 3)}, audience.scope)
    flows: dict[int, dict[tuple[object, ...], Flow]] = defaultdict(dict)
    nodes: dict[int, dict[Name, Dataset]] = defaultdict(dict)
    for job, source, source_column, target, target_column, kind, origin, confidence, text, via in sorted(rows):
        if source not in datasets.named or target not in datasets.named:
            continue
        (source_name, source_node), (target_name, target_node) = datasets.named[source], datasets.named[target]
        if audience.sees(source_node) and audience.sees(target_node):
            places = source_name, source_column, target_name, target_column
            flow = Flow(*places, Kind(kind), origin, confidence, text if audience.expressions else "", via)
            flows[job].setdefault((*places, "" if target_column else kind), flow)  # a merge can make two edges one
            nodes[job] |= {source_name: source_node, target_name: target_node}
    for one in jobs:
        event = event_of(_job(one), sorted(flows[one.pk].values()), now)
        datasets.describe(event, nodes[one.pk], list(flows[one.pk].values()))
        yield event


def for_receiver(job_event: Json, kind: str) -> list[Json]:
    """Adapts an event to the receiver. Marquez keeps column lineage only for runs, and the others take only runs."""
    if kind == Receiver.Kind.JOB_EVENTS:
        return [job_event]
    if kind in Receiver.IN_AWS:
        return [_as_run(part, kind) for part in aws_events.parts(job_event, kind)]
    return [_as_run(datahub_events.adapted(job_event) if kind == Receiver.Kind.DATAHUB else job_event, kind)]


def _as_run(job_event: Json, kind: str) -> Json:
    # DataHub files a job under its engine, and fails on an event that has none.
    facets = facet("processing_engine", name="headwater", version=version("headwater"))
    if kind == Receiver.Kind.DATAZONE:
        facets |= aws_events.DATAZONE_RUN_FACETS
    run = {"runId": str(uuid.uuid5(uuid.NAMESPACE_URL, digest(job_event))), "facets": facets}
    return job_event | {"schemaURL": schema_url("RunEvent"), "eventType": "COMPLETE", "run": run}


def name_of(node: Dataset) -> Name:
    if node.arn:
        *place, resource = node.arn.split(":", 5)
        return Name(":".join(place), resource)
    if node.kind in Dataset.ASSETS:
        return Name(OWN_NAMESPACE, f"{node.account}/{node.region}/{node.kind}/{node.name}")
    if node.job and node.kind == Dataset.Kind.PLACEHOLDER:  # else a receiver would merge those of different jobs
        return Name(OWN_NAMESPACE, f"{node.job.account}/{node.job.region}/job/{node.job.name}/{node.name}")
    if node.kind == Dataset.Kind.EXTERNAL and "://" not in node.name:
        namespace, _, name = node.name.partition("/")
        return Name(namespace, name or "/")
    return Name(**identify(Endpoint(node.name), node.account, node.region))


def _job(job: Job) -> Json:
    name = job.name if job.kind in (Job.Kind.GLUE, Job.Kind.EXTERNAL) else f"{job.kind}/{job.name}"
    identity = {field: getattr(job, field) for field in ("kind", "name", "namespace", "account", "region")}
    namespace = job.namespace or glue_namespace(job.account, job.region)
    return {"namespace": namespace, "name": name, "facets": facet("headwater", **identity)}


class _Datasets:
    """The nodes that some datasets stand for, with their names and columns."""

    def __init__(self, ids: set[int], scope: Accounts) -> None:
        found = Dataset.objects.filter(pk__among=ids).select_related("job", "merged_into").defer("job__definition")
        node_of = Visibility(scope).node
        self.named = {dataset.pk: (name_of(own), own) for dataset in found if (own := node_of(dataset))}
        """Leaves out a dataset that has no name inside the scope."""
        self._types: dict[int, dict[str, str]] = defaultdict(dict)
        nodes = {node.pk for _, node in self.named.values()}
        self._owners = Owners().of_datasets(nodes)
        listed = Column.objects.filter(dataset__among=nodes, position__isnull=False).order_by("position")
        for node, column, type in listed.values_list("dataset", "name", "type"):
            self._types[node][column] = type

    def describe(self, event: Json, nodes: dict[Name, Dataset], flows: Sequence[Flow]) -> None:
        used: dict[Name, set[str]] = defaultdict(set)
        for flow in flows:
            for name, column in ((flow.source, flow.source_column), (flow.target, flow.target_column)):
                if column:
                    used[name].add(column)
        for entry in (*event["inputs"], *event["outputs"]):
            name = Name(entry["namespace"], entry["name"])
            entry["facets"] = self._facets(nodes[name], used[name]) | entry.get("facets", {})

    def _facets(self, node: Dataset, used: set[str]) -> Json:
        address = {"url": node.location} if node.arn or node.kind in Dataset.ASSETS else {}
        address |= {"arn": node.arn} if node.arn else {}
        facets = facet("headwater", kind=node.kind, name=node.name, account=node.account, region=node.region, **address)
        # Marquez drops an edge whose column is not in the schema.
        types = self._types[node.pk]
        if columns := [*types, *sorted(used - types.keys())]:
            fields = [{"name": name, **({"type": types[name]} if types.get(name) else {})} for name in columns]
            facets |= facet("schema", fields=fields)
        if node.kind == Dataset.Kind.TABLE and node.location:  # which is what Spark calls it
            location = {**identify(Endpoint(node.location), None, None), "type": "LOCATION"}
            facets |= facet("symlinks", identifiers=[location])
        if node.purpose:
            facets |= facet("documentation", description=node.purpose)
        if ownership := self._owners.get(node.pk):
            facets |= facet("ownership", owners=[{"name": ownership.shown}])
        return facets
