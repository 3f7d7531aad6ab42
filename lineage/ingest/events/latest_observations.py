"""The latest run to show each set of edges, and the few before it, for when the latest proves to have failed."""

from __future__ import annotations

from lineage.analysis.report import Json, Report
from lineage.ingest.events.name_matching import NameResolver
from lineage.ingest.events.observations import Observation
from lineage.models import Job, LatestObservation, Scope
from lineage.store.text import digest

EARLIER_RUNS = 5
_STEP_FIELDS = ("step", "run", "glue_run", "name", "at")


def draft(job: Job, observation: Observation, scope: Scope, names: NameResolver, report: Report) -> LatestObservation:
    edges = sorted({repr((edge.source, edge.target, edge.kind.value)) for edge in report.edges})
    return LatestObservation(
        job=job,
        producer=observation.producer,
        digest=digest(edges, sorted(report.reads), sorted({repr(output.dataset) for output in report.outputs})),
        observation=observation.to_json(scope),
        seen_at=observation.at,
        placed_at=job.analysed_at or job.discovered_at,
        guessed=sorted(names.guessed),
    )


def stored(sighting: LatestObservation) -> LatestObservation | None:
    return LatestObservation.objects.filter(
        job=sighting.job, producer=sighting.producer, digest=sighting.digest
    ).first()


def merged(*alike: LatestObservation | None) -> LatestObservation:
    """The latest of those with one digest, which then remembers the others' runs."""
    given = [one for one in alike if one]
    latest = max(given, key=lambda one: one.seen_at)
    runs = {witness["step"]: witness for one in given for witness in steps_of(one)}
    del runs[latest.observation["seen"]["step"]]
    latest.observation["earlier"] = sorted(runs.values(), key=lambda one: one["at"], reverse=True)[:EARLIER_RUNS]
    return latest


def steps_of(sighting: LatestObservation) -> list[Json]:
    """Newest first."""
    seen = sighting.observation["seen"]
    return [{key: seen[key] for key in _STEP_FIELDS}, *sighting.observation.get("earlier", ())]


def save(sighting: LatestObservation) -> None:
    sighting.pk = None
    LatestObservation.objects.bulk_create(
        [sighting],
        update_conflicts=True,
        unique_fields=["job", "producer", "digest"],
        update_fields=["observation", "seen_at", "guessed"],
    )
