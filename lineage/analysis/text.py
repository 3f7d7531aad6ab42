"""Defines strings and numbers that remember their origin: a place in a file, a job argument or other strings."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

from lineage.analysis.bundle import COMMAND_LINE, PER_RUN, RUN_PROPERTY, UNKNOWN, Job
from lineage.analysis.gap_codes import GapCode
from lineage.analysis.redaction import REDACTED
from lineage.analysis.report import Parameter
from lineage.analysis.source import Source, Span
from lineage.analysis.unknown import Unknown, Varies, Withheld
from lineage.analysis.value_uses import value_uses

Parameters = frozenset[Parameter]
NONE: Parameters = frozenset()
_DATE_ONWARDS = re.compile(r"(?<=/)(?:19|20)\d\d(?:[-_]?\d\d){0,2}(?!\d).*")


class FileField(NamedTuple):
    uri: str
    name: str = ""
    """The name of the column, if the file is a list of records."""


class Text(str):
    parameters: Parameters = NONE
    """The arguments whose values are in it."""
    chosen_by: Parameters = NONE
    """The arguments that picked it: by a branch, a look-up in a mapping or the name of its file."""
    from_file: frozenset[FileField] = frozenset()
    """Where it comes from files that are not code or SQL. Then it may be a row of data."""
    field = ""
    """The column of such a file, if it is one value of that column, unchanged."""
    is_assembled = False
    """It is made of more than one literal or value."""

    @property
    def is_given(self) -> bool:
        """Whether some of it comes from outside the code."""
        return bool(self.from_file or self.parameters)

    def __format__(self, spec: str) -> str:
        if self.is_given:
            value_uses.get().formatted[str(self)] = self
        return super().__format__(spec)

    def __reduce__(self) -> tuple[type[str], tuple[str]]:
        """It leaves the sandbox as a plain string. Its origins would take whole files with it, unredacted."""
        return str, (str(self),)

    def place(self, start: int, end: int) -> Span | None:
        """Where a part of the text was written."""
        return None


class Number:
    """A number that was made of an argument or a file."""

    origin: Text

    @property
    def parameters(self) -> Parameters:
        return self.origin.parameters


class _Integer(Number, int):
    pass


class Long(int):
    """An integer that the JVM holds in 64 bits."""

    def __reduce__(self) -> tuple[type[int], tuple[int]]:
        return int, (int(self),)


class _LongInteger(Number, Long):
    pass


class _Real(Number, float):
    pass


class _Written(Text):
    """The value of a string literal, or a file's content. Escapes and quotes may make it differ from its span."""

    span: Span
    _alignment: _Alignment | None = None

    def place(self, start: int, end: int) -> Span | None:
        source, first, last = self.span
        self._alignment = self._alignment or _Alignment(self, source.text[first:last], 0)
        found = self._alignment.find(start, end)
        return Span(source, first + found[0], first + found[1]) if found else self.span


class _Joined(Text):
    parts: tuple[str, ...]
    is_assembled = True
    _starts: list[int] | None = None

    def place(self, start: int, end: int) -> Span | None:
        found = [span for part, a, b in self.overlapping(start, end) if (span := locate(part, a, b))]
        return found[0].through(found[-1] if _near(found[0], found[-1], end - start) else None) if found else None

    def overlapping(self, start: int, end: int) -> Iterable[tuple[str, int, int]]:
        starts = self._starts = self._starts or [0, *accumulate(map(len, self.parts))]
        index = bisect_right(starts, start) - 1
        while index < len(self.parts) and starts[index] < end:
            yield self.parts[index], max(start - starts[index], 0), min(end, starts[index + 1]) - starts[index]
            index += 1


