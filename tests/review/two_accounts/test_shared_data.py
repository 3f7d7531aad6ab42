"""What each reader is shown of a dataset that two accounts use."""

from dataclasses import replace
from importlib import import_module

import pytest
from django.apps import apps
from django.db import connection
from django.test.utils import CaptureQueriesContext

from lineage import store
from lineage.analysis.report import Quote
from lineage.models import Job, Relationship, Tag
from lineage.store.visibility import HIDDEN_NAME
from tests.review.sample_account import decide
from tests.store.helpers import ACCOUNT, OTHER, REGION, SCRIPT, edge, gap, job, output, record, table

pytestmark = pytest.mark.django_db

PATH, THEIR_SCRIPT = "s3://shared/orders", "s3://their-code/write.py"


def get(client, route, **query):
    response = client.get(f"/api/v1/{route}/", query)
    assert response.status_code == 200, response.content
    return response.json()


def sources(client):
    return {one["source"]["dataset"] for one in get(client, "relationships", account=ACCOUNT)["results"]}


def read(source, name="load", target="mine.a", *more):
    column = f"{source}:id" if "@" not in source else source.replace("@", ":id@")
    decide(record(edge(source, target), edge(column, f"{target}:id"), *more, name=name).proposed)


def their_table(name="theirs.orders", location=PATH):
    store.mirror_catalog(OTHER, REGION, [table(name, "id", "margin", location=location)])


def test_their_table_goes_by_our_path_and_our_lineage_stays_whole(api_as, each_graph):
    their_table()
    read("raw.a", "fill", PATH)
    read(PATH)
    decide(record(edge("theirs.orders", "theirs.copy"), name="copy", account=OTHER).proposed)
    ours, both = api_as("viewer", [ACCOUNT]), api_as("viewer", [ACCOUNT, OTHER])

    assert sources(ours) == {"raw.a", PATH} and sources(both) == {"raw.a", "theirs.orders"}
    lineage = get(ours, "graph", dataset="raw.a", direction="downstream")
    assert [node["dataset"] for node in lineage["nodes"]] == ["raw.a", PATH, "mine.a"] and lineage["hidden"]
    lineage = get(both, "graph", dataset="raw.a", direction="downstream")
    assert {node["dataset"] for node in lineage["nodes"]} == {"raw.a", "theirs.orders", "mine.a", "theirs.copy"}

    [found] = get(ours, "datasets", q="shared")["results"]
    for client, name, columns in ((ours, PATH, ["id"]), (both, "theirs.orders", ["id", "margin"])):
        page = get(client, f"datasets/{found['id']}")
        assert (page["name"], [column["name"] for column in page["columns"]]) == (name, columns)
        assert [one["name"] for one in page["read_by"]][-1] == "load"


def test_our_tag_is_followed_through_their_table(api_as):
    their_table()
    read("raw.a", "fill", PATH)
    read(PATH)
    store.add_tag("PII", store.find_dataset("raw.a", None), "id", "steward")
    items = get(api_as("viewer", [ACCOUNT]), "tagged", tag="PII", type="column")["results"]
    assert {item["name"]: item["depth"] for item in items} == {"raw.a": 0, PATH: 1, "mine.a": 2}


def test_their_tag_is_seen_only_if_its_data_may_come_to_us(api_as):
    their_table()
    read(PATH)
    store.add_tag("THEIRS", store.find_dataset("theirs.orders", None), "margin", "steward")
    ours, path = api_as("viewer", [ACCOUNT]), store.find_dataset(PATH, [ACCOUNT])
    shown = get(ours, f"datasets/{path.pk}/tags")
    assert shown["results"] == shown["possible"] == [] and "theirs" not in str(shown).lower()
    assert get(ours, "propagations")["results"] == []

    decide(record(edge(PATH, "mine.copy"), name="copy").proposed)
    [item] = get(ours, "tagged", tag="THEIRS", type="dataset")["possible"][-1:]
    assert [(step["source"], step["target"]) for step in item["path"]] == [(PATH, "mine.copy")]


def test_an_edge_stored_under_their_name_shows_none_until_a_scan_finds_our_path(api_as):
    their_table()
    unknown = gap("mine.a:score", "the schema of theirs.orders is not known", sources=[f"theirs.orders@{OTHER}"])
    read(f"theirs.orders@{OTHER}", "load", "mine.a", unknown)
    ours = api_as("steward", [ACCOUNT])
    [shown] = get(ours, "gaps")["results"]
    assert sources(ours) == {HIDDEN_NAME} and shown["reason"] == f"the schema of {HIDDEN_NAME} is not known"
    assert shown["sources"][0].keys() == {"dataset", "dataset_id", "column"}
    assert not get(ours, "gaps", q="of theirs.o")["results"], "a search must not tell what the name is"
    assert get(api_as("viewer"), "gaps", q="of theirs.o")["results"]

    assert not record(edge(PATH, "mine.a"), edge(f"{PATH}:id", "mine.a:id")).proposed
    assert sources(ours) == {PATH} and len(get(ours, "graph", dataset="mine.a")["edges"]) == 1


