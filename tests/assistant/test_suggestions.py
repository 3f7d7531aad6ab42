"""What the model says of an opaque helper is a hint, which the analyser tries first and a steward then accepts."""

from contextlib import nullcontext

import pytest

from lineage.analysis.sandbox import SourceFile
from lineage.assistant.gaps import queue
from lineage.assistant.gaps.opaque_calls import opaque_calls
from lineage.assistant.progress import ask_again, progress, request_state
from lineage.models import Hint
from tests.assistant.test_gaps import drain, load, saying
from tests.store.helpers import label

MASKED = """\
from privacy import Masker, latest
orders = latest(spark.table("raw.orders"), key="id")
masker = Masker()
orders = masker.digest(orders, source="customer_id", into="buyer")
orders.selectExpr("buyer", "amount * 2 AS spend").write.saveAsTable("mart.totals")
"""
FILTERS = {"action": "filter rows", "columns": ["id"]}
ADDS = {"action": "add columns", "new": [{"column": "buyer", "from": ["customer_id"]}], "columns": []}


@pytest.fixture
def answering(db, server, analyser, monkeypatch):
    for name in ("lineage.assistant.gaps.queue.Analyser", "lineage.hints.queue.TurnTakingAnalyser"):
        monkeypatch.setattr(name, lambda: nullcontext(analyser))

    def set_answers(**by_function):
        def answer(request):
            if "action" not in request.schema:
                return saying()
            return next(given for name, given in by_function.items() if f"{name}(" in request.text)

        server.answer = answer

    return set_answers


def test_accepted_suggestions_close_the_gaps_with_the_analysers_own_edges(answering, api_as):
    answering(latest=FILTERS, digest=ADDS)
    job = load(MASKED)
    drain()
    assert {one.subject: (one.state, one.suggested_by, one.scope, one.content) for one in Hint.objects.all()} == {
        "privacy.latest": ("suggested", "model", "jobs", {"keeps": True, "filters": ["id"]}),
        "privacy.digest": ("suggested", "model", "jobs", {"keeps": True, "adds": {"buyer": ["customer_id"]}}),
    }
    assert "load.py:6" in Hint.objects.get(subject="privacy.digest").reason
    assert "privacy.digest" in request_state(job.gaps.get(target__isnull=False, target_column=""))[1]
    assert not job.relationships.exclude(target_column="").exists()

    ask_again(None)
    drain()
    steward = api_as("steward")
    assert Hint.objects.count() == 2
    for hint in Hint.objects.all():
        assert steward.post(f"/api/v1/hints/{hint.pk}/accept/", {"reason": "So it does."}).status_code == 200
    assert {label(edge) for edge in job.relationships.live().exclude(target_column="").filter(origin="static")} == {
        "raw.orders:customer_id > mart.totals:buyer",
        "raw.orders:amount > mart.totals:spend",
    }
    assert not job.gaps.open().filter(target__isnull=False).exists() and not queue.waiting(
        job.gaps.exclude(target=None)
    )


@pytest.mark.parametrize(
    "digest",
    [
        {**ADDS, "action": "filter rows"},  # then the job uses a column that nothing makes
        {**ADDS, "new": [{"column": "buyer", "from": ["note", ["id"]]}, {"column": ["buyer"]}, 7]},  # not in the call
        {**ADDS, "action": "summarise groups"},
    ],
)
def test_nothing_is_suggested_unless_every_helper_on_the_way_fits(answering, digest):
    answering(latest=FILTERS, digest=digest)
    load(MASKED)
    drain()
    assert not Hint.objects.exists() and list(progress(None).dropped) == ["the job does not fit the hint"]


def test_a_new_column_comes_only_from_what_the_call_pairs_it_with(answering):
    answering(digest={**ADDS, "new": [{"column": "buyer", "from": ["customer_id", "note"]}]}, latest=FILTERS)
    load(MASKED.replace('source="customer_id", into="buyer"', '{"customer_id": "buyer", "note": "text"}'))
    drain()
    assert not Hint.objects.exists()


def test_a_hint_that_leaves_a_known_column_unexplained_is_not_suggested(answering):
    answering(latest=FILTERS)
    load('import lib\nlib.latest(spark.table("raw.orders"), key="id").write.saveAsTable("mart.totals")')
    drain()
    assert not Hint.objects.exists() and progress(None).dropped == {"the job does not fit the hint": 1}


def test_a_function_whose_calls_name_different_columns_is_not_asked_about(answering, server):
    answering(latest=FILTERS)
    load(MASKED.replace("masker = Masker()", 'masker = Masker()\norders = masker.digest(orders, source="note")'))
    drain()
    assert ["latest(" in request.text for request in server.requests if "action" in request.schema] == [True]


def test_the_calls_that_may_give_a_frame():
    code = """\
import lib.frames as frames
import other
from lib import (
    tidy,
    Step,
)
df = frames.clean(df, "a").transform(tidy).withColumn("b", frames.score(df.a))
frames.save(df)
df = other.clean(Step("c").run(df))
"""
    calls = opaque_calls([SourceFile("s3://code/job.py", "", code)], "lib")
    assert {name: [(call.code, call.names) for call in found] for name, found in calls.items()} == {
        "lib.clean": [('frames.clean(df, "a")', ("a",))],
        "lib.tidy": [(".transform(tidy)", ())],
    }


def test_a_scala_call_is_named_after_its_own_object():
    code = "import org.apache.spark.sql._\nimport org.lib.{Codes, Units}\nval a = Codes.add(spark.table(name))\n"
    assert list(opaque_calls([SourceFile("s3://code/job.scala", "", code)], "org.lib.Units")) == ["org.lib.Codes.add"]