class _Derived(Text):
    """What some function made of other texts. Its parts are looked for in them, only when evidence needs it."""

    parents: Sequence[Text]
    hint: int
    _alignments: list[_Alignment] | None = None

    def place(self, start: int, end: int) -> Span | None:
        if self._alignments is None:
            self._alignments = [_Alignment(self, p, 0 if i else self.hint) for i, p in enumerate(self.parents)]
        for parent, alignment in zip(self.parents, self._alignments, strict=True):
            if (found := alignment.find(start, end)) and (span := parent.place(*found)):
                return span
        inside = (parent for parent in self.parents if parent.lower() in self[start:end].lower())
        return next(filter(None, map(locate, inside)), None)


class _Slice(_Derived):
    """It stands in its one parent exactly at its hint."""


class _Alignment:
    """Maps offsets of a text onto the one that it was made from, by the lines that they share, then by words."""

    def __init__(self, child: str, parent: str, hint: int) -> None:
        self._child, self._parent = child, parent
        self._whole = _find(parent, child, hint)
        self._starts: list[int] = []
        self._lines: list[tuple[int, bool]] = []  # where each line is in the parent, or else where to look for it
        for line in re.finditer(r"\S(?:.*\S)?", child) if self._whole < 0 else ():
            at = parent.find(line[0], hint) if len(line[0]) < 8 else _find(parent, line[0], hint)
            self._starts.append(line.start())
            self._lines.append((at, True) if at >= 0 else (hint, False))
            if at >= 0 and len(line[0]) >= 8:
                hint = at + len(line[0])

    def find(self, start: int, end: int) -> tuple[int, int] | None:
        if self._whole >= 0:
            return self._whole + start, self._whole + end
        words = list(re.finditer(r"\w+", self._child[start:end]))
        first = next(filter(None, (self._word(start + w.start(), w[0]) for w in words[:8])), None)
        if first is None:
            return None
        last = next(filter(None, (self._word(start + w.start(), w[0], first[0]) for w in words[:-9:-1])), first)
        return first[0], last[1] if first[0] < last[1] <= first[1] + 3 * (end - start) + 200 else first[1]

    def _word(self, offset: int, word: str, after: int = 0) -> tuple[int, int] | None:
        index = bisect_right(self._starts, offset) - 1
        at, exact = self._lines[index]
        if exact:
            at += offset - self._starts[index]
            return at, at + len(word)
        pattern = re.compile(rf"(?i)(?:(?<!\w)|(?<=\\[nt])){re.escape(word)}(?!\w)")
        found = pattern.search(self._parent, max(at, after)) or pattern.search(self._parent)
        return found.span() if found else None


def _find(parent: str, part: str, hint: int) -> int:
    at = parent.find(part, hint)
    return at if at >= 0 or not hint else parent.find(part)


def _near(first: Span, last: Span, length: int) -> bool:
    return last.end - first.start <= 3 * length + 200


def written(value: str, span: Span, chosen_by: Parameters = NONE) -> Text:
    text = _Written(value)
    text.span = span
    if chosen_by:
        text.chosen_by = chosen_by
    return text


def content_of(source: Source, chosen_by: Parameters = NONE) -> Text:
    text = written(source.text, Span(source, 0, len(source.text)), chosen_by)
    if source.is_code:
        return text
    text.from_file = frozenset({FileField(source.uri)})
    return _with_holes(text, f"the stored copy of {source.uri} lacks that part", "not stored")


def number(value: float, texts: Sequence[Text]) -> float:
    """It remembers the texts that it was made of, if they come from outside the code."""
    if not any(text.is_given for text in texts):
        return value
    made = _Integer(value) if isinstance(value, int) else _Real(value)
    made.origin = derived(f"{value}" if abs(value) < 1e100 else "", texts)
    return made


