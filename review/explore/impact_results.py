"""Serialises impact answers and tag reports as JSON or CSV, with the reasons why they may be incomplete."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, ClassVar

import orjson
from django.http import HttpResponseBase
from rest_framework import serializers
from rest_framework.renderers import JSONRenderer
from rest_framework.request import Request
from rest_framework.response import Response

from lineage import graph
from lineage.analysis.report import Json
from lineage.ingest import scans
from lineage.models import Gap
from lineage.owners import Owners
from review.models import User
from review.web.api import Api, Serializer
from review.web.csv import csv_response
from review.web.ownership import owners_of_items
from review.web.report_serializers import KINDS, GapSerializer, ToJsonSerializer, UnscannedSerializer, recent_use_field

TYPES = ("job", "dataset", "column", "asset")
HEADER = (*graph.ITEM_HEADER, "owner")
CAVEATS = {
    "unreviewed": "Some edges downstream of this are still waiting for review.",
    "hidden": "The lineage continues outside your accounts, and that part is not listed.",
    "behind": "A large decision is still being copied to Neo4j, so the latest edges may be missing.",
    "leaves_estate": "The data leaves the estate, and whoever reads it there is not listed.",
}


def caveats(answer: graph.Impact | graph.ImpactStream) -> list[str]:
    return [sentence for flag, sentence in CAVEATS.items() if getattr(answer, flag)]


def of_type(items: Iterable[graph.Item], type: str | None) -> Iterator[graph.Item]:
    return (item for item in items if type in (None, item.type))


def doubt_field() -> serializers.ChoiceField:
    choices = [doubt.value for doubt in graph.Doubt]
    return serializers.ChoiceField(choices, allow_null=True, help_text="Why it is only possible. Null if confirmed.")


def suggestions_field() -> serializers.ListField:
    text = "Sentences on why there may be more PII: suggested tags that nobody has reviewed."
    return serializers.ListField(child=serializers.CharField(), help_text=text)


class ExitSerializer(Serializer):
    kind = serializers.ChoiceField([exit.value for exit in graph.Exit])
    reason = serializers.CharField()


def exit_field() -> ExitSerializer:
    return ExitSerializer(allow_null=True, help_text="Set where jobs write it and its readers cannot be seen.")


class StepSerializer(Serializer):
    relationship = serializers.IntegerField(help_text="0 for a gap or a nested path.")
    job = serializers.CharField(allow_blank=True)
    kind = serializers.ChoiceField([*KINDS, "gap", graph.NESTED_PATH])
    source = serializers.CharField()  # type: ignore[assignment]
    target = serializers.CharField()
    doubt = doubt_field()
    gap = serializers.IntegerField(allow_null=True)


class MetStopSerializer(StepSerializer):
    id = serializers.IntegerField()
    tag = serializers.CharField()
    reason = serializers.CharField()
    author = serializers.CharField()
    holds = serializers.BooleanField(help_text="False once the edge's code has changed. The tag then passes.")


class ItemSerializer(Serializer):
    type = serializers.ChoiceField(TYPES)
    name = serializers.CharField()
    dataset = serializers.CharField(allow_null=True, help_text="The same as `name`, except for a job.")
    column = serializers.CharField(allow_null=True)
    field = serializers.CharField(allow_null=True, help_text="Set where the data is in only this field of the column.")
    dataset_id = serializers.IntegerField(allow_null=True)
    job_id = serializers.IntegerField(allow_null=True)
    job = serializers.CharField(allow_blank=True, help_text="The job of the path's last step.")
    account = serializers.CharField(allow_blank=True)
    region = serializers.CharField(allow_blank=True)
    effect = serializers.ChoiceField(["value", "rows"], help_text="Whether the values arrive, or decide which rows do.")
    depth = serializers.IntegerField()
    path = StepSerializer(many=True)
    doubt = doubt_field()
    reason = serializers.CharField(allow_null=True, help_text="The doubt, as a sentence.")
    leaves_estate = exit_field()
    recent_use = recent_use_field()


class OwnedItemSerializer(ItemSerializer):
    owner = serializers.CharField(allow_blank=True, help_text="Empty if it has no owner. A column has its dataset's.")


class ReachSerializer(ToJsonSerializer):
    results = OwnedItemSerializer(many=True, help_text="What confirmed edges lead to.")
    possible = OwnedItemSerializer(many=True, help_text="Where else the data may go.")
    gaps = GapSerializer(many=True, help_text="Gaps that the data may enter, and so reach their targets.")
    stops = MetStopSerializer(many=True, help_text="In a tag's report, the stops on the way.")
    owners = serializers.ListField(child=serializers.CharField(), help_text="Of the results and the possible ones.")
    truncated = serializers.BooleanField(help_text="Only the nearest are listed. The CSV has them all.")
    unreviewed = serializers.BooleanField(help_text=CAVEATS["unreviewed"])
    hidden = serializers.BooleanField(help_text=CAVEATS["hidden"])
    behind = serializers.BooleanField(help_text=CAVEATS["behind"])
    leaves_estate = serializers.BooleanField(help_text=CAVEATS["leaves_estate"])
    recent_use = recent_use_field()
    unscanned = UnscannedSerializer(many=True, help_text="Services whose jobs and readers may be missing.")
    suggestions = suggestions_field()

    def to_representation(self, instance: Any) -> Json:
        user, answer = self.context["request"].user, super().to_representation(instance)
        found = owners_of_items([*instance.items, *instance.possible], user)
        for item, ownership in zip([*answer["results"], *answer["possible"]], found, strict=True):
            item["owner"] = ownership.name if ownership else ""
        answer["owners"], unscanned = sorted({one.name for one in found if one}), scans.unscanned(user.scope)
        return answer | {"unscanned": UnscannedSerializer(unscanned, many=True).data}


class TypeSerializer(Serializer):
    type = serializers.ChoiceField(TYPES, default=None, help_text="Lists only these.")


class LargeJsonRenderer(JSONRenderer):
    """The standard library takes longer to write a large answer than the walk takes to find it."""

    def render(self, data: Any, *_: Any, **__: Any) -> bytes:
        options = orjson.OPT_PASSTHROUGH_DATETIME | orjson.OPT_NON_STR_KEYS
        return orjson.dumps(data, self.encoder_class().default, options)


class CsvRenderer(JSONRenderer):
    """Lets a caller ask for CSV. The view streams that itself, so only a refusal is rendered here, as JSON."""

    media_type, format = "text/csv", "csv"


ANSWERS: dict[Any, Any] = {(200, "application/json"): ReachSerializer, (200, "text/csv"): str}


class CsvApi(Api):
    renderer_classes: ClassVar[list[type[JSONRenderer]]] = [LargeJsonRenderer, CsvRenderer]  # type: ignore[misc]

    @property
    def wants_csv(self) -> bool:
        return isinstance(self.request.accepted_renderer, CsvRenderer)

    def finalize_response(self, request: Request, response: Response, *args: Any, **kwargs: Any) -> Response:
        if isinstance(response, Response):
            response.content_type = "application/json"
        return super().finalize_response(request, response, *args, **kwargs)


class ImpactResultApi(CsvApi):
    serializer_class = ReachSerializer
    suggestions: Sequence[str] = ()
    """In a tag's report, what suggested tags may add to it."""

    def listed(self, answer: graph.Impact, type: str | None) -> Response:
        answer.items, answer.possible = list(of_type(answer.items, type)), list(of_type(answer.possible, type))
        return Response(self.get_serializer(answer).data | {"suggestions": self.suggestions})

    def streamed(self, filename: str, answer: graph.ImpactStream, type: str | None) -> HttpResponseBase:
        return csv_response(filename, HEADER, _rows(answer, type, self.user, self.suggestions))


