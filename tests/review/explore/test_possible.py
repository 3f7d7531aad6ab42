"""Wherever data enters something that is not a confirmed column edge, every answer says that it may go on."""

import csv
import io

import pytest

from lineage import graph, store
from lineage.graph import propagated_tags
from lineage.models import Relationship
from tests.store.helpers import ACCOUNT, OTHER, REGION, dataset, edge, gap, job, publish, record, table
from tests.tasks.helpers import propagate_tags

pytestmark = pytest.mark.django_db


def hide_the_column():
    store.mirror_catalog(ACCOUNT, REGION, [table("d.a", "id")])
    publish(edge("d.a", "d.b"), edge("d.a:id", "d.b:id"))


STEPS = {
    "pending": lambda: record(edge("d.a:email", "d.b:email")),
    "table_edge": lambda: publish(edge("d.a", "d.b")),
    "gap": lambda: record(gap("d.b", sources=["d.a:email"])),
    "unlisted_column": hide_the_column,
}


@pytest.fixture(autouse=True)
def estate():
    store.mirror_catalog(ACCOUNT, REGION, [table("d.a", "id", "email")])
    publish(edge("d.b", "d.c"), edge("d.b:email", "d.c:contact"), name="onward")
    store.add_tag("PII", dataset("d.a"), "email", "steward")


def possible(answer):
    return {(item["name"], item["column"], item["doubt"]) for item in answer["possible"] if item["type"] != "job"}


def ask(api, intent, name="d.a", column="email", **plan):
    plan |= {"intent": intent, "dataset_id": dataset(name).pk, "column": column}
    return api.post("/api/v1/ask/", {"plan": plan}, format="json").json()["answer"]


@pytest.mark.parametrize("doubt", STEPS)
def test_every_answer_says_that_the_data_may_go_on_and_to_where(doubt, api_as, client_as):
    propagate_tags()
    STEPS[doubt]()
    assert propagated_tags.due_names() == {"PII"}
    api, because = api_as("viewer"), graph.Doubt(doubt).reason
    for query in ("tagged/?tag=PII", "impact/?dataset=d.a&column=email"):
        answer = api.get(f"/api/v1/{query}").json()
        assert {item["name"] for item in answer["results"]} <= {"d.a"}
        assert {("d.b", None, doubt), ("d.c", "contact", doubt)} <= possible(answer)
        rows = csv.DictReader(io.StringIO(b"".join(api.get(f"/api/v1/{query}&format=csv")).decode("utf-8-sig")))
        [row] = (row for row in rows if row["column"] == "contact")
        assert row["type"] == "possible_column" and because in row["path"] and "d.a.email -[load" in row["path"]
    for page in ("/tags/report/?tag=PII", "/impact/?dataset=d.a&column=email"):
        assert "Where else it may go" in (text := client_as("viewer").get(page).text) and because in text

    for answer in (ask(api, "tagged", tag="PII"), ask(api, "impact"), ask(api, "downstream")):
        assert "It may go on to d.b" in answer and f"d.c.contact, because {because}." in answer
    assert f"d.c may hold PII in contact, because {because}." in ask(api, "tags", "d.c", None)
    assert "It may also come from d.a" in ask(api, "upstream", "d.c", "contact")
    assert "load" in ask(api, "readers")
    tags = api.get(f"/api/v1/datasets/{dataset('d.c').pk}/tags/").json()
    assert (tags["results"], [(one["column"], one["doubt"]) for one in tags["possible"]]) == ([], [("contact", doubt)])
    onward = Relationship.objects.filter(job__name="onward")
    assert graph.touching_tag(onward).count() == 2
    propagate_tags()
    assert graph.touching_tag(onward, "PII").count() == 2


def test_an_answer_is_whole_where_every_step_is_known():
    publish(edge("d.a", "d.b"), edge("d.a:id", "d.b:id"), gap("d.b:x", sources=["d.a:id"]))
    store.decide(record(edge("d.a", "d.wrong"), name="wrong").proposed, "rejected")
    for answer in (graph.tagged_data("PII"), graph.impact(dataset("d.a"), "email")):
        assert (answer.possible, answer.gaps, answer.unreviewed) == ([], [], False)


def test_one_column_that_a_person_adds_does_not_explain_a_copy():
    publish(edge("d.a", "d.b"))
    added = store.add_manual_edge(job(), dataset("d.a"), "id", dataset("d.b"), "id", "direct", author="s", reason="R.")
    store.decide([one.pk for one in added], "confirmed")
    assert ("d.b", None, "table_edge") in possible(graph.tagged_data("PII").to_json())


def test_a_gap_that_argument_sets_share_takes_in_the_sources_of_each():
    record(gap(sources=["d.a:email"]), key="one")
    record(gap(sources=["d.a:id"]), key="other")
    assert len(graph.tagged_data("PII").gaps) == 1


def test_a_stop_holds_for_data_that_may_arrive_and_the_csv_gives_its_reason(api_as):
    publish(edge("d.a", "d.b"))
    store.stop_tag("PII", Relationship.objects.get(target_column="contact"), "=Hashed.", "steward")
    assert possible(graph.tagged_data("PII").to_json()) == {("d.b", None, "table_edge")}
    lines = b"".join(api_as("viewer").get("/api/v1/tagged/?tag=PII&format=csv")).decode().splitlines()
    last = [line for line in lines if not line.startswith("note,")][-1]
    assert last.startswith("stop,d.c,contact,") and last.endswith("-> d.c.contact: =Hashed. (steward),,,,")


@pytest.mark.parametrize("part", [gap(sources=[f"d.a@{ACCOUNT}"]), edge(f"d.a@{ACCOUNT}", "d.theirs")])
def test_what_may_go_on_in_another_account_is_said_and_not_named(part):
    record(part, name="theirs", account=OTHER)
    for answer in (graph.tagged_data("PII", scope={ACCOUNT}), graph.impact(dataset("d.a"), "email", scope={ACCOUNT})):
        assert answer.hidden and "theirs" not in str(answer.to_json())


def test_a_rows_effect_covers_every_column_of_the_target():
    store.mirror_catalog(ACCOUNT, REGION, [table("d.b", "email", "constant")])
    publish(edge("d.a:id", "d.b", "filter"))
    columns = {
        (item.name, item.column, item.effect) for item in graph.impact(dataset("d.a"), "id").items if item.column
    }
    assert columns == {("d.b", "email", "rows"), ("d.b", "constant", "rows"), ("d.c", "contact", "rows")}
