"""Changes to an event's names and facets that several kinds of receiver need."""

from collections.abc import Callable
from typing import Any

from lineage.analysis.report import Json
from lineage.analysis.reporting.openlineage import facet
from lineage.models import Dataset


def name_in(dataset: Json) -> tuple[str, str]:
    return dataset["namespace"], dataset["name"]


def renamed(event: Json, rename: Callable[[str, str], tuple[str, str]]) -> Json:
    """Gives each dataset another namespace and name, wherever the event refers to it."""

    def within(value: Any) -> Any:
        if isinstance(value, list):
            return [*map(within, value)]
        if not isinstance(value, dict):
            return value
        copy = {key: within(inner) for key, inner in value.items()}
        if isinstance(copy.get("namespace"), str):  # and not the entry of a column that is called so
            copy["namespace"], copy["name"] = rename(*name_in(copy))
        return copy

    return event | {side: within(event[side]) for side in ("inputs", "outputs")}


def with_table_symlink(dataset: Json) -> Json:
    """DataHub and DataZone know a Glue table only by a symlink to it, as Spark gives one."""
    facets = {name: value for name, value in dataset["facets"].items() if name != "symlinks"}
    if facets["headwater"]["kind"] == Dataset.Kind.TABLE:
        table = {"namespace": dataset["namespace"], "name": dataset["name"], "type": "TABLE"}
        facets |= facet("symlinks", identifiers=[table])
    return dataset | {"facets": facets}
