"""Open files and buffers, and the local files that a job writes."""

from __future__ import annotations

import posixpath
from functools import partial
from typing import Any

from lineage.analysis.bundle import Unavailable
from lineage.analysis.evaluator import leaks, native
from lineage.analysis.evaluator.models import Model, ModelClass, Mutable, Namespace, exception_type, exposes
from lineage.analysis.evaluator.values import MISSING, OneOf
from lineage.analysis.languages.python import strings
from lineage.analysis.languages.python.interpreter import Interpreter
from lineage.analysis.report import Cause
from lineage.analysis.text import content_of, part_of, rests_on
from lineage.analysis.unknown import Unknown, has_hole


class OpenFile(Mutable):
    """Its `content` is text, `Unknown`, or a model's object, which reading gives back as it is."""

    def __init__(self, run: Interpreter, content: Any = "", binary: bool = False, path: str | None = None) -> None:
        super().__init__(run)
        self.content, self.binary, self.path = text_of(run, content), binary, path
        self.position: Any = 0

    @property
    def name(self) -> Any:
        return self.path

    @property
    def closed(self) -> bool:
        return False

    def read(self, size: Any = None, **_: Any) -> Any:
        return self._take(lambda text, start: start + size if isinstance(size, int) and size >= 0 else len(text))

    def readline(self, *_: Any) -> Any:
        return self._take(lambda text, start: text.find("\n", start) + 1 or len(text))

    def readlines(self, *_: Any) -> Any:
        return self._split("splitlines", True)

    def iter_lines(self, *_: Any, keepends: bool = False, **__: Any) -> Any:
        return self._split("splitlines", keepends)

    def getvalue(self) -> Any:
        return self.run.branches.each(self._given, self.content)

    getbuffer = getvalue

    def decode(self, *_: Any, **__: Any) -> Any:
        return self.content

    def write(self, data: Any) -> Any:
        self._hold(self.run.branches.each(partial(_appended, self.run), self.content, text_of(self.run, data)))
        return self.run.unknown("the size of what is written is known only in a run", Cause.RUNTIME)

    def writelines(self, lines: Any) -> None:
        for line in self.run.items(lines):
            self.run.call(self.write, line)

    def seek(self, offset: Any = 0, whence: int = 0) -> None:
        self.change(position=offset if isinstance(offset, int) and not whence else 0)

    def tell(self) -> Any:
        return self.run.unknown("a position in a file is known only in a run", Cause.RUNTIME)

    def truncate(self, size: Any = None) -> None:
        if not (self.position if size is None else size):
            self._hold("")

    def close(self) -> None:
        pass

    flush = close

    def on_iterate(self) -> Any:
        return self.readlines()

    def carries(self) -> tuple[Any, ...]:
        return self.run.carried(self.content)

    def describe(self) -> str:
        return "file"

    def _hold(self, content: Any) -> None:
        self.change(content=content)
        if self.path is not None:
            save_file(self.run, self.path, content)

    def _split(self, method: str, *args: Any) -> Any:
        rest = self.read()
        if isinstance(rest, Model):
            return self.run.unknown("the lines of a file are data", Cause.RUNTIME, carried=rest.carries())
        return self.run.call(self.run.attribute(rest, method), *args)

    def _take(self, end_of: Any) -> Any:
        def take(content: Any, start: int) -> Any:
            if not isinstance(content, str):
                return content
            self.change(position=min(end_of(content, start), len(content)))
            whole = not start and self.position == len(content)
            return self._given(content if whole else part_of(content, start, self.position))

        return self.run.branches.each(take, self.content, self.position)

    def _given(self, content: Any) -> Any:
        if not (self.binary and isinstance(content, str)):
            return content
        return native.adopted(self.run, content.encode(errors="replace"), native.texts_of(self.run, (content,)))


def text_of(run: Interpreter, value: Any) -> Any:
    """What is left to read of a file, or the text of bytes, with its origin. Anything else is given back as it is."""
    if isinstance(value, Model) and exposes(type(value), "read"):
        value = run.call(run.attribute(value, "read"))
    if type(value) is OneOf:
        return run.branches.each(partial(text_of, run), value)
    if isinstance(value, bytes):
        return native.adopted(run, value.decode("utf-8-sig", "replace"), native.texts_of(run, (value,)))
    return value


