"""Small changes to Python, SQL, JSON and bytes. Most leave the text readable, so that they get past the parser."""

import ast
import copy
import re

TEXTS = [
    *("", " ", ".", "..", "*", "a.b.c.d", "`", "`a.b`", "a b", "é漢😀", "\0", "\ud800", "\ue000", "\r\n", "x" * 3000),
    *("%s", "{}", "{0", "${x}", "{{ x }}", "-1", "1e999", "null", "<", "struct<", "array<struct<>>", "decimal(,)"),
    *("s3://", "s3://b", "s3:///k", "s3://b/*/{a,b}", "file:", "http://[", "jdbc:", "jdbc:x://h:port/", "arn:aws:glue"),
]
EXPRESSIONS = [
    *("None", "True", "0", "-1", "10**30", "1.5", "float('nan')", "b'x'", "...", "[]", "()", "{}", "set()", "[[]]"),
    *("[None]", "{None: None}", "range(3)", "slice(1)", "object()", "int", "print", "lambda *a: a", "undefined"),
    *("__import__('unknown').value", "__import__('os').environ['UNSET']", "__import__('datetime').date.today()"),
]
WRAPPERS = [
    *("[_]", "(_, _)", "{'a': _}", "{_: _}", "{_}", "str(_)", "list(_)", "len(_)", "_[0]", "_[1:]", "_['a']", "_()"),
    *("_ + _", "_ * 2", "_ % _", "_ == _", "_ in _", "-_", "~_", "not _", "_ or None", "f'{_}'", "f'{_!r:>{_}}'"),
    *("[x for x in _]", "(x for x in [_])", "{**_}", "[*_]", "(y := _)", "(lambda: _)()", "type(_)", "sorted(_)"),
    *("_ if __import__('random').random() else None", "_ if __import__('random').random() else []"),
]
BLOCKS = [
    *("if undecided():\n _", "if undecided():\n _\nelse:\n raise ValueError", "while undecided():\n _"),
    *("for each in undecided():\n _", "for each in range(2):\n _", "with undecided():\n _", "class Inner:\n _"),
    *("try:\n _\nexcept Exception:\n pass", "try:\n _\nfinally:\n _", "def inner():\n _\n yield\nlist(inner())"),
]
SQL = """( ) , ; . * ' " ` -- /* ? :x ${x} NULL 1 '' AS ON IN OR NOT ALL SET END CASE WHEN FROM JOIN WITH OVER INTO
    USING UNION WHERE TABLE VALUES SELECT LATERAL PIVOT UNNEST INTERVAL PARTITION DISTINCT RECURSIVE () [] ->""".split()  # noqa: SIM905
JSON = [None, True, 0, -1, 2**31, 2**64, 1.5, 1e308, [], {}, [None], [[]], [{}], {"": None}, [""], *TEXTS]


def raw(content, chance):
    """Bytes, as a bad copy or a wrong encoding leaves them."""
    start = chance.randrange(len(content) + 1)
    end = start + chance.choice([0, 1, 1, 8, 200, len(content)])
    put = chance.choice([b"", chance.randbytes(1), content[start:end] * 2, b"\0", b"\xef\xbb\xbf", b"\r", b"\t", b"\f"])
    return content[:start] + put + content[end:]


def words(text, chance, donor=""):
    """SQL, a path, YAML or a type: words are dropped, repeated, swapped, or taken from the donor."""
    parts = re.findall(r"\w+\s*|'[^'\n]*'|\S\s*|\s+", text) or [""]
    others = re.findall(r"\w+\s*|'[^'\n]*'|\S\s*", donor) or parts
    at, there = chance.randrange(len(parts)), chance.randrange(len(others))
    span = slice(at, at + chance.choice([0, 1, 1, 1, 2, 4]))
    taken = [" ", *others[there : there + chance.choice([1, 3, 8])]]
    parts[span] = chance.choice([[], parts[span] * 2, [chance.choice(parts)], [f" {chance.choice(SQL)} "], taken])
    return "".join(parts)


def document(value, chance, donor=None):
    """A JSON value with one part dropped, repeated, reworded or replaced."""
    root = [copy.deepcopy(value)]
    holder, key = chance.choice([*_places(root)])
    old, way = holder[key], chance.random()
    if way < 0.2 and holder is not root:
        del holder[key]
    elif way < 0.3 and isinstance(holder, list) and holder is not root:
        holder.insert(chance.randrange(len(holder) + 1), copy.deepcopy(old))
    elif way < 0.35 and isinstance(holder, dict):
        holder[chance.choice(TEXTS)] = holder.pop(key)
    elif way < 0.5 and isinstance(old, str):
        holder[key] = words(old, chance)
    elif way < 0.7:  # with a part of the same type, which gets past a check of types
        parts = [inner[at] for inner, at in _places([value, donor])]
        holder[key] = copy.deepcopy(chance.choice([part for part in parts if type(part) is type(old)]))
    else:
        holder[key] = copy.deepcopy(chance.choice(TEXTS if isinstance(old, str) and way < 0.85 else JSON))
    return root[0]


def _places(holder):
    for key in holder if isinstance(holder, dict) else range(len(holder)):
        yield holder, key
        if isinstance(holder[key], dict | list):
            yield from _places(holder[key])


def python(code, chance, donor):
    """One change to the syntax tree. `donor` is another script, which lends names, expressions and statements."""
    tree, other = ast.parse(code), ast.parse(donor)
    nodes, lent = [*ast.walk(tree)], [*ast.walk(other)]

    def pick(kind, among=nodes):
        read = [node for node in among if not isinstance(getattr(node, "ctx", None), ast.Store | ast.Del)]
        return chance.choice([node for node in read if isinstance(node, kind)] or [None])

    def replace(old, new):
        class Replace(ast.NodeTransformer):
            def visit(self, node):
                return new if node is old else self.generic_visit(node)

        Replace().visit(tree)

    def around(template, inner):
        lines = ast.unparse(inner).replace("\n", "\n ") if "\n" in template else f"({ast.unparse(inner)})"
        return ast.parse(re.sub(r"\b_\b", lambda _: lines, template)).body

    way, source = chance.randrange(10), chance.choice([nodes, lent])
    texts = [node for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)]
    if way < 3 and texts:
        [text] = chance.choices(texts, [len(text.value) + 5 for text in texts])
        text.value = words(text.value, chance, donor) if way else chance.choice(TEXTS)
    elif way == 3 and (attribute := pick(ast.Attribute)) and (name := pick(ast.Attribute, source)):
        attribute.attr = name.attr
    elif way == 4 and (call := pick(ast.Call)):
        given = chance.choice([call.args, call.keywords]) or call.args
        given[:] = chance.choice([given[1:], given[:-1], given[::-1], [*given, *call.args[:1]][: len(call.args) * 2]])
        call.keywords = [keyword for keyword in call.keywords if isinstance(keyword, ast.keyword)]
    elif way == 5 and (statement := pick(ast.stmt)):
        taken = copy.deepcopy(pick(ast.stmt, source)) or ast.Pass()
        replace(statement, chance.choice([[ast.Pass()], [taken, statement], around(chance.choice(BLOCKS), statement)]))
    elif way == 6 and (old := pick(ast.expr)) and (new := pick(ast.expr, source)):
        replace(old, copy.deepcopy(new))
    elif old := pick((ast.Name, ast.Constant, ast.Call, ast.List, ast.Dict, ast.Subscript, ast.BinOp)):
        replace(old, around(chance.choice(EXPRESSIONS if way == 7 else WRAPPERS), old)[0].value)
    return ast.unparse(ast.fix_missing_locations(tree))
