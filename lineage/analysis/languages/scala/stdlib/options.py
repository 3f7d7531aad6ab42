"""Models `Option`, `Try`, `Either` and Java's `Optional`. Each is a box that is either full or not."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial
from typing import TYPE_CHECKING, Any, Self

from lineage.analysis.evaluator import MISSING, JobValue, Option, exception_type
from lineage.analysis.evaluator.attempts import Clause
from lineage.analysis.evaluator.members import Members, each
from lineage.analysis.frames.values import Sides
from lineage.analysis.gap_codes import GapCode
from lineage.analysis.languages.scala import control
from lineage.analysis.languages.scala.library import Object, Packages, ScalaModel, as_given, by_name
from lineage.analysis.languages.scala.patterns import Maybe
from lineage.analysis.languages.scala.values import Deferred, Type
from lineage.analysis.text import note_names
from lineage.analysis.unknown import Unknown

if TYPE_CHECKING:
    from lineage.analysis.languages.scala.interpreter import Interpreter

Thunk = Callable[[], Any]
_FAMILIES = {
    "Some": "Option",
    "None": "Option",
    "Success": "Try",
    "Failure": "Try",
    "Right": "Either",
    "Left": "Either",
}
_FULL = ("Some", "Success", "Right")


class Box(ScalaModel):
    takes_alternatives = True

    def __init__(self, run: Interpreter, kind: str, content: Any = None) -> None:
        super().__init__(run)
        self.kind, self.content, self.is_empty = kind, content, kind not in _FULL
        vars(self)["type_names"] = (kind, _FAMILIES[kind])

    def get(self) -> Any:
        if self.kind == "Failure":
            self.run.throw(self.content)
        return self.run.fail(exception_type("NoSuchElementException")()) if self.is_empty else self.content

    head = get

    def value(self) -> Any:
        return self.content

    exception = value

    def isEmpty(self) -> bool:
        return self.is_empty

    isFailure = isLeft = isEmpty

    def isDefined(self) -> bool:
        return not self.is_empty

    isPresent = isRight = isSuccess = nonEmpty = isDefined

    def size(self) -> int:
        return int(not self.is_empty)

    @by_name
    def getOrElse(self, default: Thunk) -> Any:
        return default() if self.is_empty else self.content

    @by_name
    def orElse(self, other: Thunk) -> Any:
        return other() if self.is_empty else self

    def orNull(self) -> Any:
        return None if self.is_empty else self.content

    def map(self, function: JobValue) -> Any:
        return self.flatMap(as_given(lambda value: Box(self.run, self.kind, self.run.call(function, value))))

    def flatMap(self, function: JobValue) -> Any:
        if self.is_empty:
            return self
        call = partial(self.run.call, function, self.content)
        return _catching(self.run, call) if self.kind == "Success" else call()

    def flatten(self) -> Any:
        return self if self.is_empty else self.content

    def foreach(self, function: JobValue) -> None:
        if not self.is_empty:
            self.run.call(function, self.content)

    def exists(self, test: JobValue) -> Any:
        return not self.is_empty and self.run.call(test, self.content)

    def forall(self, test: JobValue) -> Any:
        return self.is_empty or self.run.call(test, self.content)

    def contains(self, value: JobValue) -> Any:
        return not self.is_empty and self.run.operate("==", self.content, value)

    def filter(self, test: JobValue) -> Any:
        return self._kept(partial(self.exists, test))

    find = withFilter = filter

    def filterNot(self, test: JobValue) -> Any:
        return self._kept(lambda: self.run.negation(self.forall(test)))

    def collect(self, function: JobValue) -> Any:
        return self.run.send(self.toList(), "collectFirst", function)

    @by_name
    def fold(self, empty: Thunk, full: Thunk | None = None) -> Any:
        if full:
            return self.run.call((empty if self.is_empty else full)(), self.content)
        return lambda function: empty() if self.is_empty else self.run.call(function, self.content)

    def recover(self, function: JobValue) -> Any:
        return self._recovered(function, partial(Box, self.run, "Success"))

    def recoverWith(self, function: JobValue) -> Any:
        return self._recovered(function, lambda result: result)

    def toOption(self) -> Box:
        return none(self.run) if self.is_empty else some(self.run, self.content)

    def toEither(self) -> Box:
        return Box(self.run, "Left" if self.is_empty else "Right", self.content)

    def toTry(self) -> Box:
        return Box(self.run, "Failure" if self.is_empty else "Success", self.content)

    @by_name
    def toRight(self, left: Thunk) -> Box:
        return Box(self.run, "Left", left()) if self.is_empty else self.toEither()

    @by_name
    def toLeft(self, right: Thunk) -> Box:
        return Box(self.run, "Right", right()) if self.is_empty else Box(self.run, "Left", self.content)

    def swap(self) -> Box:
        return Box(self.run, "Right" if self.is_empty else "Left", self.content)

    def right(self) -> Box:
        return self

    def left(self) -> Any:
        run, swapped = self.run, self.swap()
        own = {name: getattr(swapped, name) for name in ("exists", "foreach", "get", "getOrElse", "toOption")}
        return Object(run, "LeftProjection", {**own, "map": lambda f: run.send(swapped.map(f), "swap")})

    def failed(self) -> Box:
        return self.swap().toTry()

    def merge(self) -> Any:
        return self.content

    def toList(self) -> list[Any]:
        return self.run.new_collection([] if self.is_empty else [self.content])

    on_iterate = toList

    def on_attribute(self, name: str) -> Any:
        """An option is also a collection."""
        return self.run.method(self.toList(), name)

    def on_operator(self, symbol: str, other: JobValue, reflected: bool) -> Any:
        if symbol != "==":
            return MISSING
        if isinstance(other, Unknown):
            return (
                self.run.operate("is", other, None)
                if self.kind == "None"
                else self.run.operate("==", other, self.content)
            )
        return (
            isinstance(other, Box) and other.kind == self.kind and self.run.operate("==", self.content, other.content)
        )

    def on_cells(self, change: Callable[[Any], Any]) -> Box:
        return type(self)(self.run, self.kind, change(self.content))

    def on_merge(self, other: Self, sides: Sides) -> Box | None:
        if other.kind != self.kind:
            return None
        return type(self)(
            self.run, self.kind, self.run.branches.join(map(Option, (self.content, other.content), sides))
        )

    def on_text(self) -> Any:
        return self.kind if self.kind == "None" else self.run.send([self.content], "mkString", f"{self.kind}(", "", ")")

    def holds(self) -> Iterable[Any]:
        return (self.content,)

    def describe(self) -> str:
        return self.kind

    def _kept(self, test: Thunk) -> Any:
        dropped = (
            self if self.is_empty else none(self.run) if self.kind == "Some" else Box(self.run, "Failure", Exception())
        )
        return self.run.choose(test, lambda: self, lambda: dropped)

    def _recovered(self, function: Any, then: Callable[[Any], Any]) -> Any:
        if not self.is_empty:
            return self
        run = self.run
        return _catching(run, lambda: run.match(self.content, function.node.cases, function.scope, lambda: self, then))


class JavaOptional(Box):
    """Unlike an `Option`, it is empty where `map` gives null, and its `orElse` takes a plain value."""

    def orElse(self, other: JobValue) -> Any:
        return other if self.is_empty else self.content

    def orElseGet(self, supplier: JobValue) -> Any:
        return self.run.call(supplier) if self.is_empty else self.content

    def orElseThrow(self, supplier: JobValue = None) -> Any:
        if self.is_empty and supplier:
            self.run.throw(self.run.call(supplier))
        return self.get()

    def map(self, function: JobValue) -> Any:
        return self if self.is_empty else _of_nullable(self.run, self.run.call(function, self.content))

    def filter(self, test: JobValue) -> Any:
        return self.run.choose(partial(self.exists, test), lambda: self, lambda: JavaOptional(self.run, "None"))

    ifPresent = Box.foreach


def _of_nullable(run: Interpreter, value: Any) -> Any:
    return run.branches.each(lambda box: JavaOptional(run, box.kind, box.content), optional(run, value))


def _java(run: Interpreter) -> Members:
    members = {
        "empty": lambda: JavaOptional(run, "None"),
        "of": as_given(lambda value: JavaOptional(run, "Some", value)),
        "ofNullable": lambda value: _of_nullable(run, value),
    }
    return {"Optional": Object(run, "java.util.Optional", members)}


def some(run: Interpreter, value: Any) -> Box:
    return Box(run, "Some", value)


def none(run: Interpreter) -> Box:
    return run.shared(_none)


def _none(run: Interpreter) -> Box:
    return Box(run, "None")


def optional(run: Interpreter, value: Any) -> Any:
    """`Option(value)`."""
    return run.branches.each(
        lambda one: run.branches.decide(run.operate("is", one, None), lambda: none(run), lambda: some(run, one)), value
    )


def or_null(run: Interpreter, value: Any) -> Any:
    """What an option holds, or `None`. Any other value is given back as it is."""
    if not any(isinstance(one, Box) for one, _ in run.options(value)):
        return value
    return run.branches.each(lambda one: one.orNull() if isinstance(one, Box) else one, value)


def attempt(run: Interpreter, body: Thunk) -> Any:
    """`Try(body)`."""
    return _catching(run, lambda: Box(run, "Success", body()), body.node if isinstance(body, Deferred) else None)


def _catching(run: Interpreter, body: Thunk, node: Any = None) -> Any:
    return control.handled(run, body, [Clause((Type("Any"),), partial(Box, run, "Failure"))], node)


def _unapply(run: Interpreter, kind: str, value: Any) -> Any:
    if not isinstance(value, Unknown):
        return [value.content] if isinstance(value, Box) and value.kind == kind else None
    is_empty = run.operate("is", value, None)
    return Maybe(run, run.negation(is_empty) if kind in _FULL else is_empty, [value])


def _case(run: Interpreter, kind: str) -> Object:
    make = as_given(lambda value: Box(run, kind, value))
    return Object(run, kind, {"apply": make, "unapply": partial(_unapply, run, kind)})


def _scala(run: Interpreter) -> Members:
    def when(test: JobValue) -> Any:
        return by_name(lambda value: run.choose(lambda: test, lambda: some(run, value()), lambda: none(run)))

    option = {"apply": lambda value: optional(run, value), "empty": none(run), "when": when}
    either = {
        "cond": by_name(
            lambda test, right, left: run.choose(
                test, lambda: Box(run, "Right", right()), lambda: Box(run, "Left", left())
            )
        )
    }
    return {
        **{kind: _case(run, kind) for kind in ("Some", "Left", "Right")},
        "Either": Object(run, "Either", either),
        "None": none(run),
        "Option": Object(run, "Option", option),
    }


def _util(run: Interpreter) -> Members:
    @by_name
    def using(resource: Thunk) -> Any:
        return lambda body: attempt(run, lambda: run.call(body, resource()))

    return {
        **{name: run.library(f"scala.{name}") for name in ("Either", "Left", "Right")},
        **{kind: _case(run, kind) for kind in ("Failure", "Success")},
        "Try": Object(run, "Try", {"apply": by_name(lambda body: attempt(run, body))}),
        "Using": Object(run, "Using", {"apply": using, "resource": lambda held: lambda body: run.call(body, held)}),
    }


def _catchers(run: Interpreter) -> Members:
    """`allCatch.opt(body)` is `Try(body).toOption`."""
    views = {"apply": "get", "either": "toEither", "opt": "toOption"}
    own = {name: by_name(lambda body, view=view: run.send(attempt(run, body), view)) for name, view in views.items()}
    catcher = Object(run, "Catch", {**own, "withTry": by_name(lambda body: attempt(run, body))})
    ignoring = by_name(lambda body: run.send(attempt(run, body), "getOrElse", None))
    members = {
        **each("allCatch nonFatalCatch", catcher),
        "catching": lambda *_: catcher,
        "ignoring": lambda *_: ignoring,
    }
    return {"Exception": Object(run, "scala.util.control.Exception", members)}


class Settings(ScalaModel):
    """Environment variables or system properties. One that the job does not set is taken to be absent if the job
    has a default for it, and is otherwise unknown."""

    takes_containers = True
    symbols = {"+=": "add"}

    def __init__(self, run: Interpreter, what: str, values: dict[Any, Any]) -> None:
        super().__init__(run)
        self.what, self.values = what, run.new_collection(run.workspace.hinted_variables() | values)

    def apply(self, name: JobValue) -> Any:
        note_names(name)
        shown = self.run.text(name)
        why = self.run.unknown(f"the {self.what} {shown} is not set", GapCode.MISSING_VARIABLE, shown, label=shown)
        return self.run.item(self.values, name) if name in self.values else why

    def getProperty(self, name: JobValue, default: JobValue = MISSING) -> Any:
        return self.apply(name) if name in self.values or default is MISSING else default

    getOrDefault = getProperty

    @by_name
    def getOrElse(self, name: Thunk, default: Thunk) -> Any:
        return self.apply(key) if (key := name()) in self.values else default()

    def get(self, name: JobValue) -> Any:
        is_set = name in self.values or self.run.workspace.needs_variable(self.run.text(name))
        return some(self.run, self.apply(name)) if is_set else none(self.run)

    def contains(self, name: JobValue) -> bool:
        return name in self.values

    containsKey = contains

    def update(self, name: JobValue, value: JobValue) -> None:
        self.run.set_item(self.values, name, value)

    put = setProperty = update

    def add(self, pair: tuple[Any, Any]) -> None:
        self.update(*pair)

    def asScala(self) -> Settings:
        return self

    toMap = asScala


PACKAGES: Packages = {"java.util": _java, "scala": _scala, "scala.util": _util, "scala.util.control": _catchers}
