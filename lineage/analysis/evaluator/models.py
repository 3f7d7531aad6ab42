"""Defines the base classes of library models, which stand for a library's objects and modules."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from functools import cache
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeVar

from lineage.analysis.evaluator.values import MISSING, JobValue, Partial, Raised
from lineage.analysis.frames.values import Sides
from lineage.analysis.gap_codes import GapCode

if TYPE_CHECKING:
    from lineage.analysis.evaluator.interface import Evaluator

M = TypeVar("M", bound="Model")


class Declined(Exception):
    """A model cannot use a call's arguments, so the call counts as not modelled."""


class Model:
    """An object of a library.

    A job sees the public methods, properties and constants that a subclass defines, under the library's own names.
    It sees neither instance attributes nor anything defined here. A method gets the job's arguments as they are,
    except that it is called once for each option of a `OneOf`. It raises `Declined` for arguments that it cannot use.
    It need not check for what `calls` does: a call that does not fit its signature, and an argument that is `None`
    or unknown. Any other error but `Raised` is a fault of the analyser's.
    """

    takes_alternatives: ClassVar[bool] = False
    """Its methods get a `OneOf` as it is."""
    takes_containers: ClassVar[bool] = False
    """Its methods work on the job's containers and instances themselves, and leave the alternatives inside those be."""
    takes_cells: ClassVar[bool] = False
    """Its arguments are values of a row, and never names."""
    is_method: ClassVar[bool] = False
    """As a member of a class of the job's, it is called with the instance first."""

    def __init__(self, run: Evaluator) -> None:
        self.run = run

    def on_attribute(self, name: str) -> Any:
        """Gives the attribute for a name that the class does not define."""
        return MISSING

    def on_set_attribute(self, name: str, value: JobValue) -> None:
        self.run.shared(patches)[id(self), name] = self, value

    def on_item(self, key: JobValue) -> Any:
        return MISSING

    def on_set_item(self, key: JobValue, value: JobValue) -> None:
        """A value of `MISSING` deletes the item."""

    def on_operator(self, symbol: str, other: JobValue, reflected: bool) -> Any:
        """`+`, `==`, `in` (reflected, on the container) and so on. For `~` and `neg`, `other` is `MISSING`."""
        return MISSING

    def on_iterate(self) -> Any:
        """A list, or `Unknown`. It gives the length too."""
        return MISSING

    def on_truth(self) -> Any:
        return True

    def on_none(self) -> Any:
        """Whether a run may have `None` in its place: `False`, or `Unknown`."""
        return False

    def on_length(self) -> Any:
        """What `len` gives, if that is not the number of its items."""
        return MISSING

    def on_cells(self, change: Callable[[Any], Any]) -> Any:
        """Of a row: the same with each of its values put through a function."""
        return self

    def on_frame(self, change: Callable[[Any], Any]) -> Any:
        """Of a dataframe: one of the same kind, whose frame has gone through a function."""
        return MISSING

    def on_text(self) -> Any:
        """What `str` gives."""
        return MISSING

    def on_with(self, body: Callable[[Any], None]) -> None:
        """Runs the body of a `with`, handing it the value for `as`."""
        body(self)

    def on_merge(self, other: Self, sides: Sides) -> Self | None:
        """One object that stands for both, after a branch."""
        return None

    def on_instance_test(self, value: JobValue) -> Any:
        """What `isinstance(value, self)` gives, if this stands for a class."""
        return MISSING

    def on_inherit(self) -> Mapping[str, Callable[..., Any]]:
        """The class methods that a class of the job's gets by having this among its bases."""
        return {}

    def on_extend(self, instance: JobValue) -> None:
        """This object has become the base of an instance of a class of the job's."""

    def on_star_import(self) -> Iterable[str]:
        kind: type = type(self)
        return _exposed_names(kind)

    def carries(self) -> tuple[Any, ...]:
        """The frames, or the session, that unmodelled code gets hold of when it is handed this."""
        return ()

    def holds(self) -> Iterable[Any]:
        """The job's own values that are inside it."""
        return ()

    def describe(self) -> str:
        return type(self).__name__


