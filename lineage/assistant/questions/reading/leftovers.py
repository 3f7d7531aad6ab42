"""Refuses a question that has a word which no rule explains, and says which word it is."""

from lineage.assistant.questions.plans import Outcome
from lineage.assistant.questions.reading.clauses import Ask, Parse
from lineage.assistant.questions.reading.tokens import Sentence, Unread, text_of

# These only frame a question, once each name has its place in a clause.
_FRAMING = {
    "WHAT", "WHO", "WHERE", "HOW", "WHETHER", "ANY", "ASK", "SHOW", "ME", "YOU", "BE", "DO", "HAVE", "WILL", "CAN",
    "GET", "IN", "OF", "FROM", "TO", "BY", "FOR", "WITH", "ABOUT", "AND", "COMMA", "STOP", "DATA", "ED", "THAT",
}  # fmt: skip
_REASONS = {
    "NOT": "Headwater does not answer a question with “{}”, since a gap may hide what no edge shows.",
    "EXCEPT": "Headwater cannot leave things out of an answer, as “{}” asks.",
    "ONLY": "Headwater cannot apply “{}” there.",
    "BOTH": "Headwater cannot find what several things share, as “{}” asks. It can answer for each of them.",
    "LIMIT": "Headwater cannot limit or rank an answer by “{}”.",
    "SCOPE": "Headwater cannot limit or compare an answer by “{}”.",
    "WHY": "Headwater cannot answer a question that asks “{}”.",
    "SINCE": "What follows “{}” is not a clear moment in the past. Give a weekday, or a date such as 2026-03-31.",
}


def check(parse: Parse) -> None:
    """Raises `Unread`."""
    framing = _FRAMING | ({"IF"} if any(clause.ask is Ask.EVENT for clause in parse.clauses) else set())
    left = [token for token in parse.sentence.tokens if token.role not in framing and token not in parse.explained]
    for token in left:
        if token.role in _REASONS:
            raise Unread(_REASONS[token.role].format(token.text))
    if any(token.role == "UNKNOWN" for token in left):
        raise _unknown(parse.sentence)
    if not parse.clauses or parse.has("(DO|ALTER) (IN|OF|FROM) NAME HELPER* VERB"):
        raise Unread("")
    if parse.is_later:
        raise Unread("Headwater knows the lineage as it is now, and not as it will be.")
    if left:
        raise Unread(f"Headwater cannot tell how “{left[0].text}” fits the question, so it does not answer.")


def _unknown(sentence: Sentence) -> Unread:
    for pattern in (
        "(DO|BE|ALTER|CHANGE|READ|OF) <column:UNKNOWN+> KIND? (IN|OF|FROM) <name:NAME>",
        "<name:NAME> DOT <column:UNKNOWN>",
    ):
        found = sentence.first(pattern)
        if found and any(one.subject.dataset for name in found["name"].names for one in name.matches):
            return Unread(
                f"No column “{text_of(found.all('column'))}” is known in “{found['name'].text}”.", Outcome.UNKNOWN
            )
    found = sentence.first("((PLACE|NAME) DOT)* UNKNOWN (UNKNOWN|DOT (NAME|PLACE)?)*")
    if not found or not sentence.first("VERB|NOUN|ALTER|CHANGE|HOLD|OWN|OWNER|BREAK|NAME"):
        return Unread("")
    words = text_of(found.all())
    return Unread(f"“{words}” is no dataset, column, job, tag or word that is known here.", Outcome.UNKNOWN)
