"""Finds the rows that a purge would change, without writing, and then applies the changes."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any

from django.db.models import Model, QuerySet
from django_q.models import Task

from lineage.models import Artefact, Dataset, Job, ModelReply, Receiver
from lineage.models.text_columns import Edit, TextColumn
from lineage.store.graph_names import republish
from lineage.store.text import digest

BATCH = 200


@dataclass(slots=True)
class Change:
    """A change to one column, in the rows with these ids."""

    column: TextColumn
    new_value: Callable[[Any], Any]
    ids: list[Any] = field(default_factory=list)

    def within(self, rows: QuerySet[Any]) -> Change:
        """Adds those of the rows whose value it would alter."""
        values = rows.order_by().values_list("pk", self.column.field.name).iterator(BATCH)
        self.ids += (pk for pk, value in values if self.new_value(value) != value)
        return self

    def batches(self) -> Iterator[QuerySet[Any]]:
        for start in range(0, len(self.ids), BATCH):
            yield self.column.rows.filter(pk__in=self.ids[start : start + BATCH]).order_by("pk")

    def jobs(self) -> set[int]:
        """Returns the ids of the jobs that the changed rows belong to."""
        if not (path := _path_to_job(self.column.model)):
            return set()
        return {job for rows in self.batches() for job in rows.values_list(path, flat=True) if job}


def rows_of_jobs(column: TextColumn, jobs: Collection[int]) -> QuerySet[Any]:
    path = _path_to_job(column.model)
    return column.rows.filter(**{f"{path}__among": jobs}).distinct() if path else column.rows.none()


def editing(column: TextColumn, edit: Edit) -> Change:
    return Change(column, partial(column.edited, edit=edit))


def apply(changes: Iterable[Change]) -> None:
    """Call it in a transaction. Each row is read again under its lock, so no other writer's change is lost."""
    for change in changes:
        name = change.column.field.name
        for rows in change.batches():
            for pk, value in [*rows.select_for_update(no_key=True).values_list("pk", name)]:
                new = change.new_value(value)
                if (change.column.model, name) == (Dataset, "name"):
                    _rename(Dataset.objects.get(pk=pk), new)
                change.column.rows.filter(pk=pk).update(**{name: new})


def drop_copies() -> None:
    """Deletes the cached results that were derived from the store, since they may repeat the text in other words."""
    ModelReply.objects.all().delete()
    Task.objects.all().delete()
    Receiver.objects.update(compared_at=None)  # each is sent the jobs that now read otherwise


def _rename(dataset: Dataset, name: str) -> None:
    """Makes the next scan find the dataset by its new name, and sends that name to Neo4j."""
    old, new = (digest(dataset.account, dataset.region, one, dataset.job_id) for one in (dataset.name, name))
    if not Dataset.objects.filter(key=new).exists():
        Dataset.objects.filter(key=old).update(key=new)
    republish(datasets=[dataset.pk])


@cache
def _path_to_job(model: type[Model]) -> str | None:
    """Returns the shortest chain of foreign keys to a job. A nullable key counts only if it leads straight there."""
    if model is Artefact:
        return "files__analysis__job"
    waiting: deque[tuple[Any, list[str]]] = deque([(model, [])])
    while waiting:
        reached, path = waiting.popleft()
        if reached is Job:
            return "__".join(path) or "pk"
        for key in reached._meta.fields:
            if key.related_model and (not key.null or (key.related_model is Job and not path)):
                waiting.append((key.related_model, [*path, key.name]))
    return None
