"""Reads another Headwater's export. Its edges are proposals, like any sender's, and are no evidence of a run."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import datetime
from typing import Any, NamedTuple

from django.utils import timezone

from lineage.analysis.openlineage import PRODUCER, Name
from lineage.analysis.report import VALUE_KINDS, Endpoint, Json, Kind
from lineage.models import Access, Analysis, Category, Claim, Dataset, Job, Origin, Relationship, Scope
from lineage.runtime.observations import Unreadable
from lineage.signals import proposed
from lineage.store.claims import identity_of, lodge, settle
from lineage.store.gaps import close_answered
from lineage.store.identity import add_columns, add_missing, identify, stored
from lineage.store.locks import lock_jobs, naming
from lineage.store.manual import asset_key
from lineage.store.merges import place_paths
from lineage.store.text import clipped, column_name, digest, storable

_REPORTER = {"origin": Origin.RUNTIME.value, "key": PRODUCER}


class _Stated(NamedTuple):
    source: Name
    source_column: str
    target: Name
    target_column: str
    kind: Kind
    origin: Origin
    confidence: float
    transformation: str


def is_export(event: Any) -> bool:
    match event:
        case {"job": {"facets": {"headwater": dict()}}}:
            return True
    return False


def adopt(event: Json, scope: Scope) -> Job:
    """An export states all of a job's edges, so it replaces earlier exports of that job, and nothing else."""
    try:
        time = datetime.fromisoformat(event["eventTime"]).astimezone(timezone.get_default_timezone())
        described = {_name(one): one["facets"] for one in (*event["inputs"], *event["outputs"])}
        identity = _job_identity(event["job"]["facets"]["headwater"], scope)
        stated = [edge for output in event["outputs"] for edge in _edges(output)]
        with naming():
            [job] = lock_jobs([Job.objects.get_or_create(**identity)[0].pk])
            if not job.analyses.filter(**_REPORTER, current=True, inputs__time__gt=time.timestamp()).exists():
                _replace(job, stated, _datasets(described, job, scope), time)
    except (LookupError, TypeError, AttributeError, ValueError, OverflowError):
        raise Unreadable("It has Headwater's facet, but is not as Headwater exports it.") from None
    return job


def _name(dataset: Json) -> Name:
    return Name(dataset["namespace"], dataset["name"])


def _text(holder: Json, key: str, size: int) -> str:
    return clipped(holder.get(key, "").strip(), size)


def _job_identity(given: Json, scope: Scope) -> Json:
    sizes = {"name": 512, "namespace": 255, "account": 64, "region": 64}
    identity = {"kind": Job.Kind(given["kind"]).value, **{key: _text(given, key, size) for key, size in sizes.items()}}
    if not identity["name"]:
        raise Unreadable("Its job has no name.")
    if scope is not None and identity["account"] not in scope:
        raise Unreadable("Its job is outside the sender's accounts.")
    return identity


def _edges(output: Json) -> Iterator[_Stated]:
    lineage = output["facets"]["lineage"]
    for target_column, entry in [("", lineage), *lineage["fields"].items()]:
        for use in entry["inputs"]:
            exact, source_column = use["headwater"], column_name(use.get("field"))
            kind, confidence = Kind(exact["kind"]), float(exact["confidence"])
            needs = (kind is not Kind.TABLE, kind in VALUE_KINDS)
            if (bool(source_column), bool(target_column)) != needs or not 0 <= confidence <= 1:
                raise ValueError(kind)
            text = "\n".join(step.get("description", "") for step in use.get("transformations", ()))
            places = _name(use), source_column, _name(output), column_name(target_column)
            yield _Stated(*places, kind, Origin(exact["origin"]), confidence, storable(text))


