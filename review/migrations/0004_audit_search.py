"""A trigram index for the audit log's text filter, where `search_indexes` could add the extension."""

from typing import Any

from django.db import migrations


def add(apps: Any, editor: Any) -> None:
    if editor.connection.vendor != "postgresql":
        return
    with editor.connection.cursor() as cursor:
        cursor.execute("SELECT 1 FROM pg_extension WHERE extname = 'pg_trgm'")
        if cursor.fetchone():
            keys = "upper(subject) gin_trgm_ops, upper(comment) gin_trgm_ops"
            cursor.execute(f"CREATE INDEX audit_search ON review_auditevent USING gin ({keys})")


def remove(apps: Any, editor: Any) -> None:
    editor.execute("DROP INDEX IF EXISTS audit_search")


class Migration(migrations.Migration):
    dependencies = [("review", "0003_floors"), ("lineage", "0002_search_indexes")]
    operations = [migrations.RunPython(add, remove)]
