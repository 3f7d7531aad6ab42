"""Turns a question into a plan: by its phrasing if that is a common one, else by the model, else by a keyword.

In each case our own search finds the names, and decides whether one is ambiguous.
"""

from __future__ import annotations

import json
from dataclasses import dataclass
from datetime import datetime

from lineage import graph
from lineage.assistant import client
from lineage.assistant.client import ModelError, Prompt, one_of, record_of
from lineage.assistant.questions import names, phrasings, times
from lineage.assistant.questions.names import Candidate, Positions, Words
from lineage.assistant.questions.plans import OF_JOBS, WITHOUT_SUBJECT, Intent, NoPlan, Outcome, Plan, Subject
from lineage.assistant.replies import ask_now
from lineage.models import Accounts

PATIENCE_SECONDS = 15
MOST_OFFERED, MOST_CHOICES = 6, 20
NONE = "none"
OF_TAGS = frozenset({Intent.TAGGED, Intent.DOWNSTREAM, Intent.READERS})
POINTERS = frozenset({"this", "it"})
OUT_OF_SCOPE = NoPlan(
    Outcome.OUT_OF_SCOPE,
    "Headwater cannot answer that. It can say where data comes from and goes, how a column is calculated, who reads "
    "or writes a dataset, what a change would break, where tagged data ends up, and what has changed.",
)
_INSTRUCTIONS = """Classify a question about data lineage, and pick the name that it is about. Intents:
upstream: where data comes from
downstream: where data goes
impact: what a change would break
calculation: how a column is computed
writers: which job writes it
readers: which jobs read it
tagged: where sensitive data ends up
changes: what has changed lately
none: anything else"""
_EXAMPLES = [
    ("trips", "i need the roots of the trips table", "upstream"),
    ("trips.fare", "we plan to get rid of fare in trips, any trouble ahead", "impact"),
    ("trips", "how many rows are in trips", NONE),
    ("rides", "which job is in charge of filling rides", "writers"),
    ("rides.duration", "what maths gives duration in rides", "calculation"),
    ("cabs.plate", "follow cabs.plate onward to wherever it lands", "downstream"),
    ("cabs", "which jobs take cabs as their input", "readers"),
    (NONE, "list every place that gdpr data reaches", "tagged"),
    (NONE, "write me a song", NONE),
    ("rides", "anything different about rides this week", "changes"),
]


