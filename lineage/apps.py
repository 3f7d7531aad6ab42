"""Sets up the lineage app: PostgreSQL's planner settings, and the filter that keeps purged text out of the store."""

from typing import Any

from django.apps import AppConfig
from django.db.backends.signals import connection_created


class LineageConfig(AppConfig):
    name = "lineage"
    default_auto_field = "django.db.models.BigAutoField"

    def ready(self) -> None:
        from lineage.store.purged_texts import guard_columns

        connection_created.connect(plan_for_pages)
        guard_columns()


def plan_for_pages(connection: Any, **_: Any) -> None:
    """Tunes PostgreSQL's planner for queries that return one page of rows.

    With the defaults, a large estate makes it read whole tables, start parallel workers or compile such a query.
    """
    if connection.vendor == "postgresql":
        connection.connection.execute(
            "SET jit = off; SET max_parallel_workers_per_gather = 0; SET random_page_cost = 1.1"
        )
