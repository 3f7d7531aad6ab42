"""Databases that released versions made, with what their API answered. Every later version must open them whole."""

import gzip
import json
from pathlib import Path

from django.test import Client

STORED = Path(__file__).with_name("stored")
VOLATILE = {"last_used_at"}
"""Keys that the asking itself changes."""


def recording(name, engine):
    return json.loads(gzip.decompress((STORED / name / f"{engine}.json.gz").read_bytes()))


def newest():
    return max((folder.name for folder in STORED.iterdir()), key=lambda name: recording(name, "sqlite")["at"])


def steady(answer):
    if isinstance(answer, dict):
        return {key: steady(value) for key, value in answer.items() if key not in VOLATILE}
    return [*map(steady, answer)] if isinstance(answer, list) else answer


def ask(addresses, token):
    """This process's answers."""
    client = Client(headers={"Authorization": f"Bearer {token}"})
    return {address: steady(client.get(address).json()) for address in addresses}


def losses(then, now, where=""):
    """Each place where an answer no longer says what it did. It may have gained keys."""
    if isinstance(then, dict) and isinstance(now, dict):
        for key, value in then.items():
            yield from losses(value, now[key], f"{where} {key}") if key in now else [f"{where} {key} is gone"]
    elif isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        for index, pair in enumerate(zip(then, now, strict=True)):
            yield from losses(*pair, f"{where} {index}")
    elif then != now:
        yield f"{where} was {then!r:.200} and is {now!r:.200}"
