"""An admin purges a text or a stored file. Those here are ones that no rule could know for secret."""

import io
import json
import uuid
from urllib.parse import quote

import pytest
from django.apps import apps
from django.db import connection
from django.db.models import UUIDField
from playwright.sync_api import expect

from lineage import graph
from lineage.graph.neo4j_store import Neo4jStore
from lineage.ingest.events import inbox
from lineage.models import Artefact, Claim, Dataset, Event, File, ModelReply, Relationship, Source
from lineage.models.text_columns import columns
from lineage.store import purged_texts
from review.models import AuditEvent, Decision, Ruling, Token
from tests.connectors.glue.helpers import confirm_all, edges, scan
from tests.fixtures.everything import database_files, stored_text
from tests.review.users import bearer, person
from tests.store import helpers

WORD = "marmalade"
TEXT = f'{WORD} "größe" & 100%_\\'
CODE = f"""\
# Ask for {TEXT}
given = getResolvedOptions(sys.argv, ["NOTE"])["NOTE"]
orders = spark.table("raw.orders").where(F.col("note") != {TEXT!r})
orders.select("id", F.concat("note", F.lit(given)).alias("note")).write.saveAsTable("mart.orders")
"""


@pytest.fixture(autouse=True)
def forgetting():
    yield
    purged_texts.refresh()


def source_of(account):
    fields = {"role_arn": account.role, "external_id": account.external_id, "include": ["*"]}
    return Source.objects.create(account=account.number, region=account.region, **fields)


def post(client, route, status=201, **body):
    answer = client.post(f"/api/v1/{route}", body, format="json")
    assert answer.status_code == status, answer.content
    return answer.json()


def send_event(client):
    facets = {"custom": {TEXT: [json.dumps({"inner": TEXT}), f"https://host/?q={quote(TEXT)}"]}}
    facets["errorMessage"] = {"message": f"No such value: {TEXT}"}
    event = {"eventType": "FAIL", "eventTime": "2026-01-01T00:00:00Z", "job": {"namespace": "n", "name": "other"}}
    event["run"] = {"runId": str(uuid.uuid4()), "facets": facets}
    assert client.post("/api/v1/lineage", event, format="json").status_code < 300
    inbox.drain()


def record():
    return [[*model.objects.order_by("pk").values_list(*names)] for model, *names in RECORD]


RECORD = [(Relationship, "pk", "status", "revision"), (Decision, "pk", "actor", "verdict"), (Ruling,)]


def test_a_text_goes_from_everywhere_and_does_not_come_back(stores, account, monkeypatch):
    stores.run("migrate")
    admin = bearer(Token.issue(person("admin"), "admin")[1])
    account.table("raw.orders", "id note")
    account.job("copy", CODE, {"--NOTE": TEXT}, Description=TEXT)
    scan(source := source_of(account))
    account.script("copy", CODE + "# A second version.\n")
    scan(source)
    post(admin, "decisions/", filter={"job": "copy"}, verdict="confirmed", comment=f"It is {TEXT}, I think.")
    send_event(admin)
    ModelReply.objects.create(key="k", content=json.dumps({"text": f"In other words, {WORD}."}))
    before = record()

    found = post(admin, "purges/preview/", 200, text=TEXT)
    places = {place["place"]: place for place in found["places"]}
    assert places["file: text"] == {"place": "file: text", "rows": 2, "jobs": ["copy"]}
    assert {"audit event: comment", "decision: comment", "event: body", "edge: transformation"} <= places.keys()
    assert WORD in stored_text() and WORD.encode() in database_files()

    assert post(admin, "purges/", text=TEXT, reason=f"{TEXT} is a secret.") == found | {"compacted": True}
    assert WORD not in stored_text() and WORD.encode() not in database_files()
    assert record() == before and Decision.objects.get().comment == "It is [redacted], I think."
    event = AuditEvent.objects.latest("pk")
    assert (event.actor, event.action, event.comment) == ("admin", "purge.text", "[redacted] is a secret.")
    assert Event.objects.get().document["run"]["facets"]["errorMessage"] == {"message": "No such value: [redacted]"}

    account.script("copy", CODE + f"# A third version, with x{TEXT.replace(WORD, WORD.upper())}x.\n")
    assert scan(source).analysed == 1
    send_event(admin)
    post(admin, "tags/", name="PII", dataset="raw.orders", column="note")
    post(admin, "assets/", kind="dashboard", name="Sales", purpose=TEXT, consumes=[{"dataset": "mart.orders"}])
    assert WORD not in stored_text().lower() and Artefact.objects.filter(text__contains="x[redacted]x").exists()
    assert [edge for edge in record()[0] if edge in before[0]] == before[0]


