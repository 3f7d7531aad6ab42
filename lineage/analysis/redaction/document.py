"""Wraps a text that is searched for secrets, and finds its strings and comments."""

import re
from bisect import bisect_right
from collections.abc import Iterable
from functools import cached_property

from lineage.analysis.redaction.secret_names import STEMS, Secrecy
from lineage.analysis.redaction.values import is_secret, is_template

Span = tuple[int, int]
_STEMS = STEMS.split("|")

# One pattern for Python, SQL and Scala. At worst it takes the rest of a line for a comment, as after `a // b`.
_STRING_OR_COMMENT = re.compile(
    r"""\#.*|--.*|//.*|/\*(?s:.*?)(?:\*/|\Z)|\"\"\"(?s:.*?)(?:\"\"\"|\Z)|'''(?s:.*?)(?:'''|\Z)"""
    r"""|"(?:[^"\\\n]++|\\\r?(?s:.))*+"?|'(?:[^'\\\n]++|\\\r?(?s:.))*+'?"""
)
# A quote within the braces, as in `${args("pw")}`, looks like the end of the string.
_SCALA_FIELDS = re.compile(r"(?:\$[A-Za-z]\w*+|\$\{[^{}]*+\}|[:/_])*+(?:\$\{[\w.]++\()?")
_COMMENT_START = re.compile(r"#|(?<!\S)(?:--(?!\w)|//|/\*)|^\s*+;")
_STRING = re.compile(
    r"""(?i:raw|[bfrusne]{1,2})?+(?:\"\"\"((?s:.*?))\"\"\"|'''((?s:.*?))'''"""
    r"""|''([^\s',;)\]}.+][^'\n]{0,200}+)''(?#SQL doubles the quotes of a string within a string)"""
    r"""|"((?:[^"\\\n]++|\\\r?(?s:.)|"")*+)"|'((?:[^'\\\n]++|\\\r?(?s:.)|'')*+)'"""
    r"""|\\{1,7}+["']((?:[^\\\n]++|\\++[^"'\n])*+)\\++["']"""
    r"""|\$[a-z]{0,9}+\$(.{1,200}?)\$[a-z]{0,9}+\$|&quot;(.{1,200}?)&quot;)"""
)


class Document:
    def __init__(self, text: str, code: bool) -> None:
        self.text, self.code = text, code
        # Searching this is several times faster than ignoring case. `text.lower()` may have another length.
        # Scala writes `->` as one character too.
        self.lower = text.replace("→", ":").encode("ascii", "replace").lower().decode()
        self.has_stem = self.has_any(_STEMS)
        """Whether it may hold a secret's name."""

    def has_any(self, words: Iterable[str]) -> bool:
        """In lower case. This is many times faster than a pattern that starts with a choice between the words."""
        return any(map(self.lower.__contains__, words))

    def string_at(self, position: int) -> tuple[Span, int] | None:
        """The content of the quoted string that starts here, and where the string ends."""
        found = _STRING.match(self.text, position)
        return found and (found.span(found.lastindex or 0), found.end())

    def before(self, pattern: re.Pattern[str], position: int) -> re.Match[str] | None:
        """Matches leftwards from a position, in lower case. The pattern is written from right to left."""
        return pattern.match(self._reversed, len(self.text) - position)

    def line_before(self, position: int) -> str:
        """What precedes a position on its line, in lower case, as far as any rule looks."""
        return self.lower[max(0, position - 120) : position].rpartition("\n")[2]

    def enclosing(self, position: int) -> Span | None:
        """Returns the string or comment around a position, if the text is code."""
        spans = self._strings_and_comments
        index = bisect_right(spans, (position, len(self.text))) - 1
        return spans[index] if index >= 0 and position < spans[index][1] else None

    def is_prose(self, position: int) -> bool:
        """Whether a word here is text, and cannot be a variable."""
        return not self.code or self.enclosing(position) is not None

    def is_comment(self, position: int) -> bool:
        """Whether a position is in a comment, which may be one of a configuration file or of SQL inside a string."""
        span = self.enclosing(position)
        in_block = span is not None and self.text.startswith("/*", span[0])
        return in_block or (self.is_prose(position) and bool(_COMMENT_START.search(self.line_before(position))))

    def holds_secret(self, span: Span, name: str = "", level: Secrecy = Secrecy.CERTAIN) -> bool:
        """Whether what stands in a secret's place is one, and no reference, column or field of a format string."""
        value = self.text[span[0] : span[1]]
        if self.code and "$" in value and _SCALA_FIELDS.fullmatch(value) and self._has_prefix(span[0], "s"):
            return False
        return is_secret(value, name, level) and not (is_template(value) and self._is_interpolated(span[0]))

    def _has_prefix(self, position: int, prefix: str) -> bool:
        span = self.enclosing(position)
        return span is not None and self.text.endswith(prefix, 0, span[0])

    def _is_interpolated(self, position: int) -> bool:
        """Whether braces here hold an expression."""
        span = self.enclosing(position)
        return span is not None and (
            self.lower.endswith(("f", "fr"), 0, span[0]) or self.lower.startswith(".format", span[1])
        )

    @cached_property
    def _reversed(self) -> str:
        return self.lower[::-1]

    @cached_property
    def _strings_and_comments(self) -> list[Span]:
        return [found.span() for found in _STRING_OR_COMMENT.finditer(self.text)] if self.code else []
