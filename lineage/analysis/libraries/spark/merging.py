"""Models Spark 4's `DataFrame.mergeInto`."""

from __future__ import annotations

from functools import partial
from typing import Any

from lineage.analysis.evaluator import Evaluator, JobValue, Mutable, Namespace
from lineage.analysis.frames.expressions import Expr
from lineage.analysis.frames.frame import Frame
from lineage.analysis.frames.merge import Clause, merge
from lineage.analysis.libraries.spark.column import as_sql
from lineage.analysis.libraries.spark.sql_state import sql_session


class MergeIntoWriter(Mutable):
    def __init__(self, run: Evaluator, source: Frame, table: str, condition: Expr) -> None:
        super().__init__(run)
        self.source, self.table, self.condition = source, table, condition
        self.clauses: tuple[Clause, ...] = ()

    def whenMatched(self, condition: JobValue = None) -> Namespace:
        return self._actions("matched", condition)

    def whenNotMatched(self, condition: JobValue = None) -> Namespace:
        return self._actions("not matched", condition)

    def whenNotMatchedBySource(self, condition: JobValue = None) -> Namespace:
        return self._actions("not matched by source", condition)

    def withSchemaEvolution(self) -> MergeIntoWriter:
        return self

    def merge(self) -> None:
        session, span = sql_session(self.run), self.run.span
        merged = merge(session.table(self.table, span), self.source, self.condition, self.clauses, span)
        self.run.workspace.write(session.dataset(self.table), merged, span, whole=False)

    def _actions(self, when: Any, condition: Any) -> Namespace:
        def add(assignments: dict[str, Any] | None = None) -> MergeIntoWriter:
            pairs = None if assignments is None else [(name, as_sql(self.run, v)) for name, v in assignments.items()]
            return self.change(clauses=(*self.clauses, Clause(when, pairs, condition and as_sql(self.run, condition))))

        actions = {**dict.fromkeys(("update", "updateAll", "insert", "insertAll"), add), "delete": partial(add, {})}
        return Namespace(self.run, "MergeIntoWriter", actions)
