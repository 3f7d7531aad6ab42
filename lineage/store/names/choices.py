"""Describes datasets, columns and jobs as choices, each with a text that finds only it."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from django.db.models import Q

from lineage.analysis.field_paths import dotted
from lineage.models import Accounts, Dataset, Job
from lineage.store.errors import Choice
from lineage.store.visibility import Visibility

MOST_CHOICES = 20
RETIRED_ASSET = Q(kind__in=Dataset.ASSETS, missing_at__isnull=False)


class Place(NamedTuple):
    """A dataset, or one of its columns. The column may go on to a field, as `home.zip` does."""

    dataset: Dataset
    column: str | None = None

    def __str__(self) -> str:
        return dotted(self.dataset.name, self.column)


def is_retired_asset(dataset: Dataset) -> bool:
    return dataset.kind in Dataset.ASSETS and dataset.missing_at is not None


def place_choices(places: Sequence[Place], scope: Accounts) -> list[Choice]:
    named = Visibility(scope).nodes().filter(name__among={place.dataset.name for place in places})
    counts = Counter(named.exclude(RETIRED_ASSET).values_list("name", flat=True))
    choices = []
    for place in places:
        node, retired = place.dataset, is_retired_asset(place.dataset)
        alone = counts[node.name] == 1 and not retired and not node.name.isdecimal()
        kind = "column" if place.column else f"retired {node.kind}" if retired else node.kind
        choices.append(_choice(str(place), None if alone else node.pk, kind, node))
    return choices


def job_choices(jobs: Sequence[Job], scope: Accounts) -> list[Choice]:
    named = Job.objects.within(scope).filter(name__among={job.name for job in jobs})
    counts = Counter(named.values_list("name", flat=True))
    return [
        _choice(job.name, job.pk if counts[job.name] > 1 else None, "deleted job" if job.deleted_at else job.kind, job)
        for job in jobs
    ]


def _choice(name: str, id: int | None, kind: str, home: Dataset | Job) -> Choice:
    detail = " · ".join(filter(None, (kind, home.account, home.region)))
    return Choice(name, f"{name} #{id}" if id else name, detail)


def offering(sentence: str, choices: Sequence[Choice]) -> str:
    """Adds the choices to a refusal's sentence, for those who see only that."""
    return f"{sentence} Did you mean {' or '.join(choice.value for choice in choices)}?" if choices else sentence
