"""Gives lists and answers their owners: the filter by owner, and the fields that say who owns a thing."""

from collections.abc import Iterable
from typing import Any, TypeVar

from django.db.models import Q, QuerySet
from django.db.models.functions import Lower
from rest_framework import serializers

from lineage import graph
from lineage.analysis.report import Json
from lineage.models import Accounts, Dataset, Drift, Job, Owner, Relationship
from lineage.owners import NOBODY, Holdings, Owners, Ownership, Source, drift_reaching, holdings
from lineage.owners.directory import name_key
from review.models import User
from review.web.access import caller
from review.web.api import Serializer
from review.web.filters import Text

ME = "me"
RESERVED = (ME, NOBODY)
Owned = TypeVar("Owned", Job, Dataset)


def names_for(user: User, name: str) -> list[str]:
    """`me` stands for the user and their teams."""
    if name_key(name) != ME:
        return [name]
    teams = Owner.objects.filter(members__name__iexact=user.username).values_list("name", flat=True)
    return [user.username, *teams, name]


def holdings_for(user: User, name: str) -> Holdings:
    """A page may ask several times, so the answer is kept for the request, as the user is."""
    known: dict[str, Holdings] = vars(user).setdefault("_holdings", {})
    if name not in known:
        known[name] = holdings(names_for(user, name), user.scope)
    return known[name]


class OwnerFilter(Text):
    """Keeps the jobs or datasets that an owner owns, or the edges, gaps or drift that concern those."""

    def __init__(self) -> None:
        super().__init__(help_text="Any name of an owner, `me` for you and your teams, or `none` for no owner.")

    def filter(self, rows: QuerySet[Any], name: str) -> QuerySet[Any]:
        return owned_by(rows, caller(self.parent.request), name) if name else rows


def owned_by(rows: QuerySet[Any], user: User, name: str) -> QuerySet[Any]:
    held = holdings_for(user, name)
    if rows.model in (Job, Dataset):
        return rows.filter(pk__among=held.jobs if rows.model is Job else held.datasets)
    job, target = Q(job__among=held.jobs), Q(target__among=held.all_names)
    if name_key(name) == NOBODY:  # what is in nobody's queue
        if rows.model is Drift:
            return rows.exclude(pk__in=drift_reaching(rows, held.others(user.scope)).values("pk"))
        rows = rows.filter(job, target | Q(target=None))
        return rows.filter(owner="") if rows.model is Relationship else rows
    if rows.model is Drift:
        return drift_reaching(rows, held)
    if rows.model is Relationship:  # an edge may have an owner of its own
        rows = rows.alias(own=Lower("owner"))
        target |= Q(own__in=held.names)
    return rows.filter(job | target)


def with_owners(rows: Iterable[Owned]) -> list[Owned]:
    """Sets each one's `ownership`, which is None if it has no owner."""
    listed, owners = list(rows), Owners()
    if listed:
        found = (owners.of_jobs if isinstance(listed[0], Job) else owners.of_datasets)([one.pk for one in listed])
        for one in listed:
            vars(one)["ownership"] = found.get(one.pk)
    return listed


def owners_of_items(items: Iterable[graph.Item], user: User, owners: Owners | None = None) -> list[Ownership | None]:
    """A column has its dataset's owner."""
    owners, ids = owners or Owners(), [(one.job_id, 0) if one.type == "job" else (0, one.dataset_id) for one in items]
    jobs = owners.of_jobs(_visible(Job, {job or 0 for job, _ in ids}, user.scope))
    datasets = owners.of_datasets(_visible(Dataset, {pk or 0 for _, pk in ids}, user.scope))
    return [jobs.get(job or 0) or datasets.get(dataset or 0) for job, dataset in ids]


def _visible(model: type[Job | Dataset], ids: set[int], scope: Accounts) -> set[int] | QuerySet[Any]:
    return ids if scope is None else model.objects.within(scope).filter(pk__among=ids)


class OwnershipSerializer(Serializer):
    name = serializers.CharField()
    id = serializers.IntegerField(allow_null=True, help_text="Null if the name stands for no known person or team.")
    kind = serializers.ChoiceField(Owner.Kind.values, allow_null=True)
    source = serializers.ChoiceField([source.value for source in Source])  # type: ignore[assignment]
    reason = serializers.CharField()

    def to_representation(self, instance: Ownership) -> Json:
        return instance.to_json()


class OwnerName(serializers.CharField):
    """A name that was set directly is given back as it was written."""

    def __init__(self) -> None:
        super().__init__(read_only=True, allow_blank=True, help_text="Empty if it has no owner.")

    def get_attribute(self, instance: Any) -> str:
        return owner_name((instance if isinstance(instance, dict) else vars(instance))["ownership"])


def owner_name(ownership: Ownership | None) -> str:
    return "" if ownership is None else ownership.shown


class OwnedSerializer(Serializer):
    """For what has been through `with_owners`."""

    owner = OwnerName()
    ownership = OwnershipSerializer(read_only=True, allow_null=True)


class WithOwners:
    """For the views of an `OwnedSerializer`."""

    def get_serializer(self, instance: Any = None, **options: Any) -> Any:
        if instance is not None:
            with_owners(instance if options.get("many") else [instance])
        return super().get_serializer(instance, **options)  # type: ignore[misc]
