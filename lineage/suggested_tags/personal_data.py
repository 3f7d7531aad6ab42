"""Judges from a column's name, type and comment whether it holds personal data. It needs no database."""

import re
from collections.abc import Iterable, Iterator, Sequence
from enum import Enum
from functools import lru_cache
from math import prod
from typing import NamedTuple

from lineage.analysis import field_paths
from lineage.analysis.frames import types
from lineage.store.fields import members
from lineage.suggested_tags import vocabulary
from lineage.suggested_tags.vocabulary import NEUTRAL, PEOPLE, TERMS, THINGS, Category, Term
from lineage.suggested_tags.words import letter_runs, singular, words_of

ENOUGH = 0.5
"""The least confidence at which a tag is suggested."""

_MOST_WORDS = 4  # in one term
_OF_THINGS_TOO = {Category.EMAIL, Category.PHONE, Category.ADDRESS, Category.LOCATION, Category.ONLINE_ID}
_OF_PEOPLE_ONLY = {Category.NAME, Category.BIRTH, Category.GOVERNMENT_ID, Category.DEMOGRAPHIC, Category.EMAIL}
_NOT_NUMBERS = {Category.NAME, Category.EMAIL, Category.CREDENTIAL}
_FRACTIONS = {Category.FINANCIAL, Category.LOCATION, Category.BIRTH, Category.PHONE, Category.OTHER}
_ROLES = {"billing", "bill", "shipping", "ship", "delivery", "mailing", "home", "parent", "child", "partner", "lead"}
_PLACES_AND_GOODS = THINGS - vocabulary.ACTIVITIES
_TIMES = {"first", "last", "day", "month", "year"}  # as in `last_login` and `month_name`
_DATES = {"date", "dt", "datum", "ts", "timestamp", "time"}
_SAYS_PERSONAL = re.compile(
    r"(?P<no>\b(?:no|not|non|without|free of|kein\w*|sans|sin)\b[\w -]{0,20})?"
    r"\b(?:pii|phi|personal (?:data|information)|personally identifiable|personenbezogen\w*|donnees? personnelles?"
    r"|datos? personal(?:es)?|dati personali|dados pessoais|persoonsgegevens?)\b"
    r"(?P<not> (?:false|no|none|free|removed)\b)?"
)
_ABOUT_THE_DATA = re.compile(r"(?:the |a )?(?:whether|true|false|flag|indicat\w+|if|when|(?:number|count) of|how)\b")
_CLAUSE_END = re.compile(r"[.,;:()\n]| - |\b(?:used|for|in|as|that|which|with|where|when|at|on|or|and)\b", re.I)


class Clue(NamedTuple):
    kind: str
    category: Category
    confidence: float
    text: str
    """A sentence for the steward. It quotes neither code nor a comment."""


class Subject(Enum):
    """What the rows of a table, or the fields of a struct, describe."""

    PERSON = "person"
    THING = "thing"
    UNKNOWN = "unknown"


class Described(NamedTuple):
    name: str
    type: str = ""
    comment: str = ""


def combined(confidences: Iterable[float]) -> float:
    """Independent reasons add up, and never to certainty."""
    return round(min(1 - prod(1 - one for one in confidences), 0.99), 2)


def clues_in_table(table: str, columns: Sequence[Described]) -> Iterator[tuple[str, str, Clue]]:
    """Yields each clue with its column and field."""
    subject = _subject_of(_last_part(table))
    if subject is Subject.UNKNOWN and any(_shows_person(one.name) for one in columns):
        subject = Subject.PERSON
    for column, type, comment in columns:
        kind = _parsed(type)
        for clue in _clues(column, kind, subject, comment):
            yield column, "", clue
        for path, inner in members(kind) if kind and "struct<" in kind else ():
            for clue in _field_clues(column, path, inner, subject):
                yield column, field_paths.joined(path), clue


def clues_in_field(table: str, column: str, field: str) -> tuple[Clue, ...]:
    """For a field that no type lists."""
    return _field_clues(column, field_paths.split(field), None, _subject_of(_last_part(table)))


def _field_clues(column: str, path: Sequence[str], kind: types.Type, of_table: Subject) -> tuple[Clue, ...]:
    """The nearest struct says whose it is. In `tags.name` it decides even though its own name says nothing."""
    outer = (_subject_of(name) for name in reversed((column, *path[:-1])))
    otherwise = Subject.UNKNOWN if path[-1] == "name" else of_table
    return _clues(path[-1], kind, next((one for one in outer if one is not Subject.UNKNOWN), otherwise), "")


def _can_hold(kind: types.Type, category: Category) -> bool:
    match types.family(kind):
        case "boolean":
            return False
        case "date" | "timestamp" | "timestamp_ntz":
            return category in (Category.BIRTH, Category.OTHER)
        case "float" | "double":
            return category in _FRACTIONS
        case "tinyint" | "smallint" | "int" | "bigint" | "decimal":
            return category not in _NOT_NUMBERS
    return True


_parsed = lru_cache(maxsize=10_000)(types.parse)


