"""The formats of configuration. Each string that is read keeps its place in its file."""

from __future__ import annotations

import json
from collections.abc import Callable
from functools import partial
from typing import Any

from lineage.analysis.libraries.stdlib.members import each
from lineage.analysis.libraries.stdlib.streams import text_of
from lineage.analysis.python import native
from lineage.analysis.python.interpreter import Interpreter
from lineage.analysis.python.models import Model, Namespace
from lineage.analysis.python.values import Instance, OneOf, Raised, unwrapped
from lineage.analysis.report import Cause
from lineage.analysis.text import Text, derived
from lineage.analysis.unknown import Unknown, has_hole


def parsed(run: Interpreter, kind: str, parse: Callable[[str], Any], source: Any) -> Any:
    """Parses text, bytes or an open file."""

    def one(text: Any) -> Any:
        if isinstance(text, Model):
            return run.unknown(f"the {kind} that is read is data", Cause.RUNTIME, carried=text.carries())
        if not isinstance(text, str):
            return run.unknown_of(text)
        try:
            return native.adopted(run, parse(str(text).removeprefix("\ufeff")), native.texts_of(run, (text,)))
        except (Raised, MemoryError):
            raise
        except RecursionError:
            return run.unknown(f"the {kind} nests deeper than the limit of the analysis", Cause.LIMIT)
        except Exception as error:
            if has_hole(text):
                return run.unknown_of(text)
            return run.fail(error, run.unknown(f"a text that the job reads is not valid {kind}", Cause.UNREADABLE))

    return run.branches.each(one, text_of(run, source))


def plain(run: Interpreter, value: Any, texts: list[Text], default: Any = None) -> Any:
    """Data that a real writer can take, with a hole for all else. Its strings are added to `texts`."""
    run.step()
    value = unwrapped(value)
    if isinstance(value, dict):
        return {plain(run, key, texts): plain(run, item, texts, default) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(run, item, texts, default) for item in value]
    if value is None or isinstance(value, int | float):
        return value
    if default and not isinstance(value, str | Unknown | OneOf):
        return plain(run, run.call(default, value), texts)
    text = repr(run.unknown_of(value)) if isinstance(value, Instance) else run.text(value)
    texts += native.texts_of(run, (text,))
    return str(text)


def _hooked(run: Interpreter, value: Any, hook: Any) -> Any:
    if isinstance(value, list):
        return [_hooked(run, item, hook) for item in value]
    if isinstance(value, dict):
        return run.call(hook, {key: _hooked(run, item, hook) for key, item in value.items()})
    return value


def json_module(run: Interpreter) -> Namespace:
    def load(source: Any, *, object_hook: Any = None, strict: bool = True, **_: Any) -> Any:
        found = parsed(run, "JSON", partial(json.loads, strict=bool(strict)), source)
        return _hooked(run, found, object_hook) if object_hook else found

    def dumps(obj: Any, *, default: Any = None, **options: Any) -> Any:
        if isinstance(obj, Unknown | Model):
            return run.unknown_of(obj)
        texts: list[Text] = []
        layout = {name: options[name] for name in ("indent", "separators", "sort_keys") if name in options}
        text = json.dumps(plain(run, obj, texts, default), ensure_ascii=False, **layout)
        return native.sized(run, derived(text, texts))

    members = {
        **each("load loads", load),
        **each("JSONDecoder JSONEncoder", object),
        "JSONDecodeError": json.JSONDecodeError,
        "decoder": Namespace(run, "json.decoder", {"JSONDecodeError": json.JSONDecodeError}),
        "dump": lambda obj, fp, **options: run.call(run.attribute(fp, "write"), dumps(obj, **options)),
        "dumps": dumps,
    }
    return Namespace(run, "json", members)


simplejson_module = ujson_module = json_module


def json_decoder_module(run: Interpreter) -> Any:
    return json_module(run).members["decoder"]
