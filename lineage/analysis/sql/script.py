"""Splits a script into statements, substitutes its variables, and runs each statement."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from functools import partial

from sqlglot import Token, exp
from sqlglot import TokenType as T

from lineage.analysis.frames.expressions import Call, Expr, Literal, Opaque
from lineage.analysis.frames.frame import Frame
from lineage.analysis.gap_codes import GapCode
from lineage.analysis.hints import HintKind
from lineage.analysis.naming import Dataset
from lineage.analysis.source import Span
from lineage.analysis.sql import commands, dialects, splitting, trino
from lineage.analysis.sql.cursor import Cursor
from lineage.analysis.sql.expressions import POSITIONAL, hidden
from lineage.analysis.sql.parsing import parse
from lineage.analysis.sql.queries import Queries
from lineage.analysis.sql.reader import Reader
from lineage.analysis.sql.relations import ONE_ROW
from lineage.analysis.sql.state import Parameters, SessionState
from lineage.analysis.sql.statement import Statement, Unreadable
from lineage.analysis.text import joined, locate, part_of
from lineage.analysis.unknown import Unknown

_VARIABLE = re.compile(
    r"\$\{(?:(?:hivevar|hiveconf|spark|sparkconf|var|env|system):)?([^{}\s]+)\}|\{\{\s*([^{}]+?)\s*\}\}"
    r"|(?i:\bIDENTIFIER)\s*\(((?:\s*(?:'[^']*'|[:$]?\w++|\|\|))+)\s*\)"
)


def run(session: SessionState, text: str, span: Span, parameters: Parameters, result: Dataset | None = None) -> Frame:
    named = parameters if isinstance(parameters, Mapping) else {POSITIONAL: hidden(parameters)}
    frame = ONE_ROW
    for statement, complete in _statements(session, text, span, named):
        reader = Reader(session, statement, named)
        try:
            as_usual = partial(commands.execute, reader, result)
            frame = session.extension.execute(reader, as_usual) if complete else _unfinished(reader)
        except MemoryError:
            raise
        except Exception as error:
            frame = Frame.opaque(why := reader.with_sources(reader.explain(error)))
            session.workspace.gap(why, reader.target)
    return frame


def expression(session: SessionState, text: str, span: Span) -> Expr:
    found = list(_statements(session, text, span, {}))
    if len(found) == 1 and found[0][1]:
        reader = Reader(session, statement := found[0][0], {})
        try:
            tree, clauses = parse(statement, "SELECT", range(len(statement.tokens)))
            if isinstance(tree, exp.Select) and len(tree.expressions) == 1 and not tree.args.get("from_"):
                expr = reader.queries.expressions().item(session.extension.rewritten(tree).expressions[0])
                expr.span = locate(text) or span
                return Call("and", [expr, *map(Opaque, clauses)], span=expr.span) if clauses else expr
        except MemoryError:
            raise
        except (Unreadable, RecursionError):
            if statement.holes:
                return Opaque(statement.holes[0], span=span)
        except Exception as error:
            return Opaque(session.workspace.fault(error, locate(text) or span), span=span)
    return Opaque(Unknown("a SQL expression cannot be parsed", GapCode.UNREADABLE_SQL, locate(text) or span), span=span)


def relation(session: SessionState, text: str, span: Span) -> Frame:
    found = next(_statements(session, text, span, {}), None)
    if (
        found is None
        or not found[1]
        or Cursor(found[0]).take("SELECT", "WITH", "CALL", "EXEC", "EXECUTE", "SET", "DECLARE", "{")
    ):
        return run(session, text, span, ())
    return Reader(session, found[0], {}).lowered(Queries.frame, "SELECT * FROM", range(len(found[0].tokens)))


# Statements and their variables


def _statements(
    session: SessionState, text: str, span: Span, parameters: Mapping[str, Expr]
) -> Iterator[tuple[Statement, bool]]:
    """Yields each statement and whether its text is complete. It waits until the one before has run."""
    engine = dialects.engine(session.dialect)
    text = splitting.as_mysql_runs_it(text) if engine.name == "mysql" else text
    tokens, complete = engine.tokenize(text)
    session.workspace.work.spend(len(tokens), span)
    has_variables = "{" in text or "identifier" in text.lower()
    for piece in splitting.statements(tokens, text, engine):
        own, whole, is_last = tokens[piece.start : piece.stop], text, piece.stop == len(tokens)
        if not own and is_last and not complete:
            offset = tokens[-1].end + 1 if tokens else 0
            own = [Token(T.STRING, "", start=offset, end=len(text) - 1)]
        if own:
            first, last = own[0].start, len(text) if is_last else tokens[piece.stop].start
            if has_variables and _VARIABLE.search(text, first, last):
                whole = _substituted(session, part_of(text, first, last), span, parameters)
                own = engine.tokenize(whole)[0]
                while own and own[-1].token_type is T.SEMICOLON:
                    own.pop()
            if engine.name == "athena" and "external" in text[first:last].lower():
                own = trino.without_external_functions(own)
            if own:
                yield Statement(whole, own, engine, span), complete or not is_last


def _substituted(session: SessionState, text: str, span: Span, parameters: Mapping[str, Expr]) -> str:
    def unknown(name: str, found: re.Match[str]) -> str:
        where = locate(text, *found.span()) or span
        return session.workspace.hinted_value(HintKind.VARIABLE, name) or session.unset.setdefault(
            name, str(Unknown(f"the variable {name} is not set", GapCode.MISSING_VARIABLE, where, name, label=name))
        )

    parts, at = list[str](), 0
    for found in _VARIABLE.finditer(text):
        parts.append(part_of(text, at, found.start()))
        at = found.end()
        if name := found[1] or found[2]:
            parts.append(session.settings[name] if name in session.settings else unknown(name, found))
            continue
        for piece in re.compile(r"'([^']*)'|(\w+)").finditer(text, *found.span(3)):
            given = parameters.get(piece[2])
            if piece[2] is None:
                parts.append(part_of(text, *piece.span(1)))
            elif isinstance(given, Literal) and isinstance(given.value, str):
                parts.append(given.value)
            elif (variable := session.variables.values.get(piece[2].lower())) and len(variable.texts) == 1:
                parts.append(variable.texts[0])
            else:
                parts.append(unknown(piece[2], found))
    return joined((*parts, part_of(text, at, len(text))))


def _unfinished(reader: Reader) -> Frame:
    cursor = Cursor(reader.statement)
    if cursor.take("INSERT INTO", "INSERT OVERWRITE", "MERGE INTO", "UPDATE", "CREATE TABLE"):
        cursor.take("TABLE", "IF NOT EXISTS")
        reader.set_target(cursor.name())
    raise Unreadable("has a quote or a comment that is never closed")
