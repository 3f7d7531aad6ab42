"""Reads the statements that move data: INSERT, MERGE, UPDATE, COPY, LOAD and UNLOAD."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import partial

from sqlglot import exp

from lineage.analysis.frames import merge as merging
from lineage.analysis.frames import operations
from lineage.analysis.frames.expressions import Call, Expr, Subquery
from lineage.analysis.frames.frame import REST, Column, Frame
from lineage.analysis.frames.resolver import Resolver
from lineage.analysis.frames.values import Note, undetermined
from lineage.analysis.gap_codes import GapCode
from lineage.analysis.report import Kind
from lineage.analysis.source import Span
from lineage.analysis.sql import relations
from lineage.analysis.sql.cursor import Cursor
from lineage.analysis.sql.expressions import Expressions, Node
from lineage.analysis.sql.queries import Queries
from lineage.analysis.sql.reader import Reader, renamed
from lineage.analysis.sql.statement import Unreadable
from lineage.analysis.unknown import Unknown, has_hole, unknowns_in

_AFTER_FROM = ("LATERAL", "WHERE", "GROUP BY", "HAVING", "WINDOW", "ORDER BY", "SORT BY", "CLUSTER BY", "DISTRIBUTE BY")


def insert(reader: Reader, cursor: Cursor, source: range | None = None) -> None:
    """`source` is the FROM clause that the inserts of a multi-insert share."""
    if cursor.word.startswith("/*+"):  # a hint
        cursor.skip()
    while cursor.take("OVERWRITE", "INTO", "IGNORE", "LOCAL", "OR REPLACE", "LOW_PRIORITY"):
        continue
    if cursor.take("DIRECTORY"):
        return _insert_directory(reader, cursor, source)
    if cursor.word in ("ALL", "FIRST") and reader.statement.word(cursor.at + 1) in ("INTO", "WHEN"):
        raise Unreadable("inserts into several tables under conditions, which is not followed")
    cursor.take("TABLE")
    name = cursor.name()
    known, columns, fixed, dynamic, by_name = reader.columns_of(name), [], set(), [], False
    while cursor and not cursor.at_query and not (cursor.at_hole and cursor.at + 1 == cursor.end):
        if cursor.take("PARTITION") and (group := cursor.group()):
            for item in group.items():
                key = item.name()[-1]
                if item:  # `= value` follows
                    fixed.add(key.lower())
                else:
                    dynamic.append(key)
        elif cursor.word == "(":
            columns = cursor.names()
        elif cursor.take("BY NAME"):
            by_name = True
        elif cursor.take("REPLACE WHERE"):
            cursor.until("SELECT", "VALUES", "WITH", "TABLE")
        elif cursor.take("WITH") and cursor.group():  # a table hint
            continue
        elif cursor.take("DEFAULT VALUES", "SET"):
            return reader.write(name, relations.ONE_ROW, cursor.so_far)
        elif cursor.at_hole:  # it may be a list of columns, or a partition
            known, columns = None, [reader.statement.tokens[cursor.at].text]
            cursor.skip()
        else:
            cursor.skip()
    span = cursor.so_far
    frame = _inserted(reader, cursor.until("ON CONFLICT", "ON DUPLICATE KEY", "RETURNING"), source)
    if by_name:
        return reader.write(name, frame, span)
    if not columns and known:
        columns = [column for column in known if column.lower() not in fixed]
        if reader.session.server and not frame.is_open:  # there, the last columns may be left out
            columns = columns[: len(frame.columns)]
    elif columns:
        columns += [key for key in dynamic if key.lower() not in map(str.lower, columns)]
    return reader.write(name, _placed(frame, columns, dynamic, span, ".".join(name)), span)


def _placed(frame: Frame, columns: Sequence[str], last: Sequence[str], span: Span, target: str) -> Frame:
    """A frame's columns as a target's, by position. Where those are not known, the `last` of them may still be."""
    if columns and not any(map(has_hole, columns)):
        return renamed(frame, columns, span)
    if not any(column.value.origins or column.value.gaps for column in frame.columns):
        return Frame((), frame.rows)  # constants have no source, wherever they go
    reason = f"the insert goes by position, and the schema of {target} is not known"
    causes = [*unknowns_in("".join(columns)), *(why for rest in frame.named(REST) for why in rest.value.gaps)]
    why = causes[0] if causes else Unknown(reason, GapCode.NO_SCHEMA, span, target)
    tail = frame.columns[len(frame.columns) - len(last) :] if len(last) <= len(frame.columns) else ()
    keys = [c.renamed(name, Note("", span)) for name, c in zip(last, tail, strict=False) if all(c.key for c in tail)]
    return Frame([Column(REST, undetermined(why.like(carried=(frame,)))), *keys], frame.rows)


def _insert_directory(reader: Reader, cursor: Cursor, source: range | None) -> None:
    path = cursor.string()
    while cursor and not cursor.at_query:
        if cursor.take("OPTIONS"):
            path = cursor.options().get("path", path)
        else:
            cursor.skip()
    if not path:
        raise Unreadable("names no directory")
    reader.target = reader.workspace.path(path)
    reader.workspace.write(reader.target, _inserted(reader, cursor, source), cursor.so_far, replaces=True)


def _inserted(reader: Reader, cursor: Cursor, source: range | None) -> Frame:
    if source is None:
        return reader.query(cursor)
    items = cursor.until(*_AFTER_FROM, "LIMIT")
    return reader.lowered(Queries.frame, range(items.at, items.end), source, range(cursor.at, cursor.end))


def multi_insert(reader: Reader, cursor: Cursor) -> None:
    """`FROM source INSERT ... SELECT ... INSERT ... SELECT ...`"""
    shared = cursor.until("INSERT")
    while cursor:
        start = cursor.at
        cursor.skip()
        branch = Cursor(reader.statement, start, cursor.until("INSERT").end)
        branch.skip()
        insert(reader, branch, range(shared.at, shared.end))


# MERGE and UPDATE


def merge(reader: Reader, cursor: Cursor) -> None:
    cursor.take("WITH SCHEMA EVOLUTION")
    cursor.take("INTO")
    start = cursor.at
    name = cursor.name()
    known, span = reader.columns_of(name), cursor.so_far
    body = cursor.until("REMOVE DUPLICATES", "OUTPUT", "RETURNING")
    short_form = "WHEN NOT MATCHED THEN INSERT *" if cursor.take("REMOVE DUPLICATES") else ""  # Redshift's
    frame = reader.lowered(partial(_merged, known, span), "MERGE INTO", range(start, body.end), short_form)
    reader.write(name, frame, span)


def _merged(known: list[str] | None, span: Span, queries: Queries, node: Node) -> Frame:
    expressions = queries.expressions()
    target = relations.relation(queries, node.this, None, None)
    source = relations.relation(queries, node.args["using"], None, None)
    clauses, unplaced = [], []
    for when in node.args["whens"].expressions:
        action = when.args["then"]
        assignments: list[tuple[str, Expr]] | None = []
        if isinstance(action, exp.Update):
            everything = not action.expressions or isinstance(action.expressions[0], exp.Star)
            assignments = None if everything else _assignments(queries, expressions, action.expressions, target)
        elif isinstance(action, exp.Insert) and not action.expression:
            assignments = None
        elif isinstance(action, exp.Insert):
            values = [expressions.cell(value) for value in _listed(action.expression)]
            names = [column.name for column in _listed(action.this)] if action.this else (known or [])[: len(values)]
            if len(names) == len(values) and not any(map(has_hole, names)):
                assignments = list(zip(names, values, strict=True))
            else:
                reason = "the insert goes by position, and its columns are not all known"
                unplaced.append(Column(REST, undetermined(Unknown(reason, GapCode.NO_SCHEMA, span, carried=(source,)))))
        tests = [when.args.get("condition"), action.args.get("where")]
        conditions = [conjunct for test in tests if test for conjunct in expressions.conjuncts(test)]
        side: merging.When = "not matched by source" if when.args.get("source") else "not matched"
        clauses.append(
            merging.Clause("matched" if when.args.get("matched") else side, assignments, _all_of(conditions))
        )
    frame = merging.merge(target, source, expressions.item(node.args["on"]), clauses, span)
    return Frame((*frame.columns, *unplaced), frame.rows)


def _all_of(conditions: Sequence[Expr]) -> Expr | None:
    if len(conditions) < 2:
        return conditions[0] if conditions else None
    first = conditions[0].span
    return Call("and", conditions, span=first and first.through(conditions[-1].span))


def _listed(node: Node) -> list[Node]:
    return node.expressions if isinstance(node, exp.Tuple) else [node.unnest() if isinstance(node, exp.Paren) else node]


def _assignments(
    queries: Queries, expressions: Expressions, nodes: Iterable[Node], target: Frame
) -> list[tuple[str, Expr]]:
    def column(node: Node) -> str:
        """`t.address.city` and `address.city` both set the column `address`."""
        parts = [part.name for part in node.parts] if isinstance(node, exp.Column) else [node.name]
        qualifiers = (count for count in range(len(parts) - 1, 0, -1) if target.star((parts[count - 1].lower(),)))
        return parts[next(qualifiers, 0)]

    def nth(query: Node, position: int, scope: Resolver) -> Frame:
        frame = queries.frame(query, scope)
        return frame.select(frame.columns[position : position + 1])

    found: list[tuple[str, Expr]] = []
    for node in nodes:
        whole = expressions.item(node)
        if not isinstance(node, exp.EQ):  # a hole
            found.append((node.name, whole))
            continue
        names = _listed(node.this)
        for position, name in enumerate(names):
            if len(names) > 1 and isinstance(node.expression, exp.Query):
                value: Expr = Subquery(partial(nth, node.expression, position))
            else:
                value = expressions.cell(_listed(node.expression)[position] if len(names) > 1 else node.expression)
            value.span = whole.span
            found.append((column(name), value))
    return found


def update(reader: Reader, cursor: Cursor) -> None:
    start = cursor.at - 1
    name = cursor.name()
    span = cursor.so_far
    if cursor.seek("SET") and (clause := cursor.copy()).seek("FROM") and len(name) == 1:
        name = _behind_alias(clause, name)
    reader.set_target(name)
    end = cursor.until("RETURNING").end
    reader.write(name, reader.lowered(_updated, range(start, end)), span)


def _behind_alias(clause: Cursor, name: list[str]) -> list[str]:
    """SQL Server's `UPDATE o SET ... FROM orders o`."""
    while clause:
        if clause.word != "(":
            table = clause.name()
            clause.take("AS")
            if clause.word == name[0].upper() or (
                table[-1].lower() == name[0].lower() and clause.statement.engine.name == "tsql"
            ):
                return table
        clause.seek("JOIN", ",")
    return name


