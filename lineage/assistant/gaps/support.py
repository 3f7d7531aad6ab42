"""Finds the lines that support an edge which the model names. An edge without such a line is dropped.

Support is a matter of names, and proves no logic. A line supports a column's edge if it reads the source, and either
names lead from there to the target's definition, or the target is filled by position and nothing else claims the read.
"""

import re
from collections import defaultdict, deque
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import lru_cache

from lineage.analysis.sandbox import SourceFile
from lineage.assistant.gaps.definitions import NAMING, SELECTING, Definition, definitions_in
from lineage.assistant.gaps.excerpt import Line, language_of, lines_of
from lineage.assistant.gaps.words import Word, words_of

_CHOOSING_CLAUSES = {"on", "where", "having", "qualify", "order", "partition"}
_CHOOSING_CALLS = re.compile(
    r"(?!(?:f|np)\.)[\w.]*\.(?:filter|where|orderby|sort|sortby|sort_values|partitionby|repartition|drop|dropna"
    r"|drop_?duplicates|table|saveastable|insertinto|info|debug|warning)|print|println"
)
_PARAMETER_BEFORE = re.compile(r"\blambda\s[\w\s,*]*$|\bdef\s+(?:\w+\s*\([^()]*)?$")
_PARAMETER_AFTER = re.compile(r"[\w ,:()]*=>")
_FIELD_AFTER = re.compile(r"""(?:\.\w+(?:\[\w+\])?)?[\[(]["'](\w+)["'][\])]|\.(\w+)""")

Chain = tuple[Word, ...]
"""A word that is read, and then the name of each definition through which it reaches a column."""


