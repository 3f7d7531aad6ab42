"""The API that answers plain-language questions from confirmed lineage."""

from dataclasses import replace
from typing import Any
from urllib.parse import urlencode

from django.urls import reverse
from django.utils import timezone
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from lineage import store
from lineage.analysis.report import Json
from lineage.assistant.questions.answers import MOST_CITED, Answer, answer
from lineage.assistant.questions.planner import Planner
from lineage.assistant.questions.plans import OF_JOBS, WITHOUT_SUBJECT, Intent, NoPlan, Outcome, Plan, Subject
from lineage.models import Job
from lineage.store.text import tag_name
from review.explore.impact_results import ItemSerializer
from review.models import User
from review.roles import Permission
from review.web.api import Api, Id, Serializer, Timestamp
from review.web.lookups import find_place
from review.web.report_serializers import GapSerializer, RelationshipSerializer

QUESTION_CHARACTERS = 500


class PlanSerializer(Serializer):
    intent = serializers.ChoiceField([intent.value for intent in Intent])
    dataset = serializers.CharField(read_only=True, allow_null=True)
    dataset_id = Id(allow_null=True, default=None)
    column = serializers.CharField(max_length=255, allow_null=True, default=None)
    job = serializers.CharField(read_only=True, allow_null=True)
    job_id = Id(allow_null=True, default=None)
    tag = serializers.CharField(max_length=64, allow_null=True, default=None)
    since = Timestamp(allow_null=True, default=None)
    until = Timestamp(allow_null=True, default=None)

    def validate(self, plan: Json) -> Json:
        intent = Intent(plan["intent"])
        if plan["job_id"] and (plan["dataset_id"] or intent not in OF_JOBS):
            raise serializers.ValidationError("This plan cannot have a job_id.")
        needs = {
            "dataset_id": plan["column"] or (intent not in WITHOUT_SUBJECT and not plan["job_id"]),
            "tag": intent is Intent.TAGGED,
            "since": intent is Intent.CHANGES,
        }
        if missing := [name for name, needed in needs.items() if needed and not plan[name]]:
            raise serializers.ValidationError(f"This plan needs a {missing[0]}.")
        if plan["since"] and plan["since"] > (plan["until"] or timezone.now()):
            raise serializers.ValidationError("A period must begin before it ends.")
        return plan


class QuestionSerializer(Serializer):
    question = serializers.CharField(max_length=QUESTION_CHARACTERS, required=False)
    dataset = serializers.CharField(max_length=1100, allow_null=True, default=None, help_text="What “this” means.")
    column = serializers.CharField(max_length=255, allow_null=True, default=None)
    plan = PlanSerializer(required=False, help_text="In place of a question: the plan of one of an answer's choices.")

    def validate(self, asked: Json) -> Json:
        if ("question" in asked) == ("plan" in asked):
            raise serializers.ValidationError("Give either a question or a plan.")
        if asked["column"] and not asked["dataset"]:
            raise serializers.ValidationError("A column needs its dataset.")
        return asked


class CitationSerializer(RelationshipSerializer):
    url = serializers.CharField(help_text="The edge beside its code.")
    change = serializers.CharField(required=False, help_text="`added`, `removed` or `changed`.")


class ChoiceSerializer(Serializer):
    name = serializers.CharField()
    place = serializers.CharField(allow_blank=True, help_text="Its account and Region.")
    plan = PlanSerializer()


class AnswerSerializer(Serializer):
    outcome = serializers.ChoiceField([outcome.value for outcome in Outcome])
    plan = PlanSerializer(allow_null=True)
    planned_by = serializers.CharField(help_text="`rules`, `model` or `caller`.")
    answer = serializers.CharField()
    citations = CitationSerializer(many=True)
    choices = ChoiceSerializer(many=True, help_text="What an ambiguous name may mean, or what is near an unknown one.")
    possible = ItemSerializer(many=True, help_text="Where else the data may go, as in `impact/`.")
    gaps = GapSerializer(many=True)
    truncated = serializers.BooleanField()
    url = serializers.CharField(allow_null=True, help_text="The screen that shows all of it.")


def answer_question(user: User, asked: Json) -> Json:
    """`asked` is a valid `QuestionSerializer`'s data."""
    plan: Plan | NoPlan
    if "plan" in asked:
        plan, by = _given_plan(user, asked["plan"]), "caller"
    else:
        context = subject_of(user, asked["dataset"], asked["column"])
        plan, by = Planner(asked["question"], user.scope, timezone.now(), context).plan()
    found = answer(plan, user.scope) if isinstance(plan, Plan) else Answer([plan.reason])
    choices = () if isinstance(plan, Plan) else plan.choices
    return {
        "outcome": (Outcome.ANSWERED if isinstance(plan, Plan) else plan.outcome).value,
        "plan": plan.to_json() if isinstance(plan, Plan) else None,
        "planned_by": by,
        "answer": found.text,
        "citations": [
            edge | {"url": f"{reverse('review-job', args=[edge['job_id']])}?edge={edge['id']}"}
            for edge in found.citations
        ],
        "choices": [{"name": str(one.subject), "place": one.subject.place, "plan": one.to_json()} for one in choices],
        "possible": [item.to_json() for item in found.possible[:MOST_CITED]],
        "gaps": [gap.to_json() for gap in found.gaps[:MOST_CITED]],
        "truncated": found.truncated,
        "url": _screen(plan) if isinstance(plan, Plan) else None,
    }


def subject_of(user: User, dataset: str | int | None, column: str | None) -> Subject:
    return Subject(*find_place(user, str(dataset), column)) if dataset else Subject()


def _given_plan(user: User, given: Json) -> Plan:
    subject = subject_of(user, given["dataset_id"], given["column"])
    if given["job_id"]:
        subject = replace(subject, job=Job.objects.within(user.scope).filter(pk=given["job_id"]).first())
        if not subject:
            raise store.Unknown(f"There is no job {given['job_id']}.")
    return Plan(
        Intent(given["intent"]), subject, given["tag"] and tag_name(given["tag"]), given["since"], given["until"]
    )


def _screen(plan: Plan) -> str:
    subject = plan.subject
    query: dict[str, Any] = {"dataset": subject.dataset and subject.dataset.pk, "column": subject.column}
    if plan.intent is Intent.CHANGES:
        route, job = "history", subject.job and subject.job.pk
        query = {"since": plan.since, "until": plan.until, "dataset": query["dataset"], "job": job}
    elif subject.job:
        return reverse("job", args=[subject.job.pk])
    elif plan.intent is Intent.TAGGED:
        route, query = "tagged", {"tag": plan.tag}
    else:
        route = "impact" if plan.intent is Intent.IMPACT else "graph"
    return f"{reverse(route)}?{urlencode({name: value for name, value in query.items() if value})}"


class Ask(Api):
    to_write = Permission.VIEW  # it changes nothing

    @extend_schema(request=QuestionSerializer, responses=AnswerSerializer)
    def post(self, request: Request) -> Response:
        """Answers a question in plain language from the confirmed lineage. A refusal or a choice is also a 200."""
        return Response(answer_question(self.user, self.body(QuestionSerializer)))
