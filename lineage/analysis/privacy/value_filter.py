"""Decides what may leave an analysis of its arguments, its files and the secrets in its code.

Of an argument or a file that is not code, a word is kept only for a reason. So a secret or a row is left out whatever
it is called, and whether or not it was recognised.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cache, cached_property, partial

from lineage.analysis.credentials.secrets import Secrets, argument_key
from lineage.analysis.redaction import REDACTED, excerpts, is_secret_name, redact
from lineage.analysis.redaction.excerpts import HIDDEN
from lineage.analysis.source import Source
from lineage.analysis.text import Piece, Text, pieces
from lineage.analysis.unknown import with_placeholders
from lineage.analysis.value_uses import ValueUses

_WORD = re.compile(r"\w+")
_SHORT_STRING = re.compile(r"""["']([^\s"']{1,60}+)(?=["'])""")
_LITERAL = re.compile(r"'([^']{4,})'|(?<![\w.])(\d{4,}(?:\.\d+)?)(?!\w)")
_SIZED_TYPE = re.compile(r"(?i)\b(?:decimal|numeric|number|varchar|char)\s*\(\s*(\d{1,5})\s*(?:,\s*(\d\d?)\s*)?\)")
# Flags, types, formats, modes and kinds of join: they say how to read the names beside them.
_VOCABULARY = frozenset(
    """0 1 default false n no none null off on true y yes
    array bigint binary bool boolean byte char date decimal double float int integer long map number numeric short
    smallint string struct timestamp tinyint varchar
    avro csv delta glueparquet hudi iceberg json orc parquet text xml
    dynamodb jdbc kafka kinesis mongodb mysql oracle postgresql redshift s3 s3a s3n snowflake sqlserver
    append error errorifexists ignore overwrite asc desc
    anti cross full full_outer inner left left_anti left_outer left_semi leftanti outer right right_outer semi
    """.split()  # noqa: SIM905
)


def words(*texts: str) -> set[str]:
    return {word for text in texts for word in _WORD.findall(text.lower())}


class ValueFilter:
    """Filters the values of one job. It is made after the job is read, when its names and credentials are known."""

    def __init__(self, used: ValueUses, sources: Collection[Source], arguments: Mapping[str, str]) -> None:
        self._used, self._arguments = used, arguments
        self._code = "\n".join(source.text for source in sources if source.is_code)
        self._data = [source for source in sources if not source.is_code]
        self._names = words(" ".join(used.names))
        self._parts = words(*(piece.value for text in used.naming for piece in _named(text) if piece.whole.is_given))
        self._sql = words(*used.sql.values())
        self._needed = self._names | self._parts | self._sql
        self._masked_arguments: dict[str, str] = {}
        names = self._names | self._parts
        secrets = Secrets(used, sources, arguments, lambda text: words(text) <= names)
        self._secrets, self._in_arguments = secrets.values, secrets.in_arguments
        # A secret that is also a name is redacted only where it is written as a secret.
        self._everywhere = {secret for secret in self._secrets if not words(secret) <= self._names}
        keeps = cache(self._keeps)
        for source in sources:
            source.secrets = self._everywhere
            source.mask = partial(self._masked, keeps=keeps)

    # Files

    def keep_in_files(self, arguments: Iterable[str]) -> None:
        """These arguments are stored, and may choose an entry of a file. The excerpt must still show which."""
        stored = words(*arguments)

        @cache
        def keeps(value: str, is_key: bool) -> str:
            return value if words(value) <= stored else self._keeps(value, is_key)

        for source in self._data:
            source.mask_again(partial(self._masked, keeps=keeps))

    @cached_property
    def _in_code(self) -> set[str]:
        return words(self._code)

    @cached_property
    def _strings(self) -> set[str]:
        return {found.lower() for found in _SHORT_STRING.findall(self._code)}

    def _keeps(self, value: str, is_key: bool) -> str:
        """One value of a file or an argument, with what may not be kept hidden."""
        lower = value.lower()
        parts = _WORD.findall(lower)
        if lower in _VOCABULARY or lower in self._strings or self._needed.issuperset(parts):
            return value
        if is_key and all(part in self._needed or part in self._in_code for part in parts):
            return value
        if self._parts.isdisjoint(parts):
            return HIDDEN * len(value)
        return _WORD.sub(lambda word: word[0] if word[0].lower() in self._parts else HIDDEN * len(word[0]), value)

    def _masked(self, text: str, keeps: excerpts.Keeps, secrets: Iterable[str] = ()) -> str:
        found = excerpts.masked(text, keeps)
        for kind in _SIZED_TYPE.findall(text)[:1] and [*_SIZED_TYPE.finditer(text)][:1000]:
            found = found[: kind.start()] + kind[0] + found[kind.end() :]
        return _hiding(found, text, (*secrets, *(secret for secret in self._everywhere if secret in text)))

    # Arguments

    def is_read(self, name: str) -> bool:
        """Whether the job's code names an argument, or is seen to use it."""
        return name in self._tainting or name in self._tested or argument_key(name) in self._keys

    def is_likely_needed(self, name: str) -> bool:
        """Whether an argument's excerpt is kept without proof that the lineage rests on it."""
        is_candidate = name in self._tainting or (self.is_read(name) and not is_secret_name(name))
        return is_candidate and self.names_something(name)

    def names_something(self, name: str) -> bool:
        """Whether an argument holds a name, or a text of the code that it is compared with."""
        left = words(self.masked(name))
        return bool((left - _VOCABULARY) & self._needed or left & words(*self._tested.get(name, ())))

    def masked(self, name: str) -> str:
        """An argument with all hidden but its names, and the texts that the code itself has."""
        if name not in self._masked_arguments:
            self._masked_arguments[name] = self._masked(self._arguments[name], self._keeps, self._in_arguments[name])
        return self._masked_arguments[name]

    def spare_parts(self, name: str) -> list[tuple[int, int]]:
        """The hidden parts of an argument that may be kept after all, if the lineage rests on them."""
        value = self._arguments[name]
        if is_secret_name(name):
            return []
        allowed = _hiding(value, value, (*self._in_arguments[name], *self._everywhere))
        hidden = (found.span() for found in re.finditer(f"{HIDDEN}+", self.masked(name)))
        return [(start, end) for start, end in hidden if HIDDEN not in allowed[start:end]]

    @cached_property
    def _keys(self) -> set[str]:
        return set(map(argument_key, re.findall(r"[\w-]+", self._code)))

    @cached_property
    def _tainting(self) -> set[str]:
        """The arguments that are known to be in a name, or to be SQL."""
        texts = (*(piece.whole for text in self._used.naming for piece in _named(text)), *self._used.sql.values())
        return {given.parameter for text in texts for given in text.parameters}

    @cached_property
    def _tested(self) -> dict[str, set[str]]:
        found = defaultdict(set)
        for piece in (piece for text in self._used.tested.values() for piece in pieces(text)):
            for given in piece.whole.parameters:
                if not is_secret_name(given.parameter):
                    found[given.parameter].add(piece.value)
        return found

    # What the analyser says

    def clean(self, text: str, used: ValueUses, kept: Mapping[str, str]) -> str:
        """A transformation or a gap's reason, of a reading with this usage and these arguments kept."""
        for value in sorted((value for value in used.formatted if value in text), key=len, reverse=True):
            if (instead := self._instead(used.formatted[value], kept)) != value:
                text = re.sub(rf"(?<!\w){re.escape(value)}(?!\w)", instead.replace("\\", r"\\"), text)
        text = _LITERAL.sub(partial(self._literal, kept), with_placeholders(text))
        return redact(text, code=True, known=self._everywhere)

    def _instead(self, text: Text, kept: Mapping[str, str]) -> str:
        shown = str(text)
        for piece in pieces(text):
            names = sorted(given.parameter for given in piece.whole.parameters)
            held = [name for name in names if kept.get(name) != self._arguments.get(name, REDACTED)]
            if (held or piece.from_file) and not words(piece.value) <= self._needed:
                label = f"{{{held[0].lstrip('-')}}}" if held else "?"
                shown = shown.replace(piece.value, label) if piece.value in shown else label
        return shown

    def _literal(self, kept: Mapping[str, str], found: re.Match[str]) -> str:
        """Hides a literal that has lost the mark of its origin, or that is a secret and also a name."""
        value = found[1] or found[2]
        if value in self._secrets:
            return found[0].replace(value, REDACTED)
        if value in self._code or words(value) <= self._needed:
            return found[0]
        given = (text for name, text in self._arguments.items() if value not in kept.get(name, ""))
        return "?" if any(value in text for text in (*given, *(source.text for source in self._data))) else found[0]


def _named(text: Text) -> Iterator[Piece]:
    """The pieces of a name. Those of a URL's user and options are left out, and so are a path's partitions."""
    start = text.rfind("@") + 1 if "://" in text or "jdbc:" in text else 0
    end = re.compile(r"[?;]|/[^/]*=|$").search(text, start)
    return pieces(text, start, end.start() if end else None)


def _hiding(masked: str, text: str, secrets: Iterable[str]) -> str:
    """The masked form of a text, with the secrets hidden too."""
    for secret in secrets:
        parts, start = list[str](), 0
        alone = rf"(?<![^\W_]){re.escape(secret)}(?![^\W_])"  # a short one may be a part of any word
        for found in re.finditer(alone if len(secret) < 8 else re.escape(secret), text):
            parts += masked[start : found.start()], HIDDEN * len(secret)
            start = found.end()
        masked = "".join(parts) + masked[start:]
    return masked