def test_our_steward_cannot_merge_their_table_by_way_of_our_path(api_as):
    their_table()
    read(PATH)
    merge = {"alias": PATH, "into": "mine.a", "reason": "One."}
    refused = api_as("steward", [ACCOUNT]).post("/api/v1/merges/", merge, format="json")
    assert refused.status_code == 403 and "theirs" not in refused.json()["detail"]


def files_cited(client):
    [found] = get(client, "relationships", account=ACCOUNT)["results"]
    details = get(client, f"relationships/{found['id']}")
    [claim] = details["claims"]
    assert found["evidence"] == details["evidence"] == claim["evidence"]
    return [(quote["file"], quote["snippet"]) for quote in found["evidence"]]


def write_and_cite(script, quoted):
    written = replace(output(PATH, "id"), evidence=(Quote(script, 1, 1, "their line"),))
    record(written, name="write", account=OTHER, script=script, code="their line")
    reading = edge(PATH, "mine.a")
    record(replace(reading, evidence=(*reading.evidence, *quoted(written))))


def test_their_code_is_evidence_only_for_those_who_have_their_account(api_as):
    write_and_cite(THEIR_SCRIPT, lambda _: store.written_schema(PATH, reader=job()).evidence)
    assert files_cited(api_as("steward", [ACCOUNT])) == [(SCRIPT, "select")]
    for accounts in (None, [ACCOUNT, OTHER]):
        assert files_cited(api_as("steward", accounts)) == [(SCRIPT, "select"), (THEIR_SCRIPT, "their line")]


@pytest.mark.parametrize("script", [THEIR_SCRIPT, SCRIPT])
def test_the_upgrade_marks_their_code_in_stored_evidence(api_as, script):
    write_and_cite(script, lambda written: written.evidence)  # with no account, as the last release stored it
    import_module("lineage.migrations.0004_evidence_accounts").mark_quotes(apps, None)
    assert files_cited(api_as("steward", [ACCOUNT])) == [(SCRIPT, "select")]
    assert files_cited(api_as("steward")) == [(SCRIPT, "select"), (script, "their line")]


def test_check_is_told_their_columns_only_if_our_edges_show_them_all():
    record(output(PATH, "id", "margin"), name="write", account=OTHER)
    read(PATH)
    assert store.written_schema(PATH, scope=[ACCOUNT]) is None
    read(PATH, "load", "mine.a", edge(f"{PATH}:margin", "mine.a:margin"))
    assert len(store.written_schema(PATH, scope=[ACCOUNT]).columns) == 2


@pytest.mark.one_database
def test_queries_do_not_rise_with_the_number_of_their_tables(client_as):
    def queries(numbers):
        for number in numbers:
            their_table(f"theirs.t{number}", f"{PATH}{number}")
            read(f"{PATH}{number}", f"load{number}", "mine.a", gap("mine.a:score", sources=[f"{PATH}{number}"]))
        target, first = Relationship.objects.first().target_id, Job.objects.first().pk
        urls = [f"/api/v1/{route}/" for route in ("relationships", "gaps", "datasets", "rulings", "audit", "jobs")]
        urls += [f"/api/v1/{route}/?dataset={target}" for route in ("graph", "drawing")]
        urls += ["/", "/gaps/", "/audit/", f"/datasets/{target}/", f"/jobs/{first}/", "/search/?q=id"]
        counted = {}
        for url in urls:
            with CaptureQueriesContext(connection) as captured:
                assert client.get(url).status_code == 200, url
            counted[url] = len(captured)
        return counted

    client = client_as("viewer", [ACCOUNT])
    assert queries(range(2)) == queries(range(2, 6))


@pytest.mark.parametrize(
    ("our_use", "their_use", "author", "accounts", "status"),
    [
        ("reads", "writes", "someone", [ACCOUNT], 403),
        ("writes", "writes", "someone", [ACCOUNT], 403),
        ("reads", "reads", "someone", [ACCOUNT], 403),
        ("reads", "writes", f"steward-{ACCOUNT}", [ACCOUNT], 204),
        ("writes", "reads", "someone", [ACCOUNT], 204),
        ("writes", "writes", "someone", [ACCOUNT, OTHER], 204),
        ("writes", "writes", "someone", None, 204),
    ],
)
@pytest.mark.parametrize("merged", [False, True])
def test_who_may_remove_a_tag_from_a_shared_path(api_as, our_use, their_use, author, accounts, status, merged):
    def use(path, how, account):
        source, target = (path, "own.a") if how == "reads" else ("own.a", path)
        decide(record(edge(source, target), edge(f"{source}:id", f"{target}:id"), account=account).proposed)

    use(PATH, our_use, ACCOUNT)
    tag = store.add_tag("PII", store.find_dataset(PATH, None), "id", author)
    if merged:  # their job then names the data by their table
        their_table()
    use("theirs.orders" if merged else PATH, their_use, OTHER)

    assert api_as("steward", accounts).delete(f"/api/v1/tags/{tag.pk}/").status_code == status
    assert Tag.objects.exists() == (status == 403)
