"""The API that adds, lists, accepts and withdraws hints."""

from typing import Any

import django_filters
from django.db import transaction
from django.db.models import Prefetch, Q, QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework.exceptions import NotFound, PermissionDenied, ValidationError
from rest_framework.request import Request
from rest_framework.response import Response

from lineage import hints
from lineage.analysis.hints import HintKind
from lineage.analysis.report import Json
from lineage.hints.drafts import Draft
from lineage.hints.offers import sharing_jobs
from lineage.models import Analysis, Dataset, Gap, Hint, Job
from review.hints import serializers as shapes
from review.models import AuditEvent, User
from review.web.access import caller
from review.web.api import Api, DetailApi, ListApi
from review.web.errors import in_field
from review.web.filters import IdFilter, OneOf, Text
from review.web.lookups import find_dataset, find_place

JOBS_OFFERED = 200


def hints_for(user: User) -> QuerySet[Hint]:
    """Each has the current analyses that rest on it as `uses`, and the jobs that it is limited to as `named_jobs`."""
    uses = Analysis.objects.filter(current=True, job__in=Job.objects.within(user.scope))
    return Hint.objects.within(user.scope).prefetch_related(
        Prefetch("analyses", uses.select_related("job").only("job__name"), to_attr="uses"),
        Prefetch("jobs", Job.objects.within(user.scope).only("name"), to_attr="named_jobs"),
    )


class HintFilter(django_filters.FilterSet):  # type: ignore[misc]
    state = OneOf(Hint.State.values)
    kind = OneOf([kind.value for kind in HintKind])
    contradicted = django_filters.BooleanFilter(method="flagged")
    job_id = IdFilter(method="of_job", help_text="A job that rests on it, or that it is limited to.")
    dataset = Text(method="of_dataset", help_text="A name or an id.")

    def flagged(self, rows: QuerySet[Hint], _: str, wanted: bool) -> QuerySet[Hint]:
        return rows.exclude(contradiction="") if wanted else rows.filter(contradiction="")

    def of_job(self, rows: QuerySet[Hint], _: str, job: int) -> QuerySet[Hint]:
        jobs = Job.objects.within(caller(self.request).scope).filter(pk=job)
        theirs = Hint.objects.filter(Q(jobs__in=jobs) | Q(analyses__job__in=jobs, analyses__current=True))
        return rows.filter(pk__in=theirs.values("pk"))

    def of_dataset(self, rows: QuerySet[Hint], _: str, name: str) -> QuerySet[Hint]:
        return rows.filter(dataset__in=find_place(caller(self.request), name).dataset.all_names())


class HintApi(Api):
    serializer_class = shapes.HintSerializer
    rows_for = staticmethod(hints_for)

    def audit(self, action: str, hint: Hint, comment: str) -> None:
        detail = {"hint": hint.pk, "scope": hint.scope, "says": hint.for_analyser().summary}
        AuditEvent.record(self.user, f"hint.{action}", hint, account=hint.account, comment=comment, **detail)

    def audit_new(self, action: str, hint: Hint, replaced: list[Hint]) -> None:
        for earlier in replaced:
            self.audit("withdrawn", earlier, f"Replaced by hint {hint.pk}.")
        self.audit(action, hint, hint.reason)

    def changeable(self) -> Hint:
        hint: Hint = self.get_object()
        reach = hint.accounts if hint.dataset_id else [hint.account]
        if self.user.scope is not None and (reach is None or not self.user.scope.issuperset(reach)):
            raise PermissionDenied("This hint also holds for accounts that are not yours.")
        return hint

    def worked_through(self, hint: Hint, status: int = 200) -> Response:
        hints.compare_with_store()
        hints.analyse_waiting()
        shown = self.get_serializer(self.get_queryset().get(pk=hint.pk)).data
        waiting = hints.waiting_jobs().within(self.user.scope).count()
        return Response({**shown, "waiting": waiting, "notice": hints.notice_on(hint, self.user.scope)}, status)


