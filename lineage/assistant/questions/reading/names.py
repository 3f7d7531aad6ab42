"""Finds what a question names, as people type it: `sales report` is `reporting.sales_report`."""

import difflib
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import Any

from django.db.models import F, Func, Q, Value
from django.db.models.functions import Length, Lower, Replace, Substr

from lineage import graph
from lineage.analysis.field_paths import dotted
from lineage.assistant.questions.plans import MOST_SUBJECTS, Kind, Subject
from lineage.assistant.questions.reading import vocabulary
from lineage.assistant.questions.reading.tokens import Match, Name, Token
from lineage.assistant.questions.reading.words import Span, Words, squashed
from lineage.models import Accounts, Column, Dataset, Job, TagSuggestion
from lineage.owners import Owners
from lineage.store import Visibility
from lineage.store.fields import fields_of
from lineage.suggested_tags.suggesting import TAG

MOST_FOUND, MOST_COMPARED, MOST_GUESSED = 200, 5000, 5
_PERSONAL = ("personal", "personally identifiable", "personally identifying", "pii data")
_ANY_TAG = ("sensitive", "tagged data", "tagged columns")
_SERVICES = {*Job.Kind.values, "s3", "postgres", "mysql", "dynamodb", "kafka", "kinesis"} - {
    Job.Kind.VIEW, Job.Kind.ASSET, Job.Kind.EXTERNAL, Job.Kind.REPOSITORY
}  # fmt: skip
_CALLED_BY_PART = (Kind.JOB, Kind.DASHBOARD, Kind.METRIC, Kind.MODEL)