class Mutable(Model):
    """A model with state. It changes only through `change`, and then undecided branches restore and merge it."""

    def __init__(self, run: Evaluator) -> None:
        super().__init__(run)
        run.new_collection(vars(self))

    def change(self, **attributes: object) -> Self:
        self.run.will_change(vars(self))
        vars(self).update(attributes)
        return self


class Namespace(Model):
    """A module, or any object that is only a set of names."""

    def __init__(self, run: Evaluator, name: str, members: Mapping[str, Any] | None = None) -> None:
        super().__init__(run)
        self.name, self.members = name, members or {}

    def on_attribute(self, name: str) -> Any:
        found = self.members.get(name, MISSING)
        return self.run.library(f"{self.name}.{name}") if found is MISSING else found

    def on_star_import(self) -> Iterable[str]:
        return [*self.members, *super().on_star_import()]

    def describe(self) -> str:
        return self.name


class ModelClass(Model):
    """The class of a model, as a job names it: to call, to test with `isinstance`, or for its static members."""

    def __init__(
        self,
        run: Evaluator,
        model: type[Model],
        construct: Callable[..., Any] | None = None,
        members: Mapping[str, Any] | None = None,
    ) -> None:
        super().__init__(run)
        self.model, self.construct, self.members = model, construct, members or {}
        run.shared(model_classes).setdefault(model, self)

    def __call__(self, *args: JobValue, **kwargs: JobValue) -> Any:
        return self.construct(*args, **kwargs) if self.construct else self.model(self.run, *args, **kwargs)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ModelClass) and self.model is other.model

    def __hash__(self) -> int:
        return hash(self.model)

    def on_attribute(self, name: str) -> Any:
        if name in self.members:
            return self.members[name]
        if name == "__name__":
            return self.describe()
        return Partial(self.run, self._unbound, (name,)) if exposes(self.model, name) else MISSING

    def on_set_attribute(self, name: str, value: JobValue) -> None:
        self.run.shared(patches)[id(self.model), name] = self.model, value

    def describe(self) -> str:
        return self.model.__name__

    def _unbound(self, name: str, receiver: JobValue, *args: JobValue, **kwargs: JobValue) -> Any:
        return self.run.call(self.run.attribute(receiver, name), *args, **kwargs)


class Inert(Model):
    """Something with no bearing on lineage, such as a logger. All its attributes and results are inert too."""

    takes_alternatives = True

    def __call__(self, *_: object, **__: object) -> Self:
        return self

    def on_attribute(self, name: str) -> Any:
        return self

    def on_item(self, key: JobValue) -> Any:
        return self

    def on_operator(self, symbol: str, other: JobValue, reflected: bool) -> Any:
        return self if symbol == "|" else MISSING

    def on_truth(self) -> Any:
        return self.run.unknown("it depends on the state of the running job", GapCode.RUN_VALUE)

    def on_merge(self, other: Self, sides: Sides) -> Self:
        return self

    def on_set_attribute(self, name: str, value: JobValue) -> None:
        pass


def itself(model: M, *_: object, **__: object) -> M:
    """A method that changes nothing for lineage and gives its own object, as in a chain of calls."""
    return model


def nothing(*_: object, **__: object) -> None:
    """A function or method whose effect has no bearing on lineage."""


def member_of(of: Model, name: str) -> Any:
    """What a job gets for a name on a model, or `MISSING`."""
    try:
        return getattr(of, name) if exposes(type(of), name) else of.on_attribute(name)
    except (Raised, MemoryError, RecursionError):
        raise
    except Declined:
        return MISSING
    except Exception as error:
        of.run.workspace.fault(error, of.run.span)
        return MISSING


def exposes(model: type[Model], name: str) -> bool:
    return not name.startswith(("_", "on_")) and hasattr(model, name) and not hasattr(Mutable, name)


@cache
def _exposed_names(model: type[Model]) -> list[str]:
    return [name for name in dir(model) if exposes(model, name)]


@cache
def exception_type(name: str, base: type[BaseException] = Exception) -> type[BaseException]:
    """A library's exception, for jobs to raise and catch."""
    return type(name, (base,), {})


def patches(_: Evaluator) -> dict[tuple[int, str], tuple[Any, Any]]:
    """The attributes that the job has set on a model or its class, by the owner's id and the name."""
    return {}


def model_classes(_: Evaluator) -> dict[type, Model]:
    """What the job gets when it asks for a model's type."""
    return {}
