"""Provides the template tags that show runs and snapshots on the pages of jobs, datasets and ML models."""

from datetime import datetime
from typing import Any

from django import template
from django.db.models import Prefetch, QuerySet

from lineage.ingest.events.dataset_state import has_history, state_of
from lineage.models import Dataset, Job, Snapshot
from review.models import User
from review.runs.runs_api import runs_for, touching, with_datasets
from review.runs.snapshots_api import pins_for, snapshots_for, summary_of

register = template.Library()
register.filter(summary_of)
SHORT_LIST = 8


def history_of(node: Dataset, user: User) -> QuerySet[Snapshot]:
    snapshots = snapshots_for(user).filter(dataset=node).order_by("-committed_at", "-pk")
    return snapshots.prefetch_related(Prefetch("pins", pins_for(user).order_by("pk"), to_attr="pinned"))


@register.inclusion_tag("review/runs/of_job.html", takes_context=True)
def runs_of_job(context: template.Context, job: Job) -> dict[str, Any]:
    user = context["me"]
    return {"job": job, "runs": with_datasets(list(runs_for(user).filter(job=job)[:SHORT_LIST]), user)}


@register.inclusion_tag("review/runs/state.html", takes_context=True)
def current_state(context: template.Context, node: Dataset) -> dict[str, Any]:
    return {} if node.kind in Dataset.ASSETS else {"dataset": node, "state": state_of(node, context["me"].scope)}


@register.inclusion_tag("review/runs/of_dataset.html", takes_context=True)
def runs_of_dataset(context: template.Context, node: Dataset) -> dict[str, Any]:
    user, is_iceberg = context["me"], node.parameters.get("table_type", "").lower() == "iceberg"
    shown = {"dataset": node, "may": context["may"], "is_iceberg": is_iceberg}
    if not has_history(node):
        return shown
    return shown | {
        "runs": with_datasets(list(touching(runs_for(user), node)[:SHORT_LIST]), user, node),
        "snapshots": list(history_of(node, user)[:SHORT_LIST]),
    }


@register.inclusion_tag("review/runs/pins.html", takes_context=True)
def pins_of_model(context: template.Context, asset: dict[str, Any]) -> dict[str, Any]:
    pins = pins_for(context["me"]).filter(model=asset["id"]).order_by("-pk")
    return {"asset": asset, "may": context["may"], "pins": pins[:500]}


@register.filter
def lasted(start: datetime, end: datetime | None) -> str:
    if end is None:
        return "\N{EN DASH}"
    minutes, seconds = divmod(max(0, round((end - start).total_seconds())), 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours} h {minutes} min" if hours else f"{minutes} min {seconds} s" if minutes else f"{seconds} s"


@register.filter
def counted(snapshot: Snapshot, key: str) -> str:
    return "" if (count := snapshot.count(key)) is None else f"{count:,}"
