"""What events leave in the store, without ids and without the times at which it was written."""

from contextlib import contextmanager

import pytest
from django.db import transaction

from lineage import models
from lineage.ingest.events import turns
from lineage.store import run_reports

JOB = ("name", "kind", "account")
EDGE = ("job__name", "job__kind", "source__key", "source_column", "target__key", "target_column", "category")
DETAILS = (
    "origin",
    "kind",
    "via",
    "field_links",
    "confidence",
    "reasons",
    "transformation",
    "evidence",
    "analysis__key",
)


def of(relation, fields):
    return tuple(f"{relation}__{field}" for field in fields)


TABLES = {
    models.Event: ("body", "state", "note", *of("job", JOB)),
    models.ReaderState: ("key", "body"),
    models.Job: (*JOB, "coverage", "last_run_at", "last_run_state"),
    models.Dataset: ("key", "name", "location", "merged_into__key"),
    models.Column: ("dataset__key", "name"),
    models.Run: (
        *of("job", JOB),
        "run_id",
        "application_id",
        "arguments",
        "trigger",
        "state",
        "started_at",
        "ended_at",
    ),
    models.RunStep: ("key", "group", "run__run_id", "state", "error", "started_at", "ended_at", "observation"),
    models.Transfer: ("step__key", "dataset__key", "writes", "at", "rows", "partitions", "operation"),
    models.LatestObservation: (*of("job", JOB), "producer", "digest", "observation", "seen_at", "guessed"),
    models.Analysis: (*of("job", JOB), "origin", "key", "current"),
    models.Access: (*of("job", JOB), "origin", "key", "dataset__key", "writes", "current", "columns", "evidence"),
    models.Relationship: (*EDGE, "kind", "origin", "confidence", "status", "unseen", "revision__evidence"),
    models.Claim: (*of("relationship", EDGE), *DETAILS, "key", "fingerprint", "closes__reason"),
    models.Revision: (*of("relationship", EDGE), *DETAILS, "fingerprints", "verdict"),
    models.Gap: (*of("job", JOB), "target__key", "target_column", "reason", "evidence", "reporters"),
    models.EdgeSummary: (*of("job", JOB), "status", "edges", "least_confidence"),
    models.Publication: of("relationship", EDGE),
}


def contents():
    found = {model.__name__: model.objects.values_list(*fields) for model, fields in TABLES.items()}
    found["open gaps"] = models.Gap.objects.open().values_list("job__name", "target__key", "target_column")
    found["times"] = models.Claim.objects.filter(origin="runtime").values_list(*of("relationship", EDGE), "seen_at")
    return {name: sorted(map(repr, rows)) for name, rows in found.items()}


def contents_after(work):
    """Leaves the store as it was."""
    with transaction.atomic():
        work()
        found = contents()
        transaction.set_rollback(True)
    return found


@contextmanager
def one_at_a_time():
    """Each event is read alone, and each of its edges is derived from all its claims."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(turns, "BATCH", 1)
        patch.setattr(run_reports, "save_plain_claims", lambda drafts, _: drafts)
        yield


def assert_same_either_way(work):
    with one_at_a_time():
        expected = contents_after(work)
    work()
    for name, rows in contents().items():
        assert rows == expected[name], name
