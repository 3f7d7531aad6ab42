import pytest

from lineage import store
from lineage.models import Dataset, Merge, Relationship
from tests.store.helpers import (
    ACCOUNT,
    OTHER,
    REGION,
    dataset,
    edge,
    end,
    job,
    output,
    publish,
    published,
    record,
    statuses,
    table,
)

pytestmark = pytest.mark.django_db


def mirror(*tables):
    store.mirror_catalog(ACCOUNT, REGION, tables)


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("raw.a", 2),
        ("s3://b/p", 1),
        ("postgres://db/x.y", 1),
        ("s3://b/{p}", 3),
        ("dynamodb://dynamodb.eu-west-1.amazonaws.com/t", 2),
    ],
)
def test_who_shares_a_name(name, count):
    for job_name, account in (("one", ACCOUNT), ("two", ACCOUNT), ("one", OTHER)):
        record(edge(name, "mart.b"), name=job_name, account=account)
    assert Dataset.objects.filter(name=name).count() == count


def test_a_dataset_is_found_by_name_alias_or_id_within_the_scope():
    record(edge("raw.a", "s3://Lake/B"))
    record(edge("raw.a", "s3://theirs"), account=OTHER)
    with pytest.raises(store.Ambiguous, match=OTHER):
        dataset("raw.a")
    mine = store.find_dataset(" RAW.A ", {ACCOUNT})
    assert (mine.account, dataset(str(mine.pk))) == (ACCOUNT, mine)
    assert store.find_dataset("s3a://Lake/B/", {ACCOUNT}).name == "s3://Lake/B"
    for name in (str(mine.pk), "s3://Lake/B", "9" * 30, ""):
        with pytest.raises(store.Unknown):
            store.find_dataset(name, {OTHER})
    mirror(table("mart.b", "x", location="s3://Lake/B"))
    assert dataset("s3://Lake/B").name == "mart.b"


def test_a_path_that_becomes_a_table_keeps_its_edges_and_decisions():
    [pk] = publish(edge("raw.a:x", "s3://lake/b/part:x"))
    mirror(table("mart.lake", "x", location="s3://lake"), table("mart.b", "x", location="s3://lake/b"))
    assert published() == ["raw.a:x > mart.b:x"]
    again = record(edge("raw.a:x", "mart.b:x"))
    assert (again.proposed, again.retired, Relationship.objects.get().pk) == ([], [], pk)


def test_a_path_follows_the_location_and_leaves_when_the_table_moves():
    mirror(table("mart.b", "x", location="s3://lake/v1"))
    record(edge("s3://lake/v1", "s3://lake/v10"), account=OTHER, inputs={"etag": "1"})
    assert list(statuses()) == ["mart.b > s3://lake/v10"]
    mirror(table("mart.b", "x", location="s3://lake/v10"))
    assert list(statuses()) == ["s3://lake/v1 > mart.b"]
    assert job(account=OTHER).analyses.get().inputs == {}


def test_a_table_that_a_job_registers_takes_in_its_path():
    record(edge("s3://lake/b", "mart.c"), name="reader")
    record(edge("raw.a", "mart.b"), output("mart.b", "x", location="s3://lake/b"))
    assert set(statuses()) == {"raw.a > mart.b", "mart.b > mart.c"}


def test_conflicting_verdicts_go_back_to_the_queue_and_agreeing_ones_stay():
    ids = publish(*(edge(f"{name}:{c}", f"mart.b:{c}") for c in "xy" for name in ("raw.a", "s3://lake/a")))
    store.decide(ids[:1], "rejected")
    mirror(table("raw.a", "x", "y", location="s3://lake/a"))
    assert [one.status for one in Relationship.objects.order_by("pk")] == ["pending"] * 2 + ["confirmed"] * 2
    record(edge("raw.a:x", "mart.b:x"), edge("raw.a:y", "mart.b:y"))
    assert (published(), Relationship.objects.live().count()) == (["raw.a:y > mart.b:y"], 2)


def test_a_link_is_idempotent_can_move_and_respects_a_person():
    def link(into):
        store.link(end("link.a"), end(f"{into}@{OTHER}"), "Resource link.", account=ACCOUNT, region=REGION)

    link("owner.a")
    link("owner.a")
    assert (Merge.objects.count(), dataset("link.a").account) == (1, OTHER)
    link("owner.b")
    assert dataset("link.a").name == "owner.b"
    store.unmerge(Merge.objects.get(until=None), "steward")
    link("owner.b")
    assert dataset("link.a").name == "link.a"


def test_undoing_one_merge_of_a_chain_keeps_the_others():
    record(edge("d.a", "d.b"), edge("d.c", "d.{x}"))
    a, b, c, unknown = (dataset(name) for name in ("d.a", "d.b", "d.c", "d.{x}"))
    store.merge(a, b, "Same.", "steward")
    second = store.merge(b, c, "Same.", "steward")
    assert dataset("d.a") == c
    for pair in ((c, a), (unknown, c)):
        with pytest.raises(store.Refused):
            store.merge(*pair, "Same.", "steward")
    store.unmerge(second, "steward")
    assert (dataset("d.a"), dataset("d.b"), dataset("d.c")) == (b, b, c)
    with pytest.raises(store.Refused):
        store.unmerge(second, "steward")


def test_a_table_is_found_by_a_path_that_no_job_has_named():
    mirror(table("raw.all", "x", location="s3://lake/raw"), table("raw.a", "x", location="s3://lake/raw/a"))
    for path in ("s3://lake/raw/a", "s3a://lake/raw/a/", "s3://lake/raw/a/day=1/part-0.parquet"):
        assert store.find_dataset(path, None).name == "raw.a"
    assert store.find_dataset("s3://lake/raw/ab", None).name == "raw.all"
    for path, scope in (("s3://lake", None), ("s3://lake/raw/a", {OTHER})):
        with pytest.raises(store.Unknown):
            store.find_dataset(path, scope)
    mirror(table("raw.twin", "x", location="s3://lake/raw/a"))
    with pytest.raises(store.Ambiguous):
        store.find_dataset("s3://lake/raw/a", None)