@dataclass(frozen=True, slots=True)
class Planner:
    question: str
    scope: Accounts
    now: datetime
    context: Subject
    """The subject that "this" or "it" refers to."""

    def plan(self) -> tuple[Plan | NoPlan, str]:
        """Returns the plan and what made it, which is `rules` or `model`."""
        formed, sure = self.by_form()
        if formed and sure:
            return formed, "rules"
        if client.is_configured():
            try:
                return self.by_model(PATIENCE_SECONDS), "model"
            except ModelError:
                pass
        return formed or self.by_cue(), "rules"

    def by_form(self) -> tuple[Plan | NoPlan | None, bool]:
        """Returns the plan and whether it is sure. Many unknown words suggest that a phrasing fits by chance."""
        text = phrasings.tidied(self.question)
        timeless = [one for one in phrasings.matches(times.without_period(text)) if one[0] is Intent.CHANGES]
        first: tuple[NoPlan | None, bool] = None, False
        for intent, about in [*timeless, *phrasings.matches(text)]:
            words = Words(about)
            tag, tagged = names.find_tag(words, self.scope)
            found = names.candidates(words, self.scope)
            # A word that is both a tag and a name is the tag only if it is alone in a question on where data goes.
            named = [one for one in found if one.positions >= tagged and not words.left_by(one.positions)]
            if any(intent not in OF_TAGS or one.positions > tagged for one in named) and intent is not Intent.TAGS:
                tag, tagged = None, frozenset()
            found = [one for one in found if not one.positions & tagged]
            whole = [one for one in found if not words.left_by(one.positions | tagged)]
            if not tag and (intent is Intent.TAGGED or (intent is Intent.TAGS and not text.startswith("wh"))):
                continue
            if whole or not words.left_by(tagged):
                return self._completed(intent, words, whole, tag), True
            if first[0] is None:
                unknown = words.left_by(tagged | (found[0].positions if found else frozenset()))
                first = self._unknown(intent, words, found), len(unknown) <= 2 or not found
        return first

    def by_model(self, seconds: float) -> Plan | NoPlan:
        """Raises `ModelError`."""
        words, found, tag = self._search()
        widest = [one for one in found if not any(one.positions < other.positions for other in found)]
        offered = {_label(one.subject): one for one in widest[:MOST_OFFERED]}
        turns = [_INSTRUCTIONS]
        for name, question, intent in _EXAMPLES:
            turns += f"Names: {name}\nQuestion: {question}", json.dumps({"intent": intent, "name": name})
        turns.append(f"Names: {', '.join(offered) or NONE}\nQuestion: {words.text}")
        intents = [*(intent.value for intent in Intent if intent is not Intent.TAGS), NONE]
        schema = record_of(intent=one_of(intents), name=one_of([*offered, NONE]))
        _, answer = ask_now(Prompt(tuple(turns), schema, 100), seconds)
        if answer["intent"] not in intents or answer["name"] not in [*offered, NONE]:
            raise ModelError("The model's plan was not among the choices.")
        if answer["intent"] == NONE:
            return OUT_OF_SCOPE
        return self._loosely(Intent(answer["intent"]), words, found, offered.get(answer["name"]), tag)

    def by_cue(self) -> Plan | NoPlan:
        words, found, tag = self._search()
        intent = phrasings.intent_by_keyword(words.text)
        return self._loosely(intent, words, found, found[0] if found else None, tag) if intent else OUT_OF_SCOPE

    def _search(self) -> tuple[Words, list[Candidate], str | None]:
        words = Words(phrasings.tidied(self.question))
        tag, tagged = names.find_tag(words, self.scope)
        found = names.candidates(words, self.scope)
        every = words.left_by(frozenset())
        return (
            words,
            [one for one in found if not one.positions & tagged and words.left_by(one.positions) != every],
            tag,
        )

    def _loosely(
        self, intent: Intent, words: Words, found: list[Candidate], chosen: Candidate | None, tag: str | None
    ) -> Plan | NoPlan:
        """Not every word need be a name here, but one that is typed like a name must be known."""
        known: Positions = frozenset().union(*(one.positions for one in found), names.find_tag(words, self.scope)[1])
        typed = {position for position in range(len(words.words)) if words.in_identifier(position)}
        if typed - known or (chosen and words.splits_a_name(chosen.positions)):
            return NoPlan(Outcome.UNKNOWN, "The question has a name that is no dataset, column or job known here.")
        namesakes = [one for one in found if chosen and one.positions == chosen.positions]
        return self._completed(intent, words, namesakes, tag)

    def _completed(self, intent: Intent, words: Words, found: list[Candidate], tag: str | None) -> Plan | NoPlan:
        if tag and intent not in (Intent.TAGS, Intent.CHANGES):
            intent = Intent.TAGGED
        if intent is Intent.TAGGED and not tag:
            tags = ", ".join(graph.tag_names(self.scope)[:MOST_CHOICES])
            return NoPlan(Outcome.UNKNOWN, f"The question names no known tag. {f'There are: {tags}.' if tags else ''}")
        since = until = None
        if intent is Intent.CHANGES:
            try:
                (since, until), tag = times.period(phrasings.tidied(self.question), self.now), None
            except times.UnclearTime as error:
                return NoPlan(Outcome.UNKNOWN, str(error))
        bare, pointer = not words.left_by(frozenset()), words.has(POINTERS, frozenset())
        pointing = pointer and (bare or not (found or intent in WITHOUT_SUBJECT))
        subjects = [] if pointing else _likeliest(intent, words, found)
        if found and not subjects and not pointing:
            return NoPlan(Outcome.UNKNOWN, f"That is {found[0].subject}, and the question needs a dataset or a column.")
        if self.context and (pointing or (bare and not subjects and intent not in WITHOUT_SUBJECT)):
            subjects = [self.context]
        subjects = [one for one in subjects if one.dataset and one.dataset == self.context.dataset] or subjects
        if not subjects and intent not in WITHOUT_SUBJECT:
            return NoPlan(Outcome.UNKNOWN, "The question names no dataset or column that is known here.")
        plans = [Plan(intent, subject, tag, since, until) for subject in subjects or [Subject()]]
        if len(plans) == 1:
            return plans[0]
        more = f" These are {MOST_CHOICES} of them: name the dataset to narrow it." if len(plans) > MOST_CHOICES else ""
        return NoPlan(
            Outcome.AMBIGUOUS, f"Several things have that name. Which do you mean?{more}", plans[:MOST_CHOICES]
        )

    def _unknown(self, intent: Intent, words: Words, found: list[Candidate]) -> NoPlan:
        near = [] if intent in WITHOUT_SUBJECT else list(dict.fromkeys(names.similar(words, found, self.scope)))
        reason = f"No dataset, column, job or tag called “{words.text.removeprefix('the ')}” is known here."
        return NoPlan(Outcome.UNKNOWN, reason, [Plan(intent, subject) for subject in near[:MOST_CHOICES]])


def _label(subject: Subject) -> str:
    """Returns a short name, since it is the person and not the model who chooses between namesakes."""
    name = subject.job.name if subject.job else subject.dataset.name if subject.dataset else ""
    name = name.removeprefix(f"{subject.dataset.database}.") if subject.dataset else name
    return f"{name}.{subject.column}" if subject.column else name


def _likeliest(intent: Intent, words: Words, found: list[Candidate]) -> list[Subject]:
    """Returns the best matches, ranked by the words that they account for, then by what the question calls them."""

    def rank(one: Candidate) -> tuple[int, bool, bool, int]:
        subject = one.subject
        called = names.JOB_WORDS if subject.job else names.COLUMN_WORDS if subject.column else names.DATASET_WORDS
        usual = 0 if subject.job else 1 if bool(subject.column) != (intent is Intent.CALCULATION) else 2
        return len(one.positions), words.has(called, one.positions), one.exact, usual

    fitting = [one for one in found if not one.subject.job or intent in OF_JOBS]
    best = max(map(rank, fitting), default=None)
    return [one.subject for one in fitting if rank(one) == best]
