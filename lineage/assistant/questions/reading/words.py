"""Splits a question into words, and lists the runs of them that could be a name."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

LONGEST_NAME = 10  # in words
_WORD = re.compile(r"\w+://[^\s,?!;]*[^\s,?!;.]|'s\b|-+>|\w+(?:[-/$]\w+)*|\S")
_CONTRACTIONS = {
    r"[\u2018\u2019]": "'",
    r"[\u2600-\u27bf\U0001f300-\U0001faff]\ufe0f?": " . ",  # an emoji ends a sentence
    r"\u2192|=>|~>": " -> ",
    r"\b(what|where|who|how|that|there|it|here)'?s\b(?<!\bits)": r"\1 is",
    r"\bcan'?t\b|\bcannot\b": "can not",
    r"\bwon'?t\b": "will not",
    r"\b(do|does|did|is|are|was|were|has|have|would|should|could)n'?t\b": r"\1 not",
    r"\bi'?m\b": "i am",
    r"\blet's\b": "let us",
    r"'re\b": " are",
    r"'ve\b": " have",
    r"'ll\b": " will",
    r"'d\b": " would",
    r"(?<!\S)[@#][\w-]+": "",
    r"\btag ?[:=] ?(?=\w)": "",
    r"\band/or\b": "or",
    r"\bw/o\b": "without",
    r"(?<=\w)-(ish|tagged)\b": "",
    r"(?<=personal data)s? \(pii\)|(?<=information) \(pii\)|(?<=sensitive) \(pii\)": "",
    r"\bpick(s|ed|ing)? (it|this|that) up\b": r"pick\1 up \2",
    r"""[`"\u201c\u201d*]|'(?!s\b)|(?<!\w)'|[:;]-?\)""": "",
}


class Span(NamedTuple):
    start: int
    end: int


def squashed(name: str) -> str:
    """Removes case and separators, so that `Sales Report` and `sales_report` are one name."""
    return re.sub(r"[\W_]", "", name.lower())


class Words:
    def __init__(self, question: str) -> None:
        self.text = " ".join(question.lower().split())
        for pattern, plain in _CONTRACTIONS.items():
            self.text = re.sub(pattern, plain, self.text)
        self._found = list(_WORD.finditer(self.text))
        self.words = [word[0] for word in self._found]
        self.runs: dict[str, list[tuple[Span, bool]]] = defaultdict(list)
        """By squashed text. The flag is false where a plural was taken for a singular, or the reverse."""
        self.spellings: set[str] = set()
        for span in self.spans():
            *first, last = (word for word in self.words[span.start : span.end] if squashed(word))
            for form in _numbers(last):
                self.runs[squashed("".join([*first, form]))].append((span, form == last))
                self.spellings.update(joint.join([*first, form]) for joint in ("_", "", " ", "-", "."))

    def __len__(self) -> int:
        return len(self.words)

    def spans(self) -> Iterator[Span]:
        """Yields the runs of words that no punctuation divides."""
        for start, first in enumerate(self.words):
            for end in range(start, min(start + LONGEST_NAME, len(self))) if self._is_word(first) else ():
                if self._is_word(self.words[end]):
                    yield Span(start, end + 1)
                elif not self.is_dot(end) and self.words[end] not in "()":
                    break

    def typed(self, span: Span) -> str:
        return self.text[self._found[span.start].start() : self._found[span.end - 1].end()]

    def find(self, name: str) -> list[tuple[Span, bool]]:
        return self.runs.get(squashed(name), [])

    def at(self, position: int) -> str:
        return self.words[position] if 0 <= position < len(self) else ""

    def is_dot(self, position: int) -> bool:
        """Says whether this is the dot within a name, as in `raw.orders`."""
        around = Span(position - 1, position + 2)
        inside = self.at(position) == "." and 0 < position < len(self) - 1
        return inside and bool(re.fullmatch(r"\S*\w\.\w\S*", self.typed(around)))

    def is_dotted(self, position: int) -> bool:
        return self.is_dot(position - 1) or self.is_dot(position + 1)

    @staticmethod
    def _is_word(word: str) -> bool:
        return word != "'s" and bool(squashed(word))


def _numbers(word: str) -> list[str]:
    """Returns the word, and its singular or plural."""
    if word.endswith("s"):
        return [word, re.sub("ies$", "y", re.sub("sses$", "sss", word)).removesuffix("s") or word]
    return [word, re.sub("(?<=[^aeiou])y$", "ie", word) + "s"]
