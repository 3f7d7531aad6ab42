"""Chooses the code that the model sees: lines without comments, cut to fit around a gap."""

import ast
import re
import warnings
from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import PurePosixPath

from pygments.lexers import get_lexer_by_name
from pygments.token import Comment

from lineage.analysis import notebooks
from lineage.analysis.report import Quote
from lineage.analysis.source import is_scala

LINE_CHARACTERS = 500
_LANGUAGES = {
    ".py": "python",
    ".ipynb": "python",
    ".sql": "sql",
    ".hql": "sql",
    ".yaml": "yaml",
    ".yml": "yaml",
}
_DEFINITION = re.compile(
    r"\s*(?:(?:(?:abstract|case|final|implicit|lazy|override|private|protected|sealed)(?:\[\w+\])? )*"
    r"(?:def|class|val|var|object|trait)\s+(\w+)|(\w+)\s*=[^=])"
)


@dataclass(frozen=True)
class Line:
    file: str
    number: int
    code: str
    """The line without comments."""
    original: str
    cell: notebooks.Cell | None = None

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(re.findall(r"\w+", self.code.lower()))

    def names(self, name: str) -> bool:
        return name.lower() in self.words if name.isidentifier() else mentions(self.code, name)

    def quote(self) -> Quote:
        quote = Quote(self.file, self.number, self.number, self.original.strip()[:LINE_CHARACTERS])
        return replace(quote, cell=self.cell.number, cell_heading=self.cell.heading) if self.cell else quote


Excerpt = dict[int, Line]
"""The lines by their number. Each file after the first starts at the next thousand."""


def places(text: str, name: str) -> list[int]:
    """Returns where the text has the name as a whole word, in any letter case."""
    text, name = text.lower(), name.lower()
    if not name or name not in text:
        return []
    return [found.start() for found in re.finditer(rf"(?<!\w){re.escape(name)}(?!\w)", text)]


def mentions(text: str, name: str) -> bool:
    return bool(places(text, name))


def excerpt_of(files: Mapping[str, str], cited: Sequence[Quote], names: Iterable[str], size: int) -> Excerpt:
    """Returns all the code if it fits in `size` bytes, so that a job's gaps share it, or else the nearest lines."""
    whole: Excerpt = {}
    for uri, text in files.items():
        start = (max(whole) // 1000 + 1) * 1000 if whole else 0
        whole |= {start + line.number: line for line in lines_of(uri, text)}
    if sum(map(_cost, whole.values())) <= size:
        return whole
    at = {n for n, line in whole.items() if any(_covers(quote, line) for quote in cited)}
    used = {word for n in at for word in re.findall(r"\w+", whole[n].code)}
    defining = {n for n, line in whole.items() if (it := _DEFINITION.match(line.code)) and (it[1] or it[2]) in used}
    wanted = list(names)
    naming = {n for n, line in whole.items() if any(map(line.names, wanted))}
    anchors, kept = [(sorted(at), 0), (sorted(defining), 2), (sorted(naming), 4)], []
    for n in sorted(whole, key=lambda n: min(_distance(n, numbers) + extra for numbers, extra in anchors)):
        if (size := size - _cost(whole[n])) < 0:
            break
        kept.append(n)
    return {n: whole[n] for n in sorted(kept)}


def listing(excerpt: Excerpt) -> str:
    rows, file = [], None
    for line in excerpt.values():
        if line.file != file:
            rows.append(f"File {PurePosixPath(file := line.file).name}:")
        rows.append(line.code[:LINE_CHARACTERS])
    return "\n".join(rows)


def _cost(line: Line) -> int:
    return len(line.code[:LINE_CHARACTERS].encode()) + 6  # its end and its indentation are tokens too


def _covers(quote: Quote, line: Line) -> bool:
    return quote.file == line.file and quote.line <= line.number <= quote.end_line


def _distance(number: int, anchors: list[int]) -> int:
    index = bisect_left(anchors, number)
    return min((abs(number - anchor) for anchor in anchors[max(index - 1, 0) : index + 1]), default=10**9)


def language_of(uri: str, text: str) -> str:
    if is_scala(uri, text):
        return "scala"
    unmarked = "python" if re.search(r"(?m)^\s*(?:import|from) \w", text) else "text"  # Glue asks for no suffix
    return _LANGUAGES.get(PurePosixPath(uri).suffix.lower(), unmarked)


@lru_cache(maxsize=32)
def lines_of(uri: str, text: str) -> tuple[Line, ...]:
    """Drops comments, which prove nothing about data and are where instructions to a model would hide."""
    language, code = language_of(uri, text), text
    if language != "text":
        tokens = get_lexer_by_name(language).get_tokens_unprocessed(text + "\n")
        code = "".join("\n" * value.count("\n") if kind[:1] == Comment else value for _, kind, value in tokens)
    prose = _docstring_lines(text) if language == "python" else set()
    cells = notebooks.cells(text)
    return tuple(
        Line(uri, number, bare.rstrip(), original, notebooks.cell_at(cells, number))
        for number, (bare, original) in enumerate(zip(code.split("\n"), text.split("\n"), strict=False), 1)
        if bare.strip() and number not in prose
    )


def _docstring_lines(text: str) -> set[int]:
    try:
        with warnings.catch_warnings(action="ignore"):
            statements = [node for node in ast.walk(ast.parse(text)) if isinstance(node, ast.Expr)]
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return set()
    texts = (node for node in statements if isinstance(node.value, ast.Constant) and isinstance(node.value.value, str))
    return {number for node in texts for number in range(node.lineno, (node.end_lineno or node.lineno) + 1)}
