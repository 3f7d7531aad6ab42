"""Serves a job's stored files to the analyser, so that the job can be analysed again without fetching them."""

import io
import tokenize
import zipfile
from collections.abc import Mapping
from contextlib import suppress

from lineage.analysis.bundle import Unavailable, s3_uri
from lineage.analysis.files import Utf8Copy


class StoredFiles:
    def __init__(self, texts: Mapping[str, str], refusals: Mapping[str, str] = {}) -> None:
        """`refusals` say why a scan did not fetch some files, so that their gaps keep their wording."""
        self._texts, self._refusals = texts, refusals

    def read(self, uri: str, limit: int) -> bytes:
        if (content := stored_content(self._texts, uri)) is None:
            raise Unavailable(self._refusals.get(uri, f"{uri} is not among the stored files"))
        return content

    def keys(self, prefix: str) -> list[str]:
        return sorted({uri.partition("!")[0] for uri in self._texts if uri.startswith(prefix)})


def stored_content(texts: Mapping[str, str], uri: str) -> bytes | None:
    """`texts` are by URI. Of an archive, only the members that the job used were stored."""
    name = s3_uri(uri)
    if (text := texts.get(uri, texts.get(name))) is not None:
        return _encoded(name, text)
    if not (members := [member for member in texts if member.startswith(f"{name}!")]):
        return None
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for inner in dict.fromkeys(member.removeprefix(f"{name}!").partition("!")[0] for member in members):
            archive.writestr(inner, stored_content(texts, f"{name}!{inner}") or b"")
    return content.getvalue()


def _encoded(uri: str, text: str) -> bytes:
    """Encodes a Python file in the encoding that it declares, and any other file as UTF-8."""
    content = Utf8Copy(text.encode())
    if uri.endswith(".py"):
        with suppress(SyntaxError, LookupError):
            return text.encode(tokenize.detect_encoding(io.BytesIO(content).readline)[0], "replace")
    return content