class ColumnSupport:
    """What a job's code shows of the columns of one target."""

    def __init__(self, files: Iterable[SourceFile], inputs: Collection[str], outputs: Collection[str]) -> None:
        self._inputs, self._outputs = inputs, outputs
        self._lines: dict[Word, Line] = {}
        self._definitions: dict[str, list[Definition]] = defaultdict(list)
        for file in files:
            self._lines |= (words := words_in(file.uri, file.text))
            for definition in definitions_in(list(words), inputs, outputs):
                self._definitions[definition.name.text].append(definition)
        everything = [one for named in self._definitions.values() for one in named]
        self._names = {one.name for one in everything}
        self._looped = {word: one for one in everything if one.is_loop for word in one.words}
        self._parameters = {word.text for word in self._lines if _is_parameter(word)}
        self._claimed = {word: one for name in outputs for one in self._making(name) for word in one.words}

    def lines(self, source: str, target: str) -> tuple[Line, ...]:
        """Returns the line that best supports the edge, and those that lead from it to the target. Or else nothing."""
        chain = next((chain for chain in self._chains(target) if chain[0].text == source), ())
        return tuple(dict.fromkeys(self._lines[word] for word in chain))

    def is_traced(self, source: str, target: str) -> bool:
        """Says whether names lead all the way, so that the edge does not rest on the model's choice of a position."""
        making = self._making(target)
        return any(chain[0].text == source for chain in self._traced(making)) or (source == target and not making)

    def reads(self, source: str) -> bool:
        """Says whether any line uses the column's value, and does not just choose or order rows by it."""
        return any(word.text == source and self._is_read(word) for word in self._lines)

    def _chains(self, target: str) -> Iterator[Chain]:
        making = self._making(target)
        traced = list(self._traced(making))
        yield from traced
        mentions = [word for word in self._lines if word.text == target]
        if making and not self._is_incomplete(making, traced):
            return
        if (
            not making
            and target in self._inputs
            and not any(word.call and word.call.method in NAMING for word in mentions)
        ):
            # Nothing gives it that name, so it has kept its own.
            yield from ((word,) for word in mentions if self._is_read(word))
            return
        names = [one.name for one in making] or mentions
        lists = {word.call for word in mentions if word.quoted and word.call and word.call.method in SELECTING | NAMING}
        for word in self._lines:
            is_beside = word.quoted and word.call in lists and word.text != target
            if word.text in self._inputs and self._is_read(word) and word not in self._claimed and not is_beside:
                yield word, *names[-1:]

    def _making(self, column: str) -> list[Definition]:
        """Returns the column's definitions, or else those of a variable of its name that holds one value."""
        named = self._definitions.get(column, [])
        values = [one for one in named if not one.is_loop and not any(map(_is_parameter, one.words))]
        return [one for one in named if one.is_column] or values

    def _traced(self, making: Sequence[Definition]) -> Iterator[Chain]:
        """Yields the words that the definitions use, directly or through other definitions, the nearest first."""
        seen = set(making)
        waiting: deque[tuple[Definition, Chain]] = deque((one, (one.name,)) for one in making)
        while waiting:
            definition, chain = waiting.popleft()
            for word in definition.words:
                if not self._is_read(word) or self._is_anothers(word, definition) or self._holds_a_column(word):
                    continue
                yield word, *chain
                for one in self._definitions.get(word.text, ()):
                    if one not in seen and one.is_column != word.is_variable:
                        seen.add(one)
                        waiting.append((one, (one.name, *chain)))

    def _is_incomplete(self, making: Sequence[Definition], traced: Sequence[Chain]) -> bool:
        """Says whether a value may arrive in a way that names do not show: as an argument, or through a branch."""
        words = [chain[0] for chain in traced]
        if not any(word.text in self._inputs for word in words):
            return len(making) > 1 or not making[0].is_constant or any(word.text in self._parameters for word in words)
        return any(
            word.text in self._parameters or (word.is_variable and self._has_a_default(word.text))
            for word in words
            if not word.quoted
        )

    def _has_a_default(self, variable: str) -> bool:
        named = self._definitions.get(variable, [])
        return len(named) > 1 and any(one.is_constant for one in named)

    def _is_read(self, word: Word) -> bool:
        is_called = word.after.startswith("(") and word.text in self._inputs
        return word not in self._names and not is_called and not _only_chooses_rows(word)

    def _is_anothers(self, word: Word, definition: Definition) -> bool:
        """Says whether the word belongs to a loop inside the definition, or to a column that a frame holds."""
        inner = self._looped.get(word) or (None if definition.is_column else self._claimed.get(word))
        return bool(inner and inner is not definition and inner.name.start > definition.words[0].start)

    def _holds_a_column(self, word: Word) -> bool:
        """In `row.amount`, the column says what is read, and wherever `row` came from adds nothing."""
        field = _FIELD_AFTER.match(word.after)
        name = (field[1] or field[2]).lower() if field else ""
        is_column = name in self._inputs or any(one.is_column for one in self._definitions.get(name, ()))
        return is_column and word.text not in self._inputs


@lru_cache(maxsize=4)
def column_support(files: tuple[SourceFile, ...], inputs: frozenset[str], outputs: frozenset[str]) -> ColumnSupport:
    """The gaps of one target share it."""
    return ColumnSupport(files, inputs, outputs)


@lru_cache(maxsize=8)
def words_in(uri: str, text: str) -> dict[Word, Line]:
    lines = lines_of(uri, text)
    code = "\n".join(line.code for line in lines)
    return {word: lines[word.line - 1] for word in words_of(code, language_of(uri, text))}


def _is_parameter(word: Word) -> bool:
    """A function's own name counts too, since what it returns is not followed."""
    return not word.quoted and bool(_PARAMETER_BEFORE.search(word.before) or _PARAMETER_AFTER.match(word.after))


def _only_chooses_rows(word: Word) -> bool:
    for part in word.part.outwards():
        if part.clause:
            return part.clause in _CHOOSING_CLAUSES
        if _CHOOSING_CALLS.fullmatch(part.group.callee) or (part.group.method == "join" and part.index):
            return True
    return False
