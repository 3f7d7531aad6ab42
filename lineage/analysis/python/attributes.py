"""Getting and setting attributes. This is the only way from one value to another, so it bounds what a job can reach."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from lineage.analysis.python import classes, containers, native, strings
from lineage.analysis.python.models import Model, exposes
from lineage.analysis.python.values import (
    MISSING,
    Class,
    Descriptor,
    Function,
    Instance,
    Module,
    OneOf,
    Partial,
    Raised,
    Super,
)
from lineage.analysis.unknown import Unknown

if TYPE_CHECKING:
    from lineage.analysis.python.interpreter import Interpreter


def get(run: Interpreter, of: Any, name: str, default: Any = MISSING) -> Any:
    if type(of) is OneOf:
        # An option of None would have raised, so the job has ruled it out in a way that we did not follow.
        options = [option for option in of.options if option.value is not None or default is not MISSING]
        return run.branches.each(lambda option: get(run, option, name, default), OneOf(options))
    if isinstance(of, Unknown):
        if (guessed := run.guess(run, of, name)) is not MISSING:
            return get(run, guessed, name, default)
        return of.derived.setdefault(name, of.like(label=f"{of.label}.{name}" if of.label != "unknown" else name))
    found = _find(run, of, name)
    if found is not MISSING:
        return found
    if isinstance(of, Model):
        if default is not MISSING and not of.carries():
            return default
        return run.unknown(f"`{of.describe()}.{name}` is not modelled", label=name, carried=of.carries())
    if default is not MISSING:
        return default
    return run.fail(AttributeError(name), run.unknown(f"the attribute `{name}` is not known", label=name))


def _find(run: Interpreter, of: Any, name: str) -> Any:
    if isinstance(of, Model):
        return _of_model(run, of, name)
    if isinstance(of, str):
        return strings.method(run, of, name) or native.attribute(run, of, name)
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
            return {"func": of.function, "args": of.args, "keywords": of.kwargs}.get(name) or _find(
                run, of.function, name
            )
        case Super():
            return classes.inherited(run, of, name)
        case Descriptor(kind="property") if name == "setter":
            return lambda setter: Descriptor("property", of.function, setter)
        case BaseException():
            return of.args if name == "args" else run.unknown("it is a detail of an exception", label=name)
    if of is str and name in ("format", "format_map", "join", "replace"):
        return lambda receiver, *args, **kwargs: run.call(get(run, receiver, name), *args, **kwargs)
    if of is object and name in ("__setattr__", "__new__"):
        return _store if name == "__setattr__" else lambda cls, *_, **__: classes.blank(run, cls)
    if callable(of) and name == "__name__":
        return of.name if isinstance(of, native.Pure) else getattr(of, "__name__", MISSING)
    return containers.method(run, of, name) or native.attribute(run, of, name)


def _of_model(run: Interpreter, of: Model, name: str) -> Any:
    if run.patches:
        if own := run.patches.get((id(of), name)):
            return own[1]
        if shared := run.patches.get((id(type(of)), name)):
            return Partial(run, shared[1], (of,)) if isinstance(shared[1], Function) else shared[1]
    try:
        return getattr(of, name) if exposes(type(of), name) else of.on_attribute(name)
    except (Raised, MemoryError, RecursionError):
        raise
    except Exception as error:
        run.mishaps.append(f"{of.describe()}.{name}: {error!r}")
        return MISSING


def _of_instance(run: Interpreter, of: Instance, name: str) -> Any:
    if name in of.attributes:
        return of.attributes[name]
    if (member := classes.lookup(of.cls.order, name)) is not MISSING:
        return classes.bind(run, member, of)
    if name in ("__class__", "__dict__"):
        return of.cls if name == "__class__" else of.attributes
    if of.primitive is not MISSING and (found := get(run, of.primitive, name, None)) is not None:
        return found
    if fallback := run.special(of, "__getattr__"):
        return run.call(fallback, name)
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
        "__init__": lambda *_, **__: None,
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
    """With `MISSING` for `del`."""
    if type(of) is OneOf:
        run.branches.each(lambda option: put(run, option, name, value), of)
    elif isinstance(of, Model):
        run.call(of.on_set_attribute, name, value)
    elif (
        isinstance(of, Instance)
        and isinstance(member := classes.lookup(of.cls.order, name), Descriptor)
        and member.setter
    ):
        run.call(member.setter, of, value)
    elif isinstance(of, Instance | Class | Function):
        _store(of, name, value)
    elif isinstance(of, Module):
        run.heap.touch(of.names)
        of.names[name] = value


def _store(of: Instance | Class | Function, name: str, value: Any) -> None:
    of.run.heap.touch(of.attributes)
    if value is MISSING:
        of.attributes.pop(name, None)
    else:
        of.attributes[name] = value
