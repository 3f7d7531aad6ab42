"""Middleware that adds missing slashes, rejects NUL characters, and ends a session with its token."""

from collections.abc import Callable

from django.contrib.auth.middleware import get_user
from django.contrib.auth.models import AnonymousUser
from django.http import HttpRequest, HttpResponseBase, HttpResponsePermanentRedirect
from django.middleware import common
from django.utils.functional import SimpleLazyObject

from review.models import Token, User
from review.web.errors import refusal

Handler = Callable[[HttpRequest], HttpResponseBase]

SESSION_TOKEN = "token"


class _Redirect(HttpResponsePermanentRedirect):
    status_code = 308


class CommonMiddleware(common.CommonMiddleware):
    """Adds a missing slash with a 308. After a 301, a client would send its POST again as a GET, and see a 200."""

    response_redirect_class = _Redirect


def refuse_nul(get_response: Handler) -> Handler:
    """PostgreSQL cannot hold or compare a NUL, so none gets as far as a query."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        if "\0" in request.path or any("\0" in value for _, values in request.GET.lists() for value in values):
            return refusal(request, 400, "The address holds a NUL character.")
        return get_response(request)

    return middleware


def token_sessions(get_response: Handler) -> Handler:
    """A session that was opened with a token has that token's role, and ends with it."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        # A request that brings a token never looks at its session.
        request.user = SimpleLazyObject(lambda: _user_of_session(request))  # type: ignore[assignment]
        return get_response(request)

    return middleware


def _user_of_session(request: HttpRequest) -> User | AnonymousUser:
    user = get_user(request)
    if isinstance(user, User) and (pk := request.session.get(SESSION_TOKEN)):
        user.token = Token.find_by_id(pk)
        if user.token is None:
            request.session.flush()
            return AnonymousUser()
    return user
