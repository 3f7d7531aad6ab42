"""Checks that the caller's role permits a page or an API request."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from typing import TYPE_CHECKING, Concatenate, ParamSpec

from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponseBase
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe
from rest_framework.permissions import SAFE_METHODS, BasePermission
from rest_framework.request import Request

from review.models import User
from review.roles import Permission
from review.web.errors import REFUSALS, problem_of, refusal, refused

if TYPE_CHECKING:
    from rest_framework.views import APIView

P = ParamSpec("P")
View = Callable[Concatenate[HttpRequest, P], HttpResponseBase]


def caller(request: HttpRequest | Request) -> User:
    if not isinstance(request.user, User):
        raise PermissionDenied("Sign in first.")
    return request.user


def require(user: User, permission: Permission) -> None:
    if not user.may(permission):
        raise PermissionDenied(f"The {user.acting_role} role may not {permission}.")


def page(permission: Permission = Permission.VIEW) -> Callable[[View[P]], View[P]]:
    """Marks a view as a page. Pages only read: their forms send JSON to the API, so the API lacks no feature."""

    def decorate(view: View[P]) -> View[P]:
        @wraps(view)
        def guarded(request: HttpRequest, /, *args: P.args, **kwargs: P.kwargs) -> HttpResponseBase:
            if not request.user.is_authenticated:
                return redirect_to_login(request.get_full_path())
            require(caller(request), permission)
            try:
                return view(request, *args, **kwargs)
            except REFUSALS as error:
                answer, status = refused(error)
                return refusal(request, status, **problem_of(request, answer))

        return never_cache(require_safe(guarded))

    return decorate


class RolePermission(BasePermission):
    """An API view names what it needs in `to_read`, `to_write` and perhaps `to_delete`, or is for admins alone."""

    def has_permission(self, request: Request, view: APIView) -> bool:
        if not request.user.is_authenticated:
            return False
        need = "to_read" if request.method in SAFE_METHODS else "to_write"
        if request.method == "DELETE" and hasattr(view, "to_delete"):
            need = "to_delete"
        require(caller(request), getattr(view, need, Permission.ADMINISTER))
        return True
