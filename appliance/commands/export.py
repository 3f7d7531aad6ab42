"""Write the published lineage as OpenLineage events, one on each line."""

import argparse
import os
import sys
from collections.abc import Iterable
from pathlib import Path

from appliance.errors import Refusal
from appliance.store import open_store


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", nargs="?", default="-", metavar="FILE", help="by default, standard output")
    parser.add_argument(
        "--kind",
        default="job_events",
        choices=["job_events", "run_events", "marquez", "datahub", "datazone", "glue"],
        help="the kind of receiver that the events are for; default job_events",
    )
    parser.add_argument("--account", action="append", metavar="A", help="only this account's lineage; may be repeated")
    parser.add_argument("--no-expressions", action="store_true", help="leave out each edge's transformation")


def run(options: argparse.Namespace) -> int:
    with open_store():
        from lineage.export import events
        from lineage.models import Job

        scope = options.account and {account.strip().replace("-", "") for account in options.account}
        for account in scope or ():
            if not Job.objects.filter(account=account).exists():
                raise Refusal(f"No job is in the account {account!r}.")
        lines = events.json_lines(Job.objects.all(), events.Audience(options.kind, scope, not options.no_expressions))
        if options.file == "-":
            sys.stdout.writelines(lines)
        else:
            print(f"Jobs written to {options.file}: {_write(Path(options.file), lines)}.")
    return 0


def _write(path: Path, lines: Iterable[str]) -> int:
    """Replaces an earlier export only with a complete one. A device or a pipe is written to directly."""
    path = Path(os.path.realpath(path)) if path.is_file() else path
    draft = path if path.exists() and not path.is_file() else path.with_name(f".{path.name}.{os.getpid()}")
    try:
        with open(draft, "w") as file:
            count = sum(1 for line in lines if file.write(line))
        if draft != path:
            draft.replace(path)
    except OSError as error:
        raise Refusal(f"{path} cannot be written: {error.strerror}.") from None
    finally:
        if draft != path and draft.exists():
            draft.unlink()
    return count
