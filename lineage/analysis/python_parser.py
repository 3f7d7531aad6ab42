"""Parses a job's Python. It also accepts notebook cells, magics and the most common forms of Python 2."""

import ast
import re

from lineage.analysis import limits, notebooks
from lineage.analysis.source import Source, is_notebook
from lineage.analysis.text_cache import TextCache

PYTHON_CELLS = frozenset({"capture", "local", "pretty", "prun", "pyspark", "python", "spark", "time", "timeit"})
"""The magics that only wrap Python."""
_CELL_MAGIC = re.compile(r"(?:[ \t]*(?:#.*|%\w.*|!.*)?\n)*[ \t]*(?P<magic>%%(?P<name>\w+)[ \t]*(?P<line>.*))\n?")
_LINE_MAGIC = re.compile(r"\s*(?:!+|%(?P<name>\w+)\s*)(?P<line>.*)")

# Each keeps the line's length where it can, so that what follows keeps its column.
_REPAIRS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"^(\s*)%time\s(?=\w)", r"\1pass; "),
        (r"^(\s*)(?:[%!].*|\?*[\w.]+\?+$)", r"\1pass"),
        (r"^(\s*\w+\s*=\s*)[%!].*", r"\1input()"),
        (r"(^\s*|[:;]\s*)print\s>>", r"\1_____=  "),
        (r"(^\s*|[:;]\s*)print(\s|(?=['\"]))", r"\1_____="),
        (r"(^\s*|[:;]\s*)exec\s(.*)", r"\1exec(\2)"),
        (r"^(\s*except\s+(?:\([^)]*\)|[\w.]+))\s*,\s*(\w+)\s*:", r"\1 as \2:"),
        (r"^(\s*raise\s+[\w.]+)\s*,(.*)", r"\1(\2)"),
        (r"<>", "!="),
        (r"(?i)\bur(?=['\"])", " r"),
        (r"\b(\d+)[lL]\b", r"\1 "),
        (r"(?<![\w.'\"-])0([0-7]+)\b(?![.'\"-])", r"0o\1"),
    )
]
_libraries = TextCache[str, ast.Module](limits.CACHED_CHARACTERS)


def tree_of(source: Source) -> ast.Module:
    """`parse`, once for a job's script, and once for all the jobs that have the same library."""
    if source.tree is None:
        source.tree = _libraries.get(source.text, parse) if source.is_library else parse(source.text)
    return source.tree


def parse(text: str) -> ast.Module:
    """Raises `SyntaxError`. A magic becomes a call of `get_ipython()`, as it does in IPython."""
    if cells := notebooks.cells(text):
        return ast.Module([ast.increment_lineno(node, cell.heading) for cell in cells for node in _cell(cell)], [])
    return _python(text)


def _cell(cell: notebooks.Cell) -> list[ast.stmt]:
    code, lines = cell.code, cell.code.split("\n")
    if cell.language != "Python":
        return [_shell_call("unreadable_cell", [cell.language], 1, lines[0])]
    magic = _CELL_MAGIC.match(code)
    try:
        if not magic and re.match(r"\n*[ \t]+[^\s#]", code):  # IPython ignores the indent of a whole cell
            return [ast.increment_lineno(node, -1) for node in _python(f"if True:\n{code}").body]
        if not magic:
            return _python(code).body
        number = code.count("\n", 0, magic.start("magic")) + 1
        is_sql = magic["name"] == "spark" and "-c sql" in magic["line"]
        if magic["name"] in PYTHON_CELLS and not is_sql:
            return _python(code).body
        arguments = ["sql" if is_sql else magic["name"], magic["line"], code[magic.end() :].rstrip()]
        call = _shell_call("run_cell_magic", arguments, number, code[code.rfind("\n", 0, magic.start("magic")) + 1 :])
        return [*_python("\n".join(lines[: number - 1])).body, call]
    except SyntaxError as error:
        number = min(error.lineno or 1, len(lines))
        return [_shell_call("showsyntaxerror", [error.msg], number, lines[number - 1])]


def _shell_call(method: str, arguments: list[str], number: int, written: str) -> ast.stmt:
    """A call that stands for the text `written`, which starts at the line `number`."""
    shell = ast.Call(ast.Name("get_ipython", ast.Load()), [], [])
    function = ast.Call(ast.Name("getattr", ast.Load()), [shell, ast.Constant(method)], [])
    call = ast.Expr(ast.Call(function, [*map(ast.Constant, arguments)], []))
    lines = written.rstrip().split("\n")
    call.lineno, call.col_offset = number, 0
    call.end_lineno, call.end_col_offset = number + len(lines) - 1, len(lines[-1].encode(errors="replace"))
    return ast.fix_missing_locations(call)


class _LineMagics(ast.NodeTransformer):
    """Puts a call where `pass` has stood in for a magic or a shell command."""

    def __init__(self, text: str) -> None:
        self._lines = text.split("\n")

    def visit_Pass(self, node: ast.Pass) -> ast.stmt:
        if not (magic := _LINE_MAGIC.match(line := self._lines[node.lineno - 1])):
            return node
        if magic["name"]:
            return _shell_call("run_line_magic", [magic["name"], magic["line"]], node.lineno, line)
        return _shell_call("system", [magic["line"]], node.lineno, line)


def _python(text: str) -> ast.Module:
    """Only a line that the parser objects to is rewritten."""
    lines = text.split("\n")
    for repairs in range(limits.REPAIRS):
        try:
            tree = ast.parse("\n".join(lines))
        except ValueError as error:
            raise SyntaxError(str(error)) from error
        except TabError:
            lines = [line.expandtabs() for line in lines]
        except SyntaxError as error:
            if not _repair(lines, min(error.lineno or 1, len(lines)) - 1):
                raise
        else:
            if is_notebook(text):
                raise SyntaxError("it is a notebook, which cannot be imported")
            return _LineMagics(text).visit(tree) if repairs else tree
    raise SyntaxError(f"more lines than the limit of {limits.REPAIRS} are magics or Python 2")


def _repair(lines: list[str], index: int) -> bool:
    for pattern, replacement in _REPAIRS:
        if (line := pattern.sub(replacement, lines[index])) != lines[index]:
            lines[index] = line
            return True
    return False
