"""Parses a file, and reads its packages, imports and definitions."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import tree_sitter
import tree_sitter_scala
from tree_sitter import Node as Raw

from lineage.analysis import limits
from lineage.analysis.languages.scala.syntax import layout
from lineage.analysis.languages.scala.syntax import nodes as n
from lineage.analysis.languages.scala.syntax.expressions import ExpressionReader, discard
from lineage.analysis.languages.scala.syntax.reading import of_type, part
from lineage.analysis.source import Source
from lineage.analysis.text_cache import TextCache

_LANGUAGE = tree_sitter.Language(tree_sitter_scala.language())
_TEMPLATES = {
    "class_definition": "class",
    "object_definition": "object",
    "package_object": "object",
    "trait_definition": "trait",
}
_PARAMETER_KINDS = {"lazy_parameter_type": "by-name", "repeated_parameter_type": "repeated"}
_ZEROS = {"Boolean": False, "Double": 0.0, "Float": 0.0, "Int": 0, "Long": 0}
_libraries = TextCache[str, Raw](limits.CACHED_CHARACTERS)


class Unparsable(Exception):
    def __init__(self, line: int) -> None:
        self.line = line


def tree_of(source: Source) -> n.Package:
    """`parse`, once for all the readings of a job."""
    tree: n.Package = source.scala_tree or parse(source)
    source.scala_tree = tree
    return tree


def parse(source: Source) -> n.Package:
    try:
        root = _libraries.get(source.text, _raw) if source.is_library else _raw(source.text)
    except layout.Unterminated as error:
        raise Unparsable(source.line_at(error.args[0])) from error
    if root.has_error:
        raise Unparsable(source.line_at(min(_first_error(root), len(source.text.rstrip()) - 1)))
    reader = _DefinitionReader(source)
    return n.Package(reader.span(root), (), reader.statements(root.named_children))


def _raw(text: str) -> Raw:
    return tree_sitter.Parser(_LANGUAGE).parse(layout.normalised(text)).root_node


def _first_error(raw: Raw) -> int:
    """An error node also holds the good code around the fault, so this looks for the innermost one."""
    while inner := next((child for child in raw.children if child.has_error), None):
        raw = inner
    spans_lines = raw.end_point.row > raw.start_point.row
    brackets = of_type(raw, "(", "[", "{", '"') if spans_lines else []
    return brackets[-1].start_byte if brackets else raw.start_byte


class _DefinitionReader(ExpressionReader):
    def statements(self, raws: Sequence[Raw]) -> list[n.Node]:
        found: list[n.Node] = []
        for at, raw in enumerate(raws):
            if raw.type == "package_clause":
                body = raw.child_by_field_name("body")
                inside = self.statements(body.named_children if body else raws[at + 1 :])
                found.append(n.Package(self.span(raw), self.path(part(raw, "name")), inside))
                if not body:
                    break
            elif raw.type != "self_type":
                found += self._statement(raw)
        return found

    def instance(self, raw: Raw) -> n.Node:
        span, parents, body = self.span(raw), self._parents(raw), of_type(raw, "template_body")
        if len(parents) == 1 and not body:
            return n.New(span, parents[0])
        return n.New(span, n.Template(span, "class", "$anon", [], parents, self._body(body)))

    def _statement(self, raw: Raw) -> Iterator[n.Node]:
        span, field = self.span(raw), raw.child_by_field_name
        match raw.type:
            case "import_declaration":
                yield from self._imports(raw)
            case "val_definition" | "var_definition" | "val_declaration" | "var_declaration":
                yield from self._values(raw)
            case "function_definition" | "function_declaration":
                outer, self.has_return = self.has_return, False
                kind, body = self.type(field("return_type")), self.optional(field("body"))
                if body and (not of_type(raw, "=") or str(kind) == "Unit"):
                    discard(body)
                name, lists = self.text(part(raw, "name")), self._lists(raw)
                yield n.Def(span, name, lists, kind, body, self._modifiers(raw), self._generic(raw), self.has_return)
                self.has_return = outer
            case "type_definition":
                yield n.TypeAlias(span, self.text(part(raw, "name")), self.type(field("type")))
            case "package_object":
                template = self._template(raw)
                yield n.Package(span, (template.name,), [template])
                template.name = "package"
            case _:
                yield self._template(raw) if raw.type in _TEMPLATES else self.expression(raw)

    def _modifiers(self, raw: Raw) -> frozenset[str]:
        listed = [child for modifiers in of_type(raw, "modifiers") for child in modifiers.children]
        listed += [part(one, "name") for one in of_type(raw, "annotation")]
        # `private[etl]` hides nothing from a subclass.
        return frozenset(self.text(one).replace("[this]", "") for one in (*listed, *of_type(raw, "case", "val", "var")))

    def _generic(self, raw: Raw) -> tuple[str, ...]:
        declared = [child for one in of_type(raw, "type_parameters") for child in one.named_children]
        names = (one if one.type == "identifier" else one.child_by_field_name("name") for one in declared)
        return tuple(self.text(name) for name in names if name)

    def _lists(self, raw: Raw) -> list[list[n.Parameter]]:
        lists = [
            [self._parameter(one, bool(of_type(own, "implicit"))) for one in own.named_children]
            for own in of_type(raw, "parameters", "class_parameters")
        ]
        if evidence := [one for own in of_type(raw, "type_parameters") for one in self._context_bounds(own)]:
            written = lists.pop() if lists and lists[-1] and "implicit" in lists[-1][0].modifiers else []
            lists = [*(lists or [[]] * (raw.type in _TEMPLATES)), [*evidence, *written]]
        return lists

    def _context_bounds(self, raw: Raw) -> Iterator[n.Parameter]:
        """`[A: Source]` is short for an implicit parameter of the type `Source[A]`."""
        name = ""
        for child in raw.named_children:
            if child.type == "identifier":
                name = self.text(child)
            elif child.type == "context_bound":
                kind = n.TypeName(self.known_type(child).path, (n.TypeName((name,)),))
                yield n.Parameter(self.span(child), f"evidence {kind}", kind, None, frozenset({"implicit"}))
            elif child.type.endswith("variant_type_parameter"):
                yield from self._context_bounds(child)

    def _parameter(self, raw: Raw, is_implicit: bool) -> n.Parameter:
        kind, default = raw.child_by_field_name("type"), self.optional(raw.child_by_field_name("default_value"))
        own = {"implicit" * is_implicit, _PARAMETER_KINDS.get(kind.type if kind else "", "")} - {""}
        name = self.text(part(raw, "name"))
        return n.Parameter(self.span(raw), name, self.type(kind), default, self._modifiers(raw) | own)

    def _values(self, raw: Raw) -> Iterator[n.Node]:
        span, kind = self.span(raw), self.type(raw.child_by_field_name("type"))
        given = raw.child_by_field_name("value")
        value = n.Literal(span, _ZEROS.get(str(kind))) if given and given.type == "wildcard" else self.optional(given)
        for left in (*raw.children_by_field_name("pattern"), *raw.children_by_field_name("name")):
            for one in left.named_children if left.type == "identifiers" else [left] * left.is_named:
                is_name = one.type in ("identifier", "operator_identifier")
                pattern = n.Bind(self.span(one), self.text(one)) if is_name else self.pattern(one)
                yield n.Val(span, pattern, kind, value, self._modifiers(raw))

    def _template(self, raw: Raw) -> n.Template:
        parents = [parent for clause in of_type(raw, "extends_clause") for parent in self._parents(clause)]
        bodies = of_type(raw, "template_body")
        own = [self.text(one.children[0]) for body in bodies for one in of_type(body, "self_type")]
        early = [inner for clause in of_type(raw, "extends_clause") for inner in of_type(clause, "structural_type")]
        name, body = self.text(part(raw, "name")), self._body([*early, *bodies])
        kind, lists, modifiers = _TEMPLATES[raw.type], self._lists(raw), self._modifiers(raw)
        if lists and lists[0] and "implicit" in lists[0][0].modifiers:  # the compiler puts an empty list before it
            lists = [[], *lists]
        return n.Template(self.span(raw), kind, name, lists, parents, body, modifiers, self._generic(raw), "".join(own))

    def _body(self, bodies: list[Raw]) -> list[n.Node]:
        return [discard(statement) for body in bodies for statement in self.statements(body.named_children)]

    def _parents(self, raw: Raw) -> list[n.Parent]:
        found: list[n.Parent] = []
        for child in raw.named_children:
            if child.type in ("compound_type", "applied_constructor_type"):
                found += self._parents(child)
            elif child.type == "arguments":
                found[-1].lists.append(self.arguments(child))
            elif child.type not in ("template_body", "structural_type"):
                found.append(n.Parent(self.span(raw), self.known_type(child), []))
        return found

    def _imports(self, raw: Raw) -> Iterator[n.Node]:
        span, clauses = self.span(raw), [list[Raw]()]
        for child in raw.children:
            if child.type == ",":
                clauses.append([])
            elif child.is_named:
                clauses[-1].append(child)
        for *path, last in clauses:
            selectors = last.named_children if last.type == "namespace_selectors" else [last]
            pairs = [[*map(self.text, one.named_children or [one])] for one in selectors]
            names = {pair[-1]: pair[0] for pair in pairs if pair[-1] not in ("_", "*")}
            hidden = frozenset(pair[0] for pair in pairs if len(pair) > 1)
            owner = tuple(map(self.text, path)) or ("_root_",)
            of = n.This(span) if owner[-1] == "this" else self.selection(owner, span)
            yield n.Import(span, of, names, ["_"] in pairs or ["*"] in pairs, hidden)
