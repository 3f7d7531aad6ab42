"""Shows the health checks on the Status page and in the API."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from appliance.doctor.checks import run_checks
from review.roles import Permission
from review.web.access import caller, page
from review.web.api import Api, Serializer


class ComponentSerializer(Serializer):
    check = serializers.CharField()
    state = serializers.CharField(help_text="`ok`, `off`, `warning`, `failed` or `unknown`.")
    detail = serializers.CharField()
    remedy = serializers.CharField(allow_blank=True)


class ApplianceStatusSerializer(Serializer):
    state = serializers.CharField(help_text="`ok`, `warning` or `failed`: the worst of the checks.")
    version = serializers.CharField()
    checks = ComponentSerializer(many=True)


class Status(Api):
    serializer_class = ApplianceStatusSerializer
    to_read = Permission.ADMINISTER

    def get(self, request: Request) -> Response:
        """What `headwater doctor` finds, as the web server sees it. The status is 200 whatever has failed."""
        return self.show(run_checks(self.user.scope))


@page(Permission.ADMINISTER)
def status(request: HttpRequest) -> HttpResponse:
    return render(request, "appliance/status.html", run_checks(caller(request).scope))
