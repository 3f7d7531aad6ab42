"""Finds and reads the files that a job can open: on S3, in its working directory and inside its archives."""

from __future__ import annotations

import codecs
import importlib.util
import io
import posixpath
import re
import zipfile
import zlib
from collections.abc import Mapping
from contextlib import suppress

from lineage.analysis import limits, notebooks
from lineage.analysis.bundle import Bundle, Unavailable, s3_uri
from lineage.analysis.source import SQL, Source, is_notebook
from lineage.analysis.text import note_names
from lineage.analysis.unknown import has_hole, with_placeholders
from lineage.analysis.value_uses import value_uses

ARCHIVES = (".zip", ".whl", ".egg", ".jar")
CODE = (".py", ".ipynb", ".scala", *SQL)
TEXT = (
    *(".py", ".sql", ".hql", ".ddl", ".j2", ".jinja", ".jinja2", ".tmpl", ".tpl", ".template", ".txt"),
    *(".json", ".yaml", ".yml", ".toml", ".ini", ".cfg", ".conf", ".config", ".properties", ".env", ".csv", ".tsv"),
    *(".avsc", ".xml", ""),
)
"""The kinds of file that can be code, SQL or configuration. Any other is data, and is never fetched."""
_ROWS = (".csv", ".tsv", ".txt")
_DAMAGED = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError)
"""What zipfile raises, according to where the damage is."""


class Utf8Copy(bytes):
    """The stored text of a file. It is in UTF-8, whatever encoding the job reads the original in."""


class Undecodable(Unavailable):
    """A file is not text in the encoding that it is read in."""


def _decoded(uri: str, content: bytes, encoding: str | None, errors: str | None) -> str:
    """In the encoding that the job names, or else in UTF-8."""
    encoding = "utf-8" if isinstance(content, Utf8Copy) or not encoding else encoding
    try:
        text = content.decode(encoding, errors or "strict")
        if "\0" in text:  # no text has it, and UTF-16 is full of it
            raise UnicodeDecodeError(encoding, content, content.index(0), len(content), "null byte")
    except UnicodeError as error:
        line = content.count(b"\n", 0, getattr(error, "start", 0)) + 1
        advice = "save it as UTF-8, or name its encoding where the job reads it"
        raise Undecodable(f"{uri} cannot be decoded as {encoding.upper()} at line {line}: {advice}") from error
    except (LookupError, ValueError) as error:
        raise Undecodable(f"{uri} cannot be decoded, as the job names an encoding that is not known") from error
    return re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))


def _source_encoding(content: bytes) -> str:
    """A Scala file cannot declare one. What is not UTF-8 is most often a comment that was written on Windows."""
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    return "utf-8" if content.decode(errors="ignore").encode() == content else "latin-1"


def _local_path(path: str) -> str:
    """One spelling of a local path: from the working directory, where it is inside that."""
    return f"{posixpath.normpath(posixpath.join('/tmp', path))}/".removeprefix("/tmp/").rstrip("/")


