"""Stores what people add by hand: edges, the assets that consume columns, tags and tag stops."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import datetime

from django.db import transaction
from django.utils import timezone

from lineage.analysis.report import INFLUENCE_KINDS, VALUE_KINDS, Endpoint, Kind
from lineage.models import (
    Access,
    Category,
    Claim,
    Column,
    Dataset,
    ExportChange,
    Gap,
    Job,
    Origin,
    Relationship,
    Revision,
    Scope,
    Status,
    Tag,
    TagInvalidation,
    TagStop,
    Verdict,
)
from lineage.store.claims import identity_of, relationships_of, upsert_claims
from lineage.store.datasets import add_datasets, save_accesses
from lineage.store.errors import Refused
from lineage.store.identity import add_columns, identify, node_id, stored
from lineage.store.locks import lock_jobs, lock_names
from lineage.store.revisions import refresh_edges
from lineage.store.text import clipped, column_name, digest, storable, tag_name


def dataset_named(name: str, job: Job) -> Dataset:
    """Returns the node that this name would have in the job's report, and adds it if it is new."""
    if not name.strip():
        raise Refused("A dataset needs a name.")
    dataset = identify(Endpoint(name), job.account, job.region, job)
    add_datasets([dataset])
    return stored([dataset.key])[dataset.key].node


def add_manual_edge(
    job: Job,
    source: Dataset,
    source_column: str | None,
    target: Dataset,
    target_column: str | None,
    kind: str,
    *,
    author: str,
    reason: str,
    closes: Gap | None = None,
) -> list[Relationship]:
    """Adds a person's claim. Returns the edge, and its table edge if that is new, for the caller to decide on."""
    draft = _draft(source, source_column, target, target_column, kind)
    if not reason.strip():
        raise Refused("A manual edge needs a reason.")
    if closes and closes.job_id != job.pk:
        raise Refused("The gap is another job's.")
    if closes and closes.target and closes.target.kind != Dataset.Kind.PLACEHOLDER:
        gap = Endpoint(closes.target.node.name, closes.target_column)
        if node_id(closes.target) != node_id(target) or closes.target_column not in ("", draft.target_column):
            raise Refused(f"The gap is on {gap}, so an edge that closes it has to end there.")
    with lock_names():
        add_columns([(source.pk, draft.source_column), (target.pk, draft.target_column)])
        [job] = lock_jobs([job.pk])
        if job.deleted_at:
            raise Refused(f"The job {job} has been deleted.")
        now = timezone.now()
        claims = [(draft, _claim(kind, author, reason, now, closes))]
        table = _draft(source, None, target, None, Kind.TABLE)
        live = {identity_of(one) for one in relationships_of(job) if one.status != Status.RETIRED}
        if identity_of(table) not in live | {identity_of(draft)}:
            claims.append((table, _claim(Kind.TABLE, author, reason, now, automatic=True)))
        upsert_claims(job, claims, now)
        _conclude(job, now)
        return [Relationship.objects.shown().get(pk=claim.relationship.pk) for _, claim in claims]


def withdraw_manual_edge(relationship: Relationship) -> list[Relationship]:
    """Withdraws a person's claim. Returns the edge, and its automatic table edge if no other manual edge needs it.

    Each is retired, unless another reporter claims it too.
    """
    with transaction.atomic():
        [job] = lock_jobs([relationship.job_id])
        if not relationship.claims.filter(origin=Origin.MANUAL).delete()[0]:
            raise Refused("Nobody added this edge by hand. Reject it instead.")
        manual = Claim.objects.filter(relationship__job=job, origin=Origin.MANUAL)
        ends = node_id(relationship.source), node_id(relationship.target)
        alongside = [
            claim
            for claim in manual.select_related("relationship__source", "relationship__target")
            if (node_id(claim.relationship.source), node_id(claim.relationship.target)) == ends
        ]
        needed = any(not claim.automatic and claim.relationship.status != Status.REJECTED for claim in alongside)
        automatic = [] if needed else [claim for claim in alongside if claim.automatic]
        manual.filter(pk__in=[claim.pk for claim in automatic]).delete()
        _conclude(job, timezone.now())
        withdrawn = [relationship, *(claim.relationship for claim in automatic)]
        # If a scan, a run or the model proposes one of them later, it needs a new decision.
        Revision.objects.filter(
            relationship__in=withdrawn,
            relationship__status=Status.RETIRED,
            origin=Origin.MANUAL,
            verdict=Verdict.CONFIRMED,
        ).update(verdict=Verdict.PENDING)
        return withdrawn


