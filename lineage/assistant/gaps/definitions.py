"""Finds where code gives a name to an expression: a variable, or a column in any of the usual spellings."""

import re
from bisect import bisect_left
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from operator import attrgetter

from lineage.assistant.gaps.words import NEAR, Group, Word

Span = tuple[int, int]
SELECTING = {"select", "selectexpr", "groupby"}
NAMING = {"todf", "createdataframe", "dataframe", "structfield", "schema", "mapinpandas", "applyinpandas", "mapinarrow"}
_LISTING = SELECTING | NAMING | {"", "row", "add", "col", "get", "drop", "orderby", "sort", "partitionby", "table"}
_ALIASING = re.compile(r"alias|as|name|\w*output_?col\w*")
_OUTPUT_KEYWORD = re.compile(r"""(?i)\b(?:out|into|target|dest|new|result)\w*\s*=\s*["']$""")
_LOOP_BEFORE, _LOOP_AFTER = re.compile(r"\bfor\s[\w\s,()]*$"), re.compile(r"[\w\s,()]*?\sin\s")
_RETURNED = re.compile(r"(?:\breturn|\byield|\blambda\s[\w\s,]*:|=>)\s*(?:Row)?\($")
_CONSTANT = re.compile(r"""[\s,]*(?:"[^"{$]*"|'[^'{]*'|[\d.]+|None|True|False|[\w.]+\(\)|(?:\w+\.)?lit\(.*\))[\s.]*""")


@dataclass(frozen=True, eq=False)
class Definition:
    name: Word
    words: tuple[Word, ...]
    """The words of its expression."""
    is_column: bool
    is_constant: bool = False
    is_loop: bool = False


def definitions_in(words: Sequence[Word], inputs: Collection[str], outputs: Collection[str]) -> list[Definition]:
    """`words` are those of one file. `inputs` and `outputs` are the names of the columns read and written."""

    def between(start: int, end: int) -> tuple[Word, ...]:
        first, last = (bisect_left(words, at, key=attrgetter("start")) for at in (start, end))
        return tuple(words[first:last])

    found = []
    for word in words:
        if _LOOP_BEFORE.search(word.before) and word.is_variable and (loop := _LOOP_AFTER.match(word.after)):
            statement = next(part for part in word.part.outwards() if part.end >= word.end + loop.end())
            found.append(Definition(word, between(word.end + loop.end(), statement.end), False, is_loop=True))
        elif span := _assigned(word) or _aliased(word) or _keyed(word, inputs):
            is_column = not word.is_variable or (word.part.group.opener == "(" and bool(word.part.equals))
            found.append(Definition(word, between(*span), is_column, bool(_CONSTANT.fullmatch(word.code, *span))))

    named = {one.name.text for one in found if one.is_column}
    for word, item in _by_position(words, outputs):
        if word.text not in named:
            is_constant = bool(_CONSTANT.fullmatch(word.code, *item))
            found.append(Definition(word, between(*item), True, is_constant))

    known = {*inputs, *(one.name.text for one in found if one.is_column)}
    for word in words:
        is_new = word.text in outputs or _OUTPUT_KEYWORD.search(word.before)
        if word.is_whole_string and is_new and word.text not in known and (span := _beside(word)):
            others = tuple(other for other in between(*span) if other is not word)
            # A call that is told which columns to read is taken at its word, although it has the whole frame.
            told = tuple(other for other in others if other.quoted and other.text in known)
            found.append(Definition(word, told or others, True))
            known.add(word.text)
    return found


def _assigned(word: Word) -> Span | None:
    """`name = ...`, `a, name = ...`, `row.name = ...`, `row["name"] = ...` and a keyword argument."""
    part = next((one for one in word.part.outwards() if one.equals is not None), None)
    if not part or part.equals is None or word.start > part.equals:
        return None
    rest = word.code[word.end : part.equals]
    is_last = re.fullmatch(r"""(?:["']\])?\s*[-+*/|]?""", rest)
    is_unpacked = word.is_variable and re.fullmatch(r"\)?\s*(?:,[\w\s,()*]*|:[\w\s,.\[\]]*)?", rest)
    return (part.equals + 1, part.end) if is_last or is_unpacked else None


def _aliased(word: Word) -> Span | None:
    """`withColumn("name", ...)`, `withColumnRenamed(..., "name")`, `....alias("name")` and `... AS name`."""
    call, around = word.call, word.part.group.parent
    if word.quoted and re.search(r"(?i)\bas\s+`?$", word.code[word.part.start : word.start][-20:]):
        return None if word.part.group.method.endswith("cast") else (word.part.start, word.start)
    if not word.is_whole_string or not around:
        return None
    if re.search(r'\sas\s+"$', word.before):
        return around.start, word.start
    if not call or not call.parent:
        return None
    if around.group is call and (call.method, around.index) == ("withcolumn", 0):
        return around.end, call.end
    if around.group is call and (call.method, around.index) == ("withcolumnrenamed", 1):
        return call.start, around.start
    if _ALIASING.fullmatch(call.method):
        start = call.parent.start if call.parent.equals is None else call.parent.equals + 1
        return start, call.start - len(call.method) - 1
    return None


def _keyed(word: Word, inputs: Collection[str]) -> Span | None:
    """`"name": ...` and `"name" -> ...`, but not `"input": "other"`, which renames or aggregates the input."""
    item, sign = word.part.group.parent, re.match(r"""["']\s*(?::|->)""", word.after)
    if not word.is_whole_string or not item or not sign or word.code[item.start : word.start - 1].strip():
        return None
    value = word.code[word.end + sign.end() : item.end]
    is_name = re.fullmatch(r"""\s*["'](\w+)["']\s*""", value)
    return None if is_name and word.text in inputs else (word.end + sign.end(), item.end)


def _by_position(words: Sequence[Word], outputs: Collection[str]) -> Iterator[tuple[Word, Span]]:
    """Pairs a list of column names with the items of a row, if only one tuple that a function returns is as long."""
    lists: dict[Group | None, list[Word]] = {}
    for word in words:
        if word.is_whole_string and word.call and word.call.method in NAMING and word.part.group.parent:
            lists.setdefault(word.part.group.parent.group, []).append(word)
    rows = list(_returned_tuples(words)) if lists else []
    for names in lists.values():
        fitting = [items for items in rows if len(items) == len(names)]
        if len(fitting) == 1 and len(names) > 1:
            yield from ((name, item) for name, item in zip(names, fitting[0], strict=True) if name.text in outputs)


def _returned_tuples(words: Sequence[Word]) -> Iterator[list[Span]]:
    code = words[0].code
    for group in {part.group for word in words for part in word.part.outwards() if not part.group.quoted}:
        if _RETURNED.search(code, max(group.start - NEAR, 0), group.start):
            yield [(part.start, part.end) for part in group.parts if code[part.start : part.end].strip()]
    for word in words:
        if word.text in ("return", "yield") and word.part.commas:
            yield [(start + 1, end) for start, end in pairwise([word.end, *word.part.commas, word.part.end])]


def _beside(word: Word) -> Span | None:
    """What stands beside a new column's name: the rest of a pair or of a mapping's tuple, or a call's arguments."""
    item, call = word.part.group.parent, word.call
    if item and item.group.opener == "{":
        return item.start, item.end
    if not call or not call.parent or (item and item.group.opener == "[" and item.group.callee):
        return None
    is_mapping = not call.callee and call.parent.group.opener == "["
    return (call.start, call.end) if is_mapping or call.method not in _LISTING else None
