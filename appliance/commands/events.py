"""Import OpenLineage events from JSON Lines files.

A bad line is skipped, and makes the exit status 2. Importing a file twice changes nothing.
"""

from __future__ import annotations

import argparse
import gzip
import sys
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

from appliance.errors import print_error
from appliance.store import open_store, publish

if TYPE_CHECKING:
    from lineage.models import Event

_BATCH = 200


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files", nargs="+", type=Path, metavar="FILE", help="a plain or .gz file, or - for standard input"
    )


def run(options: argparse.Namespace) -> int:
    with open_store():
        from lineage.ingest.events import inbox
        from lineage.models import Event

        counts, places = Counter[str](), dict[int, str]()
        for path in options.files:
            batch: dict[str, Event] = {}
            for place, found in _events(path):
                if isinstance(found, str):
                    print_error(f"{place}: {found}")
                    counts["refused"] += 1
                    continue
                batch[place] = found
                if len(batch) == _BATCH:
                    places |= _store(batch)
            places |= _store(batch)
        inbox.drain()
        for event in Event.objects.filter(pk__among=places).defer("body").order_by("pk").iterator():
            if event.state == Event.State.FAILED:
                print_error(f"{places[event.pk]}: {event.note}")
            counts["refused" if event.state == Event.State.FAILED else "imported"] += 1
        publish()
    imported, refused = counts["imported"], counts["refused"]
    print(f"{imported:,} event{'' if imported == 1 else 's'} imported, {refused:,} refused")
    return 2 if refused else 0


def _store(batch: dict[str, Event]) -> dict[int, str]:
    from lineage.ingest.events import inbox

    places = {event.pk: place for event, place in zip(inbox.store(batch.values()), batch, strict=True)}
    batch.clear()
    return places


def _events(path: Path) -> Iterator[tuple[str, Event | str]]:
    """Yields each line's file and number, with its event or the reason why it is refused."""
    from django.conf import settings

    limit, opener = settings.HEADWATER_EVENT_MEGABYTES * 2**20, gzip.open if path.suffix.lower() == ".gz" else open
    if str(path) == "-":
        sys.stdin.reconfigure(encoding="utf-8-sig", newline=None)  # type: ignore[union-attr]
    try:
        with nullcontext(sys.stdin) if str(path) == "-" else opener(path, "rt", encoding="utf-8-sig") as file:
            for number, line in enumerate(iter(lambda: file.readline(limit + 1), ""), 1):
                place = f"{path}:{number}"
                if len(line) > limit:
                    while line and not line.endswith("\n"):
                        line = file.readline(limit)
                    yield place, f"The line is over the limit of {limit >> 20} MB (HEADWATER_EVENT_MEGABYTES)."
                elif number == 1 and (line.strip() == "{" or line.lstrip().startswith("[")):
                    yield place, "This is one JSON document. Give one event a line, as `jq -c` writes them."
                    return
                elif line.strip():
                    yield place, _draft(line)
    except UnicodeDecodeError:
        yield str(path), "It is not UTF-8 text, and was read only up to the first invalid byte."
    except (OSError, EOFError, zlib.error) as error:
        yield str(path), f"It cannot be read: {getattr(error, 'strerror', None) or error}."


def _draft(line: str) -> Event | str:
    from django.conf import settings

    from lineage.bounded_json import BadJson, parse
    from lineage.connectors.openlineage.event_format import KIND, check
    from lineage.ingest.events import inbox
    from lineage.ingest.events.observations import InvalidEvent

    try:
        text = line.strip().removeprefix("\ufeff")  # as files that were joined have
        check(event := parse(text, settings.HEADWATER_EVENT_MEGABYTES))
        return inbox.draft(KIND, event)
    except (BadJson, InvalidEvent) as refusal:
        return str(refusal)
