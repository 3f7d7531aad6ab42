"""Finds a dbt model's SQL. dbt reports each statement as a child of the model's run, and the model without SQL."""

import re

from lineage.analysis.report import Json
from lineage.connectors.openlineage.event_format import mapping, text

_BUILD = re.compile(r"(?is)\bcreate\s[\w\s]{0,40}?(?:table|view)\s+(?P<name>\S{1,500})\s.{0,2000}?\bas\s*\((?=.)")


def is_statement(event: Json) -> bool:
    kind = mapping(event, "job", "facets", "jobType")
    return (text(kind, "integration").upper(), text(kind, "jobType").upper()) == ("DBT", "SQL")


def of_model(statement: Json) -> Json | None:
    """Rewrites the statement that builds a model as an event of that model. Returns None for any other statement."""
    parent, sql = mapping(statement, "run", "facets", "parent"), text(statement, "job", "facets", "sql", "query")
    model, build, sql = text(parent, "job", "name"), _BUILD.search(sql[:20_000]), sql.rstrip("; \t\r\n")
    if not (model and build and sql.endswith(")") and text(parent, "run", "runId")):
        return None
    built = build["name"].rpartition(".")[2].strip('"`')
    if "__dbt_tmp" not in built and built != model.rpartition(".")[2]:  # the statement belongs to a hook
        return None
    facets = {"sql": {"query": sql[build.end() : -1]}, "jobType": {"integration": "DBT"}}
    return {
        "eventTime": statement["eventTime"],
        "eventType": "OTHER",
        "run": {"runId": text(parent, "run", "runId")},
        "job": {"namespace": text(parent, "job", "namespace"), "name": model, "facets": facets},
    }
