"""Keeps purged texts and files from being stored again, however they come in.

Only keyed digests are remembered. A text is searched for by a few of its bits, and each match is checked by digest.
"""

from __future__ import annotations

import time
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import Any

from django.db import connection

from lineage.analysis.redaction import REDACTED
from lineage.models import Purged
from lineage.models.text_columns import TextColumn, free_text
from lineage.store.digests import digester

FRESH_SECONDS = 1.0
"""Every process learns of a purge within this time."""
_HINT_BYTES = 12
_LAST_BIT = bytes(b"01"[byte & 1] for byte in range(256))


class _PurgeIndex:
    def __init__(self, rows: Collection[tuple[str, int | None, int]]) -> None:
        self.read_at = time.monotonic()
        self.files = {digest for digest, size, _ in rows if size is None}
        self.texts: dict[tuple[int, bytes], set[str]] = defaultdict(set)
        for digest, size, hint in rows:
            if size is not None:
                self.texts[size, f"{hint:0{min(size, _HINT_BYTES)}b}".encode()].add(digest)
        if rows:
            self.digest = digester()

    def without(self, text: str) -> str:
        data = text.encode(errors="surrogatepass")
        parts, at = [], 0
        for start, end in sorted(self._spans(data.lower())):
            parts += [data[at:start], REDACTED.encode()] if start >= at else []
            at = max(at, end)
        return b"".join([*parts, data[at:]]).decode(errors="surrogatepass") if parts else text

    def _spans(self, data: bytes) -> Iterator[tuple[int, int]]:
        bits = data.translate(_LAST_BIT)
        for (size, hint), digests in self.texts.items():
            start, last, found = -1, b"", False
            while 0 <= (start := bits.find(hint, start + 1)) <= len(data) - size:
                if last != (last := data[start : start + size]):  # a run of one letter matches at each place
                    found = self.digest(last.hex()) in digests
                if found:
                    yield start, start + size


_index: _PurgeIndex | None = None


def _current_index() -> _PurgeIndex:
    global _index
    index = _index
    if index is None or time.monotonic() > index.read_at + FRESH_SECONDS:
        connection.ensure_connection()
        with connection.wrap_database_errors:  # past Django, whose counts of a page's queries would vary with the time
            rows = connection.connection.execute("SELECT digest, size, hint FROM lineage_purged").fetchall()
        index = _index = _PurgeIndex(rows)
    return index


def refresh() -> None:
    global _index
    _index = None


def remember(texts: Iterable[str] = (), files: Iterable[str] = ()) -> None:
    """Records what has been purged. `files` are given by their SHA-256."""
    digest = digester()
    rows = [Purged(digest=digest(f"file {sha256}")) for sha256 in files]
    for data in (text.encode().lower() for text in texts):
        hint = int(data[:_HINT_BYTES].translate(_LAST_BIT), 2)
        rows.append(Purged(digest=digest(data.hex()), size=len(data), hint=hint))
    Purged.objects.bulk_create(rows, batch_size=2000, ignore_conflicts=True)
    refresh()


def without_purged(text: str) -> str:
    index = _current_index()
    return index.without(text) if index.texts else text


def is_purged_file(sha256: str) -> bool:
    index = _current_index()
    return bool(index.files) and index.digest(f"file {sha256}") in index.files


def guard_columns() -> None:
    """Makes every free-text column redact purged texts from the values that are saved to it."""
    for column in free_text():
        _guard(column)


def _guard(column: TextColumn) -> None:
    prepare = column.field.get_db_prep_save

    def guarded(value: Any, connection: Any) -> Any:
        if value and isinstance(value, str | list | tuple | dict) and (index := _current_index()).texts:
            value = column.edited(value, index.without)
        return prepare(value, connection)

    column.field.get_db_prep_save = guarded  # type: ignore[method-assign]
