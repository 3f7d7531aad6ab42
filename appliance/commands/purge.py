"""Redact a text or a stored file everywhere, history included.

The text is read from standard input, so that it is in no process list or shell history.
"""

import argparse
import sys
from getpass import getpass

from appliance.errors import Refusal, print_error
from appliance.store import open_store, publish


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--file", metavar="URI", help="purge every version of this stored file, in place of a text")
    action = parser.add_mutually_exclusive_group(required=True)
    action.add_argument("--preview", action="store_true", help="say where it is stored, and change nothing")
    action.add_argument("--reason", metavar="WHY", help="purge it, with this in the audit log")


def run(options: argparse.Namespace) -> int:
    if not options.preview and not options.reason.strip():
        raise Refusal("--reason must not be empty.")
    with open_store():
        from lineage.purging.files import StoredFile
        from lineage.purging.texts import Text
        from lineage.store.text import storable
        from review.people.credentials import OPERATOR
        from review.purge import purging

        subject = Text(_read()) if options.file is None else StoredFile(storable(options.file))
        if options.preview:
            outcome = purging.preview(subject)
        else:
            outcome = purging.purge(subject, OPERATOR, storable(options.reason))
            publish()
    for place in outcome.places:
        print(f"{place.rows:8,}  {place.place:30}  {', '.join(place.jobs)}".rstrip())
    print(f"Rows {'that hold it' if options.preview else 'changed'}: {outcome.rows:,}.")
    if options.preview or outcome.compacted:
        return 0
    print_error("the database was busy or full, so its files still hold old rows. Purge again.")
    return 1


def _read() -> str:
    try:
        return getpass("The text to purge: ") if sys.stdin.isatty() else sys.stdin.read()
    except (EOFError, UnicodeDecodeError):
        raise Refusal("Give the text on standard input, in UTF-8.") from None
