"""The API that confirms or rejects edges, undoes a decision, and lists decisions and rulings."""

from collections.abc import Collection
from datetime import datetime
from typing import Any

import django_filters
from django.db.models import BigIntegerField, F, Max, OuterRef, Q, QuerySet, Subquery, Sum
from django.db.models.fields.json import KT
from django.db.models.functions import Cast, Coalesce
from django.http import StreamingHttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.exceptions import ValidationError
from rest_framework.request import Request
from rest_framework.response import Response

from lineage.models import Relationship
from lineage.models.relationships import Status, Verdict
from review.audit.api import EventFilter, events_for
from review.audit.subjects import rulings_of
from review.models import AuditEvent, Decision, DecisionPart, Ruling, User
from review.web.access import caller
from review.web.api import Api, Comment, DetailApi, Id, ListApi, Serializer, Timestamp
from review.web.csv import csv_response
from review.web.errors import Conflict
from review.web.filters import IdFilter, Text, count_of, filtered
from review.web.visibility import visible_to
from review.workbench import deciding, inherited_rulings
from review.workbench.queue import EdgeFilter, Edges
from review.workbench.rulings import left_pending

MAX_IDS = 100_000


def rulings_for(user: User) -> QuerySet[Ruling]:
    rulings: QuerySet[Ruling] = Ruling.objects.all()
    return rulings if user.scope is None else rulings.filter(relationship__job__account__in=user.scope)


def decisions_for(user: User) -> QuerySet[Decision]:
    """With their progress. Someone limited to some accounts sees their own, and those that touch those accounts."""
    waiting = DecisionPart.objects.filter(decision=OuterRef("pk")).values("decision").annotate(edges=Sum("size"))
    decisions: QuerySet[Decision] = Decision.objects.annotate(
        decided=count_of(Ruling.objects.filter(decision=OuterRef("pk"), inherited=False)),
        waiting=Coalesce(Subquery(waiting.values("edges")), 0),
        skipped=F("size") - F("decided") - F("waiting"),
    )
    if user.scope is None:
        return decisions
    return decisions.filter(Q(pk__in=_touching(user.scope)) | Q(actor=user.username))


def _touching(accounts: Collection[str]) -> QuerySet[Any]:
    """Decisions' ids, from the audit log: it has a line for each job, where the rulings have one for each edge."""
    lines = AuditEvent.objects.filter(account__in=accounts, action__startswith="edges.")
    return lines.values(decision=Cast(KT("detail__decision"), BigIntegerField()))


class DecisionSerializer(Serializer):
    id = serializers.IntegerField()
    at = serializers.DateTimeField()
    actor = serializers.CharField(help_text="A user's name, or `policy:NAME`.")
    policy_author = serializers.CharField(allow_blank=True)
    verdict = serializers.ChoiceField(Verdict.values, allow_blank=True, help_text="Empty for an undo.")
    comment = serializers.CharField(allow_blank=True)
    undoes = serializers.IntegerField(source="undoes_id", allow_null=True)
    decided = serializers.IntegerField(help_text="Edges decided so far.")
    waiting = serializers.IntegerField(help_text="Edges that the worker has yet to reach.")
    skipped = serializers.IntegerField(help_text="Edges left alone, because they changed in the meantime.")


class SeenSerializer(Serializer):
    revision = Id()
    status = serializers.ChoiceField(Status.values)
    left_pending = serializers.BooleanField(required=False)