def _updated(queries: Queries, node: Node) -> Frame:
    expressions, label = queries.expressions(), node.this.alias_or_name.lower()
    frame = relations.source(queries, node, None)
    # In SQL Server and Redshift, FROM may list the target itself.
    if not frame.star((label,)):
        frame = operations.side_by_side(relations.relation(queries, node.this, None, None), frame)
    scope = queries.scope(frame)
    assignments = _assignments(queries, expressions, node.expressions, Frame(frame.star((label,)), frame.rows))
    for column, _ in assignments:  # the target has the columns that are set
        frame.find(column, None, (label,))
    columns = merging.assigned(scope, assignments)
    where = node.args.get("where")
    return Frame(columns, scope.influenced(Kind.FILTER, expressions.conjuncts(where) if where else ()).rows)


# Files


def copy(reader: Reader, cursor: Cursor) -> None:
    """Redshift's and PostgreSQL's COPY, and the COPY INTO of Delta and Snowflake."""
    into = cursor.take("INTO")
    if query := cursor.group():
        return _export(reader, cursor, reader.query(query))
    name = cursor.name()
    known, columns = reader.columns_of(name), cursor.names()
    if cursor.word == "TO":
        frame = reader.session.table_of(name, cursor.so_far)
        return _export(
            reader, cursor, frame.select(frame.require(c, cursor.so_far) for c in columns) if columns else frame
        )
    if not cursor.take("FROM") or not (path := cursor.string()):
        raise Unreadable("copies from something other than a path")
    span = cursor.so_far
    options = {reader.statement.tokens[index].text.strip().lower() for index in range(cursor.at, cursor.end)}
    if "manifest" in options:
        why = Unknown("the files to copy are listed in a manifest", GapCode.RUN_VALUE, span)
        return reader.write(name, Frame.opaque(why), span)
    frame = reader.workspace.read(reader.workspace.path(path), span)
    if not (into or options & {"json", "avro"}):
        return reader.write(name, _placed(frame, columns or known or (), (), span, ".".join(name)), span)
    if not into and not options & {"auto", "auto ignorecase"}:
        why = Unknown("a JSONPaths file maps the fields to columns", GapCode.RUN_VALUE, span, carried=(frame,))
        frame = Frame([Column(REST, undetermined(why))], frame.rows)
    elif wanted := columns or known:
        frame = frame.select(found for column in wanted if (found := frame.find(column, span)))
    return reader.write(name, frame, span)


def load(reader: Reader, cursor: Cursor) -> None:
    """Hive's `LOAD DATA INPATH`, and MySQL's `LOAD DATA INFILE` or `FROM S3`."""
    while cursor and not (path := cursor.string()):
        cursor.skip()
    if not cursor.seek("INTO TABLE") or not path:
        raise Unreadable("cannot be parsed")
    target = reader.set_target(cursor.name())
    reader.workspace.copy(reader.workspace.path(path), target, cursor.so_far)


def unload(reader: Reader, cursor: Cursor) -> None:
    if not (query := cursor.group()):
        raise Unreadable("cannot be parsed")
    text = query.string()  # Redshift has the query in quotes
    _export(reader, cursor, reader.session.run(text, reader.statement.first_line) if text else reader.query(query))


def _export(reader: Reader, cursor: Cursor, frame: Frame) -> None:
    start = cursor.at
    if not cursor.take("TO") or not (path := cursor.string()):
        raise Unreadable("writes to something other than a path")
    span = reader.statement.place(start, cursor.at - 1)
    reader.workspace.write(reader.workspace.path(path), frame, span, replaces=True)