def save_asset(
    kind: str,
    name: str,
    *,
    account: str,
    region: str,
    consumes: Iterable[tuple[Dataset, str | None]],
    author: str,
    url: str = "",
    purpose: str = "",
    owner: str = "",
    asset: Dataset | None = None,
    scope: Scope = None,
) -> tuple[Dataset, list[int]]:
    """Adds a dashboard, metric or model, or replaces `asset`. Returns it with its pending edges, to be decided.

    An asset is a dataset with a job of its own, so that all that follows edges reaches it.
    """
    name = clipped(" ".join(name.split()), 400)
    if kind not in Dataset.ASSETS or not name:
        raise Refused(f"An asset needs a name and a kind, which is one of {', '.join(Dataset.ASSETS)}.")
    key = asset_key(kind, name, account, region)
    with lock_names():
        namesake = Dataset.objects.filter(key=key).exclude(pk=asset.pk if asset else 0).first()
        if namesake and (asset or not namesake.missing_at):
            raise Refused(f"There {'has been' if namesake.missing_at else 'is'} a {kind} called {namesake} already.")
        asset = asset or namesake or Dataset()
        [job] = lock_jobs([asset.job_id]) if asset.job_id else [Job(kind=Job.Kind.ASSET)]
        job.account, job.region, job.name, job.deleted_at = account, region, f"{kind} {name}", None
        job.save()
        asset.key, asset.kind, asset.name, asset.account, asset.region = key, kind, name, account, region
        asset.job, asset.missing_at, asset.location = job, None, clipped(url)
        asset.purpose, asset.owner = storable(purpose), clipped(owner, 255)
        asset.save()

        consumed = [(dataset, column_name(column)) for dataset, column in consumes]
        if any(dataset.pk == asset.pk for dataset, _ in consumed):
            raise Refused("An asset cannot consume itself.")
        add_columns((dataset.pk, column) for dataset, column in consumed)
        now, reason = timezone.now(), f"The {kind} {name} consumes it."
        claims = {}
        for dataset, column in consumed:
            for each in ["", *([column] if column else _columns_of(dataset, scope=scope))]:
                how = Kind.DIRECT if each else Kind.TABLE
                draft = _draft(dataset, each, asset, each, how)
                automatic = not each and (dataset, "") not in consumed
                claims[identity_of(draft)] = draft, _claim(how, author, reason, now, automatic=automatic)
        Claim.objects.filter(relationship__job=job).delete()
        upsert_claims(job, list(claims.values()), now)
        ExportChange.objects.create(job=job)  # its name may have changed, which needs no decision
        _conclude(job, now)
        return asset, list(job.relationships.live().exclude(status=Status.CONFIRMED).values_list("pk", flat=True))


def asset_key(kind: str, name: str, account: str, region: str) -> str:
    return digest(account, region, name.lower(), kind)


def retire_asset(asset: Dataset) -> None:
    if asset.kind not in Dataset.ASSETS or asset.job_id is None:
        raise Refused(f"{asset} is not an asset.")
    with transaction.atomic():
        [job] = lock_jobs([asset.job_id])
        job.deleted_at = now = timezone.now()
        job.save(update_fields=["deleted_at"])
        Dataset.objects.filter(pk=asset.pk).update(missing_at=now)
        _conclude(job, now)


