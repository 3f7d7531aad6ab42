"""Defines the frame: ordered columns with their sources, and what decides its rows. A frame is immutable."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from operator import attrgetter

from lineage.analysis.frames import structs
from lineage.analysis.frames.column_names import ColumnName
from lineage.analysis.frames.types import Type
from lineage.analysis.frames.values import (
    START,
    Assumptions,
    Caveat,
    Note,
    Origin,
    Read,
    Trail,
    Value,
    passed_on,
    undetermined,
)
from lineage.analysis.gap_codes import Cause, GapCode
from lineage.analysis.report import Kind, Via
from lineage.analysis.source import Span
from lineage.analysis.text import locate
from lineage.analysis.unknown import HOLE, Unknown, has_hole, unknowns_in
from lineage.analysis.value_uses import value_uses

REST = ""
"""The name of a "rest": a column that stands for any number of columns whose names are not known."""

ANY_OTHER = "other column"
"""The label of the unknown that a job sees, among a frame's names, for those of a rest."""

FLATTENED = "."
"""Among the names that a rest leaves out: its structs were flattened, so `a.b` is a field of the column `a`."""

Qualifier = tuple[str, ...]
_KEY = attrgetter("key")


class Unnamed(Unknown):
    """Why the names of a rest's columns are not known, where their values are. A job that names one closes the gap."""

    __slots__ = ("pattern", "value_of")

    def __init__(
        self,
        why: Unknown,
        values: Sequence[Value],
        pattern: str,
        value_of: Callable[[re.Match[str], Span | None], Value],
    ) -> None:
        super().__init__(why.reason, why.code, why.span, why.subject, label=why.label, carried=tuple(values))
        self.pattern, self.value_of = re.compile(pattern, re.DOTALL), value_of
        """The lower-case names that it may stand for, and the value of each."""


class Column:
    __slots__ = ("identity", "key", "name", "qualifier", "value")

    def __init__(self, name: str, value: Value, qualifier: Qualifier = (), identity: object = None) -> None:
        if not name.isascii() and has_hole(name):
            name, value = REST, _under_unknown_name(name, value)
        self.name, self.key, self.value = name, name.lower(), value
        value_uses.get().names.add(self.key)
        self.qualifier = qualifier
        """The lower-case name of the table or alias that it can be qualified by."""
        self.identity = identity or object()
        """Stays the same while the column is only passed on, which is how `df["id"]` finds it after a join."""

    @property
    def type(self) -> Type:
        return self.value.type

    def renamed(self, name: str, note: Note | None = None) -> Column:
        return Column(name, passed_on([self.value], note, self.type) if note else self.value)

    def holding(self, value: Value) -> Column:
        return Column(self.name, value, self.qualifier, self.identity)

    def noted(self, note: Note) -> Column:
        """Returns the same column, with one more note on its way."""
        return self.holding(passed_on([self.value], note, self.type))

    def typed(self, kind: Type) -> Column:
        return self.holding(self.value.typed(kind)) if kind else self

    def under(self, qualifier: Qualifier) -> bool:
        return not qualifier or self.qualifier[-len(qualifier) :] == qualifier[-len(self.qualifier) :] != ()

    # Of a rest. An origin with a name is behind each of its columns, as a struct is behind its fields.

    def may_hold(self, key: str) -> bool:
        origins = self.value.origins
        gaps = (gap for gap in self.value.gaps if not isinstance(gap, Unnamed) or gap.pattern.fullmatch(key))
        return any(gaps) or any(isinstance(of, str) or key not in of for _, of in origins)

    def known_to_hold(self, key: str) -> bool:
        return any(not isinstance(of, str) and key in read.named and key not in of for read, of in self.value.origins)

    def pick(self, name: str, span: Span | None) -> Column:
        """One of the columns that it stands for, which its sources are from now on known to have."""
        key = name.lower()
        origins: dict[Origin, Trail] = {}
        unnamed = (gap for gap in self.value.gaps if isinstance(gap, Unnamed))
        named = [(gap, found) for gap in unnamed if (found := gap.pattern.fullmatch(key))]
        # A loop that renames a source's columns may seem to be skipped. A new name shows that it was not.
        renamed = {read for gap, _ in named for value in gap.carried for read, _ in value.origins}
        for (read, of), trail in self.value.origins.items():
            if isinstance(of, str):
                own = Value({(read, of): trail})
                origins |= (structs.flattened_field(own, key.split(".")) if trail.links else own).origins
            elif key not in of and read not in renamed:
                head, *path = key.split(".") if FLATTENED in of else [key]
                own = Value({(read, head): trail})
                origins |= (structs.flattened_field(own, path, Note(key, span)) if path else own).origins
                read.named.setdefault(head, locate(name) or span)
        gaps = tuple(gap for gap in self.value.gaps if not isinstance(gap, Unnamed))
        value = replace(self.value, origins=origins, gaps=gaps)
        if values := [gap.value_of(found, span) for gap, found in named]:
            value = passed_on([value, *values], None, values[0].type)
        return Column(name, value, self.qualifier, (self.identity, key))

    def without(self, keys: Collection[str]) -> Column:
        origins: dict[Origin, Trail] = {
            (read, of if isinstance(of, str) else of.union(keys)): trail
            for (read, of), trail in self.value.origins.items()
        }
        return self.holding(replace(self.value, origins=origins))


