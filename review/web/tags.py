"""Template filters, built in to every template."""

from datetime import UTC, datetime, timedelta

from django import template
from django.utils import timezone
from django.utils.html import format_html
from django.utils.timesince import timesince, timeuntil

register = template.Library()


@register.filter
def when(moment: datetime | None) -> str:
    """A moment as "3 hours ago", with the exact time on hover."""
    if not moment:
        return "\N{EN DASH}"
    age = timezone.now() - moment
    if abs(age) < timedelta(minutes=1):
        text = "just now"
    elif abs(age) > timedelta(days=7):
        text = f"{moment:%Y-%m-%d}"
    else:
        text = f"{timesince(moment, depth=1)} ago" if age > timedelta() else f"in {timeuntil(moment, depth=1)}"
    exact = f"{moment.astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC"
    return format_html('<time datetime="{}" title="{}">{}</time>', moment.isoformat(), exact, text)


@register.filter
def badge(word: str) -> str:
    """A status, in the colour that the stylesheet gives that word."""
    return format_html('<span class="badge" data-is="{}">{}</span>', word, str(word).replace("_", " "))


@register.filter
def percent(share: float | None) -> str:
    # Rounded down, so that nothing short of certain reads 100%.
    return "" if share is None else f"{int(share * 100 + 1e-9)}%"
