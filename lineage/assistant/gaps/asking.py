"""Asks the model about gaps in two rounds: which datasets flow into which, and then about columns and helpers."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from lineage.analysis.report import Edge, Json
from lineage.assistant.client import ModelError, Prompt
from lineage.assistant.gaps.context import GapContext, OfferedDataset
from lineage.assistant.gaps.effects import EffectQuestion, effect_questions
from lineage.assistant.gaps.opaque_calls import OpaqueCall
from lineage.assistant.gaps.prompts import ColumnQuestion, TableQuestion
from lineage.assistant.gaps.verification import Rejection, Statement, column_statements, table_statements

MAX_QUESTIONS = 200  # on one gap
Question = TableQuestion | ColumnQuestion | EffectQuestion
Ask = Callable[[Sequence[Prompt]], Sequence[Json | ModelError]]


@dataclass(slots=True)
class ModelResult:
    context: GapContext
    asked: int = 0
    statements: list[Statement] = field(default_factory=list)
    flows: list[Statement] = field(default_factory=list)
    effects: dict[OpaqueCall, Json] = field(default_factory=dict)
    """What the model says that each opaque function does to a frame. The analyser has not tried it yet."""
    errors: list[ModelError] = field(default_factory=list)

    @property
    def edges(self) -> list[Edge]:
        passed = (one.outcome for one in self.statements if isinstance(one.outcome, Edge))
        return list({(edge.source, edge.target): edge for edge in passed}.values())

    @property
    def dropped(self) -> Counter[str]:
        return Counter(one.outcome.value for one in self.statements if isinstance(one.outcome, Rejection))


def ask_about(contexts: Sequence[GapContext], ask: Ask) -> list[ModelResult]:
    results = [ModelResult(context) for context in contexts]
    tables = [(one, TableQuestion(one.context)) for one in results]
    _ask_round([(one, question) for one, question in tables if question.is_open], ask)
    columns = [(one, question) for one in results for question in [*_column_questions(one)][:MAX_QUESTIONS]]
    effects = [(one, question) for one in results for question in effect_questions(one.context)]
    _ask_round([*((one, question) for one, question in columns if question.is_open), *effects], ask)
    return results


def _ask_round(questions: Sequence[tuple[ModelResult, Question]], ask: Ask) -> None:
    answers = ask([question.prompt() for _, question in questions])
    for (result, question), answer in zip(questions, answers, strict=True):
        result.asked += 1
        if isinstance(answer, ModelError):
            result.errors.append(answer)
        elif isinstance(question, TableQuestion):
            result.flows += table_statements(question, answer)
            if not result.context.gap.target_column:  # confirming a table's edge must not close a column's gap
                result.statements += result.flows
        elif isinstance(question, ColumnQuestion):
            result.statements += column_statements(question, answer)
        elif effect := question.effect(answer):
            result.effects[question.call] = effect


def _column_questions(result: ModelResult) -> Iterator[ColumnQuestion]:
    """Only the datasets that flow into a target are offered as its columns' sources."""
    context = result.context
    found = [(one.source, one.target) for one in result.flows if isinstance(one.outcome, Edge)]
    going_in = {end.without_column for end in context.sources}
    targets = [context.target] if context.target else [context.datasets[end] for _, end in found if end]
    for target in dict.fromkeys(targets):
        seen = [one for one in context.datasets.values() if (one.end, target.end) in context.static]
        unseen = [one for one in context.datasets.values() if (one.end, target.end) in found]
        sources = (*([one for one in seen if one.end in going_in] or seen), *unseen)
        for column in [context.gap.target_column] if context.gap.target_column else _unexplained(context, target):
            yield ColumnQuestion(context, target, column, sources)


def _unexplained(context: GapContext, target: OfferedDataset) -> Iterator[str]:
    """Yields the columns to ask about. One that the analyser saw written has edges, its own gap, or no source."""
    seen = context.written.get(target.end, ())
    for column in target.columns:
        if column not in seen and any(line.names(column) for line in context.excerpt.values()):
            yield column