class Rows:
    """What decides a frame's rows: one read, influence or doubt, and those before it."""

    __slots__ = ("assumed", "before", "caveat", "gap", "influence", "read", "via")

    def __init__(
        self,
        *before: Rows,
        read: Read | None = None,
        influence: tuple[Kind, Value] | None = None,
        gap: Unknown | None = None,
        caveat: Caveat | None = None,
        assumed: Assumptions | None = None,
        via: Via | None = None,
    ) -> None:
        self.before, self.read, self.influence = before, read, influence
        self.gap = gap
        """Why the frame may have other sources."""
        self.caveat = caveat
        """Holds for all that is before."""
        self.assumed = assumed
        """All that is before counts only where undecided branches went this way."""
        self.via = via
        """How all that is before gets here, if not within a query."""


class LookedUp(Rows):
    """The rows of a look-up table. They are behind a value, but do not decide how many rows hold that value."""

    __slots__ = ()


class Frame:
    __slots__ = ("_positions", "behind", "columns", "hidden", "rows")

    def __init__(
        self, columns: Iterable[Column], rows: Rows, hidden: tuple[Column, ...] = (), behind: Frame | None = None
    ) -> None:
        self.columns, self.rows = tuple(columns), rows
        self.hidden = hidden
        """What only a name finds: the keys that a USING join folded away, and columns that may have been dropped."""
        self.behind = behind
        """The frame before the last projection. Spark lets a DataFrame's filter use the columns that it dropped."""
        # Frames in a chain share one index, so that a step's cost does not grow with the frame's width.
        # It may list positions that are another frame's.
        self._positions: dict[str, list[int]] | None = None

    @classmethod
    def of(cls, read: Read, schema: Iterable[tuple[str, Type]] | None, qualifier: Qualifier = ()) -> Frame:
        """A dataset as it is read. Without a schema, or with `REST` in it, the frame is open."""
        columns = [
            Column(name, Value({(read, name.lower() or frozenset()): START}, kind), qualifier)
            for name, kind in ([(REST, None)] if schema is None else schema)
        ]
        return cls(columns, Rows(read=read))

    @classmethod
    def opaque(cls, why: Unknown, inputs: Iterable[Frame] = ()) -> Frame:
        """What code that we cannot see into made of some frames."""
        inputs = tuple(inputs)
        collected = [rows for item in why.carried if isinstance(item, Value) for rows in item.collected]
        why = why.like(carried=(*inputs, *why.carried)) if inputs else why
        rows = Rows(*(frame.all_rows for frame in inputs), *map(on_driver, collected), gap=why, caveat=Caveat.OPAQUE)
        return cls([Column(REST, undetermined(why))], rows)

    @property
    def all_rows(self) -> Rows:
        """Its own rows, and those that the values in its columns were collected from."""
        collected = dict.fromkeys(rows for column in self.columns for rows in column.value.collected)
        return Rows(self.rows, on_driver(*collected)) if collected else self.rows

    # Finding columns

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns if column.key]

    @property
    def is_open(self) -> bool:
        if self._positions is None:  # most frames are asked only this, and need no index
            return not all(map(_KEY, self.columns))
        return bool(self._places(REST))

    def named(self, key: str, qualifier: Qualifier = ()) -> list[Column]:
        """The known columns with a lower-case name, or with `REST` the rests."""
        value_uses.get().names.add(key)
        found = [*map(self.columns.__getitem__, self._places(key))]
        if not qualifier:
            return found
        return [c for c in found if c.under(qualifier)] or [
            c for c in self.hidden if c.key == key and c.under(qualifier)
        ]

    def find(self, name: str, span: Span | None, qualifier: Qualifier = ()) -> Column | None:
        """A known column, or else one of an open source's. Where several sources could supply it, it is a gap."""
        if has_hole(name):
            rests = self.named(REST, qualifier)
            if means_rest(name) and len(rests) == 1:
                return rests[0]
            why = unknowns_in(name)[0]
            return Column(REST, undetermined(why.like(carried=(*why.carried, self), many=why.many)))
        key = name.lower()
        if key and (known := self.named(key, qualifier)):
            return known[0]
        rests = [rest for rest in self.named(REST, qualifier) if rest.may_hold(key)]
        if any(rest.value.gaps for rest in rests) and (kept := [c for c in self.hidden if c.key == key]):
            return kept[0]  # it might have been dropped, but the job names it, so it was not
        if len(rests) > 1:
            rests = [rest for rest in rests if rest.known_to_hold(key)] or rests
        if len(rests) > 1:
            return Column(name, undetermined(ambiguity(f"`{name}`", rests, span)))
        return rests[0].pick(name, span) if rests else None

    def require(self, name: str, span: Span | None) -> Column:
        """`find`, with a gap for a column that is not there."""
        return self.find(name, span) or Column(name, undetermined(absence(name, span, self)))

    def star(self, qualifier: Qualifier = ()) -> list[Column]:
        """What `*` or `alias.*` stands for."""
        columns = [c for c in (*self.hidden, *self.columns) if c.under(qualifier)] if qualifier else [*self.columns]
        if not self.is_open:
            return columns
        shadowed = {column.key for column in columns}
        return [column if column.key else column.without(shadowed) for column in columns]

    # Changing columns

    def select(self, columns: Iterable[Column]) -> Frame:
        return Frame(columns, self.rows, self.hidden, self)

    def with_column(self, column: Column) -> Frame:
        """Replaces the columns that have its name, or else adds it at the end."""
        rewrites_rest = not column.key and not column.value.gaps and len(self._places(REST)) == 1
        columns, places = [*self.columns], self._places(column.key) if column.key or rewrites_rest else []
        for position in places:
            columns[position] = column
        if not places:
            listed = self._index().setdefault(column.key, [])
            if len(columns) not in listed:
                listed.append(len(columns))
            columns.append(column)
        return self._alike(columns, self.rows)

    def replacing(self, old: Column, new: Column) -> Frame:
        """`old` may be one of several of its name, or one that was picked from a rest."""
        if not any(column is old for column in self.named(old.key)):
            return self.with_column(new)
        return self._alike((new if column is old else column for column in self.columns), self.rows)

    def without(self, unwanted: Column) -> Frame:
        """Drops one column, and not the others of its name."""
        rest = unwanted.identity[0] if isinstance(unwanted.identity, tuple) else None
        kept = (c for c in self.columns if c.identity != unwanted.identity)
        return self.select(c.without([unwanted.key]) if c.identity is rest else c for c in kept)

    def drop(self, names: Iterable[str]) -> Frame:
        keys = {name.lower() for name in names} - {REST}
        return self.select(c if c.key else c.without(keys) for c in self.columns if c.key not in keys)

    def remove(self, names: Sequence[str]) -> Frame:
        """`drop`, by names that the job may not fully determine. A column that one could mean is no longer sure."""
        frame = self.drop(names)
        for name in filter(has_hole, names):
            if unsure := frame.could_be(name):
                cause = unknowns_in(name)[0]
                why = cause.like(carried=tuple(column.value for column in unsure)).within(cause)
                kept = frame.drop(column.name for column in unsure).columns
                hidden = tuple(Column(column.name, column.value, (), column.identity) for column in unsure)
                frame = Frame((*kept, Column(REST, undetermined(why))), frame.rows, hidden + frame.hidden, self)
        return frame

    def could_be(self, name: str) -> list[Column]:
        """The known columns that a name with holes may mean."""
        if any(why.many and why.label == ANY_OTHER for why in unknowns_in(name)):
            return []
        pattern = re.compile(".*".join(map(re.escape, HOLE.split(name.lower()))))
        return [column for column in self.columns if column.key and pattern.fullmatch(column.key)]

    def rename(self, old: str, new: str, note: Note) -> Frame:
        """Does nothing if there is no such column."""
        if means_rest(old) and old != new and len(rests := self.named(REST)) == 1 and _is_made_of_rest(new):
            rest = Column(new, passed_on([rests[0].value], note), rests[0].qualifier)
            return Frame((c if c.key else rest for c in self.columns), self.rows, self.hidden, self.behind or self)
        if has_hole(old):
            return (
                self if old == new else self.remove([old]).with_column(Column(REST, undetermined(unknowns_in(old)[0])))
            )
        key = old.lower()
        if self.named(key):
            columns = (c.renamed(new, note) if c.key == key else c if c.key else c.without([key]) for c in self.columns)
            return Frame(columns, self.rows, self.hidden, self.behind or self)
        found = self.find(old, note.span)
        return self.drop([old]).with_column(found.renamed(new, note)) if found else self

    def relabel(self, names: Sequence[str], note: Note) -> Frame:
        """Gives the columns new names by position, as `toDF` and a positional insert do."""
        lined_up = [_is_made_of_rest(name) for name in names] == [not column.key for column in self.columns]
        columns = self.star() if lined_up else self.by_position(len(names), note.span)
        return self.select(
            Column(name, column.value)
            if name.lower() == column.key
            else column.renamed(name, note._replace(names=(name,)))
            for name, column in zip(names, columns, strict=True)
        )

    def by_position(self, count: int, span: Span | None) -> list[Column]:
        """Exactly `count` columns. In an open frame, only those before and after all the rests have a place."""
        rests = self._places(REST)
        if not rests and len(self.columns) == count:
            return [*self.columns]
        if not rests:
            reason = f"{len(self.columns)} columns are matched by position with {count}"
            return [Column("?", undetermined(Unknown(reason, GapCode.NO_COLUMN, span, carried=(self,))))] * count
        head, tail = self.columns[: min(rests)][:count], self.columns[max(rests) + 1 :]
        tail = tail if len(head) + len(tail) <= count else ()
        first = self.columns[min(rests)].value
        unplaced = tuple(column.value for column in self.columns[len(head) : len(self.columns) - len(tail)])
        reason = "columns are matched by position, and a source's schema is not known"
        why = (first.gaps[0] if first.gaps else Unknown(reason, GapCode.NO_SCHEMA, span)).like(carried=unplaced)
        return [*head, *[Column("?", undetermined(why))] * (count - len(head) - len(tail)), *tail]

    def alias(self, *qualifier: str) -> Frame:
        name = tuple(part.lower() for part in qualifier)
        return Frame([Column(c.name, c.value, name, c.identity) for c in self.columns], self.rows)

    # Changing rows

    def influenced(self, kind: Kind, values: Iterable[Value], note: Note | None = None) -> Frame:
        """The same columns, in rows that these values decide."""
        influence = kind, passed_on(values, note)
        return self._alike(self.columns, Rows(self.rows, influence=influence))

    def reading(self, *others: Rows) -> Frame:
        """The same columns, in a query that also reads what a subquery reads."""
        return self._alike(self.columns, Rows(self.rows, *others)) if others else self

    def distinct(self, note: Note) -> Frame:
        return self.influenced(Kind.GROUP, (column.value for column in self.star()), note)

    def _alike(self, columns: Iterable[Column], rows: Rows) -> Frame:
        frame = Frame(columns, rows, self.hidden, self.behind)
        frame._positions = self._positions
        return frame

    def _index(self) -> dict[str, list[int]]:
        if self._positions is None:
            self._positions = {column.key: [position] for position, column in enumerate(self.columns)}
            if len(self._positions) < len(self.columns):  # names repeat
                self._positions = {}
                for position, column in enumerate(self.columns):
                    self._positions.setdefault(column.key, []).append(position)
        return self._positions

    def _places(self, key: str) -> list[int]:
        columns = self.columns
        return [at for at in self._index().get(key, ()) if at < len(columns) and columns[at].key == key]


