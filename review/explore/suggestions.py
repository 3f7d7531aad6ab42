"""The API that suggests names as they are typed. Every field that takes a name accepts each suggestion's value."""

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from lineage import store
from lineage.models import Dataset, Job
from lineage.store.names import Place, job_choices, place_choices, places_called
from lineage.store.names.choices import RETIRED_ASSET, is_retired_asset
from lineage.store.names.columns import columns_and_fields
from lineage.store.names.jobs import close_jobs
from lineage.store.names.places import Reading
from lineage.store.names.spelling import closest, tidied
from review.explore import search
from review.models import User
from review.web.api import Api, Serializer

SHOWN = 12


def _jobs(text: str, user: User) -> list[Job]:
    ids = [row["pk"] for row in search.matches(text, "job", user, SHOWN)[:SHOWN]]
    found = Job.objects.in_bulk(ids)
    return [found[id] for id in ids]


def _searched(text: str, type: str, user: User) -> list[Place]:
    results = [search.result(type, row, user) for row in search.matches(text, type, user, SHOWN)[:SHOWN]]
    nodes = Dataset.objects.exclude(RETIRED_ASSET).in_bulk([result["id"] for result in results])
    return [Place(nodes[result["id"]], result["column"]) for result in results if result["id"] in nodes]


def _columns(node: Dataset, text: str, user: User) -> list[str]:
    names, text = columns_and_fields(node, user.scope), text.lower()
    having = sorted((name for name in names if text in name), key=lambda name: not name.startswith(text))
    return (having or closest(text, names))[:SHOWN]


def _places(text: str, user: User, *, columns: bool) -> list[Place]:
    """What the text names comes first, then what has it in its name, then what jobs of that name write."""
    reading = Reading(text, user.scope)
    found = [] if text.isdecimal() else reading.places()[:SHOWN]
    found += _searched(text, "dataset", user)
    if columns and len(found) < SHOWN:
        for node, rest in reading.splits[:3]:
            found += [Place(node, column) for column in _columns(node, rest, user)]
        found += [] if reading.splits else _searched(text, "column", user)
    if len(found) < SHOWN:
        found += reading.written_by(_jobs(text, user))
    found = [place for place in found or reading.close_places() if not is_retired_asset(place.dataset)]
    return list(dict.fromkeys(place if columns else Place(place.dataset) for place in found))[:SHOWN]


def suggest(text: str, type: str, dataset: str, user: User) -> list[store.Choice]:
    text = " ".join(tidied(text).strip("\"'`").split()[: search.MAX_WORDS])
    if type == "column":
        nodes = [place.dataset for place in places_called(dataset, user.scope)]
        return [store.Choice(name, name) for name in _columns(nodes[0], text, user)] if len(nodes) == 1 else []
    if not text.strip("./") or text.count(".") > 3 * search.MAX_WORDS:
        return []
    if type == "job":
        return job_choices(_jobs(text, user) or close_jobs(text, user.scope), user.scope)
    if type == "asset":
        assets = user.visibility.nodes().filter(kind__in=Dataset.ASSETS, missing_at=None, name__icontains=text)
        return place_choices([Place(asset) for asset in assets.order_by("name", "pk")[:SHOWN]], user.scope)
    return place_choices(_places(text, user, columns=type == "place"), user.scope)


class TypedSerializer(Serializer):
    q = serializers.CharField(max_length=1100, default="", allow_blank=True, help_text="What has been typed so far.")
    type = serializers.ChoiceField(
        ["place", "dataset", "column", "job", "asset"],
        default="place",
        help_text="A place is a dataset, an asset or a column after its dataset. A column is one of `dataset`.",
    )
    dataset = serializers.CharField(max_length=1100, default="", allow_blank=True)


class NameSerializer(Serializer):
    name = serializers.CharField()
    value = serializers.CharField(help_text="What to give for it: its name, followed by its id if it has a namesake.")
    detail = serializers.CharField(allow_blank=True, help_text="Its kind, account and Region.")


class NamesSerializer(Serializer):
    results = NameSerializer(many=True)
    next = serializers.URLField(allow_null=True, help_text="Always null: type more to narrow the list.")


class Names(Api):
    serializer_class = NamesSerializer

    @extend_schema(parameters=[TypedSerializer])
    def get(self, request: Request) -> Response:
        """A few names that complete or correct a text, the likeliest first."""
        asked = self.query(TypedSerializer)
        return self.show({"results": suggest(asked["q"], asked["type"], asked["dataset"], self.user), "next": None})
