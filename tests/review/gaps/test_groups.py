"""Gaps by root cause: what is grouped, how the groups rank, and their remedies."""

from dataclasses import replace

import pytest
from django.urls import reverse

from lineage import graph, store
from lineage.analysis.gap_codes import GapCode
from lineage.analysis.report import Quote
from lineage.models import Gap, Job
from review.gaps.remedies import WORDINGS, remedies_of, title_of
from review.gaps.root_causes import RootCause
from review.models import AuditEvent
from tests.review.users import BANK, SHOP
from tests.store.helpers import REGION, dataset, edge, gap, job, publish, record
from tests.tasks.helpers import propagate_tags

pytestmark = pytest.mark.django_db


def caused(target, root_cause, line=None, **options):
    code, _, subject = root_cause.partition(":")
    evidence = (Quote("s3://etl/shared.py", line, line, "pivot"),) if line else ()
    made = gap(target, f"Because of {root_cause} {line}.", subject=subject, **options)
    return replace(made, code=GapCode(code), evidence=evidence)


def groups(api, **query):
    return api.get("/api/v1/gap-groups/", query).json()["results"]


def sizes(api, **query):
    return sorted((group["title"], group["gaps"], group["jobs"]) for group in groups(api, **query))


def test_one_cause_under_several_keys_is_one_group(api_as):
    record(
        edge("s3://lake/in", "mart.a"),
        edge("raw.b", "mart.a"),
        caused("mart.a:x", "no_schema:raw.b or s3://lake/in"),
        caused("mart.a:y", "no_type:raw.c.y"),
        caused("mart.a:z", "no_type:raw.c.z"),
        caused("mart.a:m", "missing_module:vendor"),
        caused(None, "untraced_data:vendor"),
        caused("mart.a:p", "data_columns", line=7),
        caused("mart.a:q", "data_value:column ops.feeds.source"),
        caused("mart.a:r", "data_value:column ops.feeds.target"),
        name="one",
    )
    record(
        edge("s3://lake/twin", "mart.b"),
        edge("raw.{table}", "mart.b"),
        caused("mart.b", "no_schema:s3://lake/twin"),
        caused("mart.b:x", "no_schema:raw.{table}"),
        caused("mart.b:y", "missing_argument:--TABLE"),
        caused("mart.b:p", "data_columns", line=7),
        name="two",
    )
    store.merge(dataset("s3://lake/twin"), dataset("s3://lake/in"), "A replica.", "steward")
    api = api_as("viewer")
    assert sizes(api) == [
        ("The argument --TABLE is not set", 2, 1),
        ("The column types of raw.c are unknown", 2, 1),
        ("The data decides the columns, at shared.py:7", 2, 2),
        ("The module vendor is missing", 2, 1),
        ("The rows of the control table ops.feeds are unknown", 2, 1),
        ("The schema of raw.b is unknown", 1, 1),
        ("The schema of s3://lake/in is unknown", 2, 2),
    ]
    [argument] = groups(api, code="missing_argument")
    assert Gap.objects.get(pk=groups(api, q="two")[0]["gap"]).job.name == "two"
    listed = api.get("/api/v1/gaps/", {"group": argument["id"]}).json()["results"]
    assert [one["code"] for one in listed] == ["no_schema", "missing_argument"]
    whole = next(group for group in groups(api) if group["id"] == argument["id"])
    assert whole["gap"] == listed[1]["id"], "a hint is given for the gap that names the argument"


def test_what_follows_from_a_cause_is_listed_under_it(api_as):
    record(
        edge("raw.a", "mart.a"),
        caused("mart.a:x", "no_type:raw.a.x"),
        caused("mart.a", "no_schema:raw.a"),
        name="types",
    )
    for name in ("one", "two"):
        unlisted = caused("mart.b", "missing_table:landing"), caused("mart.b:x", "no_schema:landing.{table.name}")
        record(*unlisted, name=name)
    assert sizes(api_as("viewer")) == [
        ("The catalog does not show landing", 4, 2),
        ("The schema of raw.a is unknown", 2, 1),
    ]


def test_several_causes_under_one_key_are_kept_apart(api_as):
    for name, account, line in (("one", BANK, 3), ("two", SHOP, 3), ("three", BANK, 9)):
        parts = [
            caused("mart.a:x", "no_schema:raw.a"),
            caused("mart.a:y", "no_schema:s3://{bucket}/in"),
            caused("mart.a:z", "no_column:id"),
            caused("mart.a:p", "not_modelled", line=line),
            caused("mart.a:s", "ssm_parameter:/etl/db"),
        ]
        record(edge("raw.a", "mart.a"), *parts, name=name, account=account)
    jobs = {}
    for group in groups(api_as("viewer")):
        jobs.setdefault(group["subject"], []).append(group["jobs"])
    assert {subject: sorted(counts) for subject, counts in jobs.items()} == {
        "raw.a": [1, 2],
        "/etl/db": [1, 2],
        "s3://{bucket}/in": [1, 1, 1],
        "id": [1, 1, 1],
        "": [1, 1, 1],
    }
    assert {group["jobs"] for group in groups(api_as("viewer", [SHOP]))} == {1}