def open_file(run: Interpreter, file: Any, mode: str = "r", *_: Any, **__: Any) -> OpenFile:
    """The built-in `open`."""
    path = run.text(file)
    if "w" in mode or "x" in mode:
        save_file(run, path, content := "")
    elif (content := saved_file(run, path)) is MISSING:
        content = "" if "a" in mode else _fetched(run, path)
    return OpenFile(run, content, "b" in mode, path)


def save_file(run: Interpreter, path: Any, content: Any) -> None:
    """From now on a local path holds this: text, `Unknown` or a model's object."""
    run.heap.touch(run.local_files)
    name = posixpath.normpath(run.text(path))
    run.local_files[name] = content
    run.shared(leaks.LeftFiles).written(name, content)


def saved_file(run: Interpreter, path: Any) -> Any:
    """Reads what the job has left at a local path, or gives `MISSING`."""
    name = posixpath.normpath(run.text(path))
    run.shared(leaks.LeftFiles).read(name)
    return run.local_files.get(name, MISSING)


def _fetched(run: Interpreter, path: str) -> Any:
    try:
        return content_of(run.files.open(path), chosen_by=rests_on(path) | run.chosen_by)
    except Unavailable as refusal:
        if has_hole(path):
            run.doubts += 1
            return run.unknown_of(path).like(label="content")
        why = run.unknown(str(refusal), Cause.UNAVAILABLE, label=posixpath.basename(path))
        if path.startswith("s3") or run.files.exists(path):
            run.doubts += 1
            return why
        return run.fail(FileNotFoundError(path), why)


def _appended(run: Interpreter, held: Any, data: Any) -> Any:
    """Text beside a model's object, such as a header above a frame's rows, is left out."""
    if isinstance(held, Model) and isinstance(data, Model):
        return run.operate("+", held, data)
    if isinstance(held, Model) or isinstance(data, Model):
        return held if isinstance(held, Model) else data
    if held == "" or isinstance(held, Unknown) or isinstance(data, Unknown):
        return data if held == "" else run.unknown_of(held, data)
    return strings.concatenate(run, (held, run.text(data)))


def _as_text(run: Interpreter, stream: Any, *_: Any, **__: Any) -> OpenFile:
    return stream.change(binary=False) if isinstance(stream, OpenFile) else OpenFile(run, stream)


def io_module(run: Interpreter) -> Namespace:
    members = {
        "BufferedReader": lambda stream, *_: stream,
        "BytesIO": ModelClass(run, OpenFile, lambda initial_bytes="": OpenFile(run, initial_bytes, binary=True)),
        "StringIO": ModelClass(run, OpenFile, lambda initial_value="", newline=None: OpenFile(run, initial_value)),
        "TextIOWrapper": partial(_as_text, run),
        "UnsupportedOperation": exception_type("UnsupportedOperation", OSError),
        "open": partial(open_file, run),
    }
    return Namespace(run, "io", {**members, "SEEK_SET": 0, "SEEK_CUR": 1, "SEEK_END": 2})


def codecs_module(run: Interpreter) -> Namespace:
    members = {
        "decode": lambda data, *_: text_of(run, data),
        "getreader": lambda _: partial(_as_text, run),
        "iterdecode": lambda lines, *_: [text_of(run, line) for line in run.items(lines)],
        "open": lambda file, mode="r", *_, **__: open_file(run, file, mode.replace("b", "")),
    }
    return Namespace(run, "codecs", members)


def gzip_module(run: Interpreter) -> Namespace:
    """Compression changes nothing that lineage follows."""

    def opened(filename: Any = None, mode: str = "rb", *_: Any, fileobj: Any = None, **__: Any) -> Any:
        file = fileobj or filename
        if isinstance(file, Model) and exposes(type(file), "read"):
            return file
        return file if isinstance(file, Unknown) else open_file(run, file, mode if "t" in mode else f"{mode}b")

    same = dict.fromkeys(("compress", "decompress"), lambda data, *_, **__: data)
    return Namespace(run, "gzip", {"open": opened, "GzipFile": opened, **same})
