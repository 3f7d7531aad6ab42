"""Loads a bundle from the local disk: a folder with what AWS would return for a job, one script or a SQL file."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, TypeVar

from lineage.analysis.bundle import Bundle, BundleError, Catalog, Connection, Job, Table, Unavailable, s3_uri
from lineage.analysis.report import Json
from lineage.analysis.text_cache import TextCache

T = TypeVar("T")
_ONE_OF = {"ConnectionList": "Connection", "JobRuns": "JobRun", "Jobs": "Job", "TableList": "Table"}
"""For each key under which Glue lists items, the key under which it gives one."""
_NOT_SPACE = re.compile(r"[^\s\ufeff]")
_catalogs = TextCache[bytes, tuple[Table, ...]](20 * 2**20)
"""The bundles of one account mostly have the same catalog, and it is far larger than their code."""


class Folder(Catalog):
    """Serves `s3://BUCKET/KEY` from `s3/BUCKET/KEY`, and local paths from what the user named. Nothing else."""

    def __init__(
        self,
        s3: Path | None,
        local: Sequence[Path],
        tables: Sequence[Table],
        connections: Iterable[Connection],
        role: str = "",
    ) -> None:
        """The job's own account is that of its role, or else that of the first table."""
        owners = (*re.findall(r":iam::(\d{12}):", role), *(table.account for table in tables if not table.link))
        super().__init__(tables, connections, next(filter(None, owners), None))
        self._s3, self._local = s3, local

    def read(self, uri: str, limit: int) -> bytes:
        path = self._path(uri)
        try:
            if not path.is_file():
                raise Unavailable(f"{uri} is not in the bundle")
            if path.stat().st_size > limit:
                raise Unavailable(f"{uri} is larger than the limit of {limit // 2**20} MB")
            return path.read_bytes()
        except OSError as error:
            raise Unavailable(f"{uri} cannot be read: {error.strerror}") from error

    def keys(self, prefix: str) -> list[str]:
        folder, base = self._path(prefix), s3_uri(prefix)
        return sorted(f"{base}/{path.relative_to(folder).as_posix()}" for path in folder.rglob("*") if path.is_file())

    def _path(self, uri: str) -> Path:
        name = s3_uri(uri)
        if name.startswith("s3://") and self._s3:
            path, roots = self._s3 / name.removeprefix("s3://"), [self._s3]
        else:
            path, roots = Path(name), [*self._local]
        if "\0" in name or not any(_is_within(path, root) for root in roots):
            raise Unavailable(f"{uri} is not in the bundle")
        return path


def _is_within(path: Path, root: Path) -> bool:
    """Once all links are followed."""
    real_path, real_root = (os.path.join(os.path.realpath(one), "") for one in (path, root))
    return real_path.startswith(real_root)


def load(
    path: Path,
    arguments: Mapping[str, str] | None = None,
    catalog: Path | None = None,
    py_files: Sequence[Path] = (),
    name: str | None = None,
) -> Bundle:
    """`arguments` override the job's own. `catalog` adds tables, and `py_files` adds modules, archives or folders.

    `name` chooses the job, where the bundle has several.
    """
    for given in (path, *([catalog] if catalog else []), *py_files):
        if not given.exists():
            raise BundleError(f"{given} does not exist")
    tables = tables_in(catalog) if catalog else []
    if path.is_dir():
        defined = definition(path, name)
        job = Job.from_glue(defined, next((run["Arguments"] for run in runs(path, name)), {}))
        tables += tables_in(path / "catalog.json")
        connections = _items(path / "connections.json", "ConnectionList", Connection.from_glue)
        lookups = Folder(path / "s3", py_files, tables, connections, str(defined.get("Role")))
    else:
        job = Job(path.stem, str(path))
        lookups = Folder(None, [path, *py_files], tables, ())
    merged = {**job.arguments, **(arguments or {})}
    if py_files:
        added = (f"{file}/" if file.is_dir() else str(file) for file in py_files)
        merged["--extra-py-files"] = ",".join(filter(None, (*added, merged.get("--extra-py-files"))))
    return Bundle(replace(job, arguments=merged), lookups)


def tables_in(file: Path) -> list[Table]:
    def tables(content: bytes) -> tuple[Table, ...]:
        return tuple(_converted(file, content, "TableList", Table.with_owner))

    return [*_catalogs.get(_content(file), tables)] if file.exists() else []


def is_repository(path: Path) -> bool:
    """Whether it is a folder, but not a bundle."""
    return path.is_dir() and not (path / "job.json").is_file()


def bundles_in(path: Path) -> list[Path]:
    """The bundles of a folder that has no other folders."""
    try:
        if not is_repository(path):
            return []
        folders = sorted(one for one in path.iterdir() if one.is_dir() and not one.name.startswith("."))
        is_of_bundles = all((one / "job.json").is_file() and not one.is_symlink() for one in folders)
        return folders if is_of_bundles and any((one / "s3").is_dir() for one in folders) else []
    except OSError:
        return []


def job_names(path: Path) -> list[str]:
    """The jobs of a bundle whose `job.json` has several, as `glue:GetJobs` gives. For any other path, none."""
    jobs = _jobs(path) if (path / "job.json").is_file() else {}
    return [*jobs] if len(jobs) > 1 else []


