"""Puts an audit event's action and details into words."""

from typing import Any

from django import template
from django.urls import reverse
from django.utils.text import Truncator

from review.models import AuditEvent, User
from review.web.template_tags import in_words

register = template.Library()

_LONGEST = 120
_FOR_FILTERS = {"job_id", "policy"}
_PAGES = ("decision", "drift", "hint", "scan")
"""Details that are ids, each named as the page that shows it."""
_NULL_MEANS = {"accounts": "all", "selected": "left to the rules"}
_EDITS = (".changed", ".annotated")


@register.filter
def deed(event: AuditEvent) -> str:
    """The action, to follow the subject. It leaves out a noun that the subject has, as "14 edges" does."""
    noun, _, verb = event.action.partition(".")
    return in_words(verb if noun == "edges" or noun in event.subject.split() else event.action)


@register.filter
def page_about(event: AuditEvent) -> str:
    return next((reverse(name, args=[event.detail[name]]) for name in _PAGES if event.detail.get(name)), "")


@register.filter
def details(event: AuditEvent, user: User) -> str:
    """An empty value is left out, except in an edit, where it says that the value was cleared."""
    shown = {
        name: _NULL_MEANS.get(name) if value is None else value
        for name, value in event.detail.items()
        if name not in (*_FOR_FILTERS, *_PAGES)
    }
    said = (
        f"{in_words(name)}: {Truncator(user.visibility.text(_text(value))).chars(_LONGEST)}"
        for name, value in shown.items()
        if value not in (None, "", [], {}) or event.action.endswith(_EDITS)
    )
    return "; ".join(said)


def _text(value: Any) -> str:
    match value:
        case bool():
            return "yes" if value else "no"
        case list() if value:
            return ", ".join(map(_text, value))
        case dict() if value:
            named = ((in_words(name), inner) for name, inner in value.items())
            return ", ".join(name if inner == {} else f"{name} ({_text(inner)})" for name, inner in named)
    return "none" if value in (None, "", [], {}) else str(value)
