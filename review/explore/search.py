"""Searches datasets, columns and jobs by name. Exact matches rank first, then prefixes, then shorter names.

On PostgreSQL, these comparisons use the trigram indexes of the migration `search_indexes`.
"""

from collections.abc import Callable
from typing import Any

from django.db.models import Case, F, Max, Q, QuerySet, Value, When
from django.db.models.functions import Coalesce, Length
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from lineage.analysis.report import Json
from lineage.models import Column, Dataset, Job
from lineage.owners import Directory
from lineage.store.identity import short_name
from lineage.store.names.spelling import tidied
from review.models import User
from review.web.api import Api, Serializer
from review.web.ownership import holdings_for
from review.web.paging import MAX_LIMIT

TYPES = ("dataset", "column", "job")
MAX_WORDS = 10
RANKED = 300


class Matches:
    """What has every word, the best first. Pass a row to `result` for its public shape.

    Ranking takes the time of all that is ranked. So of very many matches, the first few and the exact ones are ranked
    and come first, and the rest are looked at only by someone who pages past those.
    """

    def __init__(
        self, found: QuerySet[Any], exact: Q, rank: Callable[[QuerySet[Any]], QuerySet[Any]], end: int
    ) -> None:
        """Nothing past `end` will be asked for."""
        ids = found.order_by("pk").values_list("pk", flat=True)
        best = list(ids[: RANKED + 1])
        self.capped = len(best) > RANKED
        if self.capped:
            best += ids.filter(exact)[:RANKED]
        self._rows = list(rank(found.model.objects.filter(pk__among=best))) if best else []
        if self.capped and len(self._rows) <= end:
            self._rows += rank(found.exclude(pk__among=best))[: end + 1 - len(self._rows)]
            self.capped = len(self._rows) > end

    def __len__(self) -> int:
        """While it is `capped`, there are more."""
        return len(self._rows)

    def __getitem__(self, part: slice) -> list[Json]:
        return self._rows[part]


def matches(text: str, type: str, user: User, end: int) -> Matches:
    return {"dataset": _datasets, "column": _columns, "job": _jobs}[type](
        short_name(tidied(text)).lower() or text, user, end
    )


def result(type: str, row: Json, user: User) -> Json:
    if type == "column":
        node = user.visibility.substitute(row["node"])
        node = node or Dataset(pk=row["node"], name=row["node_name"], account=row["account"], region=row["region"])
        names = {"name": node.name, "column": row["name"], "account": node.account, "region": node.region}
        return {"type": type, "id": node.pk, **names, "detail": row["column_type"]}
    names = {"name": row["name"], "column": None, "account": row["account"], "region": row["region"]}
    return {"type": type, "id": row["pk"], **names, "detail": row["kind" if type == "dataset" else "state"]}


def _datasets(text: str, user: User, end: int) -> Matches:
    seen, has = Dataset.objects.within(user.scope), _has(text, "name", "location", "purpose", "owner")
    by_alias = seen.filter(has, merged_into__isnull=False).values_list("merged_into", flat=True)
    owned = holdings_for(user, text).datasets if Directory().find(text) else []
    found = user.visibility.nodes().filter(has | Q(pk__among=[*user.visibility.ids(by_alias), *owned]))

    def rank(rows: QuerySet[Any]) -> QuerySet[Any]:
        ranked = rows.order_by(_rank(text), Length("name"), "name", "pk")
        return ranked.values("pk", "name", "kind", "account", "region")

    return Matches(found, _exact(text), rank, end)


def _columns(text: str, user: User, end: int) -> Matches:
    """One word at least is in the column's own name. The others may be in its dataset's, as in `orders.amount`."""
    words = text.replace(".", " ").split()
    own = words or [text]
    if "." in text and " " not in text:
        own = [text.rpartition(".")[2] or text]
    found = Column.objects.within(user.scope).filter(Q(*(Q(name__contains=word) for word in own), _connector=Q.OR))
    # A word that is in no column's name has to be in the dataset's, which an index can find.
    elsewhere = [word for word in words if [word] != own and not Column.objects.filter(name__contains=word).exists()]
    nodes = user.visibility.nodes()
    if elsewhere or user.scope is not None:
        found = found.filter(dataset__in=_with_aliases(nodes.filter(_has(" ".join(elsewhere), "name"))))
    for word in (word for word in words if [word] != own and word not in elsewhere):
        found = found.filter(Q(name__contains=word) | Q(dataset__in=_with_aliases(nodes.filter(name__icontains=word))))

    def rank(rows: QuerySet[Any]) -> QuerySet[Any]:
        of_node = {
            alias: Coalesce(f"dataset__merged_into__{field}", f"dataset__{field}")
            for alias, field in {"node": "id", "node_name": "name", "account": "account", "region": "region"}.items()
        }
        once: QuerySet[Any] = rows.values("name", **of_node).annotate(column_type=Max("type"))
        return once.order_by(_rank(text, *words[-1:]), Length("name"), "name", "node_name", "node")

    return Matches(found, Q(name__in=[text, *words[-1:]]), rank, end)


def _with_aliases(nodes: QuerySet[Dataset]) -> QuerySet[Any]:
    return nodes.values("pk").union(Dataset.objects.filter(merged_into__in=nodes).values("pk"), all=True)


def _jobs(text: str, user: User, end: int) -> Matches:
    def rank(rows: QuerySet[Any]) -> QuerySet[Any]:
        ranked = rows.order_by(F("deleted_at").asc(nulls_first=True), _rank(text), Length("name"), "name", "pk")
        state = Case(When(deleted_at=None, then="coverage"), default=Value("deleted"))
        return ranked.values("pk", "name", "account", "region", state=state)

    return Matches(Job.objects.within(user.scope).listed().filter(_has(text, "name")), _exact(text), rank, end)


def _exact(text: str) -> Q:
    """A table's own name counts as much as its full one."""
    return Q(name__iexact=text) | Q(name__iendswith=f".{text}")


def _has(text: str, *fields: str) -> Q:
    anywhere = (Q(*((f"{field}__icontains", word) for field in fields), _connector=Q.OR) for word in text.split())
    return Q(*anywhere)


def _rank(*texts: str) -> Case:
    exact = (When(_exact(text), then=0) for text in texts)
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
        for type in [asked["type"]] if asked["type"] else TYPES:
            if passed <= end:
                rows = matches(asked["q"], type, self.user, end - passed)
                results += [result(type, row, self.user) for row in rows[max(start - passed, 0) : end - passed]]
                passed += len(rows)
        following = replace_query_param(request.build_absolute_uri(), "offset", end) if passed > end else None
        return self.show({"results": results, "next": following})
