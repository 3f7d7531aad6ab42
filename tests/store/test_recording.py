from datetime import timedelta

import pytest
from django.utils import timezone

from lineage import store
from lineage.analysis.report import Edge, Endpoint, Kind, Quote
from lineage.analysis.sandbox import Lookup, SourceFile
from lineage.models import Artefact, Claim, Column, Gap, Publication, Relationship
from lineage.signals import proposed
from tests.store.helpers import ACCOUNT, REGION, edge, gap, job, publish, published, record, report, statuses, table

pytestmark = pytest.mark.django_db

X, Y = ("raw.a:x", "mart.b:x"), ("raw.a:y", "mart.b:y")
AX, AY = "raw.a:x > mart.b:x", "raw.a:y > mart.b:y"


def only():
    return Relationship.objects.shown().get()


def test_a_report_becomes_pending_proposals_in_the_reports_shape():
    reported = edge("raw.a:Amount", "mart.b:total", "aggregation", transformation="sum(amount)")
    recorded = record(reported, arguments={"--db": "raw"})
    shown = only().to_json()
    assert recorded.proposed == [shown["id"]]
    assert (shown["source"]["dataset"], shown["source"]["column"], shown["status"]) == ("raw.a", "amount", "pending")
    for key in ("kind", "origin", "confidence", "evidence", "transformation"):
        assert shown[key] == reported.to_json()[key]
    assert only().revision.analysis.files.get().artefact.text == "select"
    assert sorted(Column.objects.values_list("name", flat=True)) == ["amount", "total"]
    assert (published(), job().coverage) == ([], "complete")


def test_files_are_stored_once_and_lookups_come_back_as_they_went():
    record(edge(*X))
    record(edge(*X), name="other")
    assert Artefact.objects.count() == 1
    asked = Lookup("table", ("raw", "a", None), "digest")
    store.record(job(), report(), store.Provenance(lookups=[asked]))
    assert job().analyses.get(current=True).asked() == [asked]


def test_a_file_keeps_the_most_redacted_text_that_any_analysis_gave_it():
    for text in ("key = 'abc'", "key = '[redacted]'", "key = 'abc'"):
        store.record(job(), report(), store.Provenance([SourceFile("s3://etl/lib.py", "0" * 64, text)]))
    assert Artefact.objects.get().text == "key = '[redacted]'"


def test_moved_lines_queue_nothing_and_the_evidence_follows():
    publish(edge(*X, line=3))
    again = record(edge(*X, line=30), code="# a comment")
    assert (again.proposed, again.retired, only().status) == ([], [], "confirmed")
    assert only().revision.evidence[0]["line"] == 30
    assert Publication.objects.count() == 1


def test_a_change_is_pending_while_the_confirmed_revision_stays_published():
    publish(edge(*X, fingerprint="old"), edge(*Y))
    changed = record(edge(*X, fingerprint="new"), edge(*Y), code="changed")
    [relationship] = Relationship.objects.filter(pk__in=changed.proposed)
    assert (statuses(), relationship.stale, published()) == ({AX: "pending", AY: "confirmed"}, True, [AX, AY])
    assert relationship.publications.get().revision == relationship.prior
    assert store.code_changes(job(), relationship.prior.analysis) == [
        store.FileChange("s3://etl/job.py", "select", "changed")
    ]
    store.decide(changed.proposed, "confirmed")
    first, second = relationship.publications.order_by("pk")
    assert (first.until, second.revision_id) == (second.since, relationship.revision_id)


def test_rejecting_a_change_unpublishes_and_undoing_that_brings_the_stale_edge_back():
    publish(edge(*X, fingerprint="old"))
    ids = record(edge(*X, fingerprint="new")).proposed
    store.decide(ids, "rejected")
    assert published() == []
    store.decide(ids, "pending")
    assert (published(), only().stale) == ([AX], True)