def test_a_file_goes_with_its_versions_quotes_and_values(db, account, api_as):
    account.table("raw.orders", "id note")
    query = f"SELECT id FROM raw.orders WHERE note IN ('{WORD}', 'it''s') AND id <> 4111222233334444"
    uri = account.put("jobs/query.sql", query)
    code = 'spark.sql(open("query.sql").read()).where("id != \'own\'").write.saveAsTable("mart.orders")'
    account.job("copy", code, {"--extra-files": uri})
    scan(source := source_of(account))
    account.put("jobs/query.sql", query + "\n-- A second version.\n")
    scan(source)
    confirm_all()
    before, admin = record(), api_as("admin")
    assert WORD in Claim.objects.get(kind="filter", relationship__source_column="note").transformation

    done = post(admin, "purges/", file=str(File.objects.filter(uri=uri).first().pk), reason="Customers' data.")
    assert {"place": "file: text", "rows": 2, "jobs": ["copy"]} in done["places"]
    assert AuditEvent.objects.get(action="purge.file").subject == uri
    for _ in range(2):
        assert not [text for text in (WORD, "4111222233334444", "SELECT id", "it''s") if text in stored_text()]
        assert "'own'" in Claim.objects.get(kind="filter", relationship__source_column="id").transformation
        assert record() == before
        account.script("copy", code + "  # analysed again")
        scan(source)

    account.put("jobs/query.sql", "SELECT id FROM raw.orders")
    scan(source)
    assert "SELECT id" in stored_text()


def test_a_renamed_path_keeps_its_edges_and_reaches_neo4j(db, account, api_as, on_neo4j, neo4j_url):
    def names():
        with Neo4jStore(neo4j_url)._session() as session:
            return set(session.run("MATCH (n:Dataset) RETURN n.name").value())

    account.table("raw.orders", "id")
    account.job("copy", code := f'spark.table("raw.orders").write.parquet("s3://out/{WORD}/orders")')
    scan(source := source_of(account))
    confirm_all()
    assert f"s3://out/{WORD}/orders" in names()
    post(api_as("admin"), "purges/", text=WORD, reason="A client's name.")
    graph.drain()
    assert names() == {"raw.orders", "s3://out/[redacted]/orders"}
    account.script("copy", code + "  # analysed again")
    scan(source)
    assert [*edges("confirmed")] == ["raw.orders.id -> s3://out/[redacted]/orders.id"]
    assert Dataset.objects.count() == 2 and not edges() and WORD not in stored_text()


def test_lines_numbers_and_cut_expressions(db, api_as):
    key, card = "first-line-of-it\n  second-line-of-it", 4111222233334444
    Artefact.objects.create(sha256="a", text=f"before\n{key}\nafter second-line-of-it")
    Artefact.objects.create(sha256="b", text="x = 'first-lin …0123abcd… ine-of-it'")
    Event.objects.create(body=json.dumps({"card": card, "digest": f"{card:a<32}", "rows": 5}))
    for text in (key, str(card)):
        post(api_as("admin"), "purges/", text=text, reason="Leaked.")
    assert [*Artefact.objects.order_by("pk").values_list("text", flat=True)] == [
        "before\n[redacted]\n  [redacted]\nafter [redacted]",
        "x = '[redacted] …0123abcd… [redacted]'",
    ]
    assert Event.objects.get().document == {"card": "[redacted]", "digest": f"{card:a<32}", "rows": 5}