class DecideSerializer(Serializer):
    relationships = serializers.ListField(child=Id(), required=False, allow_empty=False, max_length=MAX_IDS)
    filter = serializers.DictField(
        required=False,
        help_text="In place of ids: the filters of /relationships/. By default pending, and not `left_pending`.",
    )
    verdict = serializers.ChoiceField(Verdict.values)
    comment = Comment()
    expected = serializers.DictField(
        child=SeenSerializer(), default=dict, help_text="By id, what you saw. The answer is 409 if an edge differs."
    )
    seen_at = Timestamp(
        required=False, help_text="409 if a job's code, or an edge that is not in `expected`, has changed since."
    )
    among = serializers.ListField(
        child=Id(), required=False, max_length=MAX_IDS, help_text="The ids that you were shown. 409 if another matches."
    )
    at_most = Id(required=False, help_text="How many edges you were shown. The answer is 409 if there are more.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if ("relationships" in attrs) == ("filter" in attrs):
            raise ValidationError("Give either `relationships` or `filter`.")
        return attrs

    def validate_filter(self, given: dict[str, Any]) -> dict[str, str]:
        # A condition that was dropped in silence would widen the decision.
        if any(name not in EdgeFilter.base_filters for name in given):
            raise ValidationError(f"The filters are {', '.join(EdgeFilter.base_filters)}.")
        text = serializers.CharField(max_length=100_000)
        try:
            return {
                name: text.run_validation(",".join(map(str, value)) if isinstance(value, list) else str(value))
                for name, value in given.items()
            }
        except ValidationError:
            raise ValidationError("Each filter needs a value: choose at least one.") from None


class DecisionFilter(django_filters.FilterSet):  # type: ignore[misc]
    relationship = IdFilter("rulings__relationship")
    actor = Text()


class DecisionsApi(Api):
    serializer_class = DecisionSerializer
    rows_for = staticmethod(decisions_for)

    def made(self, decision: Decision) -> Response:
        counted: Any = self.get_queryset().get(pk=decision.pk)
        return self.show(counted, 202 if counted.waiting else 201)


class Decisions(DecisionsApi, ListApi):
    """Lists stewards' and policies' decisions."""

    newest_first = True
    filterset_class = DecisionFilter

    @extend_schema(request=DecideSerializer, responses={201: DecisionSerializer, 202: DecisionSerializer})
    def post(self, request: Request) -> Response:
        """Decides all of the edges, or none. A very large decision is answered with 202, and the worker finishes it."""
        asked = self.body(DecideSerializer)
        edges = self._edges(asked)
        items = deciding.items_of(edges, asked["verdict"])
        if absent := set(asked.get("relationships", ())) - {item.relationship for item in items}:
            raise ValidationError({"relationships": f"There is no relationship {min(absent)} in your accounts."})
        if not items:
            raise ValidationError(
                {"filter": "No edge matches. Edges left pending on purpose are skipped unless asked for."}
            )
        self._refuse_changes(edges, items, asked["expected"], asked.get("seen_at"))
        self._refuse_unseen(items, asked.get("at_most"), asked.get("among"))
        decision = Decision(actor=self.user.username, verdict=asked["verdict"], comment=asked["comment"])
        return self.made(deciding.make(decision, items))

    def _edges(self, asked: dict[str, Any]) -> Edges:
        edges = Relationship.objects.within(self.user.scope)
        if "relationships" in asked:
            return edges.filter(pk__among=asked["relationships"])
        conditions = {"status": Status.PENDING, "left_pending": "false", **asked["filter"]}
        return filtered(EdgeFilter, self.request, edges.live(), conditions)

    def _refuse_unseen(self, items: list[deciding.Item], at_most: int | None, among: list[int] | None) -> None:
        """An edge can come to match a filter without any change of its own, as when a column upstream is tagged."""
        if at_most is not None and len(items) > at_most:
            raise Conflict(
                f"You were shown {at_most:,}, and the filter now matches {len(items):,}. Nothing was decided."
            )
        if among is not None and (unseen := {item.relationship for item in items} - set(among)):
            message = "The filter now matches edges that you were not shown. Nothing was decided."
            raise deciding.Changed(sorted(unseen), message)

    def _refuse_changes(
        self, edges: Edges, items: list[deciding.Item], expected: dict[str, Any], seen_at: datetime | None
    ) -> None:
        if retired := [item.relationship for item in items if item.seen == Status.RETIRED]:
            raise deciding.Changed(retired, f"Edge {retired[0]} is retired: its code is gone. Nothing was decided.")
        recent, left = set(), set(left_pending(edges).values_list("pk", flat=True))
        if seen_at:
            if rewritten := list(edges.filter(job__code_changed_at__gt=seen_at).values_list("pk", "job__name")):
                message = f"The code of {rewritten[0][1]} has changed since you looked. Nothing was decided."
                raise deciding.Changed([pk for pk, _ in rewritten], message)
            recent = set(edges.filter(changed_at__gt=seen_at).values_list("pk", flat=True))
            later = Ruling.objects.filter(relationship__among=left, decision__at__gt=seen_at)
            recent.update(later.values_list("relationship", flat=True))

        def differs(item: deciding.Item) -> bool:
            if not (seen := expected.get(str(item.relationship))):
                return item.relationship in recent
            now = {"revision": item.revision, "status": item.seen, "left_pending": item.relationship in left}
            return any(now[name] != value for name, value in seen.items())

        if moved := [item.relationship for item in items if differs(item)]:
            raise deciding.Changed(moved)


class OneDecision(DecisionsApi, DetailApi):
    """Returns one decision with its progress."""


class UndoSerializer(Serializer):
    comment = Comment()


class Undo(DecisionsApi):
    @extend_schema(request=UndoSerializer, responses={201: DecisionSerializer, 202: DecisionSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """A new decision that puts the edges back. It skips any that changed, or were decided again, since."""
        comment = self.body(UndoSerializer)["comment"]
        return self.made(deciding.undo(self.get_object(), self.user.username, self.user.scope, comment))


def with_edges(rulings: QuerySet[Ruling]) -> QuerySet[Ruling]:
    ends = ("relationship__source__merged_into", "relationship__target__merged_into")
    return rulings.select_related("decision", "relationship__job", *ends)


class RulingSerializer(Serializer):
    decision = serializers.IntegerField(source="decision_id")
    at = serializers.DateTimeField(source="decision.at")
    actor = serializers.CharField(source="decision.actor")
    policy_author = serializers.CharField(source="decision.policy_author", allow_blank=True)
    comment = serializers.CharField(source="decision.comment", allow_blank=True)
    relationship = serializers.IntegerField(source="relationship_id")
    revision = serializers.IntegerField(source="revision_id")
    edge = serializers.SerializerMethodField()
    before = serializers.ChoiceField(Verdict.values)
    verdict = serializers.ChoiceField(Verdict.values)
    inherited = serializers.BooleanField(help_text="It was decided on an edge that this one replaced.")

    def get_edge(self, ruling: Ruling) -> str:
        return deciding.name_of(ruling.relationship)


class RulingFilter(EventFilter):
    """The audit log's filters keep the rulings that its matching events stand for."""

    OWN = ("decision", "relationship", "job_id", "actor")

    decision = IdFilter()
    relationship = IdFilter()
    job_id = IdFilter("relationship__job")
    actor = Text(method="made_by")

    def made_by(self, rulings: QuerySet[Ruling], _: str, actor: str) -> QuerySet[Ruling]:
        made = Q(decision__actor__iexact=actor)
        return rulings.filter(made | Q(inherited=True) if actor == inherited_rulings.ACTOR else made)

    def filter_queryset(self, rulings: QuerySet[Ruling]) -> QuerySet[Ruling]:
        given = {name: value for name, value in self.form.cleaned_data.items() if value not in (None, "")}
        events = events_for(caller(self.request))
        for name, value in given.items():
            if name in self.OWN:
                rulings = self.filters[name].filter(rulings, value)
            else:
                events = self.filters[name].filter(events, value)
        return rulings_of(events, rulings) if given.keys() - self.OWN else rulings


class Rulings(ListApi):
    """What each decision did to each edge."""

    newest_first = True
    serializer_class = RulingSerializer
    filterset_class = RulingFilter

    def get_queryset(self) -> QuerySet[Ruling]:
        rulings = with_edges(rulings_for(self.user))
        if self.user.scope is None:
            return rulings
        # The list starts at the accounts' newest, and so skips all that other accounts have decided since.
        last = Subquery(Ruling.objects.filter(decision=OuterRef("pk")).order_by("-decision", "-pk").values("pk")[:1])
        newest = Decision.objects.filter(pk__in=_touching(self.user.scope)).aggregate(newest=Max(last))["newest"]
        return rulings.filter(pk__lte=newest or 0)


class RulingsCsv(Api):
    filterset_class = RulingFilter

    def get_queryset(self) -> QuerySet[Ruling]:
        return with_edges(rulings_for(self.user))

    @extend_schema(responses={(200, "text/csv"): str}, filters=True)
    def get(self, request: Request) -> StreamingHttpResponse:
        """Exports what each decision did to each edge."""
        shape, rulings = RulingSerializer(), self.filter_queryset(self.get_queryset()).order_by("pk")
        rows = (list(visible_to(shape.to_representation(ruling), self.user).values()) for ruling in rulings.iterator())
        return csv_response("decisions.csv", list(shape.fields), rows)
