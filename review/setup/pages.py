"""Renders the setup page, and redirects to it until there is an admin."""

import json
from typing import Any

from django import forms
from django.conf import settings
from django.contrib.auth.password_validation import validate_password
from django.db import transaction
from django.http import HttpRequest, HttpResponse, HttpResponseBase, QueryDict
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods

from lineage.aws.access import has_credentials
from lineage.aws.policies import instance_policies
from review.models import AuditEvent, User
from review.models.people import user_name
from review.people import sessions
from review.roles import Role
from review.setup import token
from review.web.middleware import Handler


class SetupForm(forms.Form):
    token = forms.CharField(max_length=200)
    name = forms.CharField(max_length=150, validators=[user_name])
    password = forms.CharField(max_length=500, strip=False, validators=[validate_password])
    again = forms.CharField(max_length=500, strip=False)

    def __init__(self, data: QueryDict | None) -> None:
        super().__init__(data)
        if not settings.HEADWATER_PASSWORDS:
            del self.fields["password"], self.fields["again"]

    def clean_name(self) -> str:
        return str(User.normalize_username(self.cleaned_data["name"]))

    def clean(self) -> None:
        given = self.cleaned_data
        if not token.matches(given.get("token", "")):
            self.errors.clear()  # whoever lacks the token learns nothing else, such as which names are taken
            raise forms.ValidationError(
                f"That is not the setup token. Only the newest token is valid, for {token.HOURS} hours."
            )
        if "password" in given and given["password"] != given.get("again"):
            self.add_error("again", "The two passwords differ.")
        if "name" in given and User.objects.filter(username__iexact=given["name"]).exists():
            self.add_error("name", "That name is taken.")


@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
def setup(request: HttpRequest) -> HttpResponse:
    if not token.is_open():
        return redirect("sign-in") if request.method == "POST" else render(request, "review/setup/closed.html")
    form = SetupForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        if not (admin := _first_admin(form.cleaned_data["name"], form.cleaned_data.get("password"))):
            return redirect("sign-in")
        sessions.open_for(request, admin, "setup")
        return redirect("accounts")
    context: dict[str, Any] = {"form": form, "has_model": bool(settings.HEADWATER_MODEL_URL)}
    if not has_credentials():
        context["role"] = {name: json.dumps(policy, indent=2) for name, policy in instance_policies().items()}
    return render(request, "review/setup/setup.html", context)


def lead_to_setup(get_response: Handler) -> Handler:
    """Redirects the home page to the setup page until there is an admin."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        if request.path == "/" and not request.user.is_authenticated and token.is_open():
            return redirect("setup")
        return get_response(request)

    return middleware


@transaction.atomic
def _first_admin(name: str, password: str | None) -> User | None:
    if not token.consume():
        return None
    admin = User(username=name, role=Role.ADMIN)
    admin.set_password(password)
    admin.save()
    AuditEvent.record("setup", "user.created", admin, role=Role.ADMIN)
    return admin
