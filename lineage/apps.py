from typing import Any

from django.apps import AppConfig
from django.db.backends.signals import connection_created


class LineageConfig(AppConfig):
    name = "lineage"
    default_auto_field = "django.db.models.BigAutoField"

    def ready(self) -> None:
        from lineage.store.purged import guard_columns

        connection_created.connect(plan_for_pages)
        guard_columns()


def plan_for_pages(connection: Any, **_: Any) -> None:
    """PostgreSQL's defaults suit long reports from spinning disks.

    On a large estate they make it read whole tables, start parallel workers, or compile a query, for a page of rows.
    """
    if connection.vendor == "postgresql":
        connection.connection.execute(
            "SET jit = off; SET max_parallel_workers_per_gather = 0; SET random_page_cost = 1.1"
        )
