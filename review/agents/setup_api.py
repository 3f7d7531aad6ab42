"""Serves the job parameters for a chosen agent and Glue version."""

from typing import Any

from django.conf import settings
from django.http import HttpRequest
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from lineage.models import NO_ACCOUNT, Job
from review.agents.parameters import AGENTS, GLUE, TOKEN, Setup
from review.models import User
from review.web.api import AccountId, Api, Serializer


class AgentChoiceSerializer(Serializer):
    agent = serializers.ChoiceField(list(AGENTS), default="openlineage")
    glue_version = serializers.ChoiceField(list(GLUE), default="5.1")
    account = AccountId(required=False, help_text="The job's. It may be left out where Headwater knows only one.")
    region = serializers.RegexField(
        r"^[a-z]{2,4}(-[a-z]{1,12}){1,2}-[0-9]{1,2}$",
        required=False,
        error_messages={"invalid": "Write it as in eu-west-1."},
    )
    folder = serializers.RegexField(
        r"^s3://[a-z0-9][a-z0-9.-]{2,62}(/[A-Za-z0-9_.=/-]{0,500})?$",
        required=False,
        error_messages={"invalid": "Write it as in s3://bucket/folder, with no spaces or commas."},
        help_text="Where the jars are kept.",
    )
    certificate = serializers.ChoiceField(
        ["own", "public"], default="own", help_text="`public` if Java already trusts the issuer of this server's."
    )

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if attrs["agent"] != "openlineage" and not GLUE[attrs["glue_version"]].spline:
            raise serializers.ValidationError(
                f"Spline has no agent for Glue {attrs['glue_version']}, which is built on Scala 2.13. "
                "Use the OpenLineage listener."
            )
        return attrs


class AgentJarSerializer(Serializer):
    coordinates = serializers.CharField(help_text="On Maven Central.")
    file = serializers.CharField()


class AgentSetupSerializer(Serializer):
    parameters = serializers.DictField(child=serializers.CharField(), help_text=f"Put a token in place of {TOKEN}.")
    jars = AgentJarSerializer(many=True)
    commands = serializers.ListField(child=serializers.CharField(), help_text="They fill the folder, once.")
    notes = serializers.ListField(child=serializers.CharField())


def setup_for(request: HttpRequest | Request, user: User, chosen: dict[str, Any]) -> Setup:
    server = settings.HEADWATER_PUBLIC_URL or request.build_absolute_uri("/").rstrip("/")
    jobs = Job.objects.within(user.scope).filter(kind=Job.Kind.GLUE).exclude(account=NO_ACCOUNT)
    jobs = jobs.filter(**{key: chosen[key] for key in ("account", "region") if key in chosen})
    places = list(jobs.values_list("account", "region").distinct()[:2])
    account, region = places[0] if len(places) == 1 else ("ACCOUNT", "REGION")
    return Setup(
        server,
        chosen["agent"],
        chosen["glue_version"],
        chosen.get("account", account),
        chosen.get("region", region),
        chosen.get("folder", "s3://BUCKET/headwater").rstrip("/"),
        own_certificate=server.startswith("https:") and chosen["certificate"] == "own",
    )


class AgentSetup(Api):
    serializer_class = AgentSetupSerializer

    @extend_schema(parameters=[AgentChoiceSerializer])
    def get(self, request: Request) -> Response:
        """The job parameters that make a Glue job report to this server. What is not given stands in capitals."""
        return self.show(setup_for(request, self.user, self.query(AgentChoiceSerializer)))