def _datasets(described: dict[Name, Json], job: Job, scope: Scope) -> dict[Name, Dataset]:
    drafts = {name: _draft(facets, job) for name, facets in described.items()}
    for added in (new := add_missing(drafts.values())):
        if added.kind in Dataset.ASSETS:  # it may be met as a source before its own event comes
            owner = {"kind": Job.Kind.ASSET, "name": f"{added.kind} {added.name}"}
            added.job = Job.objects.get_or_create(
                **_job_identity(owner | {"account": added.account, "region": added.region}, scope)
            )[0]
            added.save(update_fields=["job"])
    place_paths([added for added in new if added.kind == Dataset.Kind.PATH])
    found = stored(draft.key for draft in drafts.values())
    return {name: found[draft.key] for name, draft in drafts.items()}


def _draft(facets: Json, job: Job) -> Dataset:
    """What it says of a dataset counts only where the dataset is new."""
    given = facets["headwater"]
    name, account, region = _text(given, "name", 1100), _text(given, "account", 64), _text(given, "region", 64)
    if not name:
        raise Unreadable("One of its datasets has no name.")
    if (kind := given["kind"]) in Dataset.ASSETS:
        name, url = clipped(name, 400), _text(given, "url", 1100)
        draft = Dataset(
            key=asset_key(kind, name, account, region), kind=kind, name=name, account=account, region=region
        )
        draft.location = url if url.lower().startswith(("http://", "https://")) else ""  # pages link to it
    else:
        draft = identify(Endpoint(name, None, account, region), job.account, job.region, job)
    draft.purpose = _text(facets.get("documentation", {}), "description", 8000)
    draft.owner = _text(facets.get("ownership", {"owners": [{}]})["owners"][0], "name", 255)
    return draft


def _replace(job: Job, stated: list[_Stated], datasets: dict[Name, Dataset], time: datetime) -> None:
    now = timezone.now()
    job.analyses.filter(**_REPORTER, current=True).update(current=False)
    analysis = Analysis.objects.create(job=job, **_REPORTER, inputs={"time": time.timestamp()}, created_at=now)
    Claim.objects.filter(relationship__job=job, **_REPORTER).delete()
    # An edge that is known here may be our own, come back: as a claim it would keep itself alive.
    others = job.relationships.live().filter(claims__isnull=False).select_related("source", "target")
    taken, claims = {identity_of(one) for one in others}, []
    for edge in stated:
        draft = Relationship(
            source=datasets[edge.source],
            source_column=edge.source_column,
            target=datasets[edge.target],
            target_column=edge.target_column,
            category=Category.of(edge.kind).value,
        )
        if (identity := identity_of(draft)) not in taken:
            taken.add(identity)
            claims.append((draft, _claim(edge, analysis, time)))
    add_columns(
        column
        for draft, _ in claims
        for column in ((draft.source.pk, draft.source_column), (draft.target.pk, draft.target_column))
    )
    used = {end for draft, _ in claims for end in ((draft.source.pk, False), (draft.target.pk, True))}
    job.accesses.filter(**_REPORTER).update(current=False)
    Access.objects.bulk_create(
        [Access(job=job, **_REPORTER, dataset_id=dataset, writes=writes) for dataset, writes in sorted(used)],
        update_conflicts=True,
        unique_fields=["job", "origin", "key", "dataset", "writes"],
        update_fields=["current"],
    )
    lodge(job, claims, now)
    settled = settle(job, now)
    close_answered([job.pk], now)
    if settled.proposed:
        proposed.send(Relationship, job=job, relationships=settled.proposed)


def _claim(edge: _Stated, analysis: Analysis, time: datetime) -> Claim:
    return Claim(
        **_REPORTER,
        analysis=analysis,
        kind=edge.kind.value,
        fingerprint=digest(PRODUCER, edge.kind.value),
        confidence=edge.confidence,
        reasons=[f"Another Headwater's export states it, with the origin {edge.origin}."],
        transformation=edge.transformation,
        evidence=[{"producer": PRODUCER, "run": "", "step": "", "at": time.isoformat()}],
        seen_at=time,
    )
