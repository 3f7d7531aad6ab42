"""Sets up the lineage app: PostgreSQL's planner settings, and the filter that keeps purged text out of the store."""

from typing import Any

from django.apps import AppConfig
from django.db.backends.signals import connection_created

from lineage.signals import batch_ended, runs_reported


class LineageConfig(AppConfig):
    name = "lineage"
    default_auto_field = "django.db.models.BigAutoField"

    def ready(self) -> None:
        from lineage.store.purged_texts import guard_columns

        connection_created.connect(plan_for_pages)
        guard_columns()
        batch_ended.connect(compare_hints_with_store)
        runs_reported.connect(compare_hints_with_runs)


def compare_hints_with_store(**_: Any) -> None:
    from lineage.hints import compare_with_store

    compare_with_store()


def compare_hints_with_runs(**sent: Any) -> None:
    from lineage.hints.learning import learn_from

    learn_from(sent["steps"])


def plan_for_pages(connection: Any, **_: Any) -> None:
    """Tunes PostgreSQL's planner for queries that return one page of rows.

    With the defaults, a large estate makes it read whole tables, start parallel workers or compile such a query. A
    prepared statement would often be planned again at each call.
    """
    if connection.vendor == "postgresql":
        connection.connection.execute(
            "SET jit = off; SET max_parallel_workers_per_gather = 0; SET random_page_cost = 1.1;"
            " SET plan_cache_mode = force_generic_plan"
        )
        connection.connection.prepared_max = 200
