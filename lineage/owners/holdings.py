"""Finds what some owners own, and the drift that reaches it."""

from collections.abc import Collection
from dataclasses import dataclass

from django.db.models import Q, QuerySet

from lineage.models import Accounts, Dataset, Dependent, Drift, Job
from lineage.owners.ownership import Owners, Ownership
from lineage.store.visibility import Visibility

NOBODY = "none"
"""The name that stands for having no owner."""


@dataclass(frozen=True, slots=True)
class Holdings:
    """Ids, with those of the jobs and datasets that have gone, since their removal concerns their owner."""

    jobs: list[int]
    datasets: list[int]
    """Assets are among them."""
    aliases: list[int]
    """The other names of those datasets."""
    names: Collection[str] = ()
    """All the names of the owners, in lower case."""

    @property
    def all_names(self) -> list[int]:
        return [*self.datasets, *self.aliases]

    def others(self, scope: Accounts) -> "Holdings":
        """Returns everything else in the scope."""
        jobs = Job.objects.within(scope).exclude(pk__among=self.jobs).values_list("pk", flat=True)
        datasets = Visibility(scope).nodes().exclude(pk__among=self.datasets).values_list("pk", flat=True)
        return _with_aliases(list(jobs), list(datasets), ())


def holdings(names: Collection[str], scope: Accounts, owners: Owners | None = None) -> Holdings:
    """Returns what the owners with these names own in the scope. A name need not stand for anyone known."""
    owners = owners or Owners()
    keys = {owners.directory.key(name) for name in names}

    def chosen(rows: QuerySet[Job] | QuerySet[Dataset], owned: dict[int, Ownership]) -> list[int]:
        unowned = [pk for pk in rows.values_list("pk", flat=True) if pk not in owned] if NOBODY in keys else []
        return [*(pk for pk, one in owned.items() if one.key in keys), *unowned]

    jobs, datasets = Job.objects.within(scope).listed(), Visibility(scope).nodes()
    held = chosen(jobs, owners.of_jobs(jobs)), chosen(datasets, owners.of_datasets(datasets))
    return _with_aliases(*held, owners.directory.spellings(keys))


def _with_aliases(jobs: list[int], datasets: list[int], names: Collection[str]) -> Holdings:
    aliases = Dataset.objects.filter(merged_into__among=datasets).values_list("pk", flat=True)
    return Holdings(jobs, datasets, list(aliases), names)


def drift_reaching(drifts: QuerySet[Drift], held: Holdings) -> QuerySet[Drift]:
    """Keeps the drift in what is held, and that on which it depended."""
    theirs = Q(job__among=held.jobs) | Q(dataset__among=held.all_names)
    return drifts.filter(theirs | Q(pk__in=Dependent.objects.filter(theirs).values("drift")))