@lru_cache(maxsize=50_000)
def _clues(name: str, kind: types.Type, subject: Subject, comment: str) -> tuple[Clue, ...]:
    found = []
    if term := _term_in(words_of(name), subject):
        found.append(Clue("name", term.category, term.confidence, f"Its name suggests {term.meaning}."))
        if term.category is Category.BIRTH and types.family(kind) == "date":
            found.append(Clue("type", term.category, 0.3, "Its type is a date."))
    if kind in ("inet", "macaddr"):
        found.append(Clue("type", Category.ONLINE_ID, 0.7, "Its type is a network address."))
    found = [clue for clue in (*found, *_comment_clues(comment, subject)) if _can_hold(kind, clue.category)]
    said = [*_SAYS_PERSONAL.finditer(" ".join(letter_runs(comment)))]
    if any(not (match["no"] or match["not"]) for match in said):
        found.append(Clue("comment", Category.OTHER, 0.9, "Its comment in the catalog calls it personal data."))
    return tuple(found)


def _comment_clues(comment: str, subject: Subject) -> Iterator[Clue]:
    """The first clause says what the column is. Later ones may mention anything."""
    clause = next((words for part in _CLAUSE_END.split(comment) if (words := letter_runs(part))), [])
    if not _ABOUT_THE_DATA.match(" ".join(clause)) and (term := _term_in(clause, subject)):
        yield Clue(
            "comment", term.category, term.confidence * 0.9, f"Its comment in the catalog describes {term.meaning}."
        )


def _term_in(words: Sequence[str], subject: Subject) -> Term | None:
    """Returns the most telling term, with the confidence that the words around it leave."""
    spans = [
        (start, end)
        for start in range(len(words))
        for end in range(start + 1, min(start + _MOST_WORDS, len(words)) + 1)
        if "".join(words[start:end]) in TERMS
    ]
    found = []
    for start, end in spans:
        if not any(a <= start and end <= b and (a, b) != (start, end) for a, b in spans):
            term = TERMS["".join(words[start:end])]
            confidence = _confidence(term, [*map(singular, words[:start])], [*map(singular, words[end:])], subject)
            found += [term._replace(confidence=confidence)] if confidence else []
    return max(found, key=lambda term: term.confidence, default=None)


def _confidence(term: Term, before: list[str], after: list[str], subject: Subject) -> float:
    if term.category is Category.BIRTH and term.confidence >= ENOUGH:
        after = [word for word in after if word not in _DATES]
    counted = before[:1] in (["num"], ["no"], ["number"]) and term.category is not Category.PHONE
    if counted or vocabulary.FACTS_BEFORE.intersection(before) or vocabulary.FACTS_AFTER.intersection(after):
        return 0
    # The nearest noun says whose it is: `store_manager_name`, `customer_company_name`, `nom_du_client`.
    owner = next((word for word in (*reversed(before), *after) if word in PEOPLE or word in THINGS), None)
    subject = subject if owner is None else Subject.PERSON if owner in PEOPLE else Subject.THING
    unknown_after = any(map(_is_unknown, after))
    if term.confidence < ENOUGH:
        qualified = unknown_after or any(_is_unknown(word) or word in _TIMES for word in before[-1:])
        if qualified or subject is Subject.THING or (term.category is Category.NAME and owner in _ROLES):
            return 0
        return term.confidence if subject is Subject.UNKNOWN else 0.75 if owner else 0.6
    if subject is Subject.THING and (term.category in _OF_THINGS_TOO or (owner and term.confidence < 0.9)):
        return 0 if owner else 0.3
    if subject is Subject.THING and term.category is Category.NAME and term.confidence < 0.9:
        return 0.3
    confidence = combined([term.confidence, 0.4]) if subject is Subject.PERSON else term.confidence
    return min(confidence, term.confidence) * 0.55 if unknown_after else confidence


def _is_unknown(word: str) -> bool:
    return len(word) > 2 and word not in NEUTRAL and word not in PEOPLE and word not in THINGS and word not in TERMS


@lru_cache(maxsize=50_000)
def _subject_of(name: str) -> Subject:
    """The last word that means something decides: `dim_customer_v2` has people, and `customer_stores` has not."""
    words = (singular(word) for word in reversed(words_of(name)))
    head = next((word for word in words if len(word) > 1 and word not in NEUTRAL), "")
    return Subject.PERSON if head in PEOPLE else Subject.THING if head in _PLACES_AND_GOODS else Subject.UNKNOWN


@lru_cache(maxsize=50_000)
def _shows_person(column: str) -> bool:
    """`email` shows that a table's rows are people. `customer_email` may stand in a table of anything."""
    words = words_of(column)
    term = _term_in(words, Subject.UNKNOWN) if PEOPLE.isdisjoint(words) else None
    return bool(term and term.category in _OF_PEOPLE_ONLY and term.confidence >= 0.8)


def _last_part(dataset: str) -> str:
    """The table's own name, or the last folder of a path that is not a partition."""
    parts = [part for part in dataset.split("/") if part and not re.search(r"[=*{]", part)]
    last = re.sub(r"\.(csv|json|parquet|avro|orc|txt)$", "", parts[-1]) if parts else ""
    return last.rpartition(".")[2]
