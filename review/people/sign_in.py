from datetime import timedelta
from typing import Any

from django import forms
from django.contrib.auth import authenticate
from django.contrib.auth.views import LoginView
from django.http import HttpRequest, HttpResponse
from django.utils import timezone

from review.models import AuditEvent, Token, User
from review.roles import Permission
from review.web.middleware import SESSION_TOKEN

MAX_FAILURES = 10
WINDOW_MINUTES = 15


class SignInForm(forms.Form):
    """Takes a password, or an API token: `headwater token` is then enough to get in."""

    username = forms.CharField(max_length=150, required=False)
    password = forms.CharField(max_length=500, strip=False)

    def __init__(self, request: HttpRequest, **options: Any) -> None:
        super().__init__(**options)
        self.request = request

    def clean(self) -> None:
        if self.errors:
            raise forms.ValidationError("Give a name and a password, or a token.")
        name, password = self.cleaned_data["username"], self.cleaned_data["password"]
        if token := Token.find(password.strip()):
            token.note_use(timezone.now())
            self.user, self.user.token = token.user, token
        else:
            self.user = self._by_password(name, password)
        if not self.user.may(Permission.SIGN_IN):
            raise forms.ValidationError(f"The {self.user.acting_role} role may not {Permission.SIGN_IN}.")

    def get_user(self) -> User:
        return self.user

    def _by_password(self, name: str, password: str) -> User:
        # Only known names are logged: an unknown one may be a password typed into the wrong field.
        known = User.objects.filter(username__iexact=User.normalize_username(name)).first()
        since = timezone.now() - timedelta(minutes=WINDOW_MINUTES)
        failures = AuditEvent.objects.filter(action="sign_in.failed", actor=str(known), at__gt=since)
        locked = known and failures.count() >= MAX_FAILURES
        user = authenticate(self.request, username=name, password=password)
        if isinstance(user, User) and not locked:
            return user
        if known and not locked:
            AuditEvent.record(known, "sign_in.failed", known)
        # One message for every cause, which tells a stranger neither who exists nor when a guess was right.
        raise forms.ValidationError(
            f"That did not match. After {MAX_FAILURES} failures, a name's password is refused "
            f"for up to {WINDOW_MINUTES} minutes."
        )


class SignIn(LoginView):
    template_name = "review/people/sign_in.html"
    form_class = SignInForm  # type: ignore[assignment]

    def form_valid(self, form: Any) -> HttpResponse:
        response, user = super().form_valid(form), form.get_user()
        self.request.session[SESSION_TOKEN] = user.token and user.token.pk
        AuditEvent.record(user, "sign_in.succeeded", user, **({"prefix": user.token.prefix} if user.token else {}))
        return response