def test_a_second_change_keeps_the_same_stale_revision_and_a_revert_needs_no_review():
    publish(edge(*X, fingerprint="one"))
    record(edge(*X, fingerprint="two"))
    record(edge(*X, fingerprint="three"))
    assert only().stale
    assert record(edge(*X, fingerprint="one")).proposed == []
    assert (only().status, only().stale, Publication.objects.get().until) == ("confirmed", False, None)


def test_a_changed_kind_is_a_change_but_a_table_edge_has_none():
    publish(edge(*X, "direct"), edge("raw.a", "mart.b", fingerprint="one"))
    record(edge(*X, "cast"), edge("raw.a", "mart.b", fingerprint="two"))
    assert statuses() == {AX: "pending", "raw.a > mart.b": "confirmed"}


def test_an_edge_that_is_gone_is_retired_and_returns_with_its_verdict():
    first, second = record(edge(*X), edge(*Y)).proposed
    store.decide([first], "confirmed")
    store.decide([second], "rejected")
    before = timezone.now()
    assert record().retired == [first, second]
    assert (published(), published(before)) == ([], [AX])
    assert record(edge(*X), edge(*Y)).proposed == []
    assert (statuses(), published()) == ({AX: "confirmed", AY: "rejected"}, [AX])


def test_a_failed_analysis_withdraws_neither_edges_nor_gaps():
    publish(edge(*X), gap("mart.b:z"))
    record(gap(reason="Syntax error."), failed=True)
    record(gap(reason="Denied.", cause=gap().cause.UNAVAILABLE), failed=True)
    assert (published(), only().unseen, job().coverage) == ([AX], True, "failed")
    assert sorted(Gap.objects.open().values_list("reason", flat=True)) == ["Denied.", "Not known."]
    assert job().accesses.filter(current=True).count() == 2
    record(edge(*X))
    assert (only().unseen, job().coverage, Gap.objects.open().count()) == (False, "complete", 0)


@pytest.mark.parametrize(
    ("target", "kept"),
    [("mart.b", [AX, AY]), ("mart.b:x", [AX]), ("mart.c", []), (None, [AX, AY]), ("mart.{name}", [AX, AY])],
)
def test_a_gap_over_the_target_withdraws_nothing(target, kept):
    publish(edge(*X), edge(*Y))
    for _ in range(2):
        record(gap(target))
        assert (published(), job().coverage) == (kept, "partial")


def test_a_gap_on_the_job_does_not_keep_an_edge_that_was_seen_in_spite_of_it():
    publish(edge(*X), edge(*Y), gap())
    record(edge(*X), gap())
    assert published() == [AX]


def test_a_hidden_table_withdraws_nothing_until_the_code_changes():
    store.mirror_catalog(ACCOUNT, REGION, [table("raw.a", "x")], listed=["raw"])
    publish(edge(*X))
    store.mirror_catalog(ACCOUNT, REGION, [], listed=["raw"])
    record()
    assert published() == [AX]
    record(code="rewritten")
    assert published() == []


def test_each_argument_set_replaces_only_its_own_claims():
    publish(edge(*X), edge(*Y), gap("mart.c"), key="daily")
    assert record(edge(*X), gap("mart.c"), key="weekly").proposed == []
    assert Gap.objects.open().count() == 1
    record(edge(*Y), key="daily")
    assert (published(), Gap.objects.open().count()) == ([AX, AY], 1)
    store.keep_argument_sets(job(), ["daily"])
    assert (published(), job().coverage) == ([AY], "complete")


def test_argument_sets_are_kept_while_an_analysis_fails():
    publish(edge(*X), key="old")
    record(gap(), failed=True, key="new")
    assert store.keep_argument_sets(job(), ["new"]) == []
    assert published() == [AX]


def test_a_new_way_to_compute_an_edge_is_queued_and_one_that_falls_out_of_use_is_not():
    publish(edge(*X, fingerprint="eur", transformation="x * eur"), key="eu")
    assert publish(edge(*X, fingerprint="usd", transformation="x * usd"), key="us")
    assert only().revision.transformation == "x * eur\nx * usd"
    store.keep_argument_sets(job(), ["us"])
    assert only().status == "confirmed"


