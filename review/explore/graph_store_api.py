"""The API that reports the state of the graph store and starts a rebuild of Neo4j."""

from django.db import transaction
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.exceptions import PermissionDenied
from rest_framework.request import Request
from rest_framework.response import Response

from lineage import graph
from review.models import AuditEvent
from review.roles import Permission
from review.web.api import Api, Serializer
from review.web.errors import Conflict


class GraphStoreSerializer(Serializer):
    store = serializers.ChoiceField(["neo4j", "embedded"])
    error = serializers.CharField(allow_blank=True, help_text="Why Neo4j cannot answer.")
    backlog = serializers.IntegerField(help_text="Changed edges and names not yet copied to Neo4j.")
    lag_seconds = serializers.FloatField(help_text="The age of the oldest of them.")
    rebuilding = serializers.BooleanField()
    copied = serializers.IntegerField(help_text="During a rebuild, the edges copied so far, past ones too.")
    to_copy = serializers.IntegerField()


class GraphStoreApi(Api):
    to_read = to_write = Permission.ADMINISTER
    serializer_class = GraphStoreSerializer


class GraphStore(GraphStoreApi):
    def get(self, request: Request) -> Response:
        """Says how far Neo4j's copy of the graph is up to date."""
        return self.show(graph.status())


class Rebuild(GraphStoreApi):
    @extend_schema(request=None, responses={202: GraphStoreSerializer})
    def post(self, request: Request) -> Response:
        """Asks the worker to copy every edge to Neo4j again. The graph stays available meanwhile."""
        if self.user.scope is not None:
            raise PermissionDenied("A rebuild affects every account. Ask an admin who sees them all.")
        status = graph.status()
        if status.store == "embedded":
            raise Conflict("The embedded graph is read straight from the database, so there is nothing to rebuild.")
        if not status.rebuilding:
            with transaction.atomic():
                graph.begin_rebuild()
                AuditEvent.record(self.user, "graph.rebuild_started", "Neo4j")
        return self.show(graph.status(), 202)