def arguments_of(job: Job) -> dict[str, Text]:
    texts = {}
    for name, value in {"--JOB_NAME": job.name, **job.arguments}.items():
        varying, label = _varying(name), name.lstrip("-")
        date = _DATE_ONWARDS.search(value) if name in job.dated else None
        texts[name] = Text(f"{value[: date.start()]}{varying}" if date else varying if name in job.dated else value)
        if REDACTED in value:
            texts[name] = Text(_with_holes(texts[name], f"that part of the argument {name} is not stored", label, name))
        if UNKNOWN in value or PER_RUN in value:
            texts[name] = Text(_with_undetermined(texts[name], name))
        texts[name].parameters = frozenset({Parameter(name, value)} if name in job.arguments else ())
    for name in job.withheld:
        if name in job.dated:
            texts[name] = Text(_varying(name))
        else:
            reason = f"the value of the argument {name} is not stored"
            texts[name] = Text(
                Withheld(reason, GapCode.NOT_STORED, None, name, label=name.lstrip("-"), arguments=frozenset({name}))
            )
        texts[name].parameters = frozenset({Parameter(name, str(texts[name]))})
    return texts


def command_line(arguments: Mapping[str, Text]) -> list[Text]:
    """The words that follow the script's name. Glue gives each argument's name and then its value."""
    if COMMAND_LINE not in arguments:
        given = (pair for pair in arguments.items() if not pair[0].startswith(RUN_PROPERTY))
        return [word for name, value in given for word in (Text(name), value)]
    words: list[Text] = []
    for item in str(arguments[COMMAND_LINE]).split(","):
        if (value := arguments.get(item.removesuffix("="))) is None:
            continue
        if item.endswith("="):
            words.append(joined((item, value)))
        else:
            words += [value] if not item.startswith("-") else [Text(item), value] if value else [Text(item)]
    return words


def _with_undetermined(text: str, name: str) -> str:
    reason = f"the argument {name} is given only when the job is started, and no recent start shows it"
    unknown = Unknown(reason, GapCode.RUN_VALUE, None, name, label=name.lstrip("-"))
    return str(text).replace(UNKNOWN, repr(unknown)).replace(PER_RUN, repr(_varying(name)))


def _varying(name: str) -> Unknown:
    reason = f"the argument {name} differs from run to run"
    return Unknown(reason, GapCode.RUN_VALUE, None, name, label=name.lstrip("-"), varies=Varies.CLOCK)


def _with_holes(text: Text, reason: str, label: str, *arguments: str) -> Text:
    """`check` is given the stored excerpts of arguments and files. What those lack is unknown."""
    parts, start = list[str](), 0
    while (at := text.find(REDACTED, start)) >= 0:
        span, subject = locate(text, at, at + 1), "".join(arguments)
        why = Unknown(reason, GapCode.NOT_STORED, span, subject, label=label, arguments=frozenset(arguments))
        parts += part_of(text, start, at), repr(why)
        start = at + len(REDACTED)
    return joined((*parts, part_of(text, start, len(text)))) if parts else text


def joined(parts: Iterable[str]) -> Text:
    given = [*filter(None, parts)]
    if len(given) == 1 and isinstance(given[0], Text):
        return given[0]
    text = _Joined("".join(given))
    flat: list[str] = []
    for part in given:
        flat += part.parts if isinstance(part, _Joined) else (part,)
    text.parts = tuple(flat)
    _inherit(text, given)
    return text


def derived(value: str, parents: Iterable[object], hint: int = 0) -> Text:
    """`hint` is where in the first parent to start looking for the value."""
    text = _Derived(value)
    text.parents, text.hint = [parent for parent in parents if isinstance(parent, Text)], hint
    _inherit(text, text.parents)
    if len(text.parents) > 1 or (text.parents and text.parents[0].is_assembled):
        text.is_assembled = True
    return text


def part_of(text: str, start: int, end: int) -> Text:
    """A slice, which rests only on the arguments that are in that slice."""
    part = _Slice(text[start:end])
    part.parents, part.hint = (), start
    if isinstance(text, Text):
        part.parents = (text,)
        if text.is_assembled:
            part.is_assembled = True
        if text.chosen_by:
            part.chosen_by = text.chosen_by
        if text.parameters:
            part.parameters = _parameters_within(text, start, end)
        if text.from_file and (not text.is_assembled or any(p.from_file for p in pieces(text, start, end))):
            part.from_file = text.from_file
    return part


