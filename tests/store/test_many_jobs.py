"""Jobs that are recorded together get what they get one by one, in statements that do not grow with their number."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from lineage import store
from lineage.analysis.redaction import REDACTED
from lineage.analysis.sandbox import SourceFile
from lineage.models import Artefact
from tests.store.helpers import SCRIPT, edge, gap, job, label, output, report

pytestmark = pytest.mark.django_db

X, Y = edge("raw.a:x", "clean.a:x"), edge("raw.a:y", "clean.a:y")
WHOLE = X, Y, gap("clean.a:z"), output("clean.a", "x", "y", "z")
# What each job reports at first and later. All name the same datasets, so that any mix-up between them shows.
HISTORIES = {
    "same": (WHOLE, WHOLE),
    "narrowed": (WHOLE, (X, output("clean.a", "x"))),
    "hidden": ((X, Y), (X, gap("clean.a:y"))),
    "changed": ((X,), (edge("raw.a:x", "clean.a:x", fingerprint="other"),)),
    "late": (None, WHOLE),
}


def entry(parts):
    return store.Entry(report(*parts), provenance=store.Provenance([SourceFile.of(SCRIPT, repr(parts))]))


def state(one):
    one.refresh_from_db()
    return (
        (one.coverage, bool(one.code_changed_at), one.analyses.count()),
        sorted((label(edge), edge.status, edge.unseen, edge.stale) for edge in one.relationships.all()),
        sorted((gap.target_column, gap.reporters, bool(gap.ended_at)) for gap in one.gaps.all()),
        sorted(one.accesses.values_list("dataset__name", "writes", "current")),
        sorted(one.drifts.values_list("column", "change")),
    )


def test_jobs_stored_together_get_what_they_get_one_by_one():
    for turn in (0, 1):
        due = {name: [entry(parts[turn])] for name, parts in HISTORIES.items() if parts[turn]}
        together = store.record_jobs({job(f"{name} together"): entries for name, entries in due.items()})
        for name, entries in due.items():
            apart, shared = store.record_all(job(name), entries), together[job(f"{name} together")]
            assert (len(shared.proposed), len(shared.retired)) == (len(apart.proposed), len(apart.retired))
            assert state(job(f"{name} together")) == state(job(name))
            store.decide(apart.proposed + shared.proposed, "confirmed")
    assert job("narrowed together").drifts.count() == 2


def test_new_jobs_take_as_many_statements_as_one():
    def statements(names):
        entries = {job(name): [entry(WHOLE)] for name in names}
        with CaptureQueriesContext(connection) as made:
            store.record_jobs(entries)
        return len(made)

    statements("a")
    assert statements("b") == statements("cdefg")


def test_a_shared_file_keeps_the_redactions_of_the_job_that_knows_most():
    files = {"a": SourceFile(SCRIPT, "same", "login(hunter2)"), "b": SourceFile(SCRIPT, "same", f"login({REDACTED})")}
    store.record_jobs({job(name): [store.Entry(report(X), "", store.Provenance([one]))] for name, one in files.items()})
    assert Artefact.objects.get().text == files["b"].text
