"""The API that lists gaps, singly or by root cause, and accepts them."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import asdict
from typing import Any

import django_filters
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest
from drf_spectacular.utils import extend_schema
from rest_framework.exceptions import ValidationError
from rest_framework.request import Request
from rest_framework.response import Response

from lineage.analysis.gap_codes import GapCode
from lineage.analysis.report import Json
from lineage.models import Gap, GapAcceptance, Job
from lineage.store.acceptances import accept_gaps, withdraw_acceptances
from review.gaps import serializers as shapes
from review.gaps.closing import closed_gaps, closings_of
from review.gaps.groups import Group, find_cause, ranked_groups
from review.gaps.remedies import title_of
from review.inventory import gap_costs
from review.inventory.gaps_api import open_gaps
from review.models import AuditEvent, User
from review.web.access import caller
from review.web.api import Api, validated
from review.web.filters import Flag, IdFilter, JobSystem, OneOf, Text, filtered
from review.web.name_filters import DatasetName, JobName, job_having
from review.web.ownership import OwnerFilter
from review.web.paging import RankPagination
from review.web.report_serializers import CAUSES


class GapFilter(django_filters.FilterSet):  # type: ignore[misc]
    job = JobName()
    job_id = IdFilter("job")
    q = Text(method="mentioning", help_text="Part of the reason, or of the job's name.")
    account = Text("job__account")
    system = JobSystem()
    owner = OwnerFilter()
    cause = OneOf(CAUSES)
    code = OneOf([code.value for code in GapCode])
    dataset = DatasetName("target", column="target_column")
    group = Text(method="grouped", help_text="The id of a group at /gap-groups/.")
    accepted = Flag(method="is_accepted")

    def mentioning(self, gaps: QuerySet[Gap], _: str, text: str) -> QuerySet[Gap]:
        return gaps.filter(caller(self.request).visibility.having("reason", text) | job_having(text))

    def grouped(self, gaps: QuerySet[Gap], _: str, id: str) -> QuerySet[Gap]:
        return gaps.filter(pk__among=[row.pk for row in find_cause(caller(self.request), id)[1]])

    def is_accepted(self, gaps: QuerySet[Gap], _: str, wanted: bool) -> QuerySet[Gap]:
        return gaps.filter(acceptance__isnull=not wanted)


def gaps_in_state(user: User, asked: Mapping[str, Any]) -> QuerySet[Gap]:
    state = validated(shapes.StateQuery, {"state": asked.get("state") or "open"})["state"]
    return closed_gaps(user) if state == "closed" else open_gaps(user)


def described(gaps: Collection[Gap]) -> list[Json]:
    """Each gap with its cost, if that was counted, and with who accepted or closed it."""
    closings = closings_of(gaps)
    accepted = GapAcceptance.objects.filter(gap__among=[gap.pk for gap in gaps])
    acceptances = {one.gap_id: {"by": one.author, "reason": one.reason, "at": one.at} for one in accepted}
    return [
        gap.to_json()
        | {
            "cost": vars(gap).get("cost"),
            "accepted": acceptances.get(gap.pk),
            "closed": asdict(closings[gap.pk]) if gap.pk in closings else None,
        }
        for gap in gaps
    ]


def groups_for(request: HttpRequest | Request) -> list[Group]:
    """The groups of the gaps that the query's filters match. Accepted gaps are left out unless it asks for them."""
    user, given = caller(request), request.GET.dict()
    asked = {name: value for name, value in given.items() if value and name in GapFilter.base_filters}
    among = set(filtered(GapFilter, request, open_gaps(user), asked).values_list("pk", flat=True)) if asked else None
    return ranked_groups(user, among, accepted=asked.get("accepted", "").lower() == "true")


class Gaps(Api):
    serializer_class = shapes.ListedGap
    filterset_class = GapFilter

    def get_queryset(self) -> QuerySet[Gap]:
        gaps: Any = gaps_in_state(self.user, self.request.query_params if self.request else {})
        return gap_costs.with_cost(gaps.shown(), self.user.scope)

    @extend_schema(parameters=[shapes.StateQuery], responses=shapes.ListedGap(many=True))
    def get(self, request: Request) -> Response:
        """The open gaps, or with `state=closed` the closed ones."""
        return self.get_paginated_response(
            described(self.paginate_queryset(self.filter_queryset(self.get_queryset())) or [])
        )


class Groups(Api):
    serializer_class = shapes.GapGroup
    filterset_class = GapFilter
    pagination_class = RankPagination
    queryset = Gap.objects.none()

    @extend_schema(responses=shapes.GapGroup(many=True))
    def get(self, request: Request) -> Response:
        """The open gaps by root cause, with the groups that hide most first."""
        groups: Any = groups_for(request)
        return self.get_paginated_response([group.to_json(self.user) for group in self.paginate_queryset(groups) or ()])


class AcceptanceApi(Api):
    def chosen(self, asked: Json, *, accepted: bool) -> tuple[dict[int, int], str]:
        """Returns the chosen gaps that are in this state, each with its job, and the title of their group."""
        if "group" in asked:
            cause, rows = find_cause(self.user, asked["group"])
            ids, title = {row.pk for row in rows}, title_of(cause)
        else:
            ids, title = set(asked["gaps"]), ""
        gaps = open_gaps(self.user).filter(pk__among=ids)
        if not title and (absent := ids.difference(gaps.values_list("pk", flat=True))):
            raise ValidationError({"gaps": f"There is no open gap {min(absent)} in your accounts."})
        return dict(gaps.filter(acceptance__isnull=not accepted).values_list("pk", "job")), title

    def audited(self, action: str, gaps: dict[int, int], title: str, reason: str) -> Response:
        """Writes a line for each job, as a decision does."""
        by_job = defaultdict(list)
        for pk, job_id in gaps.items():
            by_job[job_id].append(pk)
        for job in Job.objects.filter(pk__among=by_job).only("name", "account").order_by("pk"):
            count = len(by_job[job.pk])
            subject = f"{count:,} gap{'s' * (count > 1)} of {job}{title and f': {title}'}"
            AuditEvent.record(self.user, action, subject, account=job.account, comment=reason, gaps=by_job[job.pk])
        return Response({"gaps": len(gaps)})


class Accept(AcceptanceApi):
    @extend_schema(request=shapes.Accepting, responses=shapes.ChangedGaps)
    @transaction.atomic
    def post(self, request: Request) -> Response:
        """Takes gaps off the list of groups. They stay open for impact, tags and coverage."""
        asked = self.body(shapes.Accepting)
        gaps, title = self.chosen(asked, accepted=False)
        accept_gaps(gaps, author=self.user.username, reason=asked["reason"])
        return self.audited("gaps.accepted", gaps, title, asked["reason"])


class Restore(AcceptanceApi):
    @extend_schema(request=shapes.ChosenGaps, responses=shapes.ChangedGaps)
    @transaction.atomic
    def post(self, request: Request) -> Response:
        """Puts accepted gaps back on the list."""
        asked = self.body(shapes.ChosenGaps)
        gaps, title = self.chosen(asked, accepted=True)
        withdraw_acceptances(gaps)
        return self.audited("gaps.restored", gaps, title, asked["reason"])
