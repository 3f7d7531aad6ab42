"""Finds the job that a row of any table belongs to."""

from __future__ import annotations

from collections import deque
from collections.abc import Collection
from functools import cache
from typing import Any

from django.db import models

from lineage.models import Artefact, Job
from lineage.models.text_columns import TextColumn
from lineage.purging.changes import Change


@cache
def path_to_job(model: type[models.Model]) -> str | None:
    """Returns the shortest chain of foreign keys to a job. A nullable key counts only if it leads straight there."""
    if model is Artefact:
        return "files__analysis__job"
    waiting: deque[tuple[Any, list[str]]] = deque([(model, [])])
    while waiting:
        reached, path = waiting.popleft()
        if reached is Job:
            return "__".join(path) or "pk"
        for field in reached._meta.fields:
            if field.related_model and (not field.null or (field.related_model is Job and not path)):
                waiting.append((field.related_model, [*path, field.name]))
    return None


def of_jobs(column: TextColumn, jobs: Collection[int]) -> models.QuerySet[Any]:
    path = path_to_job(column.model)
    return column.rows.filter(**{f"{path}__among": jobs}).distinct() if path else column.rows.none()


def jobs_of(change: Change) -> set[int]:
    path = path_to_job(change.column.model)
    return {job for rows in change.batches() for job in rows.values_list(path, flat=True) if job} if path else set()
