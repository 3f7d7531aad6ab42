"""Signs a user in with a password or an API token, and signs them out."""

from django import forms
from django.conf import settings
from django.contrib.auth import authenticate
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_http_methods, require_POST

from review.models import Token, User
from review.people import sessions, throttle
from review.people.throttle import MAX_FAILURES, WINDOW_MINUTES
from review.roles import Permission


class SignInForm(forms.Form):
    """Takes a password, or an API token: `headwater token` is then enough to get in."""

    username = forms.CharField(max_length=150, required=False)
    password = forms.CharField(max_length=500, strip=False)


class _Refused(Exception):
    pass


@sensitive_post_parameters()
@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
def sign_in(request: HttpRequest) -> HttpResponse:
    then = sessions.local_url(request.POST.get("next") or request.GET.get("next", ""))
    if request.method != "POST":
        return sign_in_page(request, then)
    try:
        user = _user(request)
    except _Refused as refusal:
        return sign_in_page(request, then, str(refusal))
    except throttle.TooManyAttempts as refusal:
        response = sign_in_page(request, then, str(refusal), 429)
        response["Retry-After"] = WINDOW_MINUTES * 60
        return response
    sessions.open_for(request, user, "token" if user.token else "password")
    return redirect(then or settings.LOGIN_REDIRECT_URL)


@never_cache
@require_POST
def sign_out(request: HttpRequest) -> HttpResponse:
    sessions.close(request)
    return redirect(settings.LOGIN_URL)


def sign_in_page(request: HttpRequest, then: str, problem: str = "", status: int = 200) -> HttpResponse:
    context = {
        "next": then,
        "problem": problem,
        "name": request.POST.get("username", ""),
        "passwords": settings.HEADWATER_PASSWORDS,
        "sign_on": bool(settings.HEADWATER_OIDC),
        "public_url": settings.HEADWATER_PUBLIC_URL,
    }
    return render(request, "review/people/sign_in.html", context, status=status)


def _user(request: HttpRequest) -> User:
    form = SignInForm(request.POST)
    if not form.is_valid():
        raise _Refused("Give a name and a password, or a token." if settings.HEADWATER_PASSWORDS else "Give a token.")
    name, password = form.cleaned_data["username"], form.cleaned_data["password"]
    if token := Token.find(password.strip()):
        token.note_use(timezone.now())
        user, user.token = token.user, token
    elif settings.HEADWATER_PASSWORDS:
        user = _by_password(request, User.normalize_username(name), password)
    else:
        raise _Refused("That is not a valid token, and passwords are switched off.")
    if not user.may(Permission.SIGN_IN):
        raise _Refused(f"The {user.acting_role} role may not {Permission.SIGN_IN}.")
    return user


def _by_password(request: HttpRequest, name: str, password: str) -> User:
    def is_right() -> bool:
        return authenticate(request, username=name, password=password) is not None

    known = User.objects.named(name).first()
    if throttle.check_attempt(known, sessions.address_of(request), is_right) and known:
        known.refresh_from_db()  # checking a password may have stored it with a stronger hash
        return known
    # One message for every cause, which tells a stranger neither who exists nor when a guess was right.
    raise _Refused(
        f"That did not match. After {MAX_FAILURES} failures, a user cannot sign in with a password "
        f"for up to {WINDOW_MINUTES} minutes."
    )
