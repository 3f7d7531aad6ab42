"""Writes and restores the backup's zip file. Every later version must be able to read what this one writes."""

import json
import os
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from django.conf import settings
from django.db import connection
from django.utils import timezone

from appliance import schema, tables
from appliance.backup import conversion, postgresql, sqlite
from appliance.errors import Refusal
from appliance.models import Heartbeat

FORMAT, MANIFEST = 1, "manifest.json"
ENGINES = {"sqlite": sqlite, "postgresql": postgresql}
# zipfile reports a damaged header as a missing member, an unknown compression method or a missing password.
_DAMAGE = (BadZipFile, EOFError, LookupError, NotImplementedError, RuntimeError, TypeError, ValueError, zlib.error)


def write(file: Path) -> None:
    """Writes the file atomically. The caller holds `schema.lock`, so the manifest matches the snapshot."""
    engine = ENGINES[connection.vendor]
    manifest = {
        "format": FORMAT,
        "version": version("headwater"),
        "engine": connection.vendor,
        "created_at": timezone.now().isoformat(timespec="seconds"),
        "migrations": sorted(schema.applied()),
    }
    with _refuse_os_error(f"{file} cannot be written"):
        file = _destination(file)
        with tempfile.TemporaryDirectory(prefix=".headwater-backup-", dir=file.parent) as scratch:
            with open(draft := Path(scratch, "draft"), "wb") as output:
                draft.chmod(0o600)
                with ZipFile(output, "w", ZIP_DEFLATED, compresslevel=3) as archive:
                    archive.writestr(MANIFEST, json.dumps(manifest, indent=1))
                    with archive.open(engine.MEMBER, "w", force_zip64=True) as member:
                        engine.dump(member, Path(scratch))
                output.flush()
                os.fsync(output.fileno())
            draft.replace(file)
        folder = os.open(file.parent, os.O_RDONLY)
        os.fsync(folder)
        os.close(folder)


def restore(file: Path) -> str:
    """Loads the backup into an empty store, or changes nothing. Returns the time and version of the backup."""
    ours = ENGINES[connection.vendor]
    with _refuse_os_error(f"{file} cannot be read"), open(file, "rb") as source:
        try:
            archive = ZipFile(source)
            manifest = json.loads(archive.read(MANIFEST))
            _check(file, manifest)
            taken = f"{manifest['created_at']} by Headwater {manifest['version']}"
            if archive.testzip():
                raise BadZipFile
            theirs = ENGINES[manifest["engine"]]
            dumped = archive.open(theirs.MEMBER)
        except (*_DAMAGE, OSError):
            raise Refusal(f"{file} is damaged, truncated, or not a backup of Headwater.") from None
        if used := tables.holding_data():
            named = ", ".join(used[:3]) + (f" and {len(used) - 3} more tables" if used[3:] else "")
            raise Refusal(f"The store is not empty: it holds data in {named}. Restore into a new store.")
        if {*manifest["migrations"]} != schema.applied() and _has_worker():  # it would spend work on the old tables
            raise Refusal(f"{file} is from an older version. Stop the worker until the restore has finished.")
        with (
            _refuse_os_error(f"The backup cannot be unpacked in {settings.HEADWATER_HOME}"),
            tempfile.TemporaryDirectory(prefix=".headwater-restore-", dir=settings.HEADWATER_HOME) as scratch,
        ):
            if theirs is ours:
                ours.load(dumped, Path(scratch))
            else:
                conversion.load(theirs.read(dumped, Path(scratch)), manifest["migrations"], ours)
    return taken


def _check(file: Path, manifest: dict[str, Any]) -> None:
    if manifest["format"] > FORMAT or schema.unknown(manifest["migrations"]):
        raise Refusal(f"{file} is from a newer Headwater ({manifest.get('version')}). Restore it with that version.")


def _has_worker() -> bool:
    return Heartbeat._meta.db_table in tables.all_names() and Heartbeat.live().exists()


def _destination(file: Path) -> Path:
    file, home = file.resolve(), settings.HEADWATER_HOME.resolve()
    if file.exists() and not file.is_file():
        raise Refusal(f"{file} is not a plain file. Give the name of the file to write.")
    if file.parent == home and file.name.startswith(("headwater.sqlite3", "secret_key")):
        raise Refusal(f"{file} is a part of the store itself. Give another name.")
    if file.exists() and file.stat().st_size and not tables.holding_data():
        raise Refusal(f"The store is empty, so {file} is not replaced: see HEADWATER_HOME and HEADWATER_DATABASE_URL.")
    return file


@contextmanager
def _refuse_os_error(trouble: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Refusal(f"{trouble}: {error.strerror}.") from None
