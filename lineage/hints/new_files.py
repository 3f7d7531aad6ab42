"""Serves a job's stored files, and fetches those that only a hint leads to, such as the settings of an environment."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from urllib.parse import unquote, urlsplit

from lineage.analysis import folder
from lineage.analysis.bundle import BundleError, Catalog, FileLookups, Job, Unavailable
from lineage.aws.access import AwsError
from lineage.aws.files import Files
from lineage.ingest.jobs.lookups import JobLookups
from lineage.ingest.scans.sources import access_to, verified_identity
from lineage.models import IMPORTED, Analysis
from lineage.stored_files import StoredFiles, stored_content


class StoredOrNewFiles(StoredFiles):
    def __init__(self, analysis: Analysis, started: Job, texts: Mapping[str, str]) -> None:
        super().__init__(texts, analysis.inputs.get("outside", {}))
        self._analysis, self._started = analysis, started
        self._asked = {lookup.arguments[0] for lookup in analysis.asked() if lookup.method in ("read", "keys")}

    def read(self, uri: str, limit: int) -> bytes:
        if uri in self._asked or stored_content(self._texts, uri) is not None:
            return super().read(uri, limit)
        if self._source is None:
            how = "scanned" if self._analysis.job.source_id else "imported"
            raise Unavailable(f"{uri} is not stored, so the job must be {how} again")
        try:
            return self._source.read(uri, limit)
        except AwsError as error:
            raise Unavailable(str(error).rstrip(".")) from error

    def keys(self, prefix: str) -> list[str]:
        if prefix in self._asked or self._source is None:
            return super().keys(prefix)
        try:
            return self._source.keys(prefix)
        except AwsError as error:
            raise Unavailable(str(error).rstrip(".")) from error

    @cached_property
    def _source(self) -> FileLookups | None:
        """The account's code folders, as a scan may read them, or the bundle if it is still where it was imported."""
        job = self._analysis.job
        if self._analysis.key.startswith(IMPORTED):
            return None
        try:
            if job.source:
                verified_identity(job.source, access := access_to(job.source))
                lookups = JobLookups(job, Files(access), Catalog(), code_folders=job.source.locations)
                lookups.locate_code([self._started])
                return lookups
            if place := job.definition.get("Import"):
                return folder.load(Path(unquote(urlsplit(place["path"]).path)), name=job.name).lookups
        except (AwsError, BundleError):
            pass
        return None
