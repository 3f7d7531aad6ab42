"""The API that counts what each owner owns, and what waits for them."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from lineage.models import Dataset, Drift, Gap, Job, Relationship, Status
from lineage.owners import NOBODY, Owners
from review.models import User
from review.web.api import Api, Serializer
from review.web.ownership import ME, owned_by
from review.web.paging import Position


@dataclass(slots=True)
class Census:
    """How many jobs, datasets and assets each owner has in a user's accounts."""

    counts: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    """By the owner's key, with `NOBODY` for those that have none."""
    unknown: dict[str, dict[str, Any]] = field(default_factory=dict)
    """The names that stand for nobody, with those that another source overrules."""


def _owned_rows(user: User) -> dict[str, Any]:
    nodes = user.visibility.nodes()
    return {
        "jobs": Job.objects.within(user.scope).listed().filter(deleted_at=None),
        "datasets": nodes.exclude(kind__in=Dataset.ASSETS),
        "assets": nodes.filter(kind__in=Dataset.ASSETS, missing_at=None),
    }


def census(user: User) -> Census:
    found, owners = Census(), Owners()
    for type, rows in _owned_rows(user).items():
        owned = owners.of_jobs(rows) if type == "jobs" else owners.of_datasets(rows)
        found.counts[NOBODY][type] += rows.count() - len(owned)
        for ownership in owned.values():
            found.counts[ownership.key][type] += 1
            for one in {one.key: one for one in (*ownership.overruled, ownership) if one.owner is None}.values():
                first = {"name": one.name, "reason": one.reason, "jobs": 0, "datasets": 0, "assets": 0}
                found.unknown.setdefault(one.key, first)[type] += 1
    found.unknown = dict(sorted(found.unknown.items()))
    return found


def queue_of(user: User, name: str) -> dict[str, Any]:
    """Returns what the owner has, and what waits for them, each as a query."""
    rows: dict[str, Any] = _owned_rows(user) | {
        "pending": Relationship.objects.within(user.scope).filter(status=Status.PENDING),
        "gaps": Gap.objects.within(user.scope).open(),
        "drift": Drift.objects.within(user.scope).open(),
    }
    return {key: owned_by(some, user, name) for key, some in rows.items()}


class OwnerQuestion(Serializer):
    owner = serializers.CharField(max_length=256, default=ME, help_text="As in the lists' filter.")


class CountsSerializer(Serializer):
    jobs = serializers.IntegerField()
    datasets = serializers.IntegerField()
    assets = serializers.IntegerField()


class OwnerQueueSerializer(CountsSerializer):
    pending = serializers.IntegerField(help_text="Edges of their jobs, or into their datasets, that await review.")
    gaps = serializers.IntegerField()
    drift = serializers.IntegerField(help_text="Open drift in what they own, or upstream of it.")


class OwnerQueue(Api):
    serializer_class = OwnerQueueSerializer

    @extend_schema(parameters=[OwnerQuestion])
    def get(self, request: Request) -> Response:
        """Counts an owner's queue. `relationships/`, `gaps/` and `drift/` list it, with the same `owner`."""
        rows = queue_of(self.user, self.query(OwnerQuestion)["owner"])
        return self.show({key: some.count() for key, some in rows.items()})


class UnknownNameSerializer(CountsSerializer):
    name = serializers.CharField()
    reason = serializers.CharField(help_text="One place where it is given.")


class UnknownNamesSerializer(Serializer):
    results = UnknownNameSerializer(many=True)
    next = serializers.CharField(allow_null=True)


class UnknownNames(Api):
    serializer_class = UnknownNamesSerializer

    @extend_schema(parameters=[Position])
    def get(self, request: Request) -> Response:
        """The names that are given as owners and stand for no known person or team."""
        asked, names = self.query(Position), list(census(self.user).unknown.values())
        end = (start := asked.get("after", 0)) + asked["limit"]
        more = replace_query_param(request.build_absolute_uri(), "after", end) if end < len(names) else None
        return self.show({"results": names[start:end], "next": more})
