"""Keeps the latest run that showed each set of edges, and a few earlier runs in case that one is reported as failed."""

from collections.abc import Collection

from lineage.analysis.report import Json, Report
from lineage.ingest.events.dataset_matching import NameResolver
from lineage.ingest.events.observations import Observation
from lineage.models import Accounts, Job, LatestObservation
from lineage.store.text import digest

EARLIER_RUNS = 5
_STEP_FIELDS = ("step", "run", "glue_run", "name", "at")


def draft(
    job: Job, observation: Observation, scope: Accounts, names: NameResolver, report: Report
) -> LatestObservation:
    edges = sorted({repr((edge.source, edge.target, edge.kind.value)) for edge in report.edges})
    return LatestObservation(
        job=job,
        producer=observation.producer,
        digest=digest(edges, sorted(report.reads), sorted({repr(output.dataset) for output in report.outputs})),
        observation=observation.to_json(scope),
        seen_at=observation.at,
        matched_at=job.analysed_at or job.discovered_at,
        guessed=sorted(names.guessed),
    )


def key_of(latest: LatestObservation) -> tuple[int, str, str]:
    return latest.job_id, latest.producer, latest.digest


def stored(latest: LatestObservation) -> LatestObservation | None:
    return stored_like([latest]).get(key_of(latest))


def stored_like(drafts: Collection[LatestObservation]) -> dict[tuple[int, str, str], LatestObservation]:
    keys = {*map(key_of, drafts)}
    rows = LatestObservation.objects.filter(job__among={key[0] for key in keys}, digest__among={key[2] for key in keys})
    return {key_of(row): row for row in rows if key_of(row) in keys}


def merged(*alike: LatestObservation | None) -> LatestObservation:
    """Returns the latest of several observations of the same edges, with the others' runs added to it."""
    given = [one for one in alike if one]
    latest = max(given, key=lambda one: one.seen_at)
    runs = {step["step"]: step for one in given for step in steps_of(one)}
    del runs[latest.observation["seen"]["step"]]
    latest.observation["earlier"] = sorted(runs.values(), key=lambda one: one["at"], reverse=True)[:EARLIER_RUNS]
    return latest


def steps_of(latest: LatestObservation) -> list[Json]:
    """Returns the steps that showed these edges, newest first."""
    seen = latest.observation["seen"]
    return [{key: seen[key] for key in _STEP_FIELDS}, *latest.observation.get("earlier", ())]


def save(*rows: LatestObservation) -> None:
    for latest in rows:
        latest.pk = None
    LatestObservation.objects.bulk_create(
        sorted(rows, key=key_of),
        update_conflicts=True,
        unique_fields=["job", "producer", "digest"],
        update_fields=["observation", "seen_at", "guessed"],
    )
