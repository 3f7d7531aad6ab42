"""Finds the open gaps with their costs, and gives the totals of the Overview page."""

from typing import Any

from django.db.models import Count, QuerySet, Sum
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from lineage.analysis.report import Json
from lineage.ingest import scans
from lineage.models import Drift, EdgeSummary, Gap, Job, Status
from lineage.models.relationships import GapQuerySet
from review.inventory import gap_costs
from review.models import User
from review.web.api import Api, Serializer
from review.web.report_serializers import GapSerializer, UnscannedSerializer
from review.workbench.queue import by_status

COSTLIEST = 8
CANDIDATES = 50


def open_gaps(user: User) -> GapQuerySet:
    return Gap.objects.within(user.scope).open()


def gaps_for(user: User) -> QuerySet[Gap]:
    """The open gaps, each with its cost."""
    return gap_costs.with_cost(open_gaps(user).shown(), user.scope)


class CostedGapSerializer(GapSerializer):
    cost = serializers.IntegerField(help_text="The edges that read what it covers.")

    def to_representation(self, instance: Any) -> Json:
        return {**instance.to_json(), "cost": instance.cost}


def overview_for(user: User) -> dict[str, Any]:
    summaries, gaps = EdgeSummary.objects.within(user.scope), open_gaps(user)
    waiting = summaries.filter(status=Status.PENDING).aggregate(jobs=Count("pk"), stale=Sum("changed"))
    heaviest = gap_costs.ids_by_stored_cost(gaps, user.scope)[:CANDIDATES]
    jobs = dict(
        Job.objects.within(user.scope).listed().filter(deleted_at=None).values_list("coverage").annotate(Count("pk"))
    )
    return {
        "jobs": {coverage: jobs.get(coverage, 0) for coverage in Job.Coverage.values},
        "edges": by_status(summaries),
        "jobs_waiting": waiting["jobs"],
        "stale": waiting["stale"] or 0,
        "drift": Drift.objects.within(user.scope).open().count(),
        "gaps": dict(gaps.values_list("cause").annotate(gaps=Count("pk")).order_by("-gaps", "cause")),
        "costliest_gaps": gap_costs.costliest_first(heaviest, user.scope)[:COSTLIEST],
        "unscanned": scans.unscanned(user.scope),
    }


class OverviewSerializer(Serializer):
    jobs = serializers.DictField(child=serializers.IntegerField(), help_text="By coverage.")
    edges = serializers.DictField(child=serializers.IntegerField(), help_text="By status.")
    jobs_waiting = serializers.IntegerField(help_text="Jobs with pending edges.")
    stale = serializers.IntegerField(help_text="Published edges whose code has changed.")
    drift = serializers.IntegerField()
    gaps = serializers.DictField(child=serializers.IntegerField(), help_text="By cause.")
    costliest_gaps = CostedGapSerializer(many=True)
    unscanned = UnscannedSerializer(many=True, help_text="Services whose jobs and readers may be missing.")


class Overview(Api):
    serializer_class = OverviewSerializer

    def get(self, request: Request) -> Response:
        """Counts jobs, edges, gaps and pending work."""
        return self.show(overview_for(self.user))
