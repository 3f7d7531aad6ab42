"""Datasets, columns and jobs by name: exact matches first, then those that start with the text, then the shortest.

On PostgreSQL, the trigram indexes of the migration `search_indexes` serve these very comparisons.
"""

from typing import Any

from django.db.models import Case, F, Max, Q, QuerySet, Value, When
from django.db.models.functions import Coalesce, Length
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from lineage.analysis.report import Json
from lineage.models import Column, Dataset, Job, Scope
from review.web.api import Api, Serializer
from review.web.paging import MAX_LIMIT

TYPES = ("dataset", "column", "job")
MAX_WORDS = 10


def matches(text: str, scope: Scope) -> dict[str, QuerySet[Any]]:
    """By type, what has every word of the text. Pass a row to `result` for its public shape."""
    text = text.strip().lower()
    return {"dataset": _datasets(text, scope), "column": _columns(text, scope), "job": _jobs(text, scope)}


def result(type: str, row: Json) -> Json:
    if type == "column":
        names = {"name": row["node_name"], "column": row["name"], "account": row["account"], "region": row["region"]}
        return {"type": type, "id": row["node"], **names, "detail": row["column_type"]}
    names = {"name": row["name"], "column": None, "account": row["account"], "region": row["region"]}
    return {"type": type, "id": row["pk"], **names, "detail": row["kind" if type == "dataset" else "state"]}


def _datasets(text: str, scope: Scope) -> QuerySet[Any]:
    seen = Dataset.objects.within(scope)
    named = seen.filter(_has(text, "name", "location", "purpose", "owner"))
    found = seen.filter(pk__in=named.values(node=Coalesce("merged_into", "pk")))
    ranked = found.order_by(_rank(text), Length("name"), "name", "pk")
    return ranked.values("pk", "name", "kind", "account", "region")


def _columns(text: str, scope: Scope) -> QuerySet[Any]:
    """One word at least is in the column's own name. The others may be in its dataset's, as in `orders.amount`."""
    words = text.replace(".", " ")
    own = Q(*(Q(name__contains=word) for word in words.split() or [text]), _connector=Q.OR)
    if "." in text and " " not in text:
        own = Q(name__contains=text.rpartition(".")[2] or text)
    of_node = {
        alias: Coalesce(f"dataset__merged_into__{field}", f"dataset__{field}")
        for alias, field in {"node": "id", "node_name": "name", "account": "account", "region": "region"}.items()
    }
    found: QuerySet[Any] = Column.objects.annotate(**of_node).filter(own, _has(words, "name", "node_name"))
    if scope is not None:
        found = found.filter(node__in=Dataset.objects.within(scope).values("pk"))
    rank = _rank(text, *words.split()[-1:])
    once: QuerySet[Any] = found.values("name", *of_node).annotate(column_type=Max("type"))
    return once.order_by(rank, Length("name"), "name", "node_name", "node")


def _jobs(text: str, scope: Scope) -> QuerySet[Any]:
    found = Job.objects.within(scope).listed().filter(_has(text, "name"))
    ranked = found.order_by(F("deleted_at").asc(nulls_first=True), _rank(text), Length("name"), "name", "pk")
    state = Case(When(deleted_at=None, then="coverage"), default=Value("deleted"))
    return ranked.values("pk", "name", "account", "region", state=state)


def _has(text: str, *fields: str) -> Q:
    anywhere = (Q(*((f"{field}__icontains", word) for field in fields), _connector=Q.OR) for word in text.split())
    return Q(*anywhere)


def _rank(*texts: str) -> Case:
    """A table's own name counts as much as its full one."""
    exact = (When(Q(name__iexact=text) | Q(name__iendswith=f".{text}"), then=0) for text in texts)
    starts = (When(Q(name__istartswith=text) | Q(name__icontains=f".{text}"), then=1) for text in texts)
    return Case(*exact, *starts, default=2)


class WordsSerializer(Serializer):
    q = serializers.CharField(max_length=1100, help_text="Words, each of which is part of what is found.")
    type = serializers.ChoiceField(TYPES, default=None)

    def validate_q(self, text: str) -> str:
        if len(text.split()) > MAX_WORDS or text.count(".") > 3 * MAX_WORDS:
            raise serializers.ValidationError(f"Search for at most {MAX_WORDS} words.")
        return text


class SearchSerializer(WordsSerializer):
    limit = serializers.IntegerField(min_value=1, max_value=MAX_LIMIT, default=50)
    offset = serializers.IntegerField(min_value=0, max_value=2**31, default=0, help_text="Set by `next`.")


class MatchSerializer(Serializer):
    type = serializers.ChoiceField(TYPES)
    id = serializers.IntegerField(help_text="Of the job or the dataset.")
    name = serializers.CharField(help_text="Of the job or the dataset.")
    column = serializers.CharField(allow_null=True)
    account = serializers.CharField(allow_blank=True)
    region = serializers.CharField(allow_blank=True)
    detail = serializers.CharField(allow_blank=True, help_text="A dataset's kind, a column's type, a job's coverage.")


class MatchesSerializer(Serializer):
    results = MatchSerializer(many=True)
    next = serializers.URLField(allow_null=True)


class Search(Api):
    serializer_class = MatchesSerializer

    @extend_schema(parameters=[SearchSerializer])
    def get(self, request: Request) -> Response:
        """Datasets, then columns, then jobs, each with the best match first."""
        asked = self.query(SearchSerializer)
        start, end = asked["offset"], asked["offset"] + asked["limit"]
        results, passed = [], 0
        for type, rows in matches(asked["q"], self.user.scope).items():
            if asked["type"] in (None, type):
                results += [result(type, row) for row in rows[max(start - passed, 0) : max(end - passed, 0)]]
                passed += rows.count()
        following = replace_query_param(request.build_absolute_uri(), "offset", end) if passed > end else None
        return self.show({"results": results, "next": following})