def _rows(answer: graph.ImpactStream, type: str | None, user: User, notes: Sequence[str]) -> Iterator[list[Any]]:
    """Yields the CSV's rows. People read the file without the page, so it also says where it may be incomplete."""
    items, owners = of_type(chain(answer.items, answer.possible), type), Owners()
    while batch := list(islice(items, 2000)):
        for item, ownership in zip(batch, owners_of_items(batch, user, owners), strict=True):
            yield [*item.row(), ownership.name if ownership else ""]
    if use := answer.recent_use:
        yield _row({"type": "note", "path": f"It is {use}.", "recent_use": str(use)})
    yield from ([*stop.row(), ""] for stop in answer.stops)
    yield from (_row(_gap_cells(gap, user)) for gap in answer.gaps())
    yield from (_row({"type": "note", "path": text}) for text in (*caveats(answer), *notes))
    if note := scans.unscanned_note(scans.unscanned(user.scope)):
        yield _row({"type": "note", "path": note})


def _row(cells: dict[str, str]) -> list[str]:
    return [cells.get(name, "") for name in HEADER]


def _gap_cells(gap: Gap, user: User) -> dict[str, str]:
    job, name = gap.job, user.visibility.shown(gap.target).name if gap.target else ""
    where = {"name": name, "column": gap.target_column, "account": job.account, "region": job.region}
    return {"type": "gap", **where, "job": job.name, "path": user.visibility.text(gap.reason)}
