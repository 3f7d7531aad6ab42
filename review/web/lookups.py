"""Finds the datasets, columns and accounts that a request names, within the caller's accounts."""

from lineage import store
from lineage.models import Column, Dataset, Job
from lineage.models.base import distinct
from review.models import User


def find_dataset(user: User, name_or_id: str) -> Dataset:
    """The store's refusals become a 404, or a 400 for an ambiguous name."""
    return store.find_dataset(name_or_id, user.scope)


def find_column(node: Dataset, name: str | None) -> str | None:
    """A mistyped column must not read as one that has no lineage."""
    if not name:
        return None
    column, known = name.strip().lower(), Column.objects.filter(dataset__in=node.all_names())
    if known.exists() and not known.filter(name=column).exists():
        raise store.Unknown(f"{node} has no known column {column}.")
    return column


def users_of_other_accounts(user: User) -> list[str]:
    """The names of those who have none of the user's accounts. They may have worked on a path that both use."""
    if user.scope is None:
        return []
    limited = User.objects.exclude(accounts=None).values_list("username", "accounts")
    return [name for name, accounts in limited if accounts is not None and user.scope.isdisjoint(accounts)]


def accounts_of(user: User) -> list[str]:
    return distinct(Job.objects.within(user.scope), "account")


def datasets_of(job: Job, user: User, *, writes: bool) -> list[Dataset]:
    accesses = job.accesses.filter(current=True, writes=writes).select_related("dataset__merged_into")
    return sorted({user.visibility.shown(access.dataset) for access in accesses}, key=lambda dataset: dataset.name)
