"""Imports another Headwater's export. Its edges are proposals, like any sender's, and are no evidence of a run."""

from collections.abc import Iterator
from datetime import datetime

from django.utils import timezone

from lineage.analysis.report import VALUE_KINDS, Endpoint, Json, Kind, Via
from lineage.analysis.reporting.openlineage import PRODUCER, Flow, Name
from lineage.ingest.events.observations import InvalidEvent
from lineage.models import Access, Accounts, Analysis, Category, Claim, Dataset, Job, Origin, Relationship
from lineage.signals import analysed
from lineage.store.assets import asset_key
from lineage.store.chunks import chunks
from lineage.store.claims import identity_of
from lineage.store.datasets import add_datasets, add_new_columns, may_describe, save_accesses
from lineage.store.graph_names import republish
from lineage.store.identity import identify, resource_at, stored
from lineage.store.recording import add_claims
from lineage.store.text import clipped, column_name, digest, storable
from lineage.store.withdrawing import by_relationship, withdraw_claims

_REPORTER: Json = {"origin": Origin.RUNTIME.value, "key": PRODUCER}


def import_event(event: Json, scope: Accounts) -> Job:
    """An export states all of a job's edges, so it replaces earlier exports of that job, and nothing else."""
    try:
        time = datetime.fromisoformat(event["eventTime"]).astimezone(timezone.get_default_timezone())
        described = {_name(one): one["facets"] for one in (*event["inputs"], *event["outputs"])}
        identity = _job_identity(event["job"]["facets"]["headwater"], scope)
        stated = [edge for output in event["outputs"] for edge in _edges(output)]
        owners = {name: _owner(facets, scope) for name, facets in described.items()}
        if not described.keys() >= {edge.source for edge in stated}:
            raise LookupError
        for facets in described.values():  # all is checked before anything is stored
            _draft(facets, Job(**identity), scope)
    except (LookupError, TypeError, AttributeError, ValueError, OverflowError):
        raise InvalidEvent("It has Headwater's facet, but is not as Headwater exports it.") from None
    job = Job.objects.get_or_create(**identity)[0]
    if not job.analyses.filter(**_REPORTER, current=True, inputs__time__gt=time.timestamp()).exists():
        _replace(job, stated, _datasets(described, owners, job, scope), time, scope)
    return job


def _name(dataset: Json) -> Name:
    return Name(dataset["namespace"], dataset["name"])


def _text(holder: Json, key: str, size: int) -> str:
    return clipped(holder.get(key, "").strip(), size)


def _job_identity(given: Json, scope: Accounts) -> Json:
    sizes = {"name": 512, "namespace": 255, "account": 64, "region": 64}
    identity = {"kind": Job.Kind(given["kind"]).value, **{key: _text(given, key, size) for key, size in sizes.items()}}
    if not identity["name"]:
        raise InvalidEvent("Its job has no name.")
    if scope is not None and identity["account"] not in scope:
        raise InvalidEvent("Its job is outside the sender's accounts.")
    return identity


def _edges(output: Json) -> Iterator[Flow]:
    lineage = output["facets"]["lineage"]
    for target_column, entry in [("", lineage), *lineage["fields"].items()]:
        for use in entry["inputs"]:
            exact, source_column = use["headwater"], column_name(use.get("field"))
            kind, origin, confidence = Kind(exact["kind"]), exact["origin"], float(exact["confidence"])
            columns, needs = (bool(source_column), bool(target_column)), (kind is not Kind.TABLE, kind in VALUE_KINDS)
            if columns != needs or origin not in Origin.values or not 0 <= confidence <= 1:
                raise ValueError(kind)
            text = "\n".join(step.get("description", "") for step in use.get("transformations", ()))
            places = _name(use), source_column, _name(output), column_name(target_column)
            via = Via(exact["via"]).value if "via" in exact else ""
            yield Flow(*places, kind, origin, confidence, storable(text), via)


def _owner(facets: Json, scope: Accounts) -> Json | None:
    """Returns the job that owns a new asset, which may appear as a source before its own event arrives."""
    given = facets["headwater"]
    if (
        "arn" in given
        or given.get("kind") not in Dataset.ASSETS
        or stored([(asset := _draft(facets, None, scope)).key])
    ):
        return None
    named = {"kind": Job.Kind.ASSET, "name": f"{asset.kind} {asset.name}"}
    return _job_identity(named | {"account": asset.account, "region": asset.region}, scope)


