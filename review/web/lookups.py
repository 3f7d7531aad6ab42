"""Finds the datasets, columns, jobs and accounts that a request names, within the caller's accounts."""

from collections.abc import Iterable

from lineage import store
from lineage.models import Dataset, Job, Source
from lineage.models.base import distinct
from review.models import User
from review.web.errors import in_field


def find_dataset(user: User, name_or_id: str) -> Dataset:
    """For what applies to a whole dataset. The store's refusals become a 404, or a 400 for an ambiguous name."""
    return store.find_dataset(name_or_id, user.scope)


def find_place(user: User, dataset: str, column: str | None = None, *, prefix: str = "") -> store.Place:
    """Reads the inputs `dataset` and `column`, whose names may have a prefix. The first may name the column too."""
    with in_field(f"{prefix}dataset"):
        place = store.find_place(dataset, user.scope)
    with in_field(f"{prefix}column"):
        named = find_column(user, place.dataset, column)
        if named and place.column and named != place.column:
            raise store.Refused(f"Two columns are named: {place.column} and {named}. Give one.")
    return store.Place(place.dataset, named or place.column)


def find_column(user: User, node: Dataset, name: str | None) -> str | None:
    return store.find_column(node, name, user.scope) if name and name.strip() else None


def find_job(user: User, name_or_id: str) -> Job:
    return store.find_job(name_or_id, user.scope)


def users_of_other_accounts(user: User) -> list[str]:
    """The names of those who have none of the user's accounts. They may have worked on a path that both use."""
    if user.scope is None:
        return []
    limited = User.objects.exclude(accounts=None).values_list("username", "accounts")
    return [name for name, accounts in limited if accounts is not None and user.scope.isdisjoint(accounts)]


def accounts_of(user: User) -> list[str]:
    return distinct(Job.objects.within(user.scope), "account")


def unknown_accounts(given: Iterable[str] | None) -> list[str]:
    """Returns those of the account ids that no source, job or dataset has, and that may therefore be mistyped."""
    unknown = set(given or ())
    for model in (Source, Job, Dataset):
        unknown -= set(distinct(model.objects.filter(account__among=unknown), "account") if unknown else ())
    return sorted(unknown)


def datasets_of(job: Job, user: User, *, writes: bool) -> list[Dataset]:
    accesses = job.accesses.filter(current=True, writes=writes).select_related("dataset__merged_into")
    return sorted({user.visibility.shown(access.dataset) for access in accesses}, key=lambda dataset: dataset.name)