@pytest.mark.parametrize(
    ("body", "why"),
    [
        ({"text": "abc12"}, "6 to 20,000 characters"),
        ({"text": '"}, {"["'}, "a letter or a digit"),
        ({"text": "redacted"}, "Headwater itself"),
        ({"text": "snippet"}, "Headwater itself"),
        ({"text": "eventType"}, "Headwater itself"),
        ({"text": "Ledger_Ref"}, "(column: name)"),
        ({"text": "raw.purchases"}, "(dataset: name)"),
        ({"text": "nightly_copy"}, "part of a name"),
        ({"text": WORD, "file": "s3://a/b"}, "either"),
        ({}, "either"),
        ({"text": WORD, "reason": " "}, "reason"),
    ],
)
def test_what_would_damage_the_store_is_refused(db, api_as, body, why):
    helpers.record(helpers.edge("raw.purchases:ledger_ref", "mart.sales:ledger_ref"), name="nightly_copy")
    admin = api_as("admin")
    before = stored_text(but="review_token")
    assert why in post(admin, "purges/", 400, **{"reason": "Leaked."} | body)["detail"]
    assert stored_text(but="review_token") == before


def test_only_an_admin_of_all_accounts_may(db, api_as):
    for route in ("purges/", "purges/preview/"):
        assert "all accounts" in post(api_as("admin", ["111122223333"]), route, 403, text=WORD, reason="r")["detail"]


def test_every_column_that_holds_text_is_searched(db):
    ours = {(one.model._meta.db_table, one.field.column) for one in columns()}
    fields = [field for model in apps.get_models() for field in model._meta.fields]
    ours |= {(one.model._meta.db_table, one.column) for one in fields if isinstance(one, UUIDField)}  # text on SQLite
    with connection.cursor() as cursor:
        for table in connection.introspection.table_names():
            keys = connection.introspection.get_relations(cursor, table)
            for found in connection.introspection.get_table_description(cursor, table):
                kind = connection.introspection.get_field_type(found.type_code, found)
                if kind in ("CharField", "TextField", "JSONField", "BinaryField") and found.name not in keys:
                    assert (table, found.name) in ours or table.startswith(("django_", "auth_"))


def test_the_command_reads_the_text_from_its_input(stores, monkeypatch):
    stores.run("migrate")
    AuditEvent.record("admin", "tag.added", f"The {WORD}", note=[WORD])
    for options, printed in (
        ("--preview", "it: 2."),
        ("--reason=Leaked.", "changed: 2."),
        ("--preview", "it: 0."),
    ):
        monkeypatch.setattr("sys.stdin", io.StringIO(f"{WORD}\n"))
        out = stores.run("purge", options).out
        assert printed in out and WORD not in out
    assert AuditEvent.objects.earliest("pk").detail == {"note": ["[redacted]"]}
    assert "no stored file" in stores.refusal("purge", "--preview", "--file", "s3://a/b")


@pytest.mark.django_db(transaction=True)
@pytest.mark.one_database
def test_the_screen_shows_where_before_it_purges(browse):
    Artefact.objects.create(sha256="a", text=f"x = '{WORD}'")
    page = browse("admin", "/purge/")
    page.get_by_label("A text").fill(WORD)
    page.get_by_role("button", name="Find where").click()
    expect(page.locator("#preview tbody")).to_contain_text("file: text")
    assert WORD in Artefact.objects.get().text
    page.get_by_label("Reason").fill("Leaked.")
    page.get_by_role("button", name="Purge permanently").click()
    page.get_by_role("button", name="Done").click()
    expect(page.get_by_role("cell", name="Leaked.")).to_be_visible()
    assert Artefact.objects.get().text == "x = '[redacted]'" and WORD not in page.url + page.content()
