"""Cleans and shortens customers' text so that both PostgreSQL and SQLite can store and index it."""

import hashlib
import json
from typing import Any

NAME_BYTES = 1100  # an S3 URI of the greatest length fits
COLUMN_BYTES = 255  # the catalog's own limit
TAG_LENGTH = 64


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]


def storable(value: Any) -> Any:
    """Replaces NUL and lone surrogates, which PostgreSQL refuses, in a text or anywhere in JSON."""
    match value:
        case str():
            return value.encode(errors="replace").decode().replace("\0", "\ufffd")
        case list() | tuple():
            return [storable(item) for item in value]
        case dict():
            return {storable(key): storable(item) for key, item in value.items()}
    return value


def clipped(name: str, size: int = NAME_BYTES) -> str:
    """Shortens a name to `size` bytes. Names that differ only after the cut stay different."""
    kept: str = storable(name)
    if len(encoded := kept.encode()) <= size:
        return kept
    return f"{encoded[: size - 11].decode(errors='ignore')}…{digest(kept)[:8]}"


def column_name(column: str | None) -> str:
    return clipped(column.lower(), COLUMN_BYTES) if column else ""


def tag_name(name: str) -> str:
    return " ".join(storable(name).split()).upper()