class Hints(HintApi, ListApi):
    """Hints and suggested hints, newest first."""

    filterset_class = HintFilter
    newest_first = True

    @extend_schema(request=shapes.NewHint, responses={201: shapes.ChangedHint})
    def post(self, request: Request) -> Response:
        """Tells the analyser something, and analyses again the jobs that it concerns."""
        given = self.body(shapes.NewHint)
        draft = self._draft(given)
        with transaction.atomic():
            hint, replaced = hints.add(draft, author=str(self.user), reason=given["reason"])
            self.audit_new("added", hint, replaced)
        return self.worked_through(hint, 201)

    def _draft(self, given: Json) -> Draft:
        if "dataset" in given:
            with in_field("dataset"):
                return self._columns(find_dataset(self.user, given["dataset"]), given)
        if not (gap := Gap.objects.within(self.user.scope).filter(pk=given["gap"]).select_related("job").first()):
            raise NotFound(f"There is no gap {given['gap']}.")
        if "columns" in given or ("text" in given and hints.offer(gap).kind is HintKind.COLUMNS):
            return self._columns(_dataset_of(gap), given)
        jobs = [*Job.objects.within(self.user.scope).filter(pk__among=given.get("jobs", []))]
        if len(jobs) < len({*given.get("jobs", [])}):
            raise ValidationError({"jobs": "One of the jobs does not exist."})
        scope: dict[str, Any] = {"scope": given.get("scope", ""), "jobs": jobs}
        if "effect" in given:
            return hints.for_function(gap, given.get("function", ""), given["effect"], **scope)
        if "values" in given:
            return hints.for_values(gap, given["values"], **scope)
        return hints.for_rows(gap, given["rows"] if "rows" in given else hints.rows_in(given["text"]), **scope)

    def _columns(self, dataset: Dataset, given: Json) -> Draft:
        columns = given["columns"] if "columns" in given else hints.columns_in(given["text"])
        return hints.for_columns(dataset, columns, self.user.scope)


def _dataset_of(gap: Gap) -> Dataset:
    if not (access := gap.job.accesses.filter(dataset__name=gap.subject).first()):
        raise ValidationError({"dataset": "Name the dataset whose columns these are."})
    return access.dataset


class HintDetail(HintApi, DetailApi):
    """One hint."""


class Accept(HintApi):
    @extend_schema(request=shapes.Remark, responses=shapes.ChangedHint)
    def post(self, request: Request, pk: int) -> Response:
        """Makes a suggestion the caller's own hint."""
        hint, reason = self.get_object(), self.body(shapes.Remark)["reason"]
        with transaction.atomic():
            if hint.dataset_id and hint.state == Hint.State.SUGGESTED:
                Hint.objects.filter(pk=pk).update(accounts=self.user.accounts)
            self.audit_new("accepted", hint, hints.accept(hint, author=str(self.user), reason=reason))
        return self.worked_through(hint)


class Withdraw(HintApi):
    @extend_schema(request=shapes.Remark, responses=shapes.ChangedHint)
    def post(self, request: Request, pk: int) -> Response:
        """Withdraws a hint, which retires its edges and restores its gaps, or dismisses a suggestion."""
        hint, reason = self.changeable(), self.body(shapes.Remark)["reason"]
        with transaction.atomic():
            hints.withdraw(hint, author=str(self.user))
            self.audit(hint.state, hint, reason)
        return self.worked_through(hint)


class PastedColumns(Api):
    @extend_schema(request=shapes.Pasted, responses=shapes.Columns)
    def post(self, request: Request) -> Response:
        """Reads the columns in DDL or a header row. Stores nothing."""
        return Response({"columns": hints.columns_in(self.body(shapes.Pasted)["text"])})


class GapOffer(Api):
    rows_for = staticmethod(lambda user: Gap.objects.within(user.scope).select_related("job"))

    @extend_schema(responses=shapes.OfferSerializer)
    def get(self, request: Request, pk: int) -> Response:
        """The hint that a gap can take, and the jobs that share its root cause."""
        offer = hints.offer(gap := self.get_object())
        jobs = sharing_jobs(gap, self.user.scope).order_by("name").values("id", "name")[:JOBS_OFFERED]
        return Response(
            {
                **{"kind": offer.kind, "subject": offer.subject, "column": offer.column, "why": offer.why},
                **{"scope": next(iter(offer.scopes), None), "scopes": offer.scopes, "jobs": [*jobs]},
            }
        )