def _jobs(path: Path) -> dict[str, Json]:
    file = path / "job.json"
    if not file.is_file():
        raise BundleError(f"{path} is not a bundle: it has no job.json")
    jobs = [job for document in _documents(file, _content(file)) for job in _listed(document, "Jobs") or [document]]
    if not all(isinstance(job, dict) and isinstance(job.get("Name"), str) and job["Name"].strip() for job in jobs):
        raise BundleError(f'{file} is not the output of `aws glue get-job`: it needs {{"Job": {{"Name": ...}}}}')
    return {job["Name"]: job for job in jobs}


def definition(path: Path, name: str | None = None) -> Json:
    """The job as `glue:GetJob` gives it. A lone file has only a name and a script."""
    if not path.is_dir():
        return {"Name": path.stem, "Command": {"ScriptLocation": str(path)}}
    file, jobs = path / "job.json", _jobs(path)
    if len(jobs) > 1 and name not in jobs:
        raise BundleError(f"{file} has {len(jobs)} jobs: name one of them, such as {next(iter(jobs))!r}")
    job = jobs.get(name or "") or next(iter(jobs.values()))
    if not isinstance(job.get("Command"), dict) or not isinstance(job["Command"].get("ScriptLocation"), str):
        raise BundleError(f"{file} names no script: it needs Job.Command.ScriptLocation")
    checked: Json = {
        key: _arguments(job[key], file, key) for key in ("DefaultArguments", "NonOverridableArguments") if key in job
    }
    return {**job, **checked}


def runs(path: Path, name: str | None = None) -> list[Json]:
    """The runs as `glue:GetJobRuns` gives them, newest first. `StartedOn` and `CompletedOn` are moments, or None."""
    file = path / "runs.json"

    def checked(run: Json) -> Json:
        moments = {key: _moment(run.get(key)) for key in ("StartedOn", "CompletedOn")}
        return {**run, **moments, "Arguments": _arguments(run.get("Arguments"), file, "Arguments")}

    found = _items(file, "JobRuns", checked) if path.is_dir() else []
    if found and job_names(path):
        found = [run for run in found if run.get("JobName") == name]
    return sorted(found, key=lambda run: run["StartedOn"] or datetime.min.replace(tzinfo=UTC), reverse=True)


def _moment(given: Any) -> datetime | None:
    """Version 1 of the AWS CLI prints seconds, and version 2 a date."""
    try:
        moment = datetime.fromisoformat(given) if isinstance(given, str) else datetime.fromtimestamp(given, UTC)
        moment = (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).astimezone(UTC)
    except (OSError, OverflowError, TypeError, ValueError):
        return None
    return moment if moment.year >= 1970 else None


def _arguments(given: Any, file: Path, key: str) -> dict[str, str]:
    if not isinstance(given or {}, dict) or any(isinstance(value, dict | list) for value in (given or {}).values()):
        raise BundleError(f"{file}: {key} must map each argument to a text")
    texts = {name: "" if value is None else value for name, value in (given or {}).items()}
    return {name.strip(): value if isinstance(value, str) else json.dumps(value) for name, value in texts.items()}


def _items(file: Path, key: str, convert: Callable[[Json], T]) -> list[T]:
    """The items under `key` in each document of a file that may be absent."""
    return _converted(file, _content(file), key, convert) if file.exists() else []


def _converted(file: Path, content: bytes, key: str, convert: Callable[[Json], T]) -> list[T]:
    lists = [_listed(document, key) for document in _documents(file, content)]
    if None in lists:
        raise BundleError(f'{file} needs a list under "{key}", or one item under "{_ONE_OF[key]}"')
    items = [item for listed in lists for item in listed or ()]
    try:
        return [convert(item) for item in items]
    except KeyError as error:
        raise BundleError(f'{file}: an item of "{key}" has no {error}') from error
    except (AttributeError, TypeError) as error:
        raise BundleError(f'{file}: an item of "{key}" is not in the form that AWS gives it') from error


def _listed(document: Any, key: str) -> list[Any] | None:
    """The items of an answer that lists them, of one that has a single item, or of a bare list."""
    if isinstance(document, dict):
        document = [document[_ONE_OF[key]]] if _ONE_OF[key] in document else document.get(key)
    return document if isinstance(document, list) else None


def _content(file: Path) -> bytes:
    try:
        return file.read_bytes()
    except OSError as error:
        raise BundleError(f"{file} cannot be read: {error.strerror}") from error


def _documents(file: Path, content: bytes) -> list[Any]:
    """The answers in a file. The output of several commands may have been appended to it."""
    try:
        text, documents = content.decode(json.detect_encoding(content)), list[Any]()
        end = 0
        while (start := _NOT_SPACE.search(text, end)) or not documents:
            document, end = json.JSONDecoder().raw_decode(text, start.start() if start else end)
            documents.append(document)
    except UnicodeError as error:
        raise BundleError(f"{file} is not valid JSON, as it cannot be decoded: save it as UTF-8") from error
    except (ValueError, RecursionError) as error:
        raise BundleError(f"{file} is not valid JSON: {error}") from error
    return documents
