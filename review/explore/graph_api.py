"""The API that traverses published lineage upstream or downstream, as JSON or CSV."""

from collections.abc import Iterator, Mapping

from django.http import HttpResponseBase
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request

from lineage import graph
from lineage.models import Gap
from review.explore.impact_results import CAVEATS, CsvApi, exit_field
from review.models import User
from review.web.api import Serializer, Timestamp
from review.web.csv import csv_response
from review.web.lookups import find_place
from review.web.report_serializers import EndSerializer, GapSerializer, RelationshipSerializer, ToJsonSerializer

MAX_DEPTH = 1000
HEADER = (
    "type",
    "depth",
    "source",
    "source_column",
    "target",
    "target_column",
    "kind",
    "job",
    "account",
    "id",
    "note",
    "source_field",
    "target_field",
)


class TraversalSerializer(Serializer):
    dataset = serializers.CharField(max_length=1100, help_text="A short name or an id.")
    column = serializers.CharField(
        max_length=255, default=None, help_text="Or a field, such as `home.zip`. Follows value edges, not table edges."
    )
    direction = serializers.ChoiceField(["upstream", "downstream", "both"], default="upstream")
    depth = serializers.IntegerField(
        min_value=1, max_value=MAX_DEPTH, default=None, help_text="By default, to the end."
    )
    as_of = Timestamp(default=None)


class NodeSerializer(EndSerializer):
    leaves_estate = exit_field()


class NestingSerializer(Serializer):
    source = EndSerializer(help_text="What is written.")  # type: ignore[assignment]
    target = EndSerializer(help_text="The path above or below it that is read.")


class GraphSerializer(ToJsonSerializer):
    nodes = NodeSerializer(many=True)
    edges = RelationshipSerializer(many=True)
    nested_paths = NestingSerializer(many=True)
    gaps = GapSerializer(many=True)
    truncated = serializers.BooleanField(help_text="There is more, past the depth or the limit. The CSV has no limit.")
    hidden = serializers.BooleanField(help_text="It stopped at something outside your accounts.")


class Graph(CsvApi):
    serializer_class = GraphSerializer

    @extend_schema(
        parameters=[TraversalSerializer], responses={(200, "application/json"): GraphSerializer, (200, "text/csv"): str}
    )
    def get(self, request: Request) -> HttpResponseBase:
        """The published lineage of a dataset or of one of its columns. As CSV, it has no limit on edges."""
        asked = self.query(TraversalSerializer)
        node, column = find_place(self.user, asked.pop("dataset"), asked.pop("column"))
        if self.wants_csv:
            records = _records(graph.LineageStream(node, column, scope=self.user.scope, **asked), self.user)
            return csv_response("lineage.csv", HEADER, ([cells.get(name, "") for name in HEADER] for cells in records))
        return self.show(graph.traverse(node, column, scope=self.user.scope, **asked))


def _records(stream: graph.LineageStream, user: User) -> Iterator[Mapping[str, object]]:
    """Yields the CSV's rows. People read the file without the page, so it also says where it may be incomplete."""
    for found in stream:
        if isinstance(found, Gap):
            target = user.visibility.shown(found.target) if found.target else ""
            note = user.visibility.text(found.reason)
            end = {"target": str(target), "target_column": found.target_column}
            yield {"type": "gap", **end, "job": found.job.name, "account": found.job.account, "note": note}
            continue
        depth, edge, step = found
        exit = stream.exits.get(edge.target.dataset)
        yield {
            "type": graph.NESTED_PATH if edge.is_nesting else "edge",
            "depth": depth,
            "source": stream.walk.datasets[edge.source.dataset].name,
            "source_column": edge.source.column,
            "target": stream.walk.datasets[edge.target.dataset].name,
            "target_column": edge.target.column,
            "source_field": edge.source.field,
            "target_field": edge.target.field,
            "kind": step.kind,
            "job": step.job,
            "account": edge.account,
            "id": edge.relationship or "",
            "note": f"The data leaves the estate. {exit.reason}" if exit else "",
        }
    yield from ({"type": "note", "note": CAVEATS[flag]} for flag in ("hidden", "behind") if getattr(stream.walk, flag))
