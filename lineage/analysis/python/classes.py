"""The job's own classes: defining them, finding their members, making instances, and `isinstance`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from lineage.analysis.python import native
from lineage.analysis.python.models import Model, ModelClass
from lineage.analysis.python.values import (
    MISSING,
    Class,
    Descriptor,
    Function,
    Instance,
    OneOf,
    Partial,
    Super,
    unwrapped,
)
from lineage.analysis.unknown import Unknown

if TYPE_CHECKING:
    from lineage.analysis.python.interpreter import Interpreter


def declare(run: Interpreter, name: str, bases: Sequence[Any], members: dict[str, Any]) -> Class:
    cls = Class(run, name, tuple(bases), members)
    cls.order = [
        cls,
        *_linearised([[*base.order] if isinstance(base, Class) else [base] for base in bases] + [[*bases]]),
    ]
    for base in bases:
        if isinstance(base, Class):
            base.subclasses.append(cls)
    return cls


def announce(run: Interpreter, cls: Class, options: dict[str, Any]) -> None:
    """Tells a new class's bases and metaclass of it. `options` are the keywords of the class statement."""
    for base in cls.order:
        if isinstance(base, Model):
            base.on_subclass(cls)
    metaclass = options.pop("metaclass", None)
    if isinstance(metaclass, Class):
        cls.attributes["__metaclass__"] = metaclass
    if (hook := lookup(cls.order[1:], "__init_subclass__")) is not MISSING:
        run.call(hook.function if isinstance(hook, Descriptor) else hook, cls, **options)
    metaclass = lookup(cls.order, "__metaclass__")
    if isinstance(metaclass, Class) and (hook := lookup(metaclass.order, "__init__")) is not MISSING:
        run.call(hook, cls, cls.name, cls.bases, cls.attributes)


def lookup(order: Sequence[Any], name: str) -> Any:
    for cls in order:
        if type(cls) is Class and name in cls.attributes:
            return cls.attributes[name]
    return MISSING


def bind(run: Interpreter, member: Any, of: Instance | Class) -> Any:
    """A class's member, as it is when reached through an instance or the class."""
    if isinstance(member, Descriptor):
        if member.kind == "staticmethod":
            return member.function
        if member.kind == "classmethod":
            return Partial(run, member.function, (of.cls if isinstance(of, Instance) else of,))
        if isinstance(of, Class):
            return member
        return run.call(member.function, of) if member.kind == "property" else Partial(run, member, (of,))
    if getter := run.special(member, "__get__"):
        return run.call(getter, *((of, of.cls) if isinstance(of, Instance) else (None, of)))
    return Partial(run, member, (of,)) if isinstance(member, Function) and isinstance(of, Instance) else member


def blank(run: Interpreter, cls: Class) -> Instance:
    return Instance(run, cls, run.heap.born({}))


def instantiate(run: Interpreter, cls: Class, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    if "__call__" in cls.meta:
        return cls.meta["__call__"](*args, **kwargs)
    new, initialiser = lookup(cls.order, "__new__"), lookup(cls.order, "__init__")
    instance = run.call(bind(run, new, cls), cls, *args, **kwargs) if new is not MISSING else blank(run, cls)
    if not isinstance(instance, Instance):
        return instance
    if instance.primitive is MISSING and (initialiser is MISSING or dict in cls.order or list in cls.order):
        inherit(run, instance, *((args, kwargs) if initialiser is MISSING else ((), {})))
    if initialiser is not MISSING:
        run.call(bind(run, initialiser, instance), *args, **kwargs)
    return instance


def inherit(run: Interpreter, instance: Instance, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
    """The `__init__` of a base that is not the job's own."""
    for base in instance.cls.order:
        if isinstance(base, ModelClass) or (isinstance(base, type) and base not in (object, type)):
            instance.primitive = run.call(base, *args, **kwargs)
            return
        if isinstance(base, Unknown):
            instance.primitive = run.unmodelled(base.label, (args, kwargs), base)
            return


def inherited(run: Interpreter, of: Super, name: str) -> Any:
    order = (of.of.cls if isinstance(of.of, Instance) else of.of).order
    found = lookup(order[order.index(of.after) + 1 :] if of.after in order else (), name)
    if found is not MISSING:
        return bind(run, found, of.of)
    instance = of.of
    if name == "__new__":
        return lambda cls, *_, **__: blank(run, cls)
    if name == "__init__" and isinstance(instance, Instance):
        return lambda *args, **kwargs: inherit(run, instance, args, kwargs)
    if unwrapped(instance) is not instance:
        return run.attribute(unwrapped(instance), name, None) or MISSING
    return (lambda *_, **__: None) if name.startswith("__") else MISSING


def type_of(run: Interpreter, value: Any) -> Any:
    if isinstance(value, Instance):
        return value.cls
    if isinstance(value, Model):
        return ModelClass(run, type(value))
    if isinstance(value, Class):
        return type if (metaclass := lookup(value.order, "__metaclass__")) is MISSING else metaclass
    if value is None or isinstance(value, BaseException) or native.is_safe(type(value)):
        return str if isinstance(value, str) else type(value)
    return value.derived.setdefault("type", value.like()) if isinstance(value, Unknown) else run.unknown_of(value)


def is_instance(run: Interpreter, value: Any, kinds: Any) -> Any:
    """A bool, or `Unknown`."""
    if type(value) is OneOf:
        return run.branches.each(lambda option: is_instance(run, option, kinds), value)
    if isinstance(value, Unknown):
        return value.derived.setdefault(("isinstance", id(kinds)), value.like())
    if isinstance(kinds, tuple):
        answers = [is_instance(run, value, kind) for kind in kinds]
        return True in answers or next((answer for answer in answers if answer is not False), False)
    if isinstance(value, Instance):
        return is_subclass(value.cls, kinds) or (
            value.primitive is not MISSING and is_instance(run, value.primitive, kinds)
        )
    if isinstance(kinds, ModelClass):
        return isinstance(value, kinds.model)
    if isinstance(kinds, type):
        return isinstance(value, Class | ModelClass | type) if kinds is type else isinstance(value, kinds)
    if isinstance(kinds, Class) or value is None or native.is_safe(type(value)) or isinstance(value, BaseException):
        return False
    return run.unknown_of(kinds)


def is_subclass(cls: Any, kinds: Any) -> bool:
    if isinstance(kinds, tuple):
        return any(is_subclass(cls, kind) for kind in kinds)
    order = cls.order if isinstance(cls, Class) else [cls]
    real = isinstance(kinds, type)
    return kinds is object or any(
        base is kinds or (real and isinstance(base, type) and issubclass(base, kinds)) for base in order
    )


def _linearised(lists: list[list[Any]]) -> list[Any]:
    """Python's C3 order of bases."""
    order = []
    while lists := [remaining for remaining in lists if remaining]:
        heads = (remaining[0] for remaining in lists)
        head = next((h for h in heads if not any(h is later for rest in lists for later in rest[1:])), lists[0][0])
        order.append(head)
        lists = [[base for base in remaining if base is not head] for remaining in lists]
    return order
