"""Hides the names of other accounts' datasets from a reader who is limited to some accounts.

A job may read a path that another account has catalogued, and the two are then one node with that table's name. The
reader is shown their own name for the node instead, such as the path or their resource link. If they have none, they
are shown that there is a dataset, and nothing about it.
"""

import re
from collections.abc import Iterable
from functools import cached_property
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet

from lineage.analysis.report import Json
from lineage.models import Access, Accounts, Dataset, Merge
from lineage.models.text_columns import each_text

HIDDEN_NAME = "(a dataset in another account)"
_SENTENCES = frozenset({"reason", "reasons", "root_cause", "subject", "comment", "detail", "note", "edge"})
"""The keys whose texts may name a dataset. Code and arguments are the reader's own, and stay as they are."""


def best_name(aliases: Iterable[Dataset]) -> Dataset | None:
    """Chooses among the reader's own names for one node: a table before a URI, and then the shortest."""
    return min(aliases, key=lambda alias: (not alias.account, len(alias.name), alias.pk), default=None)


class Visibility:
    """Serves one request. It needs at most two queries, and none for a reader of all accounts."""

    def __init__(self, scope: Accounts) -> None:
        self.scope = scope

    def node(self, dataset: Dataset) -> Dataset | None:
        """Returns the dataset by which the reader knows this one's node, or None if they have no name for it."""
        node = dataset.node
        if self.scope is None or node.account in self.scope:
            return node
        if node.account or (dataset.merged_into_id and node.pk in self._hidden):
            return self._substitutes.get(node.pk)
        return node

    def shown(self, dataset: Dataset) -> Dataset:
        """Returns `node`, or else an unsaved dataset that says only that there is one."""
        return self.node(dataset) or Dataset(pk=dataset.node.pk, kind=Dataset.Kind.PLACEHOLDER, name=HIDDEN_NAME)

    def substitute(self, node: int) -> Dataset | None:
        """Returns the reader's own name for a node that is outside their accounts."""
        return self._substitutes.get(node)

    def ids(self, nodes: Iterable[int | None]) -> list[int]:
        """Returns the ids by which the reader knows these nodes."""
        return [self._substitutes[node].pk if node in self._substitutes else node for node in nodes if node]

    def nodes(self) -> QuerySet[Dataset]:
        """Returns one dataset for each node that the reader has a name for."""
        if self.scope is None:
            return Dataset.objects.nodes()
        substitutes = [alias.pk for alias in self._substitutes.values()]
        return Dataset.objects.within(self.scope).filter(Q(merged_into=None) | Q(pk__among=substitutes))

    def text(self, text: str) -> str:
        """Replaces the names of hidden datasets in a stored sentence, such as a gap's reason."""
        if not text or not self._names:
            return text
        return self._pattern.sub(lambda found: self._names[found[0]], text)

    def having(self, field: str, text: str) -> Q:
        """Matches the stored sentences that contain this text, except those that name a hidden dataset."""
        has = Q(**{f"{field}__icontains": text})
        return has & ~Q(**{f"{field}__regex": self._pattern.pattern}) if self._names else has

    def json(self, value: Any, in_sentence: bool = False) -> Any:
        """Removes other accounts' names, and the evidence from their code, from anywhere in an answer."""
        if self.scope is None:
            return value
        if isinstance(value, list | tuple):
            return [self.json(inner, in_sentence) for inner in value if not self._is_foreign_quote(inner)]
        if isinstance(value, dict):
            shown = {
                key: each_text(inner, self.text, strings_only=True)
                if key == "errors"
                else self.json(inner, key in _SENTENCES)
                for key, inner in value.items()
            }
            return self._end(shown) if "dataset" in shown and "dataset_id" in shown else shown
        return self.text(value) if in_sentence and isinstance(value, str) else value

    def _is_foreign_quote(self, item: Any) -> bool:
        return isinstance(item, dict) and "snippet" in item and self._is_outside(item.get("account"))

    def _is_outside(self, account: str | None) -> bool:
        return bool(account) and self.scope is not None and account not in self.scope

    def _end(self, end: Json) -> Json:
        if not self._is_outside(end.get("account")) and end["dataset_id"] not in self._hidden:
            return end
        alias = self._substitutes.get(end["dataset_id"])
        named = {"dataset": alias.name, "dataset_id": alias.pk} if alias else {"dataset": HIDDEN_NAME}
        return {key: inner for key, inner in end.items() if key not in ("account", "region")} | named

    @cached_property
    def _hidden(self) -> dict[int, tuple[str, int]]:
        """The datasets outside the scope that its jobs use, or that are or were one with a dataset in it.

        Each has its name, unless the scope has a namesake, and its node.
        """
        if self.scope is None:
            return {}
        seen, used = Dataset.objects.within(self.scope), Access.objects.filter(job__account__in=self.scope)
        near = (
            used.exclude(dataset__account__in=["", *self.scope])
            .values("dataset")
            .union(
                used.exclude(dataset__merged_into=None).values("dataset__merged_into"),
                Dataset.objects.filter(account__in=self.scope).exclude(merged_into=None).values("merged_into"),
                Merge.objects.filter(alias__in=seen).values("into"),
                Merge.objects.filter(into__in=seen).values("alias"),
            )
        )
        outside = Dataset.objects.filter(~Exists(seen.filter(pk=OuterRef("pk"))), pk__in=near)
        namesake = Exists(Dataset.objects.filter(account__in=self.scope, name=OuterRef("name")))
        rows = outside.values_list("pk", "name", "merged_into", namesake)
        return {pk: ("" if shared else name, node or pk) for pk, name, node, shared in rows}

    @cached_property
    def _substitutes(self) -> dict[int, Dataset]:
        """Maps each hidden node to the reader's own name for it."""
        aliases: dict[int, list[Dataset]] = {}
        for alias in Dataset.objects.within(self.scope).filter(merged_into__among=self._hidden) if self._hidden else ():
            aliases.setdefault(alias.merged_into_id or 0, []).append(alias)
        return {node: best for node, names in aliases.items() if (best := best_name(names))}

    @cached_property
    def _names(self) -> dict[str, str]:
        """Maps each hidden name to the text that replaces it."""
        hidden = (one for one in self._hidden.values() if one[0])
        return {name: str(self._substitutes.get(node, HIDDEN_NAME)) for name, node in hidden}

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        names = "|".join(map(re.escape, sorted(self._names, key=len, reverse=True)))
        return re.compile(rf"(?<![\w/-])(?:{names})(?![\w/-])")
