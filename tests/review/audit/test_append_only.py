"""The database itself keeps the audit, decisions and rulings, whatever SQL the application's role sends."""

import pytest
from django.db import DatabaseError, connection, transaction

from review.models import AuditEvent, Decision, Ruling
from tests.fixtures.swapped import only_on
from tests.upgrade import STORED

PURGE = """INSERT INTO review_auditevent (at, actor, action, subject, account, comment, detail)
    VALUES ('2026-01-01', 'admin', 'purge.text', '', '', '', '{}')"""
COMMENTED = "WHERE comment = 'Read with its owner.'"
REWRITES = [
    "DELETE FROM review_auditevent",
    "DELETE FROM review_ruling",
    "DELETE FROM review_decision WHERE id NOT IN (SELECT undoes_id FROM review_decision WHERE undoes_id > 0)",
    "UPDATE review_auditevent SET actor = 'another'",
    "UPDATE review_auditevent SET actor = '[redacted]'",
    "UPDATE review_auditevent SET comment = 'Never read.'",
    "UPDATE review_auditevent SET detail = '{}'",
    "UPDATE review_decision SET verdict = 'rejected'",
    "UPDATE review_decision SET at = '2020-01-01'",
    f"UPDATE review_decision SET comment = '' {COMMENTED}",
    "UPDATE review_ruling SET verdict = 'rejected'",
]
ON_POSTGRESQL = [
    "TRUNCATE review_auditevent",
    "TRUNCATE review_decision CASCADE",
    "TRUNCATE lineage_job CASCADE",
    "SET LOCAL session_replication_role = replica; DELETE FROM review_ruling",
    "INSERT INTO review_ruling SELECT * FROM review_ruling ON CONFLICT (id) DO UPDATE SET verdict = 'rejected'",
    f"UPDATE review_decision SET comment = 'Never [redacted]' {COMMENTED}",
    f"UPDATE review_decision SET comment = 'Read with its owner.[redacted]' {COMMENTED}",
    f"UPDATE review_decision SET comment = 'Read % [redacted].' {COMMENTED}",
    """UPDATE review_auditevent SET detail = '{"[redacted]": 1}' WHERE detail = '{"a": 2, "b": 1}'""",
]


def execute(*statements):
    with transaction.atomic(), connection.cursor() as cursor:
        for statement in statements:
            cursor.execute(statement)


def refuses(*statements):
    with pytest.raises(DatabaseError, match="append-only"):
        execute(*statements)


def test_only_a_purge_changes_the_record_and_only_by_redacting(stores, tmp_path):
    stores.run("restore", STORED / "0.1.0" / f"{stores.engine}.backup")
    stores.run("backup", tmp_path / "backup")
    stores.new()
    stores.run("restore", tmp_path / "backup")
    AuditEvent.record("admin", "tag.added", "PII", a=2, b=1)
    record = [[*model.objects.order_by("pk").values()] for model in (AuditEvent, Decision, Ruling)]

    for statement in REWRITES + (ON_POSTGRESQL if stores.engine == "postgresql" else []):
        refuses(statement)
        refuses(PURGE, statement)
    redaction = f"UPDATE review_decision SET comment = 'Read with [redacted].' {COMMENTED}"
    refuses(redaction)
    assert [[*model.objects.order_by("pk").values()] for model in (AuditEvent, Decision, Ruling)] == record

    execute(PURGE, redaction)
    assert Decision.objects.filter(comment="Read with [redacted].").exists()


@only_on("postgresql")
def test_an_earlier_purge_allows_nothing(stores):
    stores.run("migrate")
    AuditEvent.record("admin", "tag.added", "PII")
    execute(PURGE)
    redaction = "UPDATE public.review_auditevent SET subject = '[redacted]' WHERE subject = 'PII'"
    refuses(redaction)
    refuses("CREATE TEMP TABLE review_auditevent AS SELECT 'purge.text' AS action", redaction)


def test_migrate_puts_back_a_trigger_that_was_dropped(stores):
    stores.run("migrate")
    AuditEvent.record("admin", "tag.added", "PII")
    execute("DROP TRIGGER review_auditevent_no_delete" + " ON review_auditevent" * (stores.engine == "postgresql"))
    stores.run("migrate")
    refuses("DELETE FROM review_auditevent")
