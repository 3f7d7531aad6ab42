"""Chooses what an edge quotes, and sums up the way that its value took."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from lineage.analysis.frames.values import Caveat, Note, Trail
from lineage.analysis.naming import Dataset
from lineage.analysis.redaction import redact, redact_arguments
from lineage.analysis.report import Evidence, Parameter, Quote
from lineage.analysis.source import Source, Span
from lineage.analysis.text import locate, rests_on
from lineage.analysis.unknown import with_placeholders

NOTES = 8
"""How many of the expressions on a long way are shown: the first and the last few."""


@dataclass(frozen=True, slots=True)
class Way:
    """One or more trails, summed up."""

    notes: tuple[Note, ...] = ()
    """Those with an expression, from the source on."""
    mentions: tuple[Note, ...] = ()
    """Those that only name a column and pass it on."""
    caveats: frozenset[Caveat] = frozenset()
    digests: frozenset[str] = frozenset()
    """One for each different sequence of expressions."""

    @property
    def fingerprint(self) -> str:
        return _digest(*sorted(self.digests)) if self.digests else ""


class Evidencer:
    def __init__(self, sources: Iterable[Source]) -> None:
        self._secrets = {secret for source in sources for secret in source.secrets}
        self._ways: dict[Trail, Way] = {}
        self._quotes: dict[Span, Quote] = {}
        self._names: dict[int, tuple[Dataset, list[Span], list[Evidence]]] = {}

    def way(self, trails: Iterable[Trail]) -> Way:
        """Each trail is summed up once, however many values it leads to."""
        trails, ways = list(trails), self._ways
        waiting = [trail for trail in trails if trail not in ways]
        while waiting:
            trail = waiting[-1]
            if earlier := [before for before in trail.before if before not in ways]:
                waiting += earlier
            else:
                ways[waiting.pop()] = _extended(_together([ways[before] for before in trail.before]), trail.note)
        return _together([ways[trail] for trail in trails])

    def transformation(self, way: Way) -> str:
        return self.clean(" → ".join(dict.fromkeys(note.text for note in way.notes)))

    def clean(self, text: str) -> str:
        return redact(with_placeholders(text), code=True, known=self._secrets)

    def of_way(self, way: Way, columns: Sequence[str], places: Iterable[Span | None]) -> list[Quote]:
        """The expressions, latest first, then where the columns are named, then `places`."""
        notes = [*reversed(way.notes), *reversed(way.mentions)]
        quotes = [self.quote(note.span, columns) for note in reversed(way.notes) if note.span]
        for column in columns:
            if any(_names(quote, column) for quote in quotes):
                continue
            for note in notes:
                spans = (span.whole_lines() for n in note.names if n.lower() == column and (span := locate(n)))
                named = (self.quote(span, [column]) for span in (*filter(None, [note.span]), *spans))
                if found := next((quote for quote in named if _names(quote, column)), None):
                    quotes.append(found)
                    break
        return quotes + [self.quote(span, columns) for span in places if span]

    def of_name(self, dataset: Dataset) -> tuple[list[Span], list[Evidence]]:
        """Where a dataset's name was written, and the arguments and borrowed schema that it rests on."""
        if id(dataset) not in self._names:
            spans = [span.whole_lines() for text in dataset.texts if (span := locate(text))]
            given = sorted(rests_on(*dataset.texts), key=lambda item: item.parameter)
            safe = redact_arguments({item.parameter: item.value for item in given})
            borrowed = dataset.table.evidence if dataset.table else ()
            self._names[id(dataset)] = dataset, spans, [*(Parameter(*pair) for pair in safe.items()), *borrowed]
        return self._names[id(dataset)][1:]

    def quote(self, span: Span, about: Sequence[str] = ()) -> Quote:
        if span.is_long:
            return span.quote(about)
        if span not in self._quotes:
            self._quotes[span] = span.quote()
        return self._quotes[span]


def without_repeats(items: Iterable[Evidence]) -> tuple[Evidence, ...]:
    """Leaves out empty quotes, and those that an earlier one holds."""
    kept: list[Evidence] = []
    for item in dict.fromkeys(items):
        if not isinstance(item, Quote) or (item.snippet and not any(_holds(earlier, item) for earlier in kept)):
            kept.append(item)
    return tuple(kept)


def _holds(outer: Evidence, inner: Quote) -> bool:
    if not isinstance(outer, Quote) or not outer.line <= inner.line <= outer.end_line or outer.file != inner.file:
        return False
    return inner.snippet in outer.snippet


def _names(quote: Quote, column: str) -> bool:
    snippet = quote.snippet.lower()
    return column in snippet and (column in re.findall(r"\w+", snippet) or not column.isidentifier())


def _together(ways: Sequence[Way]) -> Way:
    if len(ways) == 1:
        return ways[0]
    return Way(
        _few(note for way in ways for note in way.notes),
        _few(note for way in ways for note in way.mentions),
        frozenset().union(*(way.caveats for way in ways)),
        frozenset().union(*(way.digests for way in ways)),
    )


def _extended(way: Way, note: Note | None) -> Way:
    if note is None:
        return way
    caveats = way.caveats | {note.caveat} if note.caveat else way.caveats
    if not note.text:
        return Way(way.notes, _few((*way.mentions, note)), caveats, way.digests)
    digest = _digest(with_placeholders(note.text), *sorted(way.digests))
    return Way(_few((*way.notes, note)), way.mentions, caveats, frozenset({digest}))


def _few(notes: Iterable[Note]) -> tuple[Note, ...]:
    distinct = tuple({id(note): note for note in notes}.values())
    return distinct if len(distinct) <= NOTES else distinct[: NOTES // 2] + distinct[-NOTES // 2 :]


def _digest(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode(errors="replace")).hexdigest()[:32]
