"""Chooses the jobs that a scan analyses. A rule is a pattern of names, `tag:KEY=VALUE` or `tag:KEY`, in any case."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase

from django.db.models import QuerySet

from lineage.ingest.connector import ScanConnector, connectors_of
from lineage.models import Job, Scan


def is_chosen(job: Job) -> bool:
    return _is_chosen(job, connectors_of(job.source).values() if job.source else ())


def _is_chosen(job: Job, connectors: Iterable[type[ScanConnector]]) -> bool:
    """A person's choice wins over the source's rules."""
    if job.selected is not None or job.source is None:
        return bool(job.selected)
    connector = next((one for one in connectors if job.kind in one.job_kinds + one.shared_kinds), None)
    wanted = connector.includes(job.source, job) if connector else False
    if wanted is None:
        wanted = matches(job, job.source.include)
    return wanted and not matches(job, job.source.exclude)


def chosen_for(scan: Scan, jobs: Iterable[Job]) -> list[Job]:
    if scan.only is not None:
        ids = set(scan.only)
        return [job for job in jobs if job.pk in ids]
    if scan.include is not None:
        return [job for job in jobs if matches(job, scan.include)]
    connectors = connectors_of(scan.source, scan.services).values()
    return [job for job in jobs if _is_chosen(job, connectors)]


def separate_rules(lines: Iterable[str], jobs: QuerySet[Job]) -> list[str]:
    """Splits each line at commas and semicolons, unless they are in brackets or the line is the name of a job."""
    rules: list[str] = []
    for line in map(str.strip, lines):
        parts = re.split(r"[,;](?![^\[]*\])", line)
        rules += [line] if len(parts) == 1 or jobs.filter(name__iexact=line).exists() else map(str.strip, parts)
    return [rule for rule in rules if rule]


def matches(job: Job, rules: Iterable[str]) -> bool:
    return any(_matches(job, rule.lower()) for rule in rules)


def _matches(job: Job, rule: str) -> bool:
    if not rule.startswith("tag:"):
        return _like(job.name, rule)
    key, equals, value = rule.removeprefix("tag:").partition("=")
    return any(_like(name, key) and (not equals or _like(text, value)) for name, text in job.tags.items())


def _like(text: str, pattern: str) -> bool:
    text, pattern = text.strip().lower(), pattern.strip()
    return text == pattern or fnmatchcase(text, pattern)  # a job's name may hold brackets
