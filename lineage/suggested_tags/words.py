"""Splits a name into words. The store keeps names in lower case, so `billingFirstName` has no boundaries left."""

import re
import unicodedata
from functools import lru_cache

from lineage.suggested_tags.vocabulary import FACTS_AFTER, FACTS_BEFORE, NEUTRAL, PEOPLE, TERMS, THINGS, UNRELATED

_SHORT = {"id", "no", "nr", "nm", "dt", "ip", "is", "of", "at", "ts", "cd", "to", "by"}
_NOUNS = PEOPLE | THINGS
_KNOWN = {
    word
    for word in (*TERMS, *_NOUNS, *(f"{noun}s" for noun in _NOUNS), *FACTS_BEFORE, *FACTS_AFTER, *NEUTRAL, *UNRELATED)
    if len(word) > 2 or word in _SHORT
}
_LONGEST = max(map(len, _KNOWN))
_SAFE_LENGTH = 5  # shorter terms, such as `tel` and `age`, end too many other words
_UNSAFE = {"fname", "lname", "mname", "bdate", "alter", "calle", "ville"}  # as in `labelname` and `jobdate`
_LETTERS = str.maketrans({"ł": "l", "ø": "o", "æ": "ae"})


def words_of(text: str) -> list[str]:
    return [word for run in letter_runs(text) for word in _split(run)]


def letter_runs(text: str) -> list[str]:
    """Returns the runs of letters, in lower case and without accents."""
    plain = unicodedata.normalize("NFKD", text.casefold().translate(_LETTERS))
    return re.findall(r"[^\W\d_]+", "".join(letter for letter in plain if not unicodedata.combining(letter)))


def singular(word: str) -> str:
    forms = (word, word.removesuffix("s"), word.removesuffix("es"), re.sub("ies$", "y", word))
    return next((form for form in forms if form in _NOUNS), word)


@lru_cache(maxsize=50_000)
def _split(run: str) -> tuple[str, ...]:
    """Splits it into the fewest known words. If none cover it all, an unknown start may precede a long word."""
    endings: dict[int, tuple[str, ...]] = {len(run): ()}
    for start in reversed(range(len(run))):
        ends = (end for end in range(min(len(run), start + _LONGEST), start, -1) if end in endings)
        if ways := [(run[start:end], *endings[end]) for end in ends if run[start:end] in _KNOWN]:
            endings[start] = min(ways, key=len)
    if 0 in endings:
        return endings[0]
    starts = [start for start, words in endings.items() if words and _is_safe(words[0])]
    return (run[: min(starts)], *endings[min(starts)]) if starts else (run,)


def _is_safe(word: str) -> bool:
    return len(word) >= _SAFE_LENGTH and word not in _UNSAFE
