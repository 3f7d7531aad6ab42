"""Finds the calls to a missing module that may take a frame and give one back."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from lineage.analysis.sandbox import SourceFile
from lineage.assistant.gaps.excerpt import LINE_CHARACTERS, Line, mentions
from lineage.assistant.gaps.support import words_in
from lineage.assistant.gaps.words import Group, Word

_COLUMN_CALLS = {"withcolumn", "withcolumns", "select", "agg", "filter", "where", "assign", "when", "udf"}
_DOTTED = re.compile(r"[\w.]*$")


@dataclass(frozen=True, slots=True)
class OpaqueCall:
    function: str
    """With its module, as a hint names it."""
    code: str
    line: Line
    names: tuple[str, ...]
    """The words in the strings that it is given, which may be columns."""


def opaque_calls(files: Iterable[SourceFile], module: str) -> dict[str, list[OpaqueCall]]:
    """Returns the calls by function. Whether one really gets a frame is for the analyser to say."""
    calls = defaultdict(list)
    package = re.sub(r"\.[A-Z]\w*$", "", module)  # in Scala, each imported object is a missing module
    for file in files:
        lines = words_in(file.uri, file.text)
        words = list(lines)
        theirs = set(_names_from(package.lower(), words))
        for at, word in enumerate(words):
            start = word.start - len(_DOTTED.findall(word.before)[0])
            owner = word.code[start : word.end].partition(".")[0]
            if word.quoted or word.text in _COLUMN_CALLS or owner.lower() not in theirs:
                continue
            if (group := _arguments(word, words[at + 1 : at + 2])) and _gives_a_frame(word, start):
                code = " ".join(word.code[min(start, group.start - len(group.callee) - 1) : group.end + 1].split())
                names = (one.text for one in words if one.quoted and _is_argument(one, group))
                function = f"{package}.{word.code[start if owner[0].isupper() else word.start : word.end]}"
                calls[function].append(
                    OpaqueCall(function, code[:LINE_CHARACTERS], lines[word], (*dict.fromkeys(names),))
                )
    return calls


def _names_from(package: str, words: Sequence[Word]) -> Iterator[str]:
    """Yields what is imported from the package, and the variables that hold an object of one of its classes."""
    imported = set()
    for keyword in (word for word in words if word.text == "import" and not word.quoted):
        statement = keyword.part
        if mentions(keyword.code[statement.start : statement.end], package):
            after = [word for word in words if keyword.end < word.start < statement.end]
            imported |= {word.text for word in after if not word.after.startswith(".") or word.text == package}
    yield from imported
    for word in words:
        made = re.match(r"\s*=\s*(?:new\s+)?((?:\w+\.)*[A-Z]\w*)\(", word.after)
        if made and made[1].partition(".")[0].lower() in imported:
            yield word.text


def _arguments(word: Word, following: Sequence[Word]) -> Group | None:
    """The brackets of `function(frame)`, or of `frame.transform(function)`. A class makes no frame."""
    if word.code[word.start].isupper():
        return None
    if word.after.startswith("("):
        groups = (part.group for one in following for part in one.part.outwards())
        return next((group for group in groups if group.start == word.end + 1), None)
    return word.part.group if word.part.group.method == "transform" and not word.after.startswith(".") else None


def _is_argument(word: Word, group: Group) -> bool:
    """A string inside another call, such as the one that reads the frame, is not given to this one."""
    calls = (part.group for part in word.part.outwards() if part.group.callee and not part.group.quoted)
    return next((call for call in calls if call.method != "col"), None) is group


def _gives_a_frame(word: Word, start: int) -> bool:
    """The result of a call that stands alone is not used, and that of one inside `select` is a column."""
    is_statement = not word.part.group.opener and not word.code[word.part.start : start].strip()
    stands_alone = is_statement and word.code[start : word.part.end].count(").") == 0
    return not stands_alone and not any(part.group.method in _COLUMN_CALLS for part in word.part.outwards())
