"""Turns a question into a plan, a choice of plans, or a no.

The model is asked only about a question with words that the rules do not know. Those words are still unexplained in its
plan, so that plan is offered as a choice and never answered unasked.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import NamedTuple

from lineage.assistant import client
from lineage.assistant.client import ModelError
from lineage.assistant.questions import model
from lineage.assistant.questions.description import describe
from lineage.assistant.questions.plans import NoPlan, Outcome, Plan, Subject
from lineage.assistant.questions.prose import listed
from lineage.assistant.questions.reading import asides, phrases
from lineage.assistant.questions.reading.grammar import parse_sentence
from lineage.assistant.questions.reading.lexer import Lexer
from lineage.assistant.questions.reading.meaning import Meaning
from lineage.assistant.questions.reading.names import Names
from lineage.assistant.questions.reading.tokens import Sentence, Token, Unread
from lineage.assistant.questions.reading.words import Words
from lineage.models import Accounts

ABILITIES = (
    "It can say where data comes from and goes, how a column is calculated, who reads, writes or owns something, what "
    "a change or a failed job would break, whether one thing reaches another, where tagged data ends up, what has "
    "changed, how a job's last runs went, and which gaps are open."
)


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
        if offered := self._without_unknown(next(lexer.readings())):
            return Planned(NoPlan(Outcome.UNKNOWN, refusal.reason or "The question is unclear.", offered))
        if refusal.outcome is Outcome.OUT_OF_SCOPE:
            refusal = replace(refusal, reason=f"{refusal.reason or 'Headwater cannot answer that.'} {ABILITIES}")
        return Planned(refusal)

    def _first(self, readings: Iterable[list[Token]]) -> Planned:
        """Returns the first reading that makes sense. Raises the first one's `Unread` if none does."""
        failures = []
        for tokens in readings:
            try:
                sentence = Sentence(tokens)
                remarks = asides.remove(sentence)
                phrases.join(sentence, self.context)
                plan = Meaning(parse_sentence(sentence), self.context, self.now, self.asker, self.previous).plan()
                return Planned(plan, notes=_notes(tokens, remarks))
            except Unread as unread:
                failures.append(unread)
        raise failures[0]

    def _without_unknown(self, tokens: list[Token]) -> Sequence[Plan]:
        """Returns what the known words alone would ask. It can be offered, unless an unknown one may be a name."""
        try:
            sentence = Sentence(tokens)
            asides.remove(sentence)
            phrases.join(sentence, self.context)
            if sentence.first(model.BEYOND) or not (unknown := sentence.take("UNKNOWN")):
                return ()
            meaning = Meaning(parse := parse_sentence(sentence), self.context, self.now, self.asker, None)
            if parse.is_open or not all(token.text.isalpha() for token in unknown):
                return ()
            plan = meaning.plan()
        except Unread:
            return ()
        return [plan] if isinstance(plan, Plan) else plan.choices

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
