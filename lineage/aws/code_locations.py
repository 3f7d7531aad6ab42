"""Decides which S3 files a scan may fetch: those beside a job's code, and those in the folders an admin listed."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from lineage.analysis.bundle import Job, s3_uri
from lineage.analysis.files import ARCHIVES, CODE

_LISTS = ("--extra-py-files", "--extra-files", "--additional-python-modules")


def code_paths(job: Job) -> Iterator[str]:
    """Yields the S3 paths of the job's script, libraries and extra files, as the job spells them."""
    paths = (job.script, *(path for name in _LISTS for path in job.arguments.get(name, "").split(",")))
    return (path.strip() for path in paths if s3_uri(path).startswith("s3://"))


def folder_of(path: str) -> str:
    """The folder that holds a file, or the folder or bucket itself. It ends with a slash."""
    uri = s3_uri(path)
    return f"{uri if path.endswith('/') or _is_bucket(uri) else uri.rpartition('/')[0]}/"


@dataclass(frozen=True, slots=True)
class Locations:
    folders: tuple[str, ...]
    """Everything under these may be fetched."""
    buckets: frozenset[str]
    """Only the files at the top of these may, since a script there does not make the whole bucket a code folder."""

    @classmethod
    def of(cls, starts: Iterable[Job], listed: Iterable[str]) -> Locations:
        """`starts` are the job with each of its argument sets, since those may name other code than its defaults."""
        folders, buckets = {f"{s3_uri(folder)}/" for folder in listed}, set[str]()
        for path, is_script in {(path, path == job.script) for job in starts for path in code_paths(job)}:
            folders.add(f"{s3_uri(path)}/")  # the file itself, or a folder that is named as one
            # An extra file that is not code may be a lookup table, with other data beside it.
            if is_script or path.lower().endswith((*CODE, *ARCHIVES)):
                (buckets if _is_bucket(folder := folder_of(path)) else folders).add(folder)
        return cls(tuple(folders), frozenset(buckets))

    def allow(self, path: str) -> bool:
        """Whether a file may be fetched, or a folder listed. A folder ends with a slash."""
        at_top = not path.endswith("/") and folder_of(path) in self.buckets
        return at_top or f"{s3_uri(path)}/".startswith(self.folders)


def _is_bucket(path: str) -> bool:
    return s3_uri(path).count("/") == 2