class Names:
    """Looks up the words of one question, within the caller's accounts."""

    def __init__(self, words: Words, scope: Accounts) -> None:
        self.words, self.scope, self._visibility = words, scope, Visibility(scope)
        self._datasets = Dataset.objects.within(scope).exclude(kind__in=Dataset.ASSETS, missing_at__isnull=False)
        self._jobs = Job.objects.within(scope).listed().defer("definition")
        self._uncommon = [word for word in words.words if word not in vocabulary.ENTRIES and len(word) > 1][:20]
        self._matches: dict[Span, dict[Subject, int]] = defaultdict(dict)
        self._find_datasets()
        self._named = {one.dataset for found in self._matches.values() for one in found if one.dataset}
        self._find_columns()
        self._find_jobs()
        self._find_by_part()

    def tokens(self) -> Iterator[tuple[Span, Token]]:
        typed = self.words.typed
        things = [
            (span, self._token(span, [Match(*one) for one in found.items()])) for span, found in self._matches.items()
        ]
        tags = [(span, Token("NAME", typed(span), tags=tags)) for span, tags in self._tags()]
        # A word that is both a tag and a column is first tried as the column if a dataset is named with it.
        yield from things + tags if self._named else tags + things
        for place in sorted(self._places()):
            spans = (span for form in (place, f"{place}ed") for span, _ in self.words.find(form))
            yield from ((span, Token("PLACE", typed(span), place)) for span in spans if self._may_be_place(span))
        yield from self._databases()
        for spelling, owner in self._owners().items():
            yield from ((span, Token("PERSON", typed(span), owner)) for span, _ in self.words.find(spelling))

    def guesses(self, spans: Collection[Span]) -> Iterator[tuple[Span, Token]]:
        """Yields the names that resemble these runs of words, or contain them."""
        starts = {word[:2] for span in spans for word in re.findall(r"[^\W_]+", self.words.typed(span))}
        alike = Q(*(Q(name__icontains=start) for start in sorted(starts)[:20]), Q(pk=None), _connector=Q.OR)
        known: dict[str, list[Subject]] = defaultdict(list)
        for dataset in self._datasets.filter(alike).select_related("merged_into").order_by("pk")[:MOST_COMPARED]:
            for name in {dataset.name, _own_name(dataset)}:
                known[squashed(name)] += self._subjects(dataset)
        for job in self._jobs.filter(alike).order_by("pk")[:MOST_COMPARED]:
            known[squashed(job.name)].append(Subject(job=job))
        columns = self._columns()
        for column in (*columns.filter(_of_nodes(self._named)), *columns.filter(alike).order_by("pk")[:MOST_COMPARED]):
            known[squashed(column.name)] += self._subjects(column.dataset, column.name)
        for span in spans:
            text = squashed(self.words.typed(span))
            holding = sorted((name for name in known if len(text) > 2 and text in name), key=len)
            near = difflib.get_close_matches(text, known, MOST_GUESSED, 0.8)
            best = [name for name in near if _likeness(text, name) > _likeness(text, near[0]) - 0.03]
            found = dict.fromkeys(one for name in best or holding[:MOST_GUESSED] for one in known[name])
            if found:
                yield span, self._token(span, [Match(one, 1) for one in found], guessed=True)

    def _databases(self) -> Iterator[tuple[Span, Token]]:
        """Where nothing else is named, "the mart database" stands for its tables."""
        words = self.words
        for at, word in enumerate(words.words):
            if not self._matches and word in ("database", "db", "layer", "schema"):
                tables = self._datasets.filter(database=words.at(at - 1)).exclude(database="").order_by("name")
                subjects = [one for table in tables[: MOST_SUBJECTS + 1] for one in self._subjects(table)]
                if names := tuple(Name(one.name, (Match(one, 2),)) for one in subjects):
                    yield (
                        Span(at - 1, at + 1),
                        Token("NAME", words.typed(Span(at - 1, at + 1)), names=names, is_last_resort=True),
                    )

    def _may_be_place(self, span: Span) -> bool:
        """A folder may be called "datasets". That word means the folder only where the question says so."""
        words = self.words
        beside = (vocabulary.ENTRIES.get(words.at(at)) for at in (span.start - 1, span.end))
        is_said = words.is_dotted(span.start) or any(entry and entry.role == "AREA" for entry in beside)
        return is_said or words.typed(span) not in vocabulary.KIND_OF

    def _token(self, span: Span, matches: list[Match], guessed: bool = False) -> Token:
        text = self.words.typed(span)
        return Token("NAME", text, names=(Name(text, tuple(matches), guessed),))

    def _subjects(self, dataset: Dataset, column: str | None = None) -> list[Subject]:
        """An alias in scope may stand for a table that is not."""
        return [Subject(node, column)] if (node := self._visibility.node(dataset)) else []

    def _add(self, name: str, subjects: Iterable[Subject]) -> None:
        for subject in subjects:
            for span, same_number in self.words.find(name):
                typed = self.words.typed(span)
                if "." in typed and "." not in name:
                    continue
                literal = typed == name.lower() and bool(re.search("[-_./]", typed))
                self._matches[span][subject] = max(literal + same_number, self._matches[span].get(subject, 0))

    def _find_datasets(self) -> None:
        runs, seen = self.words.runs, self._datasets.select_related("merged_into").order_by(Length("name"), "pk")
        listed = seen.alias(table=_squashed(Substr("name", Length("database") + 2)), whole=_squashed(F("name")))
        found = list(listed.filter(Q(table__among=runs) | Q(whole__among=runs))[:MOST_FOUND])
        typed = [re.sub("^s3[an]:", "s3:", word).rstrip("/") for word in self.words.words if "://" in word]
        parts = {part for word in self._uncommon for part in word.split("/")[-1:] if part}
        ends = Q(*(Q(name__icontains=part.removesuffix("s")) for part in sorted(parts)), Q(pk=None), _connector=Q.OR)
        uris = seen.filter(ends, kind__in=[Dataset.Kind.PATH, Dataset.Kind.EXTERNAL]).values_list("pk", "name")
        ending = [pk for pk, name in uris if any(map(self.words.find, _endings(name)))]
        found += seen.alias(uri=Lower("name"), at=Lower("location")).filter(
            Q(pk__among=ending) | Q(uri__among=typed) | Q(at__among=typed)
        )[:MOST_FOUND]
        for dataset in found:
            schemes = [f"{scheme}{uri[2:]}" for uri in (dataset.name, dataset.location) if uri.startswith("s3:")
                    for scheme in ("s3", "s3a", "s3n")]  # fmt: skip
            endings = _endings(dataset.name) if "://" in dataset.name else []
            for name in (_own_name(dataset), dataset.name, *endings, *schemes):
                self._add(name, self._subjects(dataset))

    def _columns(self) -> Any:
        columns = Column.objects.within(self.scope).select_related("dataset__merged_into")
        return columns.exclude(dataset__kind__in=Dataset.ASSETS, dataset__missing_at__isnull=False)

    def _find_columns(self) -> None:
        columns, words = self._columns(), self.words
        within = columns.filter(_of_nodes(self._named)).alias(squashed=_squashed(F("name")))
        anywhere = columns.filter(name__among=words.spellings).order_by(Length("name").desc(), "pk")[:MOST_FOUND]
        found = list(dict.fromkeys([*within.filter(squashed__among=words.runs), *anywhere]))
        for column in found:
            self._add(column.name, self._subjects(column.dataset, column.name))
        followed = [one for one in found if any(words.is_dot(span.end) for span, _ in words.find(one.name))]
        for column in followed[:MOST_GUESSED]:
            for field in fields_of(column.dataset, self.scope).get(column.name, ()):
                self._add(name := dotted(column.name, field), self._subjects(column.dataset, name))

    def _find_jobs(self) -> None:
        jobs = self._jobs.alias(squashed=_squashed(F("name"))).filter(squashed__among=self.words.runs)
        for job in jobs.order_by("pk")[:MOST_FOUND]:
            self._add(job.name, [Subject(job=job)])

    def _find_by_part(self) -> None:
        """Finds "the revenue dashboard" and "the churn job", whose names have more words than these."""
        words = self.words
        for end, word in enumerate(words.words):
            kind = vocabulary.KIND_OF.get(word)
            start = next((at + 1 for at in range(end - 1, -1, -1) if words.at(at) in vocabulary.ENTRIES), 0)
            if words.at(end - 1) in vocabulary.KIND_OF and kind is not Kind.JOB:  # as in "the sales report dashboard"
                continue
            said = words.words[start:end]
            if kind not in _CALLED_BY_PART or word.endswith("s") or said == ["glue"] or len(said) > 4:
                continue
            if (not said or set(said) & _SERVICES) and words.at(start - 1) != "the":
                continue
            if not said and (kind is Kind.JOB or words.at(end + 1) in ("that", "which", "called", "named")):
                continue
            if any(kind in one.kinds for one in self._matches.get(Span(start, end), ())):
                continue
            for subject in self._having(kind, said):
                self._matches[Span(start, end + 1)][subject] = 1

    def _having(self, kind: Kind, said: list[str]) -> list[Subject]:
        parts = [part for word in said for part in re.findall(r"[^\W_]+", word) if word not in _SERVICES]
        holding = [Q(name__icontains=part) for part in parts]
        if kind is Kind.JOB:
            found = [Subject(job=job) for job in self._jobs.filter(*holding).order_by("pk")[:MOST_FOUND]]
        else:
            assets = self._datasets.filter(*holding, kind=kind).order_by("pk")[:MOST_FOUND]
            found = [Subject(asset) for asset in assets]
        return [
            one
            for one in found
            if set(parts) <= set(re.findall(r"[^\W_]+", one.name.lower())) and set(said) & _SERVICES <= one.places
        ]

    def _tags(self) -> Iterator[tuple[Span, tuple[str, ...]]]:
        tags = graph.tag_names(self.scope)
        if TAG not in tags and TagSuggestion.objects.pending().within(self.scope).exists():
            tags.append(TAG)
        spellings = [(spelling, (tag,)) for tag in tags for spelling in (tag, *(_PERSONAL if tag == TAG else ()))]
        for spelling, meant in (*spellings, *((spelling, tuple(tags)) for spelling in _ANY_TAG if tags)):
            yield from ((span, meant) for span, same_number in self.words.find(spelling) if same_number)

    def _owners(self) -> dict[str, str]:
        """Returns owners by their spellings. Someone who owns nothing in the scope may be of another account."""
        if not re.search(r"\b(own|belong|responsible|accountable|charge|maintain|manage|after)", self.words.text):
            return {}
        owners = Owners()
        found = [*owners.of_jobs(self._jobs).values(), *owners.of_datasets(self._visibility.nodes()).values()]
        known = [owner.name for owner in owners.directory.by_id.values() if self.scope is None]
        return {name: name for name in known} | {name: one.name for one in found for name in (one.written, one.name)}

    def _places(self) -> set[str]:
        spellings = self.words.spellings | {word.removesuffix("ed") for word in self._uncommon}
        there = Q(database__among=spellings) | Q(account__among=spellings) | Q(region__among=spellings)
        stored = self._datasets.filter(there).values_list("database", "account", "region").distinct()[:MOST_FOUND]
        of_named = (one.places - {one.name, str(one.dataset)} for found in self._matches.values() for one in found)
        return _SERVICES.union(*stored, *of_named) - {""}


def _likeness(text: str, name: str) -> float:
    return difflib.SequenceMatcher(None, name, text).ratio()


def _squashed(name: Any) -> Func:
    """Removes case and separators in SQL, to match the keys of `Words.runs`."""
    plain: Func = Lower(name)
    for joint in "_-. ()":
        plain = Replace(plain, Value(joint))
    return plain


def _own_name(dataset: Dataset) -> str:
    """Returns the name without its database, or the last part of a URI."""
    if dataset.kind in Dataset.ASSETS:
        return dataset.name
    return dataset.name.rpartition("/")[2].rpartition(".")[2] or dataset.name


def _endings(uri: str) -> list[str]:
    return [uri[found.end() :] for found in re.finditer("[/.]+", uri) if found.end() < len(uri)]


def _of_nodes(nodes: Collection[Dataset]) -> Q:
    ids = {one.merged_into_id or one.pk for one in nodes}
    return Q(dataset__among=ids) | Q(dataset__in=Dataset.objects.filter(merged_into__among=ids))
