"""Gives each word its role. A word such as "source" may be a column's name too, so there can be several readings."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import islice

from lineage.assistant.questions.reading import times, vocabulary
from lineage.assistant.questions.reading.tokens import Token
from lineage.assistant.questions.reading.words import Span, Words

MOST_READINGS = 96
_TICKET = re.compile(r"[a-z]{2,8}-\d{2,}|(inc|chg|req)\d+")
_NEVER_NAMES = {"WHAT", "WHO", "BE", "DO", "DET", "THE", "THIS", "IT", "ME", "IN", "OF", "FROM", "TO", "BY", "AND"}


class Lexer:
    def __init__(self, words: Words, now: datetime, names: Iterable[tuple[Span, Token]]) -> None:
        self._words = words
        self._options: dict[int, list[tuple[int, list[Token]]]] = defaultdict(list)
        """By position: where each possible token ends."""
        for span, token in names:
            if self._may_be_name(span):
                self._options[span.start].append((span.end, [token]))
        named = {at for start, options in self._options.items() for end, _ in options for at in range(start, end)}
        self._spelt = [word if at in named else vocabulary.corrected(word) for at, word in enumerate(words.words)]
        for start in range(len(words)):
            self._options[start] += [*self._period(start, now), *self._phrase(start)]
            self._options[start].sort(key=lambda option: (option[1][0].is_last_resort, -option[0]))

    def readings(self) -> Iterator[list[Token]]:
        """Longer tokens come first, and names before other words."""
        return islice(self._from(0), MOST_READINGS)

    def unknown_spans(self) -> list[Span]:
        """Returns the runs of words that may be a misspelt name: they hold an unknown word, and no common one."""
        at, unknown = 0, set()
        while at < len(self._words):
            unknown |= set() if self._options[at] else {at}
            at = self._options[at][0][0] if self._options[at] else at + 1
        common = {at for at, word in enumerate(self._spelt) if word in vocabulary.ENTRIES.keys() - vocabulary.KIND_OF}
        return [
            span
            for span in self._words.spans()
            if len(inside := set(range(*span))) < 5 and inside & unknown and not inside & common
        ][:20]

    def _from(self, start: int) -> Iterator[list[Token]]:
        if start == len(self._words):
            yield []
            return
        for end, tokens in self._options[start] or [(start + 1, [Token("UNKNOWN", self._words.at(start))])]:
            for rest in self._from(end):
                yield tokens + rest

    def _may_be_name(self, span: Span) -> bool:
        words = self._words
        entry = vocabulary.ENTRIES.get(typed := words.typed(span))
        common = entry and ((entry.role in _NEVER_NAMES and len(typed) < 6) or typed == "data")
        return not common or words.is_dotted(span.start) or words.at(span.end) in ("column", "field")

    def _period(self, start: int, now: datetime) -> Iterator[tuple[int, list[Token]]]:
        for end in range(min(start + 12, len(self._words)), start, -1):
            typed = self._words.typed(Span(start, end))
            plain = (
                " ".join(self._spelt[start:end]) if self._spelt[start:end] != self._words.words[start:end] else typed
            )
            if period := times.period(plain, now):
                yield end, [Token("PERIOD", typed, plain, period=period)]
                return

    def _phrase(self, start: int) -> Iterator[tuple[int, list[Token]]]:
        words = self._words
        if words.is_dot(start):
            yield start + 1, [Token("DOT", ".")]
            return
        for end in range(min(start + vocabulary.LONGEST, len(words)), start, -1):
            phrase = " ".join(self._spelt[start:end])
            phrase = phrase if phrase in vocabulary.ENTRIES else phrase.replace("-", " ")
            entry = vocabulary.ENTRIES.get(phrase)
            if entry and not any(words.is_dotted(at) for at in range(start, end)):
                for one in filter(None, (entry, vocabulary.ALTERNATIVES.get(phrase))):
                    token = Token(one.role, words.typed(Span(start, end)), phrase)
                    yield end, [token, Token("ED", "")] if one.participle else [token]
                return
        if _TICKET.fullmatch(words.at(start)):
            yield start + 1, [Token("PURPOSE", words.at(start))]
