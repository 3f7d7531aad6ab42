"""Reads an Iceberg table's metadata file, which lists its snapshots. Manifests hold data, so they are never read."""

from __future__ import annotations

import gzip
import io
import zlib
from typing import TYPE_CHECKING

from lineage.analysis.bundle import Unavailable
from lineage.aws.access import Access
from lineage.aws.files import Files

if TYPE_CHECKING:
    from pyiceberg.table.metadata import TableMetadata

METADATA_BYTES = 64 * 2**20
SUFFIXES = (".metadata.json", ".metadata.json.gz")  # what the role's policy allows
_GZIPPED = (".gz.metadata.json", ".metadata.json.gz")


def read_metadata(access: Access, uri: str) -> TableMetadata:
    """Raises `Unavailable` with the cause."""
    from pyiceberg.exceptions import ValidationError  # slow to import, and most scans have no use for it
    from pyiceberg.table.metadata import TableMetadataUtil

    if not uri.endswith(SUFFIXES):
        raise Unavailable(f"{uri} is not named as an Iceberg metadata file")
    content = Files(access).read(uri, METADATA_BYTES)
    try:
        if uri.endswith(_GZIPPED):
            content = gzip.GzipFile(fileobj=io.BytesIO(content)).read(METADATA_BYTES + 1)
        if len(content) > METADATA_BYTES:
            raise Unavailable(f"{uri} unpacks to more than the limit of {METADATA_BYTES // 2**20} MB")
        return TableMetadataUtil.parse_raw(content.decode())
    # pyiceberg's validators run before the types are checked. Their messages quote the file.
    except (ValidationError, ValueError, TypeError, LookupError, AttributeError, OSError, EOFError, zlib.error):
        raise Unavailable(f"{uri} is not Iceberg metadata that pyiceberg can read") from None
