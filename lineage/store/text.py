"""Customers' text in a form that both databases hold and index."""

from __future__ import annotations

import hashlib
import json
from typing import Any

NAME_BYTES = 1100  # an S3 URI of the greatest length fits
COLUMN_BYTES = 255  # the catalog's own limit


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]


def storable(value: Any) -> Any:
    """Text, or JSON that holds text, without NUL and lone surrogates, which PostgreSQL refuses."""
    match value:
        case str():
            return value.encode(errors="replace").decode().replace("\0", "\ufffd")
        case list() | tuple():
            return [storable(item) for item in value]
        case dict():
            return {storable(key): storable(item) for key, item in value.items()}
    return value


def clipped(name: str, size: int = NAME_BYTES) -> str:
    """A name of at most `size` bytes. Names that differ only past the cut stay apart."""
    kept: str = storable(name)
    if len(encoded := kept.encode()) <= size:
        return kept
    return f"{encoded[: size - 11].decode(errors='ignore')}…{digest(kept)[:8]}"


def column_name(column: str | None) -> str:
    return clipped(column.lower(), COLUMN_BYTES) if column else ""


def tag_name(name: str) -> str:
    return " ".join(storable(name).split()).upper()
