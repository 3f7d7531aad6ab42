"""Holds the text of each file that an analysis reads, and refers to places in it."""

from __future__ import annotations

import ast
import hashlib
import re
from bisect import bisect_right
from collections.abc import Callable, Collection, Iterable
from functools import cached_property
from typing import Any, NamedTuple

from lineage.analysis import notebooks
from lineage.analysis.redaction import excerpts, redact
from lineage.analysis.report import Quote

SNIPPET_LENGTH = 400
SQL = (".sql", ".hql", ".ddl")
_OBJECT = re.compile(r"(?m)^[ \t]*+object \w++\s*+(?:\{|extends )")


def is_notebook(text: str) -> bool:
    return text.lstrip().startswith("{") and '"cells"' in text


def is_scala(uri: str, text: str) -> bool:
    """Glue asks for no suffix, and no line of Python or SQL begins as Scala's `object` does."""
    return uri.lower().endswith(".scala") or (not uri.lower().endswith((".py", *SQL)) and bool(_OBJECT.search(text)))


class Source:
    """A file's text, with `\\n` for every line end."""

    def __init__(self, uri: str, content: bytes, text: str, is_code: bool, is_library: bool = False) -> None:
        self.uri, self.content, self.text = uri, content, text
        self.is_code = is_code and not is_notebook(text)
        """Code or SQL. Any other file may hold rows of data, as the outputs in a notebook do."""
        self.is_library = is_library
        """It is not the job's script, so other jobs may have it too."""
        self.tree: ast.Module | None = None
        """Its Python, once that is parsed. Jobs share a library's tree, so no node may hold anything of one job's."""
        self.scala_tree: Any = None
        """Its Scala, once that is parsed. The nodes hold their places, so only the readings of one job share them."""
        self.spans: dict[ast.AST, Span] = {}
        """The places of the nodes of its Python, as far as they were asked for."""
        self.concealed: list[tuple[int, int]] = []
        """The places of the literals that are used as credentials."""
        self.secrets: Collection[str] = ()
        """The secrets of the whole job, which are redacted wherever they appear."""
        self.mask: Callable[[str], str] = lambda text: re.sub(r"\S", excerpts.HIDDEN, text)
        """Hides what may not be kept of a file that is not code."""
        self._quoted: set[int] = set()

    @property
    def is_sql(self) -> bool:
        return self.uri.lower().endswith(SQL)

    @property
    def sha256(self) -> str:
        return hashlib.sha256(self.content).hexdigest()

    @cached_property
    def cells(self) -> list[notebooks.Cell]:
        return notebooks.cells(self.text) if self.is_code else []

    @cached_property
    def line_starts(self) -> list[int]:
        return [0, *map(re.Match.end, re.finditer("\n", self.text))]

    @cached_property
    def redacted(self) -> str:
        """Asked for only when the analysis is over, and all the secrets are known."""
        if not self.is_code:
            return excerpts.excerpt(self._masked, self.text, self._quoted, toml=self.uri.lower().endswith(".toml"))
        text = excerpts.shown(self._without_concealed(self.text)) if self.concealed else self.text
        return redact(text, code=True, known=self.secrets)

    @cached_property
    def _masked(self) -> str:
        return self._without_concealed(self.mask(self.text))

    def mask_again(self, mask: Callable[[str], str]) -> None:
        self.mask = mask
        vars(self).pop("_masked", None)

    def _without_concealed(self, text: str) -> str:
        for start, end in set(self.concealed):
            text = text[:start] + re.sub(r"[^\n]", excerpts.HIDDEN, text[start:end]) + text[end:]
        return text

    @cached_property
    def _redacted_lines(self) -> list[str]:
        return self.redacted.split("\n")

    def line_at(self, offset: int) -> int:
        return bisect_right(self.line_starts, offset)

    def line_span(self, line: int) -> Span:
        starts = self.line_starts
        line = min(max(line, 1), len(starts))
        return Span(self, starts[line - 1], starts[line] - 1 if line < len(starts) else len(self.text))

    def shown(self, start: int, end: int) -> str:
        """The text between two offsets. Where that touches a line with a secret, the redacted lines whole."""
        if not self.is_code:
            self._quoted.add(self.line_at(start))
            return excerpts.shown(self._masked[start:end])
        if self.redacted == self.text:
            return self.text[start:end]
        first, last = self.line_at(start), self.line_at(max(start, end - 1))
        lines = "\n".join(self._redacted_lines[first - 1 : last])
        clean = lines == self.text[self.line_span(first).start : self.line_span(last).end]
        return self.text[start:end] if clean else lines


class Span(NamedTuple):
    source: Source
    start: int
    end: int

    @property
    def is_long(self) -> bool:
        return self.end - self.start > SNIPPET_LENGTH

    def whole_lines(self) -> Span:
        """Grown to the ends of its lines, unless those are too long to read."""
        text = self.source.text
        start = text.rfind("\n", max(0, self.start - 160), self.start) + 1
        end = text.find("\n", self.end, self.end + 160)
        return Span(
            self.source,
            start if start or self.start <= 160 else self.start,
            end if end >= 0 else len(text) if len(text) - self.end <= 160 else self.end,
        )

    def through(self, other: Span | None) -> Span:
        """Returns the span from here to the end of a later span of the same file."""
        follows = other is not None and other.source is self.source and other.end > self.end
        return Span(self.source, self.start, other.end) if other and follows else self

    def quote(self, about: Iterable[str] = ()) -> Quote:
        """A long span is cut down to the part around the first of the words `about` that it holds."""
        source, start, end = self
        if end - start > SNIPPET_LENGTH:
            found = (
                re.compile(rf"(?i)(?<!\w){re.escape(word)}(?!\w)").search(source.text, start, end) for word in about
            )
            word = next(filter(None, found), None)
            if word and word.end() > start + SNIPPET_LENGTH // 2:
                start = Span(source, *word.span()).whole_lines().start
            stop = min(end, start + SNIPPET_LENGTH)
            cut = source.text.rfind("\n", word.end() if word else start + 1, stop)
            end = cut if cut > 0 and stop < end else stop
        raw = source.text[start:end]
        start, end = end - len(raw.lstrip()), start + len(raw.rstrip())
        line = source.line_at(start)
        last, snippet = line + source.text.count("\n", start, end), source.shown(start, end).strip()
        if source.cells and (cell := notebooks.cell_at(source.cells, line)):
            return Quote(source.uri, line, last, snippet, cell=cell.number, cell_heading=cell.heading)
        return Quote(source.uri, line, last, snippet)