@transaction.atomic
def add_tag(name: str, dataset: Dataset, column: str, author: str) -> Tag:
    column = column_name(column)
    if column not in _columns_of(dataset, listed=False):
        raise Refused(f"{dataset} has no column {column}." if column else "A tag goes on a column.")
    TagInvalidation.objects.create(name=_tag(name))
    return Tag.objects.get_or_create(name=_tag(name), dataset=dataset, column=column, defaults={"author": author})[0]


@transaction.atomic
def stop_tag(name: str, relationship: Relationship, reason: str, author: str) -> TagStop:
    """Records that the edge's current revision masks the data, so that the tag does not pass it."""
    if relationship.category != Category.VALUE:
        raise Refused("Tags flow only along value edges, so only those can stop one.")
    if not reason.strip():
        raise Refused("Stopping a tag needs a reason.")
    said = {"relationship": relationship, "reason": storable(reason), "author": author}
    TagInvalidation.objects.create(name=_tag(name))
    return TagStop.objects.update_or_create(name=_tag(name), revision_id=relationship.revision_id, defaults=said)[0]


@transaction.atomic
def remove_tagging(tagging: Tag | TagStop) -> None:
    TagInvalidation.objects.create(name=tagging.name)
    tagging.delete()


def _tag(name: str) -> str:
    if not 0 < len(name := tag_name(name)) <= 64:
        raise Refused("A tag's name has 1 to 64 characters.")
    return name


def _columns_of(dataset: Dataset, *, listed: bool = True, scope: Scope = None) -> list[str]:
    """Lists the dataset's columns under any of its names. With `listed`, the catalog's take precedence."""
    node = node_id(dataset)
    columns = list(Column.objects.within(scope).filter(dataset__in=[node, *Dataset.objects.filter(merged_into=node)]))
    current = [column for column in columns if listed and column.position is not None]
    return sorted({column.name for column in current or columns})


def _draft(
    source: Dataset, source_column: str | None, target: Dataset, target_column: str | None, kind: str
) -> Relationship:
    columns = column_name(source_column), column_name(target_column)
    if kind not in list(Kind):
        raise Refused(f"An edge's kind is one of {', '.join(Kind)}.")
    if (bool(columns[0]), bool(columns[1])) != (kind != Kind.TABLE, kind in VALUE_KINDS):
        needs = "no columns" if kind == Kind.TABLE else "a source column and "
        needs += "no target column" if kind in INFLUENCE_KINDS else "a target column" if kind in VALUE_KINDS else ""
        raise Refused(f"An edge of the kind {kind} has {needs}.")
    return Relationship(
        source=source,
        source_column=columns[0],
        target=target,
        target_column=columns[1],
        category=Category.of(kind).value,
    )


def _claim(
    kind: str, author: str, reason: str, now: datetime, closes: Gap | None = None, automatic: bool = False
) -> Claim:
    return Claim(
        origin=Origin.MANUAL,
        automatic=automatic,
        kind=str(kind),
        fingerprint=digest(Origin.MANUAL, kind),
        confidence=Origin.MANUAL.rules.confidence,
        reasons=["A person added it."],
        evidence=storable([{"person": author, "reason": reason}]),
        seen_at=now,
        closes=closes,
    )


def _conclude(job: Job, now: datetime) -> None:
    refresh_edges(job, now)
    claimed = job.relationships.live().filter(claims__origin=Origin.MANUAL).values_list("source", "target")
    used = {(dataset, writes) for ends in claimed for dataset, writes in zip(ends, (False, True), strict=True)}
    job.accesses.filter(origin=Origin.MANUAL).update(current=False)
    accesses = (Access(job=job, origin=Origin.MANUAL, dataset_id=pk, writes=writes) for pk, writes in sorted(used))
    save_accesses(accesses, keep_details=True)
