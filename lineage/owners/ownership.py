"""Works out the owner of each dataset, job and asset.

Each source gives a name, which may stand for a person or a team. A name that was set directly always wins. Otherwise
the first that stands for someone wins, in the order of `Source`, and failing that the first of all.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from enum import StrEnum
from fnmatch import translate
from functools import cached_property
from typing import Any

from django.db.models import QuerySet

from lineage.analysis.report import Json
from lineage.models import Access, CatalogListing, Dataset, Job, Owner, OwnerRule, OwnerSettings
from lineage.models.statements import compiled
from lineage.owners.directory import Directory, name_key

_NOBODY = re.compile(
    r"owner|hadoop|hive|spark|root|glue|presto|trino|livy|yarn|hdfs|nobody|anonymous|unknown|none|null|n/a|-"
    r"|ec2-user|glue_user|\d{12}|arn:.*|\[redacted\]"
)
"""What crawlers and engines put in a table's Owner field, and what people put in a tag that they must fill."""


class Source(StrEnum):
    DIRECT = "direct"
    TAG = "tag"
    CATALOG = "catalog"
    DATABASE_TAG = "database_tag"
    RULE = "rule"


@dataclass(frozen=True, slots=True)
class Ownership:
    written: str
    """The name as its source has it."""
    owner: Owner | None
    """None if the name stands for nobody known."""
    source: Source
    reason: str
    overruled: tuple["Ownership", ...] = ()
    """What the other sources say, where that is someone else."""

    @property
    def name(self) -> str:
        return self.owner.name if self.owner else self.written

    @property
    def shown(self) -> str:
        """The name for other programs, which get back what they have set as they wrote it."""
        return self.written if self.source is Source.DIRECT else self.name

    @property
    def key(self) -> str:
        return name_key(self.name)

    def to_json(self) -> Json:
        known = {"id": self.owner and self.owner.pk, "kind": self.owner and self.owner.kind}
        return {"name": self.name, **known, "source": self.source.value, "reason": self.reason}


class Owners:
    """Serves one request or task, with a fixed number of queries for each call. What has no owner is left out."""

    @cached_property
    def directory(self) -> Directory:
        return Directory()

    def of_jobs(self, jobs: Collection[int] | QuerySet[Job]) -> dict[int, Ownership]:
        found = {}
        for pk, name, kind, account, direct, tags in _rows(Job, jobs, "name", "kind", "account", "owner", "tags"):
            named = [*self._tagged(tags, Source.TAG, ""), *self._ruled(OwnerRule.Type.JOB, kind, name, [account])]
            if ownership := self._choose(direct, named):
                found[pk] = ownership
        return found

    def of_datasets(self, datasets: Collection[int] | QuerySet[Dataset]) -> dict[int, Ownership]:
        """Assets are datasets too."""
        fields = "name", "kind", "account", "region", "database", "owner", "catalog_owner", "arn", "job__tags"
        rows, found = _rows(Dataset, datasets, *fields), {}
        users = self._accounts_using([pk for pk, _, _, account, *_ in rows if not account])
        database_tags = {row[:3]: row[3] for row in _tagged_databases({row[5] for row in rows})}
        for pk, name, kind, account, region, database, direct, listed, arn, tags in rows:
            type = OwnerRule.Type.ASSET if kind in Dataset.ASSETS else OwnerRule.Type.DATASET
            of_database = database_tags.get((account, region, database), {}) if database else {}
            named = [
                *self._tagged(tags if arn and tags else {}, Source.TAG, ""),
                *self._named(listed, Source.CATALOG, "The catalog gives it as the table's owner."),
                *self._tagged(of_database, Source.DATABASE_TAG, f" on the database {database}"),
                *self._ruled(type, kind, name, [account] if account else users.get(pk, ())),
            ]
            if ownership := self._choose(direct, named):
                found[pk] = ownership
        return found

    def _choose(self, direct: str, named: list[Ownership]) -> Ownership | None:
        if direct:
            chosen = Ownership(direct, self.directory.find(direct), Source.DIRECT, "It was set directly.")
        elif named:
            chosen = next((one for one in named if one.owner), named[0])
        else:
            return None
        others = tuple(one for one in named if one is not chosen and one.key != chosen.key)
        return replace(chosen, overruled=others) if others else chosen

    def _named(self, name: str, source: Source, reason: str) -> Iterator[Ownership]:
        if (name := name.strip()) and ((owner := self.directory.find(name)) or not _NOBODY.fullmatch(name.lower())):
            yield Ownership(name, owner, source, reason)

    def _tagged(self, tags: Mapping[str, str], source: Source, place: str) -> Iterator[Ownership]:
        for wanted in self._tag_keys if tags else ():
            for key in sorted(key for key in tags if key.lower() == wanted):
                yield from self._named(tags[key], source, f"The AWS tag {key}={tags[key]}{place} names it.")

    def _ruled(self, type: str, kind: str, name: str, accounts: Iterable[str]) -> Iterator[Ownership]:
        for rule, pattern, ownership in self._rules:
            applies = rule.type in ("", type) and rule.kind in ("", kind) and pattern.match(name)
            if applies and (rule.accounts is None or any(account in rule.accounts for account in accounts)):
                yield ownership
                return

    def _accounts_using(self, uris: list[int]) -> dict[int, set[str]]:
        """A URI has no account, so a rule goes by the jobs that write it, or else by those that read it."""
        if not uris or all(rule.accounts is None for rule, _, _ in self._rules):
            return {}
        readers: dict[int, set[str]] = defaultdict(set)
        writers: dict[int, set[str]] = defaultdict(set)
        accesses = Access.objects.filter(dataset__among=uris, current=True)
        for pk, writes, account in accesses.values_list("dataset", "writes", "job__account").distinct():
            (writers if writes else readers)[pk].add(account)
        return readers | writers

    @cached_property
    def _rules(self) -> list[tuple[OwnerRule, re.Pattern[str], Ownership]]:
        rules = []
        for rule in _rules_in_order():
            for pattern in rule.patterns or [""]:
                # A name may hold brackets, so a pattern also stands for itself.
                compiled = re.compile(rf"{translate(pattern or '*')}|{re.escape(pattern)}\Z", re.IGNORECASE)
                # The reason leaves out the rest of the rule, which may be about another account.
                reason = f"Rule {rule.pk} is for {rule.describe([pattern] if pattern else [])}"
                reason += " in its account." if rule.accounts else "."
                rules.append((rule, compiled, Ownership(rule.owner.name, rule.owner, Source.RULE, reason)))
        return rules

    @cached_property
    def _tag_keys(self) -> list[str]:
        return [key.lower() for key in OwnerSettings.current_tag_keys()]


def _rows(model: type[Job | Dataset], given: Collection[int] | QuerySet[Any], *fields: str) -> list[Any]:
    if isinstance(given, QuerySet):
        return list(given.order_by().prefetch_related(None).values_list("pk", *fields))
    return _rows_by_id(given, model=model, fields=fields)


@compiled
def _rows_by_id(ids: Collection[int], *, model: type[Job | Dataset], fields: tuple[str, ...]) -> Iterable[Any]:
    return model.objects.filter(pk__among=ids).values_list("pk", *fields)


@compiled
def _rules_in_order() -> Iterable[OwnerRule]:
    return OwnerRule.objects.select_related("owner").order_by("priority", "pk")


@compiled
def _tagged_databases(names: set[str]) -> Iterable[Any]:
    listings = CatalogListing.objects.filter(database__among=names).exclude(tags={})
    return listings.values_list("source__account", "source__region", "database", "tags")
