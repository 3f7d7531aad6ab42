"""Reads code and configuration from S3, and tells by its ETag whether a file has changed."""

import re
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from itertools import islice

from botocore.exceptions import BotoCoreError

from lineage.analysis.bundle import Unavailable, s3_uri
from lineage.analysis.report import Json
from lineage.aws.access import Access, AwsError, Denied, Missing

LISTED_PAGES = 10  # of 1,000 keys; the files of a larger folder are asked about one by one
KEYS_UNDER_PREFIX = 5000
CACHED_BYTES = 100 * 2**20
AHEAD_BYTES, AHEAD_FILES = 2**20, 4
_S3_PATH = re.compile(r"s3://([A-Za-z0-9][\w.-]{1,254})(?:/([^\0\ud800-\udfff]{0,1024}))?", re.ASCII)


class FileDenied(Unavailable):
    """The file is denied and not missing, so its content may be unchanged."""


def bucket_and_key(uri: str) -> tuple[str, str]:
    if not (match := _S3_PATH.fullmatch(s3_uri(uri))):
        raise Unavailable(f"{uri[:200]} is not an S3 path")
    return match[1], match[2] or ""


class Files:
    """Remembers what it has seen, so that a shared library is fetched once. Make a new one for each scan."""

    def __init__(self, access: Access) -> None:
        self._access = access
        self._contents: dict[str, bytes] = {}
        self._folders: dict[tuple[str, str], dict[str, str] | None] = {}
        self._ahead: dict[str, Future[tuple[bytes, str] | None]] = {}
        self._keys: dict[str, list[str]] = {}
        self.versions_read: dict[str, str] = {}
        """The ETag of each file that was read, as it was then."""

    def read(self, uri: str, limit: int) -> bytes:
        content = self._contents.get(uri) or self._download(uri, limit)
        if len(content) > limit:
            raise _too_large(uri, limit)
        return content

    def read_ahead(self, uri: str) -> None:
        """Starts to download a file that is about to be read. Any error is raised by `read`."""
        if uri not in self._contents and uri not in self._ahead:
            pool = ThreadPoolExecutor(1)
            self._ahead[uri] = pool.submit(self._get_if_small, uri)
            pool.shutdown(wait=False)
            for unread in [*self._ahead][:-AHEAD_FILES]:
                del self._ahead[unread]

    def keys(self, prefix: str) -> list[str]:
        if prefix not in self._keys:
            bucket, folder = bucket_and_key(prefix)
            try:
                pages = self._pages(bucket, folder and f"{folder}/")
                found = [*islice((item for page in pages for item in page.get("Contents", ())), KEYS_UNDER_PREFIX + 1)]
            except Denied as error:
                raise FileDenied(str(error).rstrip(".")) from error
            except Missing:
                found = []
            if len(found) > KEYS_UNDER_PREFIX:
                raise Unavailable(f"{prefix} holds more than the limit of {KEYS_UNDER_PREFIX} files")
            self._keys[prefix] = sorted(f"s3://{bucket}/{item['Key']}" for item in found if item["Key"][-1] != "/")
        return self._keys[prefix]

    def version(self, uri: str) -> str | None:
        """The ETag that a file has now, without downloading it. One listing answers for its whole folder."""
        if uri in self.versions_read:
            return self.versions_read[uri]
        bucket, key = bucket_and_key(uri)
        folder = key[: key.rfind("/") + 1]
        if (bucket, folder) not in self._folders:
            self._folders[bucket, folder] = self._versions_in(bucket, folder)
        if (listed := self._folders[bucket, folder]) is not None:
            return listed.get(key)
        try:
            return str(self._access.call("s3", "head_object", uri, Bucket=bucket, Key=key)["ETag"])
        except (Denied, Missing):
            return None

    def _download(self, uri: str, limit: int) -> bytes:
        ahead = self._ahead.pop(uri, None)
        fetched = ahead.result() if ahead else None
        content, version = fetched or self._get(uri, limit)
        if len(content) + sum(map(len, self._contents.values())) > CACHED_BYTES:
            self._contents.clear()
        self._contents[uri], self.versions_read[uri] = content, version
        return content

    def _get_if_small(self, uri: str) -> tuple[bytes, str] | None:
        """Whatever is unavailable is asked for again by `read`, which knows the limit and words the refusal."""
        try:
            return self._get(uri, AHEAD_BYTES)
        except Unavailable:
            return None

    def _get(self, uri: str, limit: int) -> tuple[bytes, str]:
        """Returns the content and its ETag. It changes nothing, so any thread may call it."""
        bucket, key = bucket_and_key(uri)
        if not key:
            raise Unavailable(f"{uri} is a bucket, not a file")
        try:
            response = self._access.call("s3", "get_object", uri, Bucket=bucket, Key=key)
        except Denied as error:
            raise FileDenied(str(error).rstrip(".")) from error
        except Missing as error:
            raise Unavailable(f"{uri} does not exist, or is archived") from error
        with closing(response["Body"]) as body:
            if response["ContentLength"] > limit:
                raise _too_large(uri, limit)
            try:
                content: bytes = body.read()
            except BotoCoreError as error:
                raise AwsError(f"The download of {uri} broke off.") from error
        return content, response["ETag"]

    def _versions_in(self, bucket: str, folder: str) -> dict[str, str] | None:
        try:
            pages = [*islice(self._pages(bucket, folder, Delimiter="/"), LISTED_PAGES)]
        except (Denied, Missing):
            return None
        if pages[-1].get("IsTruncated"):
            return None
        return {item["Key"]: item["ETag"] for page in pages for item in page.get("Contents", ())}

    def _pages(self, bucket: str, prefix: str, **options: str) -> Iterator[Json]:
        about = f"s3://{bucket}/{prefix}"
        while True:
            page = self._access.call("s3", "list_objects_v2", about, Bucket=bucket, Prefix=prefix, **options)
            yield page
            if not page.get("IsTruncated"):
                return
            options["ContinuationToken"] = page["NextContinuationToken"]


def _too_large(uri: str, limit: int) -> Unavailable:
    return Unavailable(f"{uri} is larger than the limit of {limit // 2**20} MB")
