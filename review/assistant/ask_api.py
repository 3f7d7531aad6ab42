"""The API that answers plain-language questions from confirmed lineage."""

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
from lineage.assistant.questions.answers import answer
from lineage.assistant.questions.answers.edges import MOST_CITED
from lineage.assistant.questions.answers.text import Answer
from lineage.assistant.questions.description import describe
from lineage.assistant.questions.planner import Planned, Planner
from lineage.assistant.questions.plans import MOST_SUBJECTS, OF_JOBS, Intent, Kind, Outcome, Plan, Subject
from lineage.models import Job
from lineage.store.text import tag_name
from review.explore.impact_results import ItemSerializer
from review.models import User
from review.roles import Permission
from review.web.api import Api, Id, Serializer, Timestamp
from review.web.lookups import find_place
from review.web.report_serializers import GapSerializer, RelationshipSerializer

QUESTION_CHARACTERS = 500


class SubjectSerializer(Serializer):
    dataset = serializers.CharField(read_only=True, allow_null=True)
    dataset_id = Id(allow_null=True, default=None)
    column = serializers.CharField(max_length=255, allow_null=True, default=None)
    job = serializers.CharField(read_only=True, allow_null=True)
    job_id = Id(allow_null=True, default=None)

    def validate(self, subject: Json) -> Json:
        if subject["job_id"] and subject["dataset_id"]:
            raise serializers.ValidationError("Give a dataset_id or a job_id, and not both.")
        if subject["column"] and not subject["dataset_id"]:
            raise serializers.ValidationError("A column needs its dataset_id.")
        return subject


class PlanSerializer(SubjectSerializer):
    intent = serializers.ChoiceField([intent.value for intent in Intent])
    also = serializers.ListField(
        child=SubjectSerializer(), max_length=MOST_SUBJECTS - 1, default=list, help_text="Further subjects."
    )
    target = SubjectSerializer(allow_null=True, default=None, help_text="Of `reaches`.")
    tag = serializers.CharField(max_length=64, allow_null=True, default=None)
    since = Timestamp(allow_null=True, default=None)
    until = Timestamp(allow_null=True, default=None)
    owner = serializers.CharField(max_length=255, allow_null=True, default=None, help_text="Of `owned`.")
    kinds = serializers.ListField(
        child=serializers.ChoiceField([kind.value for kind in Kind]), default=list, help_text="List only these."
    )
    within = serializers.CharField(
        max_length=255, allow_null=True, default=None, help_text="List only this database, account, Region or service."
    )
    direct = serializers.BooleanField(default=False, help_text="List only what is one job away.")
    with_owners = serializers.BooleanField(default=False, help_text="Also say who owns what is listed.")

    def validate(self, plan: Json) -> Json:
        intent = Intent(plan["intent"])
        if plan["job_id"] and intent not in OF_JOBS:
            raise serializers.ValidationError("This plan cannot have a job_id.")
        if plan["since"] and plan["since"] > (plan["until"] or timezone.now()):
            raise serializers.ValidationError("A period must begin before it ends.")
        return super().validate(plan)


class QuestionSerializer(Serializer):
    question = serializers.CharField(max_length=QUESTION_CHARACTERS, required=False)
    dataset = serializers.CharField(max_length=1100, allow_null=True, default=None, help_text="What “this” means.")
    column = serializers.CharField(max_length=255, allow_null=True, default=None)
    job_id = Id(allow_null=True, default=None, help_text="What “this” means, in place of a dataset.")
    previous = PlanSerializer(required=False, help_text="The last answer's plan, which “and phone?” asks again.")
    plan = PlanSerializer(required=False, help_text="In place of a question: the plan of one of an answer's choices.")

    def validate(self, asked: Json) -> Json:
        if ("question" in asked) == ("plan" in asked):
            raise serializers.ValidationError("Give either a question or a plan.")
        if asked["column"] and not asked["dataset"]:
            raise serializers.ValidationError("A column needs its dataset.")
        if asked["job_id"] and asked["dataset"]:
            raise serializers.ValidationError("Give a dataset or a job_id, and not both.")
        return asked


class CitationSerializer(RelationshipSerializer):
    url = serializers.CharField(help_text="The edge beside its code.")
    change = serializers.CharField(required=False, help_text="`added`, `removed` or `changed`.")


class ChoiceSerializer(Serializer):
    name = serializers.CharField()
    place = serializers.CharField(allow_blank=True, help_text="Its account and Region.")
    reading = serializers.CharField(help_text="What its plan asks, in words.")
    plan = PlanSerializer()


class AnswerSerializer(Serializer):
    outcome = serializers.ChoiceField([outcome.value for outcome in Outcome])
    plan = PlanSerializer(allow_null=True)
    planned_by = serializers.CharField(help_text="`rules`, `model` or `caller`.")
    reading = serializers.CharField(allow_null=True, help_text="How the question was read, in words.")
    answer = serializers.CharField()
    citations = CitationSerializer(many=True)
    choices = ChoiceSerializer(many=True, help_text="What the question may mean, or the nearest ones to a refused one.")
    possible = ItemSerializer(many=True, help_text="Where else the data may go, as in `impact/`.")
    gaps = GapSerializer(many=True)
    truncated = serializers.BooleanField()
    url = serializers.CharField(allow_null=True, help_text="The screen that shows all of it.")


