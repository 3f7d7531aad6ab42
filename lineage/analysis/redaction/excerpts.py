"""Cuts an argument, or a file that is not code, down to the parts that may be kept. It stays valid in its format."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import count

from lineage.analysis.redaction import REDACTED

HIDDEN = "\0"
"""Stands for each character that is not kept, so that offsets stay true until the text is shown."""
Keeps = Callable[[str, bool], str]
"""Gives a value back with `HIDDEN` for what may not be kept. It is told whether the value stands as a key."""

# A value ends at white space, at an escape, and at whatever has a meaning in one of the formats.
_VALUE = re.compile(
    r"""\[redacted\]|\\[ntr]|\\u[0-9a-fA-F]{4}|%s\b|(?<=\w\))s|(?P<value>[^\s,;:=|&?@#"'`\\<>(){}\[\]$]++)"""
)
_AFTER_KEY = re.compile(r"""["']?[ \t]*+[:=](?!//)|\]++[ \t]*+(?:\n|$)|\}|\)s""")
_REFERENCE = re.compile(r"(?:%\(|\$\{(?:\w+:)?)([A-Za-z_]\w*+)(?:\)s|\})")  # of one setting to another
_RUN = re.compile(rf"{HIDDEN}(?:[{HIDDEN} @#$?]*{HIDDEN})?")
_JSON = re.compile(r"""\s*+(?:"(?:[^"\\]++|\\.)*+"|[{}\[\],:]|[^\s{}\[\],:"]++)""")
_STRING_OR_RUN = re.compile(rf'''("""(?s:.*?)"""|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')|{HIDDEN}(?:[{HIDDEN}:]*{HIDDEN})?''')
_COMMA = re.compile(r"(?<!\n)(\n++),")
_WITHIN = re.compile(r"</|[\]})]|- ")
_SECTION = re.compile(r"\[.*\]\s*$")
REPEATS = 20
"""A line or an item that comes more often than this is data, even where all of it may be kept."""
LONG_LINE = 200  # hidden values


def masked(text: str, keeps: Keeps) -> str:
    """Returns a text of the same length, in which the parts that may not be kept are hidden."""
    first_line = text.find("\n")
    has_header = 0 < text.count(",", 0, first_line) + text.count("\t", 0, first_line) < first_line
    referred = set(_REFERENCE.findall(text))
    is_markup = text.lstrip().startswith("<")

    def mask(found: re.Match[str]) -> str:
        if (value := found["value"]) is None:
            return HIDDEN * len(REDACTED) if found[0] == REDACTED else found[0]
        start, end = found.span()
        before = text[start - 1 : start]
        if is_markup and (before == "<" or text.startswith(('="', "='"), end)):
            return value  # the name of an element or an attribute
        is_key = before == "$" or (has_header and end <= first_line) or _AFTER_KEY.match(text, end)
        return value if is_key and value in referred else keeps(value, bool(is_key))

    return _VALUE.sub(mask, text.replace(HIDDEN, " "))


def shown(text: str) -> str:
    """A part of a masked text, as people see it."""
    return _RUN.sub(REDACTED, text)


def excerpt(text: str, original: str, quoted: Collection[int] = (), toml: bool = False) -> str:
    """A masked text without its repeats. What is left stays on its line, and so do the `quoted` lines."""
    if re.match(r"""\s*(?:\{\s*"|\[\s*[-\d"{\[])""", original):
        text = _json(text)
        if re.match(r"\s*\{.*\}[ \t]*\n\s*\{", original):  # a document on each line
            text = _lines(text, quoted)
    else:
        text = _lines(_quoting(text) if toml else text, quoted)
    return shown(text).rstrip() + "\n" * original.endswith("\n")


def _quoting(text: str) -> str:
    """A number or a bare key that is hidden becomes a string."""
    return _STRING_OR_RUN.sub(lambda found: found[1] or f'"{HIDDEN}"', text)


def _json(text: str) -> str:
    """Keeps only the first of those items of an array or an object that masking has made equal."""
    levels: list[tuple[list[str], list[str], Counter[str]]] = [([], [], Counter())]  # kept items, this item, repeats
    for token in _JSON.findall(_quoting(text)):
        mark, (kept, item, seen) = token[-1], levels[-1]
        if mark in "[{":
            levels.append(([token], [], Counter()))
        elif mark in ",]}" and len(levels) > 1:
            whole, comma = _RUN.sub(HIDDEN, "".join(item)), "," * bool(seen)
            kept.append("\n" * whole.count("\n") if _is_repeat("".join(whole.split()), seen) else comma + whole)
            item[:] = [token[:-1]]
            if mark != ",":
                levels.pop()
                levels[-1][1].append(_COMMA.sub(r",\1", "".join(kept)) + token)
        else:
            item.append(token)
    return "".join(part for kept, item, _ in levels for part in (*kept, *item))


def _lines(text: str, quoted: Collection[int]) -> str:
    """Keeps only the first of equal blocks. A block is a line and the lines that are indented under it."""
    lines = [_shortened(_RUN.sub(HIDDEN, line)) for line in text.split("\n")]
    depths = dict(_depths(lines))
    order = [*depths]

    def blocks(start: int, end: int) -> Iterator[tuple[int, int]]:
        while start < end:
            depth = depths[order[start]]
            stop = next(at for at in count(start + 1) if at == end or depths[order[at]] <= depth)
            yield start, stop
            start = stop

    def thin(start: int, end: int) -> None:
        seen = Counter[str]()
        for first, stop in blocks(start, end):
            if stop > first + 1:
                thin(first + 1, stop)
            numbers = order[first:stop]
            repeats = _is_repeat("\n".join(filter(None, (lines[number] for number in numbers))), seen)
            if repeats and not any(number + 1 in quoted for number in numbers):
                for number in numbers:
                    lines[number] = ""

    thin(0, len(order))
    return "\n".join(lines)


def _depths(lines: Sequence[str]) -> Iterator[tuple[int, float]]:
    """A section's heading is above its settings, and a closing tag or a list's item is within the line before it."""
    for number, line in enumerate(lines):
        if content := line.lstrip():
            indent = min(len(line) - len(content), 100)
            yield number, -1 if _SECTION.match(line) else indent + 0.5 * bool(_WITHIN.match(content))


def _shortened(line: str) -> str:
    """A line that is a long list of hidden values keeps only one of each separator."""
    if line.count(HIDDEN) <= LONG_LINE:
        return line
    first, *middle, last = line.split(HIDDEN)
    return HIDDEN.join((first, *dict.fromkeys(middle), last))


def _is_repeat(item: str, seen: Counter[str]) -> bool:
    seen[item] += 1
    return seen[item] > (1 if HIDDEN in item else REPEATS)
