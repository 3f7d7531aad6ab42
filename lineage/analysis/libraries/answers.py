"""Models the document that a service answers with. It is unknown, but each key that a job takes from it is a column."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

from lineage.analysis.evaluator import Evaluator, JobValue
from lineage.analysis.frames.collected import taken, value_of_data
from lineage.analysis.frames.frame import Frame, Rows
from lineage.analysis.frames.hidden_inputs import NOTHING, HiddenInputs
from lineage.analysis.frames.values import START, Caveat, Note, Read, TransformKind, Value, combine
from lineage.analysis.gap_codes import GapCode
from lineage.analysis.libraries import driver_rows
from lineage.analysis.libraries.serialised import original
from lineage.analysis.naming import Dataset
from lineage.analysis.redaction import is_secret_name
from lineage.analysis.report import Kind, Via
from lineage.analysis.unknown import Argument, Parts, Unknown, has_hole

_ENVELOPE = re.compile(
    r"(?i)_?(?:body|d|data|edges|embedded|entries|hits|items?|payload|records|response|results?|rows)"
)
_PAGING = re.compile(
    r"(?i)(?:@odata\.)?next.*|.*cursor|_?links?|pag(?:es?|ing|ination|e_?info)|has_?(?:more|next).*|offset"
    r"|total_?pages|continuation.*|LastEvaluatedKey"
)
_COUNT = re.compile(
    r"(?i)(?:@odata\.)?count|(?:page|record|result)_?count|(?:last|max|num)_?pages?"
    r"|total_?(?:count|elements|entries|items|records|results|size)"
)
_ABOUT_THE_PAGE = ("info", "meta", "metadata")
_WHOLE = "response"
_NEXT_PAGE = "it comes from a service, which says where its next page is"
_SAME_DOCUMENT = ("copy", "decode", "encode", "read", "splitlines", "strip")


def answer(
    run: Evaluator,
    source: Dataset,
    reason: str = "it comes from a web service",
    tested: Sequence[str] = (),
    given: Sequence[object] = (),
    request: HiddenInputs = NOTHING,
) -> Unknown:
    """The source counts as read only if something of the answer reaches a write.

    The request may choose the records, by testing some of their columns against data that it gives. `request` tells
    apart requests for different records.
    """
    frame, key = run.workspace.possible_read(source, run.span, Via.SERVICE), None
    assert frame.rows.read
    frame.rows.read.request = request
    in_udf = any(isinstance(why, Argument) for item in given for why in getattr(item, "gaps", ()))
    if (tested or given) and not in_udf:  # a UDF's arguments reach its result, and it drops no row
        columns = [column.value for name in tested if (column := frame.find(name, run.span))]
        note = Note("", run.span, tuple(tested))
        condition = combine([*columns, value_of_data(given, run.span)], TransformKind.NONE, note)
        frame = Frame(frame.columns, Rows(read=frame.rows.read, influence=(Kind.FILTER, condition)))
        key = taken(condition, frame.rows, run.span) if given else None
    return _document(run, run.unknown(reason, GapCode.SERVICE_CALL, source.name, label=_WHOLE), frame, key=key)


def is_answer(value: JobValue) -> bool:
    """Whether it is a service's document, or the part in an envelope. As text or parsed, it is the same."""
    return isinstance(value, Unknown) and isinstance(value.parts, _Document) and not value.parts.column


def is_from_service(value: JobValue) -> bool:
    """Whether it is a service's document, or some of the records in one."""
    return is_answer(value) or (
        isinstance(value, Unknown) and value.code is GapCode.SERVICE_CALL and bool(records_of(value))
    )


def records_of(value: JobValue) -> Frame | None:
    """The records in a value that is used as a table, if it is from a service or is rows that the job has collected."""
    value = original(value)
    if isinstance(value, Unknown) and isinstance(value.parts, _Document):
        value = value.parts.as_table(value)
    return driver_rows.frame_of(value)


def next_page(run: Evaluator, source: Dataset) -> Unknown:
    """A link or a cursor. It is no data."""
    run.shared(_paged)[source.name] = source
    return run.unknown(_NEXT_PAGE, GapCode.SERVICE_CALL, source.name, label="next")