def on_driver(*rows: Rows) -> Rows:
    """The same rows, after they have passed through the job's own code."""
    return Rows(*rows, via=Via.DRIVER)


def rows_behind(data: Frame | Value) -> Rows:
    if isinstance(data, Frame):
        return data.rows
    return on_driver(*data.collected) if data.collected else Rows(*(Rows(read=read) for read, _ in data.origins))


def means_rest(name: str) -> bool:
    """Whether a name is the one that `df.columns` gives for all the unknown columns of an open frame."""
    return len(name) == 1 and any(why.many and why.cause is Cause.SCHEMA for why in unknowns_in(name))


def _is_made_of_rest(name: str) -> bool:
    """Whether a name is that of all the unknown columns, with or without a prefix and a suffix."""
    return len(holes := HOLE.findall(name)) == 1 and means_rest(holes[0])


def _under_unknown_name(name: str, value: Value) -> Value:
    why = unknowns_in(name)[0]
    if not _is_made_of_rest(name):
        return undetermined(why.like(carried=(value,)))
    if why.parts == ColumnName(respelled=True):
        value = passed_on([value], Note("", why.span, caveat=Caveat.RESPELLED), value.type)
    if len(name) == 1:
        return value
    pattern, rest = "(.+)".join(map(re.escape, HOLE.split(name.lower()))), Column(REST, value)
    return undetermined(Unnamed(why, [value], pattern, lambda found, span: rest.pick(found[1], span).value))


def ambiguity(what: str, rests: Sequence[Column], span: Span | None) -> Unknown:
    if why := next((gap for rest in rests for gap in rest.value.gaps), None):
        return why.like(carried=tuple(rest.value for rest in rests))
    sources = " or ".join(dict.fromkeys(read.dataset.name for rest in rests for read, _ in rest.value.origins))
    reason = f"{what} could come from {sources}, whose schemas are not known"
    return Unknown(reason, GapCode.NO_SCHEMA, span, carried=tuple(rest.value for rest in rests))


def absence(name: str, span: Span | None, frame: Frame) -> Unknown:
    """The column is none of those that are known, so only the frame's datasets can be named as its sources."""
    return Unknown(
        f"no known schema has a column `{name}`", GapCode.NO_COLUMN, span, name, carried=(Frame((), frame.rows),)
    )
