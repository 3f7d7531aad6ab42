"""Template tags that show, on other pages, which gaps are waiting for the local model."""

from django import template
from django.urls import reverse
from django.utils.html import format_html

from lineage.assistant import client
from lineage.assistant.gaps import queue
from lineage.assistant.progress import request_state, server_state
from lineage.models import Gap, Job
from review.assistant.model_api import gaps_for

register = template.Library()
has_model = register.simple_tag(client.is_configured, name="has_model")


@register.simple_tag(takes_context=True)
def model_waiting(context: template.Context, job: Job | None = None) -> str:
    if not client.is_configured():
        return ""
    gaps = Gap.objects.within(context["me"].scope)
    if not (count := queue.waiting(gaps.filter(job=job) if job else gaps).count()):
        return ""
    trouble, waits = server_state().detail, "gap waits" if count == 1 else "gaps wait"
    notice = '<p class="notice {}"><a href="{}">{} {} for the model.</a> {}</p>'
    return format_html(notice, "warn" if trouble else "", reverse("model"), f"{count:,}", waits, trouble)


@register.simple_tag(takes_context=True)
def model_request_state(context: template.Context, gap: int) -> str:
    found = gaps_for(context["me"]).filter(pk=gap).first() if client.is_configured() else None
    return format_html('<p class="muted">{}</p>', request_state(found)[1]) if found else ""
