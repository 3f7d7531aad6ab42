"""Defines the filters and tags that every template can use."""

import json
import re
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta

from django import template
from django.utils import timezone
from django.utils.html import escape, format_html, format_html_join
from django.utils.http import urlencode
from django.utils.safestring import mark_safe

from lineage.analysis.field_paths import dotted
from lineage.analysis.report import Json
from lineage.models import Gap, Relationship
from lineage.models.systems import title_of
from review.models import User
from review.web.visibility import visible_to

register = template.Library()
_UNITS = {"day": timedelta(days=1), "hour": timedelta(hours=1), "minute": timedelta(minutes=1)}


@register.filter
def when(moment: datetime | None) -> str:
    """A moment as "3 hours ago", with the exact time on hover."""
    if not moment:
        return "\N{EN DASH}"
    age = timezone.now() - moment
    if abs(age) > timedelta(days=7):
        text = f"{moment:%Y-%m-%d}"
    elif abs(age) < _UNITS["minute"]:
        text = "just now"
    else:
        unit, count = next((unit, count) for unit, length in _UNITS.items() if (count := abs(age) // length))
        span = f"{count}\N{NO-BREAK SPACE}{unit}{'s' * (count > 1)}"
        text = f"{span} ago" if age > timedelta() else f"in {span}"
    exact = f"{moment.astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC"
    return mark_safe(f'<time datetime="{moment.isoformat()}" title="{exact}">{text}</time>')


@register.filter
def badge(word: str) -> str:
    """A status, in the colour that the stylesheet gives that word."""
    return format_html('<span class="badge" data-is="{}">{}</span>', word, str(word).replace("_", " "))


@register.filter
def full_column(place: Json) -> str:
    return dotted(place["column"], place.get("field"))


@register.filter
def end(place: Json | None) -> str:
    """An edge's end, with the column standing out from its dataset."""
    if not place:
        return "the whole job"
    if place["column"]:
        return format_html("{}.<wbr><b>{}</b>", breakable(place["dataset"]), breakable(full_column(place)))
    return format_html('<b class="whole">{}</b>', breakable(place["dataset"]))


@register.filter
def shown_to(edge_or_gap: Relationship | Gap, user: User) -> Json:
    answer: Json = visible_to(edge_or_gap.to_json(), user)
    return answer


@register.filter
def told_to(sentence: str | None, user: User) -> str:
    """A stored sentence, without the names of other accounts' datasets."""
    return user.visibility.text(sentence or "")


@register.filter
def breakable(name: object) -> str:
    """A long name wraps between its parts."""
    return mark_safe(re.sub(r"(?<=[_./])(?=\w)", "<wbr>", escape(name)))


@register.filter
def with_code(text: str) -> str:
    """Shows what is between backticks as code."""
    return mark_safe(re.sub(r"`([^`]+)`", r"<code>\1</code>", escape(text)))


@register.filter
def in_words(action: str) -> str:
    return re.sub(r"[._]", " ", action)


register.filter("system_title", title_of)


@register.filter
def basename(uri: str) -> str:
    return uri.rpartition("!")[2] if "!" in uri else uri.rpartition("/")[2]


@register.simple_tag(takes_context=True)
def choose(
    context: template.RequestContext, name: str, options: Iterable[str], anything: str = "", *, codes: bool = False
) -> str:
    """A filter's drop-down, set from the query string. Options that are `codes` are shown in words."""
    chosen = context.request.GET.get(name, "")
    values = dict.fromkeys([*options, *filter(None, [chosen])])
    choices = [("", anything or f"Any {name}"), *((value, in_words(value) if codes else value) for value in values)]
    # Django's widget renders a template for each option, which takes as long as a list's queries do.
    marked = ((value, " selected" * (value == chosen), label) for value, label in choices)
    listed = format_html_join("", '<option value="{}"{}>{}</option>', marked)
    return format_html('<select name="{}" aria-label="{}">{}</select>', name, name.capitalize(), listed)


@register.simple_tag(takes_context=True)
def clear_link(context: template.RequestContext, tab: str = "") -> str:
    """Clears the filters, if there are any. `tab` names the parameter that chooses the tab, which stays."""
    request = context.request
    if not request.GET.keys() - {tab, "page", "edge", "gap"}:  # these choose what is shown, and filter nothing
        return ""
    query = f"?{urlencode({tab: request.GET[tab]})}" if tab in request.GET else ""
    return format_html('<a href="{}{}">Clear</a>', request.path, query)


@register.simple_tag
def as_json(**values: object) -> str:
    """For `data-fill`. A double underscore in a name stands for a dot."""
    return json.dumps({name.replace("__", "."): value for name, value in values.items()})


@register.filter
def percent(share: float | None) -> str:
    # Rounded down, so that nothing short of certain reads 100%.
    return "" if share is None else f"{int(share * 100 + 1e-9)}%"
