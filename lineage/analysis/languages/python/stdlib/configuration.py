"""Models the modules that read configuration: JSON, TOML and `.env` files."""

from __future__ import annotations

import json
import re
from functools import partial
from typing import Any

from lineage.analysis.evaluator import JobValue, Model, Namespace, native
from lineage.analysis.evaluator.members import Members, each
from lineage.analysis.evaluator.operations import containers
from lineage.analysis.languages.python.interpreter import Interpreter
from lineage.analysis.languages.python.stdlib.system import Environ
from lineage.analysis.libraries.documents import parsed, plain
from lineage.analysis.libraries.open_files import open_file
from lineage.analysis.libraries.parameters import with_keys
from lineage.analysis.libraries.serialised import serialised
from lineage.analysis.text import Text, derived
from lineage.analysis.unknown import Unknown


def _hooked(run: Interpreter, value: JobValue, hook: JobValue) -> Any:
    if isinstance(value, list):
        return [_hooked(run, item, hook) for item in value]
    if isinstance(value, dict):
        return run.call(hook, {key: _hooked(run, item, hook) for key, item in value.items()})
    return value


def json_module(run: Interpreter) -> Members:
    def load(source: JobValue, *, object_hook: JobValue = None, strict: bool = True, **_: object) -> Any:
        found = parsed(run, "JSON", partial(json.loads, strict=bool(strict)), source)
        return _hooked(run, found, object_hook) if object_hook else with_keys(run, found, source)

    def dumps(obj: Any, *, default: Any = None, **options: Any) -> Any:
        if isinstance(obj, Unknown | Model):
            return serialised(run, obj)
        texts: list[Text] = []
        layout = {name: options[name] for name in ("indent", "separators", "sort_keys") if name in options}
        text = json.dumps(plain(run, obj, texts, default), ensure_ascii=False, **layout)
        return native.sized(run, derived(text, texts))

    return {
        **each("load loads", load),
        **each("JSONDecoder JSONEncoder", object),
        "JSONDecodeError": json.JSONDecodeError,
        "decoder": Namespace(run, "json.decoder", json_decoder_module(run)),
        "dump": lambda obj, fp, **options: run.call(run.attribute(fp, "write"), dumps(obj, **options)),
        "dumps": dumps,
    }


def json_decoder_module(run: Interpreter) -> Members:
    return {"JSONDecodeError": json.JSONDecodeError}


def tomllib_module(run: Interpreter) -> Members:
    import tomllib

    def load(source: JobValue, **_: object) -> Any:
        return parsed(run, "TOML", tomllib.loads, source)

    return {**each("load loads", load), "TOMLDecodeError": tomllib.TOMLDecodeError}


def toml_module(run: Interpreter) -> Members:
    loads = tomllib_module(run)["loads"]
    return {"load": lambda f, **_: loads(open_file(run, f) if isinstance(f, str) else f), "loads": loads}


_ASSIGNMENT = re.compile(
    r"""(?m)^[ \t]*(?:export[ \t]+)?([\w.]+)[ \t]*=[ \t]*(?:"([^"]*)"|'([^']*)'|(.*?)(?:[ \t]+#.*|\s*)$)"""
)


def dotenv_module(run: Interpreter) -> Members:
    environ = run.shared(Environ).values

    def parse(text: str) -> dict[str, str]:
        found: dict[str, str] = {}
        for name, *spellings in _ASSIGNMENT.findall(text):
            found[name] = re.sub(
                r"\$\{(\w+)\}", lambda m: run.text({**environ, **found}.get(m[1], "")), "".join(spellings)
            )
        return found

    def values(dotenv_path: JobValue = None, stream: JobValue = None, **_: object) -> Any:
        if not (stream or dotenv_path or run.files.exists(".env")):
            return {}
        return parsed(run, "environment file", parse, stream or open_file(run, dotenv_path or ".env"))

    def load(*args: JobValue, override: bool = False, **kwargs: JobValue) -> bool:
        found = containers.spread(run, values(*args, **kwargs))
        containers.update(run, environ, {key: value for key, value in found.items() if override or key not in environ})
        return bool(found)

    return {"dotenv_values": values, "find_dotenv": lambda *_, **__: "", "load_dotenv": load}