def paged_by(run: Evaluator, link: Unknown) -> Dataset | None:
    """The dataset whose next page a value leads to."""
    return run.shared(_paged).get(link.subject) if link.reason == _NEXT_PAGE else None


def _paged(_: Evaluator) -> dict[str, Dataset]:
    return {}


@dataclass
class _Document(Parts):
    """An answer, or a part of it that is in no record. Only a loop or an index shows that it is a list of records."""

    run: Evaluator
    frame: Frame
    column: Value | None = None
    """The top-level key that it is under, unless that is known to be an envelope."""
    record: Unknown | None = None
    """It stands for each of its records, and keeps what the job stores in them."""
    key: Value | None = None
    """The data that it was looked up by, which decides whether there is a record at all."""

    def item(self, of: Unknown, key: JobValue) -> Any:
        run, read = self.run, self._read()
        if isinstance(key, slice):
            return driver_rows.rows(run, of, self.frame)
        if isinstance(key, int):
            return self.each(of)
        if not isinstance(key, str) or has_hole(key):
            return None
        if _PAGING.fullmatch(key):
            return next_page(run, read.dataset)
        if _COUNT.fullmatch(key) or (key == "total" and of.label in _ABOUT_THE_PAGE):
            return run.count_of(self.frame)
        if is_secret_name(key):
            return of.like(label=key, carried=())
        if self.column:
            nested = combine([self.column], TransformKind.CALCULATION, Note(f"[{key!r}]", run.span))
            return _document(run, of.like(label=key), self.frame, nested)
        column = None if _ENVELOPE.fullmatch(key) else self._column(read, key)
        return _document(run, of.like(label=key), self.frame, column, self.key)

    def attribute(self, of: Unknown, name: str) -> Any:
        if name == "get":
            return lambda key, default=None: self.run.item(of, key)
        if name == "extend":
            return partial(self._extend, of)
        if name == "split" and not self.column:
            return lambda separator=None: of if separator in ("\n", "\r\n") else self.run.unknown_of(of)
        return (lambda *_, **__: of) if name in _SAME_DOCUMENT and not self.column else None

    def each(self, of: Unknown) -> Unknown:
        self._read()
        self.record = self.record or driver_rows.row(self.run, of, self.frame)
        made = self.record.like(label=of.label)
        made.parts = self.record.parts
        return made

    def as_table(self, of: Unknown) -> Unknown:
        """A library that is handed the whole answer leaves it to the job to take the records out of the envelope."""
        if not self.column and (of.label == _WHOLE or not _ENVELOPE.fullmatch(of.label)):
            read = self._read()
            read.is_envelope = cache(partial(_is_envelope, read))
        return self.each(of)

    def _extend(self, of: Unknown, more: JobValue) -> None:
        """One record already stands for those of all the pages."""
        frames = map(records_of, self.run.items(more))
        if not all(frame and frame.rows.read and frame.rows.read.dataset == self._read().dataset for frame in frames):
            of.absorb(self.run.data_in(more))

    def _read(self) -> Read:
        read = self.frame.rows.read
        assert read
        read.dataset.note_use()
        return read

    def _column(self, read: Read, key: str) -> Value:
        """It is not yet noted as a column of the source, since it may still turn out to be an envelope."""
        value = Value({(read, key.lower()): START})
        guessed = combine([value], TransformKind.NONE, Note("", self.run.span, (key,), Caveat.SCHEMA))
        return taken(guessed, self.frame.rows, self.run.span)


def _is_envelope(read: Read, key: str) -> bool:
    """Beside another column, as an order's `items` are beside its `id`, it is a column too."""
    beside = (name for name in read.named if name not in _ABOUT_THE_PAGE and name != "total")
    return bool(_ENVELOPE.fullmatch(key)) and all(
        any(kind.fullmatch(name) for kind in (_ENVELOPE, _PAGING, _COUNT)) for name in beside
    )


def _document(
    run: Evaluator, why: Unknown, frame: Frame, column: Value | None = None, key: Value | None = None
) -> Unknown:
    made = why.like(carried=(column,) if column else (frame, key) if key else (frame,))
    made.parts, made.is_copy = _Document(run, frame, column, key=key), column is not None
    return made
