"""Gets and sets attributes. This is the only way from one value to another, so it bounds what a job can reach."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cache, partial
from typing import TYPE_CHECKING, Any

from lineage.analysis.evaluator import MISSING, OneOf, Option, Partial, Pure, Raised, iteration, native, unwrapped
from lineage.analysis.evaluator.models import Inert, Model, member_of
from lineage.analysis.evaluator.operations import container_methods, containers, iterators, strings, unknown_objects
from lineage.analysis.evaluator.values import Handler, Shallow, without_none
from lineage.analysis.gap_codes import GapCode
from lineage.analysis.languages.python import classes
from lineage.analysis.languages.python.values import Class, Descriptor, Function, Instance, Module, Super
from lineage.analysis.libraries import duck_typing
from lineage.analysis.unknown import Unknown

if TYPE_CHECKING:
    from lineage.analysis.languages.python.interpreter import Interpreter

_ABSENT = object()


def get(run: Interpreter, of: Any, name: str, default: Any = MISSING) -> Any:
    if type(of) is OneOf:
        alternatives = without_none(of) if default is MISSING else of
        return run.branches.each(lambda one: get(run, one, name, default), alternatives)
    if isinstance(of, Unknown):
        if isinstance(known := run.branches.known(of), str):
            return get(run, known, name, default)
        if (guessed := duck_typing.recognise(run, of, name)) is not MISSING:
            return get(run, guessed, name, default)
        if (".", name) not in of.derived:
            if (part := of.settings.attribute(of, name) or of.parts.attribute(of, name)) is None:
                part = of.like(label=f"{of.label}.{name}"[-100:] if of.label != "unknown" else name).within(of)
            of.derived[".", name] = part
        return run.hinted(of.derived[".", name])
    found = classes.type_of(run, of) if name == "__class__" else _find(run, of, name)
    if type(found) is OneOf and any(value is MISSING for value, _ in found.options):  # it is set on some ways only
        options = (Option(default if value is MISSING else value, assumed) for value, assumed in found.options)
        return run.branches.join(option for option in options if option.value is not MISSING)
    if found is not MISSING:
        return found
    if isinstance(of, Model):
        if default is not MISSING and not of.carries():
            return default
        return run.unmodelled_name(f"{of.describe()}.{name}", name, of.carries())
    if default is not MISSING:
        return default
    if of is None:
        why = run.unknown("a value that the job expects is not set", GapCode.MISSING_INPUT, label=name)
    else:
        why = run.unknown(f"the attribute `{name}` is not known", GapCode.NOT_MODELLED, name, label=name)
    why.carried = run.data_in(of)
    return run.fail(AttributeError(name), why)


def _find(run: Interpreter, of: Any, name: str) -> Any:
    if isinstance(of, Model):
        return _of_model(run, of, name)
    if isinstance(of, str):
        return strings.method(run, of, name) or _of_native(run, of, name)
    match of:
        case Instance():
            return _of_instance(run, of, name)
        case Class():
            return _of_class(run, of, name)
        case Module():
            if name == "__dict__":
                return of.names
            return of.names[name] if name in of.names else run.importer.submodule(of, name)
        case Function():
            return of.attributes if name == "__dict__" else of.attributes.get(name, MISSING)
        case Partial():
            own = {"func": of.function, "args": of.args, "keywords": of.kwargs, **of.attributes}
            return own[name] if name in own else _find(run, of.function, name)
        case Super():
            return classes.inherited(run, of, name)
        case Descriptor(kind="property") if name == "setter":
            return lambda setter: Descriptor("property", of.function, setter)
        case Descriptor(kind="property") if name == "deleter":
            return lambda _: of
        case Descriptor():
            return of.function if name in ("__func__", "fget") else _find(run, of.function, name)
        case BaseException():
            return of.args if name == "args" else run.unknown("it is a detail of an exception", label=name)
    if of is object and name in ("__setattr__", "__getattribute__"):
        return Shallow(partial(_store, run) if name == "__setattr__" else partial(_of_instance, run, fall_back=False))
    if isinstance(of, type) and name in ("__new__", "__init__"):
        return Shallow(partial(classes.create if name == "__new__" else classes.inherit, run))
    if name in _OPERATIONS and native.is_safe(of if isinstance(of, type) else type(of)):
        return _unbound(run, name) if isinstance(of, type) else Shallow(partial(_OPERATIONS[name], run, of))
    if callable(of) and name in ("__name__", "__qualname__"):
        return of.name if isinstance(of, Pure) else getattr(of, "__name__", MISSING)
    return container_methods.method(run, of, name) or _of_native(run, of, name)


_OPERATIONS: dict[str, Callable[..., Any]] = {
    "__contains__": lambda run, of, item: run.operate("in", item, of),
    "__delitem__": lambda run, of, key: run.set_item(of, key, MISSING),
    "__getitem__": lambda run, of, key: run.item(of, key),
    "__iter__": iterators.stream,
    "__len__": iterators.length,
    "__next__": iterators.advance,
    "__setitem__": lambda run, of, key, value: run.set_item(of, key, value),
}


def _of_model(run: Interpreter, of: Model, name: str) -> Any:
    if run.patches:
        if own := run.patches.get((id(of), name)):
            return own[1]
        if shared := run.patches.get((id(type(of)), name)):
            return Partial(run, shared[1], (of,)) if isinstance(shared[1], Function) else shared[1]
    return member_of(of, name)


def _of_instance(run: Interpreter, of: Instance, name: str, fall_back: bool = True) -> Any:
    if name in of.attributes:
        otherwise = partial(_of_its_class, run, of, name, False)
        return iteration.if_present(run, of.attributes, name, lambda: of.attributes[name], otherwise)
    return _of_its_class(run, of, name, fall_back)


def _of_its_class(run: Interpreter, of: Instance, name: str, fall_back: bool) -> Any:
    if (member := classes.lookup(of.cls.order, name)) is not MISSING:
        return classes.bind(run, member, of)
    if name == "__dict__":
        return of.attributes
    if of.primitive is not MISSING and (found := get(run, of.primitive, name, _ABSENT)) is not _ABSENT:
        return found
    if name in ("get", "items", "keys", "values") and classes.is_subclass(of.cls, Mapping):
        return get(run, containers.spread(run, of), name)
    if fall_back and (fallback := run.special(of, "__getattr__")):
        try:
            with run.catching(Handler(AttributeError)):
                return run.call(fallback, name)
        except Raised as raised:
            if classes.is_instance(run, raised.value, AttributeError) is False:
                raise
    return _of_unknown_base(run, of.cls, name)


def _of_class(run: Interpreter, of: Class, name: str) -> Any:
    if (member := classes.lookup(of.order, name)) is not MISSING:
        return classes.bind(run, member, of)
    own = {
        "__name__": of.name,
        "__qualname__": of.name,
        "__dict__": of.attributes,
        "__bases__": of.bases,
        "__mro__": tuple(of.order),
        "__subclasses__": lambda: list(of.subclasses),
        "__init__": Shallow(partial(classes.inherit, run)),
        "__new__": Shallow(partial(classes.create, run)),
        "__annotations__": {name: Inert(run) for name in of.annotations},
        "__doc__": None,
        "mro": lambda: list(of.order),
    }
    if name in own:
        return own[name]
    metaclass = classes.lookup(of.order, "__metaclass__")
    if isinstance(metaclass, Class) and (member := classes.lookup(metaclass.order, name)) is not MISSING:
        return Partial(run, member, (of,)) if isinstance(member, Function) else member
    return _of_unknown_base(run, of, name)


def _of_unknown_base(run: Interpreter, of: Class, name: str) -> Any:
    base = next((base for base in of.order if isinstance(base, Unknown)), None)
    return get(run, base, name) if base else MISSING


def put(run: Interpreter, of: Any, name: str, value: Any) -> None:
    """A value of `MISSING` deletes."""
    if type(of) is OneOf:
        run.branches.each(lambda option: put(run, option, name, value), of)
    elif isinstance(of, Model):
        is_own = type(of).on_set_attribute is not Model.on_set_attribute
        setter = of.on_set_attribute if is_own else Shallow(of.on_set_attribute)
        run.call(setter, name, value)
    elif isinstance(of, Instance) and value is not MISSING and (setter := _setter(run, of, name)):
        run.call(setter, value)
    elif isinstance(of, Instance | Class | Function | Partial):
        _store(run, of, name, value)
    elif isinstance(of, Module):
        run.set_item(of.names, name, value)
    elif isinstance(of, Unknown) and value is not MISSING:
        unknown_objects.stored_in(run, of, value)
        run.will_change(of.derived)
        of.derived[".", name] = value


def _setter(run: Interpreter, of: Instance, name: str) -> Any:
    if hook := run.special(of, "__setattr__"):
        return Partial(run, hook, (name,))
    member = classes.lookup(of.cls.order, name)
    hook = member.setter if isinstance(member, Descriptor) else run.special(member, "__set__")
    return hook and Partial(run, hook, (of,))


def _store(run: Interpreter, of: Instance | Class | Function | Partial, name: str, value: Any) -> None:
    if name == "__dict__" and isinstance(unwrapped(value), dict):
        of.attributes = unwrapped(value)
    else:
        run.set_item(of.attributes, name, value)


@cache
def _names(kind: type) -> frozenset[str]:
    return frozenset(dir(kind))


def _of_native(run: Interpreter, of: Any, name: str) -> Any:
    """A public attribute of a listed type or of its instance."""
    kind = of if isinstance(of, type) else str if isinstance(of, str) else type(of)
    if name == "__name__" and of is kind:
        return kind.__name__
    if (kind, name) in run.importer.overrides:
        return run.importer.overrides[kind, name]
    is_private = name.startswith("_") and name not in ("_asdict", "_replace")
    if is_private or not native.is_safe(kind) or name not in _names(kind):
        return MISSING
    found = getattr(of, name)
    if of is kind and callable(found) and not hasattr(found, "__self__"):
        return _unbound(run, name)
    return Pure(run, found, of) if callable(found) else run.with_origins(found, run.texts_of(of))


def _unbound(run: Interpreter, name: str) -> Descriptor:
    """A method taken from its type, such as `str.lower`. It is never the real one, which may not be safe."""
    return Descriptor("method", lambda of, *a, **k: run.call(run.attribute(unwrapped(of), name), *a, **k))
