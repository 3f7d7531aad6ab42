"""Loads one engine's dump into the other, row by row, into the tables that the backup's version had."""

from collections.abc import Collection, Iterable
from types import ModuleType

from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.graph import MigrationGraph
from django.db.migrations.recorder import MigrationRecorder

from appliance import schema, tables
from appliance.backup.contents import LastId, Rows
from appliance.errors import Refusal

_HISTORY = MigrationRecorder.Migration._meta.db_table


def load(contents: Iterable[Rows | LastId], migrations: Collection[str], engine: ModuleType) -> None:
    """Stores all the rows or none. A failure may leave the empty store with an older version's tables."""
    loader = MigrationExecutor(connection).loader
    targets = _targets(loader.graph, migrations)
    if targets != _targets(loader.graph, schema.applied()):
        engine.drop_tables()
        MigrationExecutor(connection).migrate(targets)  # a new one, which sees that the tables are gone
    state = loader.project_state(targets)
    models = {model._meta.db_table: model for model in state.apps.get_models(include_auto_created=True)}
    with transaction.atomic(), connection.cursor() as cursor:
        engine.lock_tables()
        if tables.holding_data():
            raise Refusal(tables.STORED_MEANWHILE)
        for table in tables.INTERNAL & models.keys():
            cursor.execute(f"DELETE FROM {table}")
        for part in contents:
            if part.table in models:
                engine.store(part, models[part.table])
            elif part.table != _HISTORY and isinstance(part, Rows) and any(True for _ in part.values):
                raise Refusal(f"The backup holds the table {part.table}, which is not Headwater's.")
        cursor.execute("ANALYZE")


def _targets(graph: MigrationGraph, applied: Collection[str]) -> list[tuple[str, str]]:
    """Returns the last applied migration of each app."""
    done = {
        key
        for key, migration in graph.nodes.items()
        if migration and all(".".join(one) in applied for one in migration.replaces or [key])
    }
    followed = {parent.key for key in done for parent in graph.node_map[key].parents if parent.key[0] == key[0]}
    return sorted(done - followed)