def test_groups_rank_by_what_they_hide(api_as):
    many = (caused(f"mart.leaf:c{at}", "missing_module:many", sources=["raw.people:id"]) for at in range(9))
    publish(edge("raw.people", "mart.leaf"), *many, name="many")
    publish(edge("raw.a", "mart.hub"), caused("mart.hub", "missing_module:deep"), name="deep")
    record(edge("mart.hub", "mart.x"), edge("mart.x", "mart.y"), edge("mart.y", "mart.hub"), name="cycle")
    publish(edge("raw.a", "mart.shown"), caused(None, "missing_module:shown"), name="shown")
    store.save_asset(
        "dashboard", "Weekly", account=BANK, region=REGION, consumes=[(dataset("mart.shown"), "x")], author="a"
    )
    publish(edge("raw.people", "clean.people"), edge("raw.people:email", "clean.people:mail"), name="clean")
    tagged = caused("mart.p:x", "missing_module:tagged", sources=["clean.people:mail"])
    publish(edge("clean.people", "mart.p"), tagged, name="tagged")
    store.add_tag("PII", dataset("raw.people"), "email", "steward")
    graph.drain()
    propagate_tags()
    api = api_as("viewer")
    assert [(group["subject"], *group["hides"].values()) for group in groups(api)] == [
        ("tagged", 1, 0, 0, 1, ["PII"]),
        ("shown", 1, 1, 1, 0, []),
        ("deep", 3, 0, 0, 0, []),
        ("many", 1, 0, 0, 0, []),
    ]
    first = api.get("/api/v1/gap-groups/", {"limit": 3}).json()
    assert [group["subject"] for group in api.get(first["next"]).json()["results"]] == ["many"]


def test_every_code_has_a_title_and_a_remedy_that_fits():
    assert set(WORDINGS) == set(GapCode)
    first = {}
    for code in GapCode:
        cause = RootCause(code, 1, "SUBJECT", dataset=1)
        assert "SUBJECT" in title_of(cause) and "{" not in title_of(RootCause(code, 1))
        remedies = remedies_of(cause)
        assert all(reverse(remedy.page) for remedy in remedies if remedy.page)
        assert [remedy.action for remedy in remedies[-2:]] == ["edge", "accept"]
        first[code.value] = remedies[0].action
    expected = {
        "no_schema": "hint",
        "ssm_parameter": "hint",
        "secret": "events",
        "missing_module": "supply",
        "unknown_source": "scan",
        "untraced_data": "model",
        "partial_plan": "edge",
    }
    assert expected.items() <= first.items()
    in_terraform = remedies_of(RootCause(GapCode.MISSING_MODULE, 1, "github.com/acme/modules.git"))
    assert [remedy.label for remedy in in_terraform] == ["Give a plan", "Accept it"]


def test_an_accepted_gap_leaves_the_list_and_is_still_no_all_clear(api_as, client_as):
    publish(edge("raw.a", "mart.a"), caused("mart.a:x", "missing_module:vendor", sources=["raw.a:id"]))
    api = api_as("steward")
    [group] = groups(api)
    assert api.post("/api/v1/gaps/accept/", {"group": group["id"]}).json()["errors"].keys() == {"reason"}
    outsider = api_as("steward", [SHOP]).post("/api/v1/gaps/accept/", {"gaps": [group["gap"]], "reason": "Mine."})
    assert outsider.status_code == 400
    assert api.post("/api/v1/gaps/accept/", {"group": group["id"], "reason": "It is going."}).json() == {"gaps": 1}
    assert (groups(api), groups(api, accepted="true")[0]["id"]) == ([], group["id"])
    [listed] = api.get("/api/v1/gaps/").json()["results"]
    assert (listed["accepted"]["by"], listed["accepted"]["reason"]) == ("steward", "It is going.")
    assert job().coverage == Job.Coverage.PARTIAL
    assert len(api.get("/api/v1/impact/", {"dataset": "raw.a"}).json()["gaps"]) == 1
    assert "Accepted gaps</a> are still open" in client_as("viewer").get("/gaps/").text
    assert AuditEvent.objects.get(action="gaps.accepted").subject == "1 gap of load: The module vendor is missing"

    publish(edge("raw.a", "mart.a"), caused("mart.a:x", "missing_module:vendor"), code="edited")
    assert groups(api) == []
    assert api.post("/api/v1/gaps/restore/", {"gaps": [group["gap"]]}).json() == {"gaps": 1}
    assert len(groups(api)) == 1
    api.post("/api/v1/gaps/accept/", {"group": group["id"], "reason": "It is going."})
    publish(edge("raw.a", "mart.a"), caused("mart.a:x", "missing_module:other"), code="edited again")
    assert [one["subject"] for one in groups(api)] == ["other"], "another cause has not been accepted"


def test_closed_gaps_say_why_and_by_whom(api_as, client_as):
    for name in ("by_hand", "edited", "deleted", "again", "open"):
        publish(edge("raw.a", f"mart.{name}"), gap(f"mart.{name}:x"), name=name)
    api, ends = api_as("steward"), {"source": {"dataset": "raw.a", "column": "id"}, "kind": "direct"}
    ends |= {"target": {"dataset": "mart.by_hand", "column": "x"}, "closes": job("by_hand").gaps.get().pk}
    added = api.post("/api/v1/relationships/", ends | {"job_id": job("by_hand").pk, "reason": "A ticket."}).json()
    record(edge("raw.a", "mart.edited"), name="edited", code="new")
    record(edge("raw.a", "mart.again"), name="again")
    store.retire_job(job("deleted"))
    closed = {one["job"]: one["closed"] for one in api.get("/api/v1/gaps/?state=closed").json()["results"]}
    assert {name: (one["how"], one["by"]) for name, one in closed.items()} == {
        "by_hand": ("edge", "steward"),
        "edited": ("code", ""),
        "deleted": ("deleted", ""),
        "again": ("analysis", ""),
    }
    assert closed["by_hand"]["relationship"] == added["id"]
    assert "An edge was added by hand: A ticket." in client_as("viewer").get("/gaps/closed/").text
    assert api.get("/api/v1/gaps/?state=shut").status_code == 400
