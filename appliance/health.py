"""Answers `/healthz` and `/readyz` for load balancers. They need no token, so they reveal no details."""

from django.db import Error, connection
from django.http import HttpRequest, JsonResponse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from lineage import graph


@require_safe
@never_cache
def healthz(request: HttpRequest) -> JsonResponse:
    """The web server is alive, whatever the state of the databases."""
    return JsonResponse({"status": "ok"})


@require_safe
@never_cache
def readyz(request: HttpRequest) -> JsonResponse:
    """Ready while the database answers. Review goes on without Neo4j, so that only makes it `degraded`."""
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1")
        has_graph = not graph.status().error
    except Error:
        return JsonResponse({"status": "unavailable", "database": False, "graph": False}, status=503)
    return JsonResponse({"status": "ok" if has_graph else "degraded", "database": True, "graph": has_graph})
