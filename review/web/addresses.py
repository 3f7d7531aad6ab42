"""Makes the addresses in long lists, where Django's `reverse` would take longer than the query."""

from functools import cache

from django.urls import reverse


def url_of(route: str, pk: int) -> str:
    """The route takes one id."""
    before, _, after = _with_zero(route).partition("/0/")
    return f"{before}/{pk}/{after}"


@cache
def _with_zero(route: str) -> str:
    return reverse(route, args=[0])
