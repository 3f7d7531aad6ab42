from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from lineage import graph
from review.web.api import Api, Moment, Serializer
from review.web.lookups import find_column, find_dataset
from review.web.shapes import Described, EndSerializer, GapSerializer, RelationshipSerializer

MAX_DEPTH = 1000


class TraversalSerializer(Serializer):
    dataset = serializers.CharField(max_length=1100, help_text="A short name or an id.")
    column = serializers.CharField(max_length=255, default=None, help_text="Follows value edges, not table edges.")
    direction = serializers.ChoiceField(["upstream", "downstream", "both"], default="upstream")
    depth = serializers.IntegerField(
        min_value=1, max_value=MAX_DEPTH, default=None, help_text="By default, to the end."
    )
    as_of = Moment(default=None)


class GraphSerializer(Described):
    nodes = EndSerializer(many=True)
    edges = RelationshipSerializer(many=True)
    gaps = GapSerializer(many=True)
    truncated = serializers.BooleanField()
    hidden = serializers.BooleanField(help_text="It stopped at something outside your accounts.")


class Graph(Api):
    serializer_class = GraphSerializer

    @extend_schema(parameters=[TraversalSerializer])
    def get(self, request: Request) -> Response:
        """The published lineage of a dataset or of one of its columns."""
        asked = self.query(TraversalSerializer)
        node = find_dataset(self.user, asked.pop("dataset"))
        return self.show(graph.traverse(node, find_column(node, asked.pop("column")), scope=self.user.scope, **asked))
