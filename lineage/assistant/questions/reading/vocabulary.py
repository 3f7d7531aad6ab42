"""Gives the role of each word and phrase in vocabulary.toml, in all its forms, and corrects slips of the keyboard."""

import difflib
import itertools
import re
import tomllib
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from lineage.assistant.questions.plans import Kind

_LISTS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
_KINDS = {Kind(kind): listed for kind, listed in _LISTS["kinds"].items()}
_WORDS: dict[str, str] = _LISTS["roles"]
_IRREGULAR: dict[str, str] = _LISTS["past_forms"]
_NOUNS = ("PEOPLE", "PURPOSE", "IMPACT", "OWNER", "FORMULA", "ROUTE", "GAPS", "AREA")  # which also have a plural
_PARTICIPLES = {"sourced", "impacted", "exported", "transformed", "aggregated", "in use", "processed", "trained"}
_WITH_PASSIVE = {"FEED", "SEND", "DERIVE", "DEPEND", "READ", "WRITE", "CALCULATE", "AFFECT", "TOUCH"}


class Entry(NamedTuple):
    role: str
    participle: bool


def _phrases(listed: str) -> Iterator[tuple[str, bool]]:
    """Yields each form of each phrase, and whether it is a past participle."""
    for entry in " ".join(listed.split()).split(", "):
        parts = re.split(r"\(([^()]*\|[^()]*)\)", entry)
        for chosen in itertools.product(*(part.split("|") for part in parts)):
            phrase = "".join(chosen)
            if not phrase.startswith("~"):
                yield phrase, phrase in _PARTICIPLES
                continue
            verb, space, rest = phrase[1:].partition(" ")
            present, past = _forms(verb)
            yield from ((f"{form}{space}{rest}", form in past) for form in (*present, *past))


def _forms(verb: str) -> tuple[list[str], list[str]]:
    stem = verb.removesuffix("e")
    stems = [stem, verb + verb[-1]] if re.search("[^aeiou][aeiou][^aeiouwxy]$", verb) else [stem]
    regular = [re.sub("(?<=[^aeiou])y$", "i", one) + "ed" for one in stems]  # learners also write "feeded"
    past = [*_IRREGULAR.get(verb, "").split(), *regular]
    return [verb, _with_s(verb), *(f"{one}ing" for one in (*stems, verb))], past


def _with_s(word: str) -> str:
    return re.sub("(?<=[^aeiou])y$", "ie", re.sub("(s|sh|ch|x|o)$", r"\1e", word)) + "s"


_SINGULAR = {word: kind for kind, listed in _KINDS.items() for word, _ in _phrases(listed)}
KIND_OF = _SINGULAR | {_with_s(word): kind for word, kind in _SINGULAR.items()}
ROLES = (*_WORDS, "KIND", "KINDS", "COMMA")
# Where two roles list a word, the first has it.
ENTRIES = {
    phrase: Entry(role, participle and role in _WITH_PASSIVE)
    for role, listed in reversed(_WORDS.items())
    for phrase, participle in _phrases(listed)
} | {word: Entry("KIND" if word in _SINGULAR else "KINDS", False) for word in KIND_OF}
ENTRIES |= {",": Entry("COMMA", False), "found": Entry("HOLD", False)}
ENTRIES |= {"told": Entry("WARN", False), "gone": Entry("FAIL", False)}
ENTRIES = {_with_s(word): entry for word, entry in ENTRIES.items() if entry.role in _NOUNS} | ENTRIES
# The later role of a word that is listed twice, such as "steward", is tried if the first makes no sense.
_LIMITS = ("NOT", "EXCEPT", "LIMIT", "SCOPE", "ONLY", "WHY")
ALTERNATIVES = {
    phrase: Entry(role, participle and role in _WITH_PASSIVE)
    for role, listed in _WORDS.items()
    for phrase, participle in _phrases(listed)
    if ENTRIES[phrase].role not in (role, *_LIMITS) and role != "FILLER"
}
LONGEST = max(len(phrase.split()) for phrase in ENTRIES)
_SPELLINGS = dict.fromkeys(sorted({word for phrase in ENTRIES for word in phrase.split() if word.isalpha()}))


@lru_cache(maxsize=4096)
def corrected(word: str) -> str:
    """Returns the known word of which this is a slip, or else the word itself.

    Only a long word may have a wrong letter, since a short one then is often another real word.
    """
    if word in ENTRIES or word in _SPELLINGS or len(word) < 3 or not word.isalpha():
        return word
    if (british := re.sub("(?<=[iy])z(?=e|ing|ation)", "s", word)) in _SPELLINGS:
        return british
    near = [known for known in _SPELLINGS if abs(len(known) - len(word)) < 2 and _is_slip(word, known)]
    if not near and len(word) > 8:
        near = difflib.get_close_matches(word, [known for known in _SPELLINGS if known[:4] == word[:4]], 1, 0.84)
    roles = {ENTRIES[known].role for known in near if known in ENTRIES}
    return max(near, key=lambda known: (known in ENTRIES, len(known))) if near and len(roles) < 2 else word


def _is_slip(typed: str, known: str) -> bool:
    at = next((at for at, (one, other) in enumerate(zip(typed, known, strict=False)) if one != other), None)
    if at is None:
        return len(known) > 5 or typed == known + known[-1] or known in ("where", "which")
    swapped = typed[:at] + typed[at : at + 2][::-1] + typed[at + 2 :] == known
    if len(known) < 4:
        return swapped
    if swapped or (sorted(typed) == sorted(known) and len(known) > 4 and at > 1):
        return True
    missed = typed[at:] == known[at + 1 :]
    extra = typed[at + 1 :] == known[at:] and (len(known) > 5 or typed[at] == typed[at - 1])
    return at > 0 and (missed or extra or (len(known) > 6 and typed[at + 1 :] == known[at + 1 :]))
