import pytest

from lineage import graph, store
from lineage.models import Gap, Job
from tests.store.helpers import ACCOUNT, REGION, dataset, edge, gap, job, publish, published, record

pytestmark = pytest.mark.django_db


def add(source_column="x", target_column="score", kind="calculation", target="mart.b", reason="Read the UDF."):
    ends = dataset("raw.a"), source_column, store.dataset_named(target, job()), target_column
    return store.add_manual_edge(
        job(), *ends, kind, author="steward", reason=reason, closes=Gap.objects.get(ended_at=None)
    )


def test_a_manual_edge_closes_its_gap_while_it_is_published_and_outlives_rescans():
    record(gap("mart.b:score"), reads=["raw.a"])
    value, table = add()
    assert (table.kind, value.revision.evidence) == ("table", [{"person": "steward", "reason": "Read the UDF."}])
    assert job().coverage == "partial"
    store.decide([value.pk, table.pk], "confirmed")
    record(gap("mart.b:score", "Other words."), code="moved")
    assert (published(), job().coverage) == (["raw.a > mart.b", "raw.a:x > mart.b:score"], "complete")
    store.retire_job(job())
    assert published() == []
    record(gap("mart.b:score"))
    assert (len(published()), job().coverage) == (2, "complete")
    assert len(add("y")) == 1
    store.withdraw_manual_edge(value)
    assert (published(), job().coverage) == (["raw.a > mart.b"], "partial")
    with pytest.raises(store.Refused):
        store.withdraw_manual_edge(value)


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ({"kind": "join"}, "no target column"),
        ({"kind": "table"}, "no columns"),
        ({"source_column": None}, "a source column and a target column"),
        ({"kind": "magic"}, "one of"),
        ({"reason": " "}, "reason"),
        ({"target": "mart.c"}, "gap is on mart.b.score"),
        ({"target_column": "other"}, "gap is on mart.b.score"),
    ],
)
def test_a_manual_edge_must_make_sense(wrong, message):
    record(gap("mart.b:score"), reads=["raw.a"])
    with pytest.raises(store.Refused, match=message):
        add(**wrong)


def test_impact_reaches_an_asset_until_it_stops_consuming():
    publish(edge("raw.a:x", "mart.b:x"), edge("raw.a:y", "mart.b:y"))

    def save(column, name="Sales", **options):
        consumes = [(dataset("mart.b"), column)]
        asset, ids = store.save_asset(
            "dashboard", name, account=ACCOUNT, region=REGION, consumes=consumes, author="steward", **options
        )
        store.decide(ids, "confirmed")
        return asset

    def reached(column):
        return [(item.type, item.name) for item in graph.impact(dataset("raw.a"), column).items if item.depth == 2]

    asset = save("x")
    assert (reached("x"), reached("y"), Job.objects.listed().count()) == ([("asset", "Sales")], [], 1)
    with pytest.raises(store.Refused, match="already"):
        save("x", "sales")
    save("y", "Revenue", asset=asset)
    assert (reached("x"), reached("y")) == ([], [("asset", "Revenue")])
    store.retire_asset(asset)
    assert reached("y") == []
    assert save(None, "Revenue") == asset
    assert reached("x") == reached("y") == [("asset", "Revenue")]
