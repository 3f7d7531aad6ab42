"""Restates Scala in Python's syntax tree, as far as the search for credentials looks: what may be assigned to what."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable

import tree_sitter_scala
from tree_sitter import Language, Node, Parser

from lineage.analysis import limits
from lineage.analysis.source import Source
from lineage.analysis.text_cache import TextCache

_WRAPPERS = frozenset({"Future", "Option", "Right", "Some", "String", "Success", "Try"})
_SEQUENCES = frozenset({"Array", "ArrayBuffer", "List", "ListBuffer", "Seq", "Set", "Vector"})
_SAME_VALUE = re.compile(r"as(?:Java|Scala)|get|getBytes|mkString|orNull|stripMargin|to[A-Z]\w+|trim")
_ALTERNATIVES = ("getOrElse", "orElse")
_CONTAINERS = ("class_definition", "object_definition", "package_object", "trait_definition")
_ESCAPE = re.compile(r"""\\([\\"'])""")
_libraries = TextCache[str, ast.AST](limits.CACHED_CHARACTERS)


def tree_of(source: Source) -> ast.AST:
    """`parse`, once for all the jobs that have the same library."""
    return _libraries.get(source.text, parse) if source.is_library else parse(source.text)


def parse(text: str) -> ast.AST:
    """The tree is no valid Python: statements stand within expressions, and a class's members are its file's too."""
    root = Parser(Language(tree_sitter_scala.language())).parse(text.encode(errors="replace")).root_node
    nodes = [root]
    for node in nodes:
        nodes += node.named_children
    translation = _Translation({_text(node, "name") for node in nodes if node.type == "object_definition"})
    for node in reversed(nodes):  # children first, so that a long chain of calls needs no recursion
        translation.add(node)
    return _holding([ast.ImportFrom("", [ast.alias("*")], 0), translation.of(root)])


class _Translation:
    def __init__(self, objects: set[str]) -> None:
        self._objects = objects
        self._made: dict[int, ast.expr] = {}

    def of(self, node: Node | None) -> ast.expr:
        return self._made[node.id] if node and node.id in self._made else ast.Constant(None)

    def add(self, node: Node) -> None:
        made = self._made[node.id] = self._translated(node)
        if not hasattr(made, "lineno"):
            _place(made, node)

    def _field(self, node: Node, name: str) -> ast.expr:
        return self.of(node.child_by_field_name(name))

    def _translated(self, node: Node) -> ast.expr:
        parts = [self.of(child) for child in node.named_children if not child.is_extra]
        match node.type:
            case "identifier" | "type_identifier":
                return ast.Name(_text(node).strip("`"))
            case "string":
                text = _text(node)
                return ast.Constant(text[3:-3] if text.startswith('"""') else _ESCAPE.sub(r"\1", text[1:-1]))
            case "interpolated_string":
                return self._interpolated(node)
            case "interpolated_string_expression":
                return parts[-1]
            case "tuple_expression" | "tuple_pattern":
                return ast.Tuple(parts)
            case "field_expression":
                owner, name = self._field(node, "value"), _text(node, "field")
                return owner if _SAME_VALUE.fullmatch(name) and not _is_called(node) else ast.Attribute(owner, name)
            case "generic_function" | "generic_type":
                return parts[0]
            case "call_expression" | "instance_expression":
                given = node.child_by_field_name("arguments")
                listed = given.named_children if given and given.type == "arguments" else [given] if given else []
                return _followed_by(parts[2:], self._call(parts[0], listed))
            case "infix_expression":
                return self._infix(node)
            case "val_definition" | "var_definition":
                return _holding(_bound(self._field(node, "pattern"), self._field(node, "value")))
            case "assignment_expression":
                target = self._field(node, "left")
                return _holding([ast.Assign([getattr(target, "item", target)], self._field(node, "right"))])
            case "function_definition":
                return self._function(node)
            case "if_expression":
                return _followed_by(parts[:1], ast.BoolOp(ast.Or(), parts[1:]))
            case "case_block" | "try_expression":
                return ast.BoolOp(ast.Or(), parts)
            case "class_parameter" | "parameter" if node.child_by_field_name("default_value"):
                return _holding(_bound(self._field(node, "name"), self._field(node, "default_value")))
            case kind if kind in _CONTAINERS:
                return _holding([*parts, *self._fields(node)])
        return _followed_by(parts[:-1], parts[-1]) if parts else ast.Constant(None)

    def _interpolated(self, node: Node) -> ast.expr:
        text, start, quotes = node.text or b"", node.start_byte, 3 if _text(node).startswith('"""') else 1
        parts, position = list[ast.expr](), quotes
        for hole in (child for child in node.named_children if child.type == "interpolation"):
            fixed = text[position : hole.start_byte - start].decode(errors="replace")
            parts += ast.Constant(fixed), ast.FormattedValue(self.of(hole), -1)
            position = hole.end_byte - start
        parts.append(ast.Constant(text[position:-quotes].decode(errors="replace")))
        return _place(ast.JoinedStr([_place(part, node) for part in parts]), node.parent or node)

    def _call(self, function: ast.expr, given: list[Node]) -> ast.expr:
        named = [node for node in given if node.type == "assignment_expression"]
        args = [self.of(node) for node in given if node not in named and not node.is_extra]
        keywords = [ast.keyword(_text(node, "left"), self._field(node, "right")) for node in named]
        match function, args:
            case ast.Name(id=name), [value, *_] if name in _WRAPPERS:
                return value
            case ast.Name(id=name), _ if name in _SEQUENCES:
                return ast.List(args)
            case ast.Name(id="Map") | ast.Attribute(attr="Map"), _:
                return ast.Dict([None] * len(args), [*map(_entry, args)])
            case ast.Attribute(attr=name, value=owner), [_] if name in _ALTERNATIVES:
                return ast.BoolOp(ast.Or(), [owner, *args])
            case ast.Attribute(attr="updated", value=owner), [key, value]:
                return ast.BinOp(owner, ast.Add(), _pair(key, value))
            case ast.Attribute(attr=name, value=ast.Name(id=owner)), _ if owner in self._objects:
                return ast.Call(ast.Name(name), args, keywords)
            case ast.Name(id=name), [ast.Constant(value=str(key))]:  # a call, or an item of a map
                item = ast.Subscript(ast.Name(name), ast.Constant(key))
                either = ast.BoolOp(ast.Or(), [ast.Call(function, args, keywords), item])
                vars(either)["item"] = ast.Subscript(ast.Name(name), ast.Constant(key))
                return either
        return ast.Call(function, args, keywords)

    def _infix(self, node: Node) -> ast.expr:
        left, operator, right = self._field(node, "left"), _text(node, "operator"), node.child_by_field_name("right")
        if operator in ("->", "→"):
            return _pair(left, self.of(right))
        if operator in ("+", "++"):
            return ast.BinOp(left, ast.Add(), self.of(right))
        if operator in ("+=", "++="):
            return _holding([ast.Assign([left], self.of(right))])
        given = [] if not right else right.named_children if right.type == "tuple_expression" else [right]
        return self._call(ast.Attribute(left, operator), given)

    def _function(self, node: Node) -> ast.expr:
        name, body = _text(node, "name"), self._field(node, "body")
        lists = node.children_by_field_name("parameters")
        if not lists:
            return _holding(_bound(ast.Name(name), body))
        signature = ast.arguments([], [ast.arg(name) for name in _names(lists)], None, [], [], None, [])
        statements = [*(ast.Expr(self.of(one)) for one in lists), ast.Return(body)]
        return _holding([ast.FunctionDef(name, signature, statements, [], None)])

    def _fields(self, node: Node) -> list[ast.AST]:
        names = _names(node.children_by_field_name("class_parameters"))
        fields: list[ast.stmt] = [ast.AnnAssign(ast.Name(name), ast.Constant(None), None, 1) for name in names]
        within = (ast.Assign([ast.Name(name)], ast.Attribute(ast.Constant(None), name)) for name in names)
        return [ast.ClassDef(_text(node, "name"), [], [], fields, []), *within] if names else []


def _text(node: Node, field: str = "") -> str:
    found = node.child_by_field_name(field) if field else node
    return (found.text or b"").decode(errors="replace") if found else ""


def _names(lists: Iterable[Node]) -> list[str]:
    return [_text(parameter, "name") for one in lists for parameter in one.named_children if not parameter.is_extra]


def _is_called(node: Node) -> bool:
    """`map.get("key")`, and not `option.get`."""
    return _text(node, "field") == "get" and bool(node.next_sibling and node.next_sibling.type == "arguments")


def _entry(node: ast.expr) -> ast.expr:
    return _pair(*node.elts) if isinstance(node, ast.Tuple) and len(node.elts) == 2 else node


def _pair(key: ast.expr, value: ast.expr) -> ast.expr:
    return ast.Dict([key], [value])


def _bound(target: ast.expr, value: ast.expr) -> list[ast.AST]:
    """A name may be used alone, or as a member of its object."""
    member = [ast.Attribute(ast.Constant(None), target.id)] if isinstance(target, ast.Name) else []
    return [ast.Assign([target, *member], value)]


def _holding(nodes: list[ast.AST]) -> ast.expr:
    """Has no value itself."""
    holder = ast.Set([])
    vars(holder)["elts"] = nodes
    return holder


def _followed_by(earlier: list[ast.expr], value: ast.expr) -> ast.expr:
    return ast.IfExp(ast.Set(earlier), value, ast.Constant(None)) if earlier else value


def _place(made: ast.expr, node: Node) -> ast.expr:
    (line, made.col_offset), (end_line, made.end_col_offset) = node.start_point, node.end_point
    made.lineno, made.end_lineno = line + 1, end_line + 1
    return made