def answer_question(user: User, asked: Json) -> Json:
    """`asked` is a valid `QuestionSerializer`'s data."""
    if "plan" in asked:
        planned = Planned(_given_plan(user, asked["plan"]), "caller")
    else:
        context = subject_of(user, asked["dataset"], asked["column"], asked["job_id"])
        previous = _given_plan(user, asked["previous"]) if "previous" in asked else None
        if previous and not (context or previous.target or previous.subjects[1:]):
            context = previous.subject
        planned = Planner(user.scope, timezone.now(), context, user.username, previous).plan(asked["question"])
    plan = planned.plan
    found = answer(plan, user.scope) if isinstance(plan, Plan) else Answer([plan.reason])
    return {
        "outcome": (Outcome.ANSWERED if isinstance(plan, Plan) else plan.outcome).value,
        "plan": plan.to_json() if isinstance(plan, Plan) else None,
        "planned_by": planned.by,
        "reading": planned.reading,
        "answer": found.text,
        "citations": [
            edge | {"url": f"{reverse('review-job', args=[edge['job_id']])}?edge={edge['id']}"}
            for edge in found.citations
        ],
        "choices": [_choice(one) for one in (() if isinstance(plan, Plan) else plan.choices or plan.nearest)],
        "possible": [item.to_json() for item in found.possible[:MOST_CITED]],
        "gaps": [gap.to_json() for gap in found.gaps[:MOST_CITED]],
        "truncated": found.truncated,
        "url": _screen(plan) if isinstance(plan, Plan) else None,
    }


def subject_of(user: User, dataset: str | int | None, column: str | None, job_id: int | None = None) -> Subject:
    if job_id:
        if not (job := Job.objects.within(user.scope).filter(pk=job_id).first()):
            raise store.Unknown(f"There is no job {job_id}.")
        return Subject(job=job)
    return Subject(*find_place(user, str(dataset), column)) if dataset else Subject()


def _choice(plan: Plan) -> Json:
    subject = plan.subject or plan.target
    name, place = (str(subject), subject.place) if subject else (plan.tag or "", "")
    return {"name": name, "place": place, "reading": describe(plan), "plan": plan.to_json()}


def _given_plan(user: User, given: Json) -> Plan:
    def found(one: Json) -> Subject:
        return subject_of(user, one["dataset_id"], one["column"], one["job_id"])

    intent = Intent(given["intent"])
    # Released clients may send a tag or a time with any intent, where it has no meaning.
    timed, tagged = intent in (Intent.CHANGES, Intent.RUNS), intent in (Intent.TAGGED, Intent.TAGS, Intent.REACHES)
    plan = Plan(
        intent,
        tuple(filter(None, map(found, (given, *given["also"])))),
        (found(given["target"]) or None) if given["target"] else None,
        tag_name(given["tag"]) if tagged and given["tag"] else None,
        given["since"] if timed else None,
        given["until"] if timed else None,
        given["owner"],
        tuple(map(Kind, dict.fromkeys(given["kinds"]))),
        given["within"],
        given["direct"],
        given["with_owners"],
    )
    if fault := plan.fault():
        raise serializers.ValidationError(fault)
    return plan


def _screen(plan: Plan) -> str | None:
    """No screen shows the answer for several subjects."""
    subject = plan.subject
    if plan.subjects[1:] or plan.intent is Intent.OWNED:
        return None
    query: dict[str, Any] = {"dataset": subject.dataset and subject.dataset.pk, "column": subject.column}
    if plan.intent is Intent.CHANGES:
        route, job = "history", subject.job and subject.job.pk
        query = {"since": plan.since, "until": plan.until, "dataset": query["dataset"], "job": job}
    elif subject.job:
        return reverse("job", args=[subject.job.pk])
    elif plan.intent in (Intent.OWNERS, Intent.GAPS):
        return reverse("dataset", args=[subject.node.pk]) if subject else reverse("gaps")
    elif plan.tag and plan.intent is not Intent.TAGS:
        route, query = "tagged", {"tag": plan.tag}
    else:
        route = "impact" if plan.intent in (Intent.IMPACT, Intent.REACHES) else "graph"
    return f"{reverse(route)}?{urlencode({name: value for name, value in query.items() if value})}"


class Ask(Api):
    to_write = Permission.VIEW  # it changes nothing

    @extend_schema(request=QuestionSerializer, responses=AnswerSerializer)
    def post(self, request: Request) -> Response:
        """Answers a question in plain language from the confirmed lineage. A refusal or a choice is also a 200."""
        return Response(answer_question(self.user, self.body(QuestionSerializer)))
