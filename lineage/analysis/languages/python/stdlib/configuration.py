"""The formats of configuration. Each string that is read keeps its place in its file."""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from functools import partial
from typing import Any

from lineage.analysis.evaluator import native
from lineage.analysis.evaluator.models import Model, Namespace
from lineage.analysis.evaluator.values import Instance, OneOf, Raised, unwrapped
from lineage.analysis.languages.python import containers
from lineage.analysis.languages.python.interpreter import Interpreter
from lineage.analysis.languages.python.stdlib.members import each, nothing
from lineage.analysis.languages.python.stdlib.system import Environ
from lineage.analysis.libraries.open_files import open_file, text_of
from lineage.analysis.report import Cause
from lineage.analysis.text import Text, derived, mark_record
from lineage.analysis.unknown import Unknown, has_hole


def parsed(run: Interpreter, kind: str, parse: Callable[[str], Any], source: Any) -> Any:
    """Parses text, bytes or an open file."""

    def one(text: Any) -> Any:
        if isinstance(text, Model):
            return run.unknown(f"the {kind} that is read is data", Cause.RUNTIME, carried=text.carries())
        if not isinstance(text, str):
            return run.unknown_of(text)
        try:
            return _marked(native.adopted(run, parse(str(text).removeprefix("\ufeff")), native.texts_of(run, (text,))))
        except (Raised, MemoryError):
            raise
        except RecursionError:
            return run.unknown(f"the {kind} nests deeper than the limit of the analysis", Cause.LIMIT)
        except Exception as error:
            if has_hole(text):
                return run.unknown_of(text)
            return run.fail(error, run.unknown(f"a text that the job reads is not valid {kind}", Cause.UNREADABLE))

    return run.branches.each(one, text_of(run, source))


def _marked(document: Any) -> Any:
    """A list of mappings with the same keys is a table. Any other keys may be data themselves."""
    if type(document) is list and all(type(item) is dict and item.keys() == document[0].keys() for item in document):
        for record in document:
            mark_record(record)
    return document


def plain(run: Interpreter, value: Any, texts: list[Text], default: Any = None) -> Any:
    """Data that a real writer can take, with a hole for all else. Its strings are added to `texts`."""
    run.step()
    value = unwrapped(value)
    if isinstance(value, dict):
        return {plain(run, key, texts): plain(run, item, texts, default) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(run, item, texts, default) for item in value]
    if value is None or isinstance(value, int | float):
        texts += native.texts_of(run, (value,))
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


def yaml_module(run: Interpreter) -> Namespace:
    """Whichever loader the job names, the safe one reads. A tag that it does not know gives an unknown."""
    import yaml

    class Loader(yaml.SafeLoader):
        pass

    def tagged(_: Any, node: Any) -> Any:
        return run.unknown(f"the YAML tag {node.tag} is not followed", label="tag")

    def add_constructor(tag: str, constructor: Any, *_: Any, **__: Any) -> None:
        def construct(loader: Any, node: Any) -> Any:
            kinds = {
                kind: partial(getattr(loader, f"construct_{kind}"), node, *[True] * (kind != "scalar"))
                for kind in ("mapping", "scalar", "sequence")
            }
            ours = Namespace(
                run,
                "Loader",
                {f"construct_{kind}": (lambda *_, make=make, **__: make()) for kind, make in kinds.items()},
            )
            return run.call(
                constructor, ours, Namespace(run, "Node", {"value": node.value} if isinstance(node.value, str) else {})
            )

        Loader.add_constructor(str(tag), construct)

    def dump(data: Any, stream: Any = None, **_: Any) -> Any:
        texts: list[Text] = []
        text = derived(yaml.safe_dump(plain(run, data, texts), allow_unicode=True), texts)
        return run.call(run.attribute(stream, "write"), text) if stream else text

    def load(stream: Any, *_: Any, **__: Any) -> Any:
        return parsed(run, "YAML", lambda text: yaml.load(text, Loader), stream)

    def load_all(stream: Any, *_: Any, **__: Any) -> Any:
        return parsed(run, "YAML", lambda text: list(yaml.load_all(text, Loader)), stream)

    Loader.add_constructor(None, tagged)  # type: ignore[arg-type,unused-ignore]
    loader = Namespace(run, "Loader", {"add_constructor": add_constructor, "add_implicit_resolver": nothing})
    members = {
        **each("BaseLoader CLoader CSafeLoader Dumper FullLoader Loader SafeDumper SafeLoader UnsafeLoader", loader),
        **each("full_load load safe_load unsafe_load", load),
        **each("full_load_all load_all safe_load_all", load_all),
        **each("dump safe_dump", dump),
        **loader.members,
        "YAMLError": yaml.YAMLError,
    }
    return Namespace(run, "yaml", members)


def yaml_loader_module(run: Interpreter) -> Any:
    return run.importer.library("yaml")


def tomllib_module(run: Interpreter) -> Namespace:
    import tomllib

    def load(source: Any, **_: Any) -> Any:
        return parsed(run, "TOML", tomllib.loads, source)

    return Namespace(run, "tomllib", {**each("load loads", load), "TOMLDecodeError": tomllib.TOMLDecodeError})


tomli_module = tomllib_module


def toml_module(run: Interpreter) -> Namespace:
    loads = tomllib_module(run).members["loads"]
    members = {"load": lambda f, **_: loads(open_file(run, f) if isinstance(f, str) else f), "loads": loads}
    return Namespace(run, "toml", members)


_ASSIGNMENT = re.compile(
    r"""(?m)^[ \t]*(?:export[ \t]+)?([\w.]+)[ \t]*=[ \t]*(?:"([^"]*)"|'([^']*)'|(.*?)(?:[ \t]+#.*|\s*)$)"""
)


def dotenv_module(run: Interpreter) -> Namespace:
    environ = run.shared(Environ).values

    def parse(text: str) -> dict[str, str]:
        found: dict[str, str] = {}
        for name, *spellings in _ASSIGNMENT.findall(text):
            found[name] = re.sub(
                r"\$\{(\w+)\}", lambda m: run.text({**environ, **found}.get(m[1], "")), "".join(spellings)
            )
        return found

    def values(dotenv_path: Any = None, stream: Any = None, **_: Any) -> Any:
        if not (stream or dotenv_path or run.files.exists(".env")):
            return {}
        return parsed(run, "environment file", parse, stream or open_file(run, dotenv_path or ".env"))

    def load(*args: Any, override: bool = False, **kwargs: Any) -> bool:
        found = containers.spread(run, values(*args, **kwargs))
        containers.update(run, environ, {key: value for key, value in found.items() if override or key not in environ})
        return bool(found)

    members = {"dotenv_values": values, "find_dotenv": lambda *_, **__: "", "load_dotenv": load}
    return Namespace(run, "dotenv", members)