def cut(text: str, start: int, end: int) -> list[str]:
    """A part of a text, cut wherever it was put together. A piece that is the whole of a string is that string."""
    if isinstance(text, _Joined):
        return [piece for overlap in text.overlapping(start, end) for piece in cut(*overlap)]
    if isinstance(text, _Slice) and text.parents and isinstance(text.parents[0], _Joined | _Derived):
        found = cut(text.parents[0], text.hint + start, text.hint + end)
        return [text] if end - start >= len(text) and [*map(type, found)] == [_Slice] else found
    if end - start >= len(text):
        return [text]
    if isinstance(text, _Derived) and text.parents:  # as by `dedent`, which leaves a line as it is
        first, last = text.rfind("\n", 0, start) + 1, text.find("\n", end)
        if (at := text.parents[0].find(text[first : last if last >= 0 else None])) >= 0:
            return cut(text.parents[0], at + start - first, at + end - first)
    return [part_of(text, start, end)]


def locate(text: object, start: int = 0, end: int | None = None) -> Span | None:
    return text.place(start, len(text) if end is None else end) if isinstance(text, Text) and text else None


def as_long(value: int) -> int:
    return _with_origin(_LongInteger(value), value) if isinstance(value, Number) else Long(value)


def as_int(value: int) -> int:
    if not isinstance(value, Long):
        return value
    return _with_origin(_Integer(value), value) if isinstance(value, Number) else int(value)


def _with_origin(made: _Integer | _LongInteger, like: Number) -> int:
    made.origin = like.origin
    return made


def rests_on(*values: object) -> Parameters:
    found = NONE
    for value in values:
        text = value.origin if isinstance(value, Number) else value
        if isinstance(text, Text) and (text.parameters or text.chosen_by):
            found |= text.parameters | text.chosen_by
    return found


def note_names(*texts: object) -> None:
    """They name a dataset, a file or an attribute."""
    value_uses.get().naming += (text for text in texts if isinstance(text, Text) and text.is_given)


def note_passed(text: str) -> None:
    """It is given to a library, or run as SQL."""
    if isinstance(text, Text) and text.is_assembled:
        value_uses.get().passed[id(text)] = text


def note_test(value: object, against: object = "a value") -> None:
    """A value decides something. A test for its presence, or for a flag among the arguments, does not count."""
    text = value.origin if isinstance(value, Number) else value
    says_little = against is None or (isinstance(against, str) and (against[:1] == "-" or not against.strip(" =")))
    if isinstance(text, Text) and text.parameters and not says_little:
        value_uses.get().tested[id(text)] = text


def plain_type(value: object) -> type:
    """Returns the type that the job sees, which is `int` or `float` for a number that remembers its origin."""
    return (int if isinstance(value, int) else float) if isinstance(value, Number | Long) else type(value)


def is_data(text: str) -> bool:
    """Whether a literal of SQL is a value from a file. SQL that a file holds is code, with its literals."""
    sql = value_uses.get().sql
    return is_from_file(text) and any(piece.from_file and not _is_within(piece.whole, sql) for piece in pieces(text))


def _is_within(text: Text, others: Container[int]) -> bool:
    while id(text) not in others and isinstance(text, _Derived) and text.parents:
        text = text.parents[0]
    return id(text) in others


def note_sql(text: str, words: Iterable[tuple[int, int]]) -> None:
    """A value that supplies a name or a keyword of some SQL is SQL. One that supplies only literals is not."""
    if isinstance(text, Text) and text.is_given:
        sql = value_uses.get().sql
        for start, end in words:
            piece = next(filter(_is_word, pieces(text, start, end)), None)
            # An apostrophe in a quoted value, as in O'Brien, does not make SQL of the rest of that value.
            if piece and piece.whole.is_given and not text.endswith(("'", "'%"), 0, max(0, start - piece.start)):
                sql[id(piece.whole)] = piece.whole