class Files:
    """A file has a URI, with `!` before a member of an archive. In the job's own paths, an archive is a folder."""

    def __init__(self, bundle: Bundle, known: Mapping[str, Source] | None = None) -> None:
        """`known` are the files of an earlier reading of the job."""
        self._known = known or {}
        self._lookups, self._script = bundle.lookups, bundle.job.script
        self._is_scala = bundle.job.is_scala
        self.libraries: list[str] = []
        self.folders: set[str] = set()
        """In a bundle, a folder may stand for an unpacked archive, even under the archive's own name."""
        self._local: dict[str, str] = {}
        self._downloads: dict[str, str] = {}
        self._archives: dict[str, zipfile.ZipFile] = {}
        self._listings: dict[str, list[str]] = {}
        self._members: dict[tuple[str, str], list[str]] = {}
        self._refusals: dict[str, Unavailable] = {}
        self.sources: dict[str, Source] = {}
        for name in ("--extra-py-files", "--additional-python-modules", "--extra-files"):
            self.add(name, bundle.job.arguments.get(name, ""))

    def add(self, argument: str, value: str) -> None:
        """Takes in the files that one of Glue's arguments lists."""
        listed = [item for part in value.split(",") if (item := part.strip())]
        if argument == "--additional-python-modules":
            listed = [item for item in listed if item.lower().startswith("s3")]
        elif argument not in ("--extra-py-files", "--extra-files"):
            return
        for uri, _, alias in (item.partition("#") for item in listed):  # Spark names a file after its fragment
            self._local[alias or posixpath.basename(s3_uri(uri))] = s3_uri(uri)
        if argument != "--extra-files":
            self.libraries += listed
            self.folders.update(s3_uri(uri) for uri in listed if uri.endswith("/"))

    def source(self, uri: str, encoding: str | None = None, errors: str | None = None) -> Source:
        """Raises `Unavailable`, or `SyntaxError` for Python that is not in the encoding that it declares.

        A file has one text in an analysis, which is that of the first reading that succeeds.
        """
        value_uses.get().names.add(uri)
        if uri in self._known:
            self.sources[uri] = self._known[uri]
        elif uri not in self.sources:
            content = self._content(uri, limits.FILE_BYTES)
            if uri.lower().endswith(_ROWS) and content.count(b"\n") >= limits.DATA_LINES:
                raise Unavailable(f"{uri} has {limits.DATA_LINES:,} lines or more, and is taken for data")
            is_script = uri == self._script and not uri.lower().endswith((".sql", ".scala", ".ipynb"))
            if uri.lower().endswith(".scala") or (is_script and self._is_scala):
                text = _decoded(uri, content, _source_encoding(content), None)
            elif uri.endswith(".py") or is_script:
                try:
                    text = importlib.util.decode_source(content)
                except (UnicodeError, LookupError) as error:
                    raise SyntaxError(str(error)) from error
            else:
                text = _decoded(uri, content, encoding, errors)
            if (is_script and is_notebook(text)) or (uri.lower().endswith(".ipynb") and not notebooks.cells(text)):
                text = notebooks.script_of(uri, text)
                content = text.encode(errors="replace")  # so that new outputs are no new version of the code
            is_code = uri == self._script or uri.lower().endswith(CODE)
            self.sources[uri] = Source(uri, content, text, is_code, is_library=uri != self._script)
        return self.sources[uri]

    def peek(self, uri: str) -> str:
        """The text of a source file, to see what it defines. It does not become one of the job's sources."""
        return self._content(uri, limits.FILE_BYTES).decode("utf-8-sig", "replace")

    def open(self, path: str, encoding: str | None = None, errors: str | None = None) -> Source:
        """A file by the path that the job gives."""
        if has_hole(path):
            raise Unavailable(f"the path {with_placeholders(path)} is not fully known")
        note_names(path)
        uri = self.resolve(path)
        try:
            if posixpath.splitext(uri.rpartition("!")[2])[1].lower() not in TEXT:
                raise Unavailable(f"{uri} is taken for data, and data is never read")
            return self.source(uri, encoding, errors)
        except SyntaxError as error:
            raise Unavailable(f"{uri} cannot be decoded: {error}") from error
        except Unavailable as refusal:
            reason = str(refusal) if uri in str(refusal) else f"{uri} is not read: {refusal}"
            if not uri.lower().endswith(CODE):
                value_uses.get().unread[reason] = uri
            raise type(refusal)(reason) from refusal

    def resolve(self, path: str) -> str:
        """The URI of a path. Glue copies the job's extra files and libraries into its working directory."""
        path = str(path).removeprefix("file://")
        if s3_uri(path).startswith("s3://"):
            return s3_uri(path)
        parts = _local_path(path).split("/")
        if uri := self._downloads.get("/".join(parts)):
            return uri
        for index, part in enumerate(parts):
            if uri := self._downloads.get("/".join(parts[: index + 1])) or self._local.get(part):
                inside = "/".join(parts[index + 1 :])
                return self.within(uri, inside) if inside else uri
        raise Unavailable(f"{path} is not among the job's files")

    def uri_of(self, path: str) -> str:
        """Returns the URI of a path, or the path itself if it is not among the job's files."""
        with suppress(Unavailable):
            return self.resolve(path)
        return path

    def within(self, container: str, name: str) -> str:
        return f"{container}!{name}" if self._is_archive(container) else f"{container}/{name}"

    def path_of(self, uri: str) -> str:
        """Where the running job would find a file: the inverse of `resolve`."""
        for name, container in (*self._downloads.items(), *self._local.items()):
            if uri == container or uri.startswith((f"{container}!", f"{container}/")):
                return posixpath.join("/tmp", name, uri[len(container) + 1 :]).rstrip("/")
        return f"/tmp/{posixpath.basename(uri)}"

    def download(self, uri: str, path: str) -> None:
        """From now on a local path holds an S3 object, or the unpacked members of an archive."""
        self._downloads[_local_path(path)] = s3_uri(uri)

    def link(self, path: str, copy: str) -> None:
        """The job copies one of its files, or unpacks one of its archives."""
        with suppress(Unavailable):
            uri = self.resolve(path)
            if self._is_archive(uri) and not copy.lower().endswith(ARCHIVES):
                for top in {name.partition("/")[0] for name in self.members(uri)}:
                    self.download(self.within(uri, top), posixpath.join(copy, top))
            else:
                self.download(uri, copy)

    def exists(self, path: str) -> bool:
        """Whether a local path is one of the job's files."""
        try:
            uri = self.resolve(path)
            if uri in (*self._local.values(), *self._downloads.values()):
                return True
            folder, name = re.split(r"[!/](?=[^!/]*$)", uri)
            return not path.startswith("s3") and name in self.members(folder)
        except Unavailable:
            return False

    def under(self, folder: str) -> list[str]:
        """The relative paths of the job's files in a local folder or archive."""
        folder = _local_path(folder)
        prefix = folder and f"{folder}/"
        found = []
        for path, uri in (*self._local.items(), *self._downloads.items()):
            if path.startswith(prefix):
                inside = [] if uri.lower().endswith(ARCHIVES) else self._inside(uri)
                found += [f"{path}/{name}".removeprefix(prefix) for name in inside] or [path.removeprefix(prefix)]
        with suppress(Unavailable):
            found += [] if folder.startswith("s3") else self._inside(self.resolve(folder))
        return found

    def _inside(self, uri: str) -> list[str]:
        if posixpath.splitext(uri.rpartition("!")[2])[1].lower() not in ("", *ARCHIVES):
            return []
        try:
            return [name for name in self.members(uri) if name and not name.endswith("/")]
        except Unavailable:
            return []

    def members(self, container: str) -> list[str]:
        """The relative names of the files in an archive or under a prefix."""
        archive, _, inside = (container, "", "") if self._is_archive(container) else container.rpartition("!")
        if self._is_archive(archive):
            if (archive, inside) not in self._members:
                prefix, names = f"{inside}/" if inside else "", self._archive(archive).namelist()
                self._members[archive, inside] = [name[len(prefix) :] for name in names if name.startswith(prefix)]
            return self._members[archive, inside]
        if container not in self._listings:
            self._listings[container] = [uri[len(container) + 1 :] for uri in self._lookups.keys(f"{container}/")]
        return self._listings[container]

    def wheels(self, library: str) -> list[str]:
        """The wheels in a zip of wheels, which Glue 5 installs."""
        is_zip = library.lower().endswith(".gluewheels.zip")
        return [self.within(library, name) for name in self.members(library) if name.endswith(".whl")] if is_zip else []

    def _is_archive(self, uri: str) -> bool:
        return uri.lower().endswith(ARCHIVES) and uri not in self.folders

    def _content(self, uri: str, limit: int) -> bytes:
        archive, inside, member = uri.rpartition("!")
        if not inside or not self._is_archive(archive):
            return self._lookups.read(uri, limit)
        try:
            with self._archive(archive).open(member) as file:
                content = file.read(limit + 1)
        except (KeyError, *_DAMAGED) as error:
            raise Unavailable(f"{uri} cannot be read from its archive") from error
        if len(content) > limit:
            raise Unavailable(f"{uri} is larger than the limit of {limit // 2**20} MB")
        return content

    def _archive(self, uri: str) -> zipfile.ZipFile:
        if uri not in self._archives and uri not in self._refusals:
            try:
                archive = zipfile.ZipFile(io.BytesIO(self._content(uri, limits.ARCHIVE_BYTES)))
                if len(archive.namelist()) > limits.ARCHIVE_MEMBERS:
                    raise Unavailable(f"{uri} has more than the limit of {limits.ARCHIVE_MEMBERS} members")
                self._archives[uri] = archive
            except _DAMAGED:
                self._refusals[uri] = Unavailable(f"{uri} is not a zip archive")
            except Unavailable as refusal:
                self._refusals[uri] = refusal
        if uri in self._refusals:
            raise self._refusals[uri]
        return self._archives[uri]
