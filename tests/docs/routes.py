"""Makes the page of API routes. Paths, methods and roles come from the views, and summaries from here."""

import re
from collections import defaultdict

from drf_spectacular.generators import EndpointEnumerator

from review.roles import GRANTS, Permission
from tests.docs.reference import table

INTRODUCTION = """\
# API routes

Routes are under `/api/v1/` unless they start with a slash. `GET` needs the viewer role and other methods need the
steward role, unless a role is shown. "Code" means a user who may read source code. [Using the REST
API](../engineer/api.md) has examples, and `/api/docs/` describes every field.
"""
RESOURCES = {
    "agents": "Job parameters for the Spark agents",
    "ask": "Questions in plain English",
    "assets": "Dashboards, metrics and ML models",
    "audit": "The audit log",
    "channels": "Where notifications are sent",
    "check": "What `headwater check` calls",
    "datasets": "Datasets, with their tags and the run that wrote them",
    "decisions": "Review decisions",
    "drawing": "What the graph page draws",
    "drift": "Columns, tables and jobs that have gone or changed",
    "events": "Received runtime events",
    "export": "Confirmed lineage as OpenLineage",
    "files": "Stored code",
    "gap-groups": "Open gaps by root cause, with their remedies",
    "gaps": "Open, accepted and closed gaps",
    "graph": "Upstream and downstream lineage",
    "graph-store": "Neo4j's backlog and rebuild",
    "hints": "What stewards tell the analyser",
    "history": "Changes between two times",
    "impact": "What a change would break",
    "jobs": "Jobs, their code changes, and their edges compared with runs",
    "lineage": "Where producers send OpenLineage events",
    "me": "Your own user and password",
    "merges": "Names merged into one dataset",
    "messages": "Notifications that were sent or are waiting",
    "metrics": "Prometheus metrics",
    "model": "The language model's progress",
    "names": "Suggestions for a typed name",
    "overview": "Coverage and pending work",
    "owner-rules": "Rules that assign owners",
    "owners": "Teams and people, their queues, and the tags that name them",
    "people": "Users",
    "pins": "Snapshots that ML models were trained on",
    "policies": "Policies that confirm edges",
    "producer": "Where the Spline agent sends plans and events",
    "propagations": "Progress in following each tag",
    "purges": "Removal of a secret from everything stored",
    "queue": "Edges counted by job",
    "receivers": "Catalogs that lineage is pushed to",
    "relationships": "Edges, including manual ones",
    "rulings": "What each decision did to each edge",
    "runs": "Job runs",
    "scans": "Scans and their logs",
    "search": "Search for datasets, columns and jobs",
    "snapshots": "Iceberg snapshots",
    "sources": "AWS accounts and Regions to scan",
    "spline": "Pulls from a Spline server",
    "status": "The findings of `headwater doctor`",
    "subscriptions": "What each owner is told",
    "tag-stops": "Steps at which a tag stops",
    "tag-suggestions": "Columns that look like personal data",
    "tagged": "A tag's report",
    "tags": "Tagged columns",
    "tokens": "API tokens",
}


def needed_role(view, method):
    """Returns the role to show beside a method, or "" if it is the usual one."""
    permission = view.to_read if method == "GET" else view.to_write
    if method == "DELETE":
        permission = getattr(view, "to_delete", permission)
    if permission is Permission.READ_CODE:
        return "code"
    role = min((role for role in GRANTS if permission in GRANTS[role]), key=lambda role: len(GRANTS[role]))
    return "" if role == ("viewer" if method == "GET" else "steward") else str(role)


def page():
    resources = defaultdict(lambda: defaultdict(list))
    for path, _, method, callback in EndpointEnumerator().get_api_endpoints():
        route = path.removeprefix("/api/v1/").replace("{pk}", "ID")
        resources[re.search(r"[\w-]+", route)[0]][route, needed_role(callback.cls, method)].append(method)
    assert not (differing := resources.keys() ^ RESOURCES.keys()), f"Add to RESOURCES, or remove from it: {differing}"
    rows = []
    for name, summary in RESOURCES.items():
        routes = [
            f"{', '.join(methods)} `{route}`" + (f" ({role})" if role else "")
            for (route, role), methods in sorted(resources[name].items())
        ]
        rows.append(("<br>".join(routes), summary))
    return f"{INTRODUCTION}\n{table(('Routes', 'For'), rows)}"
