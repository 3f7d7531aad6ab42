"""Trigram indexes, so that a search for part of a name takes the time of what it finds, whatever the estate's size."""

from typing import Any

from django.db import DatabaseError, migrations, transaction

INDEXED = {
    "column": ["name"],
    "dataset": ["upper(name)", "upper(location)", "upper(purpose)", "upper(owner)"],
    "job": ["upper(name)"],
}


def add(apps: Any, editor: Any) -> None:
    if editor.connection.vendor != "postgresql":
        return
    try:
        with transaction.atomic(editor.connection.alias):
            editor.execute("CREATE EXTENSION IF NOT EXISTS pg_trgm")
    except DatabaseError:
        return  # Without the extension, or the right to add it, search reads the whole tables.
    for model, texts in INDEXED.items():
        keys = ", ".join(f"{text} gin_trgm_ops" for text in texts)
        editor.execute(f"CREATE INDEX {model}_search ON lineage_{model} USING gin ({keys})")


def remove(apps: Any, editor: Any) -> None:
    for model in INDEXED:
        editor.execute(f"DROP INDEX IF EXISTS {model}_search")


class Migration(migrations.Migration):
    dependencies = [("lineage", "0001_initial")]
    operations = [migrations.RunPython(add, remove)]