def _datasets(
    described: dict[Name, Json], owners: dict[Name, Json | None], job: Job, scope: Accounts
) -> dict[Name, Dataset]:
    drafts = {name: _draft(facets, job, scope) for name, facets in described.items()}
    for name, owner in owners.items():
        if owner:
            drafts[name].job = Job.objects.get_or_create(**owner)[0]
    known = stored(draft.key for draft in drafts.values())
    add_datasets(draft for draft in drafts.values() if draft.key not in known)
    for draft in drafts.values():  # a resource keeps its ARN when it is renamed. A scan of our own knows better.
        if draft.arn and draft.key in known and may_describe(draft, scope):
            Dataset.objects.filter(key=draft.key, job=None).update(name=draft.name, location=draft.location)
            if known[draft.key].name != draft.name:
                republish(datasets=[known[draft.key].pk])
    found = stored(draft.key for draft in drafts.values())
    return {name: found[draft.key] for name, draft in drafts.items()}


def _draft(facets: Json, job: Job | None, scope: Accounts) -> Dataset:
    """The event's description counts only if the dataset is new and the sender may describe it."""
    given = facets["headwater"]
    name, account, region = _text(given, "name", 1100), _text(given, "account", 64), _text(given, "region", 64)
    if not name:
        raise InvalidEvent("One of its datasets has no name.")
    url = _text(given, "url", 1100)
    url = url if url.lower().startswith(("http://", "https://")) else ""  # pages link to it
    if "arn" in given:
        if not (draft := resource_at(_text(given, "arn", 1100))):
            raise InvalidEvent("One of its datasets has an ARN that is not QuickSight's or SageMaker's.")
        if may_describe(draft, scope):
            draft.name, draft.location = clipped(name, 400), url
    elif (kind := given["kind"]) in Dataset.ASSETS:
        name = clipped(name, 400)
        draft = Dataset(
            key=asset_key(kind, name, account, region), kind=kind, name=name, account=account, region=region
        )
        draft.location = url
    else:
        assert job
        draft = identify(Endpoint(name, None, account, region), job.account, job.region, job)
    if not may_describe(draft, scope):
        return draft
    draft.purpose = _text(facets.get("documentation", {}), "description", 8000)
    draft.owner = _text(facets.get("ownership", {"owners": [{}]})["owners"][0], "name", 255)
    return draft


def _replace(job: Job, stated: list[Flow], datasets: dict[Name, Dataset], time: datetime, scope: Accounts) -> None:
    said = {"inputs": {"time": time.timestamp()}, "created_at": timezone.now()}
    analysis, is_new = Analysis.objects.update_or_create(job=job, **_REPORTER, current=True, defaults=said)
    if is_new:
        analysed.send(Analysis)
    # An edge that is already known may be from our own export. Claiming it again would keep it from being retired.
    known = Claim.objects.filter(relationship__job=job)
    others = job.relationships.live().filter(pk__in=known.exclude(**_REPORTER).values("relationship"))
    taken, claims = {identity_of(one) for one in others.select_related("source", "target")}, []
    for edge in stated:
        draft = Relationship(
            source=datasets[edge.source],
            source_column=edge.source_column or "",
            target=datasets[edge.target],
            target_column=edge.target_column or "",
            category=Category.of(edge.kind).value,
        )
        if (identity := identity_of(draft)) not in taken:
            taken.add(identity)
            claims.append((draft, _claim(edge, analysis, time)))
    ends = [((draft.source, draft.source_column), (draft.target, draft.target_column)) for draft, _ in claims]
    add_new_columns((column for pair in ends for column in pair), scope)
    used = {end for draft, _ in claims for end in ((draft.source.pk, False), (draft.target.pk, True))}
    save_accesses(Access(job=job, **_REPORTER, dataset_id=dataset, writes=writes) for dataset, writes in sorted(used))
    kept = {(PRODUCER, edge) for edge in add_claims(job, claims).claimed.values()}
    withdraw_claims(job, by_relationship(known.filter(**_REPORTER), kept))
    accesses = job.accesses.filter(**_REPORTER, current=True).values_list("pk", "dataset", "writes")
    for part in chunks(pk for pk, *access in accesses if tuple(access) not in used):
        Access.objects.filter(pk__among=part).update(current=False)


def _claim(edge: Flow, analysis: Analysis, time: datetime) -> Claim:
    return Claim(
        **_REPORTER,
        analysis=analysis,
        kind=edge.kind.value,
        via=edge.via,
        fingerprint=digest(PRODUCER, edge.kind.value),
        confidence=edge.confidence,
        reasons=[f"It was imported from another Headwater, where its origin is {edge.origin}."],
        transformation=edge.transformation,
        evidence=[{"producer": PRODUCER, "run": "", "step": "", "at": time.isoformat()}],
        seen_at=time,
    )