def test_two_writes_to_one_column_are_one_relationship():
    record(edge(*X, "direct", line=1), edge(*X, "aggregation", line=2))
    assert (only().kind, [item["line"] for item in only().revision.evidence]) == ("aggregation", [2, 1])


def test_a_deleted_job_is_retired_and_comes_back_with_its_decisions():
    ids = publish(edge(*X), gap("mart.c"))
    assert store.retire_job(job()) == ids
    assert (published(), Gap.objects.open().count(), bool(job().deleted_at)) == ([], 0, True)
    record(edge(*X))
    assert (published(), job().deleted_at) == ([AX], None)


def test_a_runtime_edge_lands_on_the_static_one_and_raises_its_confidence():
    publish(edge(*X, "cast", "cast(x)", confidence=0.8))
    assert record(edge(*X, "calculation", line=7), origin="runtime", key="spark").proposed == []
    assert (only().kind, only().origin, only().status, only().confidence) == ("cast", "static", "confirmed", 0.9)
    assert len(only().revision.evidence) == 2


def test_a_runtime_edge_outlives_a_run_that_lacks_it_but_not_a_change_of_the_code():
    record()
    publish(edge(*X), origin="runtime")
    record(origin="runtime")
    record(edge(*X), origin="runtime", seen_at=timezone.now() - timedelta(days=1))
    assert Claim.objects.get().seen_at > timezone.now() - timedelta(hours=1)
    record()
    assert published() == [AX]
    record(code="changed")
    assert published() == []
    record(edge(*Y), origin="runtime", seen_at=timezone.now() - timedelta(days=1))
    assert only_status(AY) == "retired"
    record(edge(*X), origin="runtime")
    assert published() == [AX]


def only_status(name):
    [shown] = [one.to_json() for one in Relationship.objects.shown() if one.source_column == name[-1]]
    return shown["status"]


def test_a_models_edge_closes_its_gap_once_confirmed_and_goes_with_the_gap():
    record(gap("mart.b:x", "A lambda at line 3."))
    ids = record(edge(*X), origin="model").proposed
    assert job().coverage == "partial"
    store.decide(ids, "confirmed")
    assert (Gap.objects.open().count(), job().coverage) == (0, "complete")
    record(gap("mart.b:x", "A lambda at line 4."))
    assert (Gap.objects.open().count(), published()) == (0, [AX])
    record()
    assert published() == []


def test_a_models_edge_leaves_a_wider_gap_open():
    record(gap("mart.b"))
    publish(edge(*X), origin="model", closes=Gap.objects.get())
    assert (published(), job().coverage) == ([AX], "partial")


def test_the_signal_names_what_entered_the_queue():
    heard = []

    def confirm(relationships, **_):
        heard.append(relationships)
        store.decide(relationships, "confirmed")

    proposed.connect(confirm)
    try:
        ids = record(edge(*X)).proposed
        record(edge(*X))
    finally:
        proposed.disconnect(confirm)
    assert (heard, published()) == ([ids], [AX])


def test_any_text_can_be_stored():
    long = "sum(" + "é" * 5000
    ends = [Endpoint("s3://b/\0" + "ü" * 4000, long + tail) for tail in "12"]
    quote = Quote("s3://etl/\udc80.py", 1, 1, "a\0b")
    record(*(Edge(one, Endpoint("mart.b", "x"), Kind.RENAME, 1, (quote,)) for one in ends), gap(reason="\0"), code="\0")
    assert Relationship.objects.count() == 2


def test_the_number_of_queries_does_not_grow_with_the_edges(django_assert_max_num_queries):
    edges = [edge(f"raw.t{n % 9}:c{n}", f"mart.b:c{n}") for n in range(50)]
    for parts in (edges, edges[30:]):
        with django_assert_max_num_queries(80):
            record(*parts)
