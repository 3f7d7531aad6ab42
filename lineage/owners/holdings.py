"""Finds what some owners own, and the drift that reaches it."""

from collections.abc import Collection
from dataclasses import dataclass

from django.db.models import Q, QuerySet

from lineage.models import Accounts, Dataset, Dependent, Drift, Job
from lineage.owners.ownership import Owners
from lineage.store.visibility import Visibility


@dataclass(frozen=True, slots=True)
class Holdings:
    """Ids, with those of the jobs and datasets that have gone, since their removal concerns their owner."""

    jobs: list[int]
    datasets: list[int]
    """Assets are among them."""
    aliases: list[int]
    """The other names of those datasets."""

    @property
    def all_names(self) -> list[int]:
        return [*self.datasets, *self.aliases]


def holdings(names: Collection[str], scope: Accounts, owners: Owners | None = None) -> Holdings:
    """Returns what the owners with these names own in the scope. A name need not stand for anyone known."""
    owners = owners or Owners()
    keys = {owners.directory.key(name) for name in names}
    jobs = owners.of_jobs(Job.objects.within(scope).listed())
    datasets = owners.of_datasets(Visibility(scope).nodes())
    owned = [pk for pk, one in datasets.items() if one.key in keys]
    aliases = Dataset.objects.filter(merged_into__among=owned).values_list("pk", flat=True)
    return Holdings([pk for pk, one in jobs.items() if one.key in keys], owned, list(aliases))


def drift_reaching(drifts: QuerySet[Drift], held: Holdings) -> QuerySet[Drift]:
    """Keeps the drift in what is held, and that on which it depended."""
    theirs = Q(job__among=held.jobs) | Q(dataset__among=held.all_names)
    return drifts.filter(theirs | Q(pk__in=Dependent.objects.filter(theirs).values("drift")))
