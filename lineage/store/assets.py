"""Adds and retires the assets that people declare: the dashboards, metrics and ML models that consume columns.

An asset that a scan finds is the same kind of dataset, with an ARN. Its job's reports make it and name it.
"""

from collections.abc import Iterable

from django.db import transaction
from django.utils import timezone

from lineage.analysis.report import Kind
from lineage.models import (
    Accounts,
    Claim,
    Dataset,
    ExportChange,
    Job,
    Relationship,
    Status,
)
from lineage.store.claims import identity_of, upsert_claims
from lineage.store.datasets import column_names
from lineage.store.drift import flag_retired_asset
from lineage.store.errors import Refused
from lineage.store.graph_names import republish
from lineage.store.identity import add_columns
from lineage.store.locks import lock_jobs, lock_names
from lineage.store.manual import draft_edge, manual_claim, refresh_manual_edges
from lineage.store.names.choices import is_retired_asset
from lineage.store.text import clipped, column_name, digest, storable
from lineage.store.withdrawing import retire_job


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
    scope: Accounts = None,
) -> tuple[Dataset, list[int]]:
    """Adds a dashboard, metric or model, or replaces `asset`. Returns it with its pending edges, to be decided.

    An asset is a dataset with a job of its own, so that all that follows edges reaches it.
    """
    if asset and asset.arn:
        raise Refused(f"Scans keep {asset} as it is in AWS, so only its owner and purpose can be edited here.")
    name = clipped(" ".join(name.split()), 400)
    if kind not in Dataset.ASSETS or not name:
        raise Refused(
            f"An asset needs a name and a kind, which is one of {', '.join(Dataset.ASSETS)}.",
            field="kind" if name else "name",
        )
    key = asset_key(kind, name, account, region)
    with lock_names():
        namesake = Dataset.objects.filter(key=key).exclude(pk=asset.pk if asset else 0).first()
        if namesake and (asset or not namesake.missing_at):
            verb = "has been" if namesake.missing_at else "is"
            raise Refused(f"There {verb} a {kind} called {namesake} already.", field="name")
        asset = asset or namesake or Dataset()
        [job] = lock_jobs([asset.job_id]) if asset.job_id else [Job(kind=Job.Kind.ASSET)]
        job.account, job.region, job.name, job.deleted_at = account, region, f"{kind} {name}", None
        job.save()
        asset.key, asset.kind, asset.name, asset.account, asset.region = key, kind, name, account, region
        asset.job, asset.missing_at, asset.location = job, None, clipped(url)
        asset.purpose, asset.owner = storable(purpose), clipped(owner, 255)
        asset.save()
        republish(datasets=[asset.pk], jobs=[job.pk])

        consumed = [(dataset, column_name(column)) for dataset, column in consumes]
        _check_sources(asset, {dataset for dataset, _ in consumed})
        add_columns((dataset.pk, column) for dataset, column in consumed)
        now, reason = timezone.now(), f"The {kind} {name} consumes it."
        claims = {}
        for dataset, column in consumed:
            for each in ["", *([column] if column else _columns_today(dataset, scope))]:
                how = Kind.DIRECT if each else Kind.TABLE
                draft = draft_edge(dataset, each, asset, each, how)
                automatic = not each and (dataset, "") not in consumed
                claims[identity_of(draft)] = draft, manual_claim(how, author, reason, now, automatic=automatic)
        Claim.objects.filter(relationship__job=job).delete()
        upsert_claims(job, list(claims.values()), now)
        job.drifts.open().update(ended_at=now)  # it was retired, and is back
        ExportChange.objects.create(job=job)  # its name may have changed, which needs no decision
        refresh_manual_edges(job, now)
        return asset, list(job.relationships.live().exclude(status=Status.CONFIRMED).values_list("pk", flat=True))


def _check_sources(asset: Dataset, sources: set[Dataset]) -> None:
    if asset in sources:
        raise Refused("An asset cannot consume itself.", field="consumes")
    for source in filter(is_retired_asset, sources):
        if not Relationship.objects.live().filter(source=source, target=asset).exists():
            raise Refused(f"{source} is retired.", field="consumes")


def _columns_today(dataset: Dataset, scope: Accounts) -> list[str]:
    """An asset that a person declared has the columns that it consumes."""
    if dataset.kind not in Dataset.ASSETS or dataset.arn:
        return column_names(dataset, scope=scope)
    edges = Relationship.objects.within(scope).live().filter(target=dataset).exclude(target_column="")
    return sorted(set(edges.values_list("target_column", flat=True)))


def asset_key(kind: str, name: str, account: str, region: str) -> str:
    return digest(account, region, name.lower(), kind)


def retire_asset(asset: Dataset) -> None:
    if asset.kind not in Dataset.ASSETS or asset.job_id is None:
        raise Refused(f"{asset} is not an asset.")
    if asset.arn and asset.kind != Dataset.Kind.MODEL:
        raise Refused(f"A scan retires {asset} when it has been deleted in AWS.")
    if asset.arn and asset.job:  # AWS never says that a model is out of use. Its next training brings it back.
        retire_job(asset.job)
        return
    with transaction.atomic():
        [job] = lock_jobs([asset.job_id])
        now = timezone.now()
        if not job.deleted_at:
            flag_retired_asset(asset, now)
        job.deleted_at = now
        job.save(update_fields=["deleted_at"])
        Dataset.objects.filter(pk=asset.pk).update(missing_at=now)
        refresh_manual_edges(job, now)
