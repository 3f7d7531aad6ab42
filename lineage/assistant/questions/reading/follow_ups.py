"""Refuses a follow-up that may point at what the previous answer listed. Only the previous subject is remembered."""

import re

from lineage.assistant.questions.plans import Intent, Outcome, Plan
from lineage.assistant.questions.reading.clauses import Ask, Parse
from lineage.assistant.questions.reading.tokens import Sentence, Token, Unread

_OF_THOSE = re.compile(r".* of (that|those|them|these|it)( are)?|ones")
_AS_A_JOB = "(IT|THAT|THIS) (HELPER|FILLER)* (READ|WRITE|FAIL|BREAK|RUNS) (?!ED (BY|IN|TO))"
_AS_OWNED = "(OWN|OWNER OF) (IT|THAT) (?!KIND)|ITS OWNER"


def check_pointer(question: Sentence, previous: Plan | None) -> None:
    """After "which job writes orders?", "it" may be the job or the table. Raises `Unread`."""
    if not previous or question.first("NAME .* (IT|THAT|THIS|ITS)"):
        return
    as_a_job = question.first(_AS_A_JOB) and not question.first("BE (IT|THAT|THIS)")
    if previous.intent in (Intent.WRITERS, Intent.READERS, Intent.JOBS):
        is_unclear = bool(as_a_job or question.first(_AS_OWNED))
    elif previous.subject.job and previous.direct:
        is_unclear = not as_a_job and bool(question.first("IT|THAT (PAUSE|VERB|$)"))
    else:
        points_back = question.first("(OWN|VERB) THAT KIND? $|THAT KIND? DERIVE")
        is_unclear = previous.intent is Intent.UPSTREAM and bool(points_back)
    if is_unclear:
        raise Unread("It is not clear whether that means the last subject or its answer. Give a name.", Outcome.UNKNOWN)


def asks_for_its_owner(tokens: list[Token]) -> bool:
    """A job and a table both have one, so nothing says which is meant."""
    return bool(Sentence(tokens).first(_AS_OWNED))


def check_selection(parse: Parse, previous: Plan | None) -> None:
    """ "Which of those are in mart?" can narrow the previous question, but not ask another. Raises `Unread`."""
    word = next(filter(_selects, parse.sentence.tokens), None)
    if word and previous and all(clause.ask is not Ask.AGAIN for clause in parse.clauses):
        raise Unread(f"Headwater cannot ask that of the last answer, as “{word.text}” does. Give the names.")


def _selects(word: Token) -> bool:
    return word.role in ("ABOUT", "ANY") and bool(_OF_THOSE.fullmatch(word.value))
