"""Prepares the rows of the queue's page."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from review.web.addresses import url_of
from review.web.template_tags import percent, when


class Row(NamedTuple):
    """Its texts are ready to print, since a template takes several times as long to make them."""

    job_id: str
    url: str
    name: str
    account: str
    region: str
    edges: str
    decidable: str
    confidence: str
    since: str
    badges: list[tuple[str, str]]
    """Each has a style and a text."""


def queue_rows(jobs: Iterable[Mapping[str, Any]], left: Mapping[int, int], skipped: Mapping[int, int]) -> list[Row]:
    """`left` counts each job's edges that were left pending, and `skipped` those that a decision would pass over."""
    rows = []
    for job in jobs:
        pk = job["job_id"]
        counts = (
            ("info", job["changed"], "changed"),
            ("info", job["was_rejected"], "changed since rejected"),
            ("warn", left.get(pk), "left pending"),
            ("odd", job["by_model"], "by the model"),
        )
        names = str(pk), url_of("review-job", pk), job["job__name"], job["job__account"], job["job__region"]
        figures = f"{job['edges']:,}", str(job["edges"] - skipped.get(pk, 0)), percent(job["least_confidence"])
        badges = [(style, f"{count} {text}") for style, count, text in counts if count]
        rows.append(Row(*names, *figures, when(job["since"]), badges))
    return rows
