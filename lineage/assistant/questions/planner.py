"""Turns a question into a plan, a choice of plans, or a no.

The model is asked only about a question with words that the rules do not know. Those words are still unexplained in its
plan, so that plan is offered as a choice and never answered unasked.
"""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import NamedTuple

from lineage.assistant import client
from lineage.assistant.client import ModelError
from lineage.assistant.questions import model
from lineage.assistant.questions.answers.edges import touching_edges
from lineage.assistant.questions.description import describe
from lineage.assistant.questions.plans import Intent, NoPlan, Outcome, Plan, Subject
from lineage.assistant.questions.prose import listed
from lineage.assistant.questions.reading import asides, follow_ups, phrases, qualifiers
from lineage.assistant.questions.reading.grammar import parse_sentence
from lineage.assistant.questions.reading.lexer import Lexer
from lineage.assistant.questions.reading.meaning import Meaning
from lineage.assistant.questions.reading.names import Names
from lineage.assistant.questions.reading.tokens import Sentence, Token, Unread
from lineage.assistant.questions.reading.words import Words
from lineage.models import Accounts, Job

ABILITIES = (
    "It can say where data comes from and goes, how a column is calculated, who reads, writes or owns something, what "
    "a change or a failed job would break, whether one thing reaches another, where tagged data ends up, what has "
    "changed, how a job's last runs went, and which gaps are open."
)
MOST_NEAREST = 6
_LEFT_OUT = {"UNKNOWN", "NOT", "ONLY", "BOTH", "LIMIT", "SCOPE", "PEOPLE", "PURPOSE", "SEEM", "FUTURE", "REASON"}


class Planned(NamedTuple):
    plan: Plan | NoPlan
    by: str = "rules"
    notes: str = ""
    """The slips that were corrected, and the remarks that were left aside."""

    @property
    def reading(self) -> str | None:
        return f"Read as: {describe(self.plan)}.{self.notes}" if isinstance(self.plan, Plan) else None


@dataclass(frozen=True, slots=True)
class Planner:
    scope: Accounts
    now: datetime
    context: Subject = field(default_factory=Subject)
    """What "this" or "it" refers to."""
    asker: str = ""
    previous: Plan | None = None
    """What "and phone?" asks again."""

    def plan(self, question: str) -> Planned:
        words = Words(question)
        names = Names(words, self.scope)
        found = list(names.tokens())
        lexer = Lexer(words, self.now, found)
        try:
            return self._first(lexer.readings())
        except Unread as unread:
            refusal = unread.refusal
        # "Which job writes X?", and then "When did that job run?"
        if not follow_ups.asks_for_its_owner(next(lexer.readings())) and (writer := self._writer()):
            with suppress(Unread):
                return replace(self, context=writer, previous=None)._first(lexer.readings())
        if guesses := list(names.guesses(lexer.unknown_spans())):
            try:
                near = self._first(Lexer(words, self.now, found + guesses).readings()).plan
                if isinstance(near, NoPlan):
                    reason = near.reason if near.outcome is Outcome.UNKNOWN else refusal.reason
                    return Planned(NoPlan(Outcome.UNKNOWN, reason or near.reason, near.choices))
            except Unread:
                pass
        if client.is_configured() and (suggested := self._by_model(words.text, next(lexer.readings()))):
            return Planned(suggested, "model")
        if refusal.outcome is Outcome.OUT_OF_SCOPE:
            refusal = replace(refusal, reason=f"{refusal.reason or 'Headwater cannot answer that.'} {ABILITIES}")
        return Planned(replace(refusal, nearest=self._nearest(next(lexer.readings()))))

    def _first(self, readings: Iterable[list[Token]]) -> Planned:
        """Returns the first reading that makes sense. Raises the first one's `Unread` if none does."""
        failures, of_tag = [], None
        for tokens in readings:
            try:
                sentence = Sentence(tokens)
                remarks = asides.remove(sentence)
                qualifiers.check(tokens, sentence)
                follow_ups.check_pointer(sentence, self.previous)
                phrases.join(sentence, self.context)
                parse = parse_sentence(sentence)
                follow_ups.check_selection(parse, self.previous)
                plan = Meaning(parse, self.context, self.now, self.asker, self.previous).plan()
                planned = Planned(plan, notes=_notes(tokens, remarks))
                if not (isinstance(plan, Plan) and plan.intent is Intent.ENTRIES):
                    return planned
                of_tag = of_tag or planned  # a column with the tag's name is the likelier subject of "comes from"
            except Unread as unread:
                failures.append(unread)
        if of_tag:
            return of_tag
        raise failures[0]

    def _writer(self) -> Subject | None:
        """Returns the job that the previous answer named, if that asked for a dataset's writer and it has just one."""
        if not self.previous or self.previous.intent is not Intent.WRITERS or len(self.previous.subjects) > 1:
            return None
        edges = touching_edges(self.previous.subject, False, self.scope).live()
        jobs = list(Job.objects.within(self.scope).filter(pk__in=edges.values("job")).defer("definition")[:2])
        return Subject(job=jobs[0]) if len(jobs) == 1 else None

    def _nearest(self, tokens: list[Token]) -> list[Plan]:
        """Returns what the question would ask without its unknown words and limits, or else the usual questions."""
        known = [token for token in tokens if token.role not in _LEFT_OUT]
        names = Sentence(tokens).first("(PLACE DOT?)? NAME (DOT NAME)?")
        for some in (known, names.all() if names else []):
            with suppress(Unread):
                plan = replace(self, previous=None)._first([some]).plan
                return [plan] if isinstance(plan, Plan) else list(plan.choices[:MOST_NEAREST])
        return []

    def _by_model(self, question: str, tokens: list[Token]) -> NoPlan | None:
        try:
            sentence = Sentence(tokens)
            asides.remove(sentence)
            phrases.join(sentence, self.context)
            if not (parse := model.parse(question, sentence)):
                return None
            plan = Meaning(parse, self.context, self.now, self.asker, self.previous).plan()
        except (Unread, ModelError):
            return None
        unknown = listed(f"“{token.text}”" for token in sentence.tokens if token.role == "UNKNOWN")
        reason = f"Headwater does not know {unknown}, so it does not answer." if unknown else "The question is unclear."
        choices = [plan] if isinstance(plan, Plan) else plan.choices
        return NoPlan(Outcome.AMBIGUOUS, f"{reason} The language model suggests this reading.", choices)


def _notes(tokens: list[Token], remarks: list[str]) -> str:
    words = (token for token in tokens if token.value and token.role not in ("PLACE", "PERSON"))
    slips = [
        f"“{one.text}” as “{one.value}”" for one in words if one.text.replace("-", " ") != one.value.replace("-", " ")
    ]
    corrected = f" Took {listed(slips)}." if slips else ""
    return corrected + (f" Left aside: {listed(f'“{remark}”' for remark in remarks)}." if remarks else "")
