"""Tells which database tables hold users' data. Any table that is not listed here counts as data."""

from django.db import connection

# A database is backed up before it is migrated, so a table is also listed under its earlier name.
NOT_BACKED_UP = ("appliance_heartbeat", "django_q_task", "django_session", "review_loginattempt", "review_guess")
"""These are backed up without their rows. A session's key is a secret, and the other rows are temporary."""

INTERNAL = {
    *NOT_BACKED_UP,
    "appliance_upgradestep",
    "auth_permission",
    "django_content_type",
    "django_migrations",
    "django_q_ormq",
    "django_q_schedule",
    "lineage_digestkey",
    "lineage_graphstate",
    "lineage_modelstate",
    "lineage_task",
}
"""Rows in these do not show that anybody has used the appliance."""

STORED_MEANWHILE = "Data was stored during the restore, so nothing was restored."


def all_names() -> list[str]:
    return connection.introspection.table_names()


def data_tables() -> list[str]:
    return [table for table in all_names() if table not in INTERNAL]


def any_row(table: str) -> str:
    return f"EXISTS (SELECT 1 FROM {connection.ops.quote_name(table)})"


def holding_data() -> list[str]:
    with connection.cursor() as cursor:
        return [table for table in data_tables() if cursor.execute(f"SELECT {any_row(table)}").fetchone()[0]]