def _is_word(piece: Piece) -> bool:
    whole, start, end = piece
    return not (whole[start - 1 : start] + whole[end : end + 1]).isalnum()


def is_from_file(value: object) -> bool:
    text = value.origin if isinstance(value, Number) else value
    return isinstance(text, Text) and bool(text.from_file)


def mark_record(record: Mapping[Any, object]) -> None:
    """It is one record of a file, so each key names a column."""
    for name, value in record.items():
        text = value.origin if isinstance(value, Number) else value
        if isinstance(text, Text) and isinstance(name, str) and len(text.from_file) == 1:
            text.field, text.from_file = str(name), frozenset(FileField(uri, str(name)) for uri, _ in text.from_file)


def field_of(value: object) -> str:
    text = value.origin if isinstance(value, Number) else value
    return text.field if isinstance(text, Text) else ""


class Piece(NamedTuple):
    """A stretch of one literal, or of one value from an argument or a file."""

    whole: Text
    start: int
    end: int

    @property
    def from_file(self) -> bool:
        return bool(self.whole.from_file)

    @property
    def value(self) -> str:
        return self.whole[self.start : self.end]


def pieces(text: str, start: int = 0, end: int | None = None) -> Iterator[Piece]:
    """What a part of a text was put together from. Where that cannot be told, all that it may be from."""
    waiting, seen = [(text, start, len(text) if end is None else end)], set[tuple[int, int, int]]()
    while waiting:
        text, start, end = waiting.pop()
        if not isinstance(text, Text) or start >= end or (id(text), start, end) in seen:
            continue
        seen.add((id(text), start, end))
        if not text.is_assembled:
            yield Piece(text, start, end)
        elif isinstance(text, _Joined):
            waiting += reversed([*text.overlapping(start, end)])
        elif isinstance(text, _Slice):
            waiting.append((text.parents[0], text.hint + start, text.hint + end))
        elif isinstance(text, _Derived):
            part = text[start:end]
            found = [(parent, at, at + len(part)) for parent in text.parents if (at := parent.find(part)) >= 0]
            inside = [parent for parent in text.parents if len(part) < len(text) and parent.lower() in part.lower()]
            waiting += reversed(found or [(parent, 0, len(parent)) for parent in inside or text.parents])


def ancestry(text: Text) -> Iterator[Text]:
    """A text that is not assembled, and then those that it was rewritten from, as by decoding."""
    yield text
    while isinstance(text, _Derived) and text.parents:
        parent = text.parents[0]
        if isinstance(text, _Slice) and not isinstance(parent, _Derived):
            return
        if parent.from_file and isinstance(parent, _Written):  # a value with escapes, and not the whole file
            return
        if not isinstance(text, _Slice):
            yield parent
        text = parent


def _parameters_within(text: str, start: int, end: int) -> Parameters:
    if not isinstance(text, Text) or end - start >= len(text):
        return getattr(text, "parameters", NONE)
    if isinstance(text, _Joined):
        return NONE.union(*(_parameters_within(*overlap) for overlap in text.overlapping(start, end)))
    if isinstance(text, _Slice) and text.parents:
        return _parameters_within(text.parents[0], text.hint + start, text.hint + end)
    rewritten = isinstance(text, _Derived) and len(text.parents) == 1 and text not in text.parents[0]
    if rewritten and not any(given.value.lower() in text.lower() for given in text.parameters):
        return text.parameters  # it is the whole of an argument in another form, as from base64
    part = text[start:end].lower()
    return frozenset(p for p in text.parameters if (value := p.value.lower().strip(" /")) in part or part in value)


def _inherit(text: Text, parents: Iterable[str]) -> None:
    for parent in parents:
        if isinstance(parent, Text):
            if parent.parameters:
                text.parameters |= parent.parameters
            if parent.chosen_by:
                text.chosen_by |= parent.chosen_by
            if not parent.from_file <= text.from_file:
                text.from_file |= parent.from_file
