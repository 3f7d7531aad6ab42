"""Asks the language model what kind of question this is. The names, tags and limits stay those that the rules found."""

import json

from lineage.assistant.client import ModelError, Prompt, one_of, record_of
from lineage.assistant.questions.reading.clauses import Ask, Clause, Parse
from lineage.assistant.questions.reading.tokens import Sentence
from lineage.assistant.replies import ask_now

PATIENCE_SECONDS = 15
NONE = "none"
_INTENTS = {  # what each means, what it asks, and whether the name is the source
    "upstream": ("where data comes from", Ask.FLOW, False),
    "downstream": ("where data goes", Ask.FLOW, True),
    "impact": ("what a change or a failure would break", Ask.EVENT, True),
    "calculation": ("how a column is computed", Ask.CALCULATE, False),
    "writers": ("which job writes it", Ask.WRITE, False),
    "readers": ("which jobs read it", Ask.READ, True),
    "owners": ("which person or team owns it", Ask.OWNERS, True),
    "changes": ("what has changed lately", Ask.CHANGES, True),
}
EXAMPLES = {
    "i need the genealogy of the trips table": "upstream",
    "we plan to abolish fare in trips, any grief ahead": "impact",
    "how many rows are in trips": NONE,
    "which job is tasked with filling rides": "writers",
    "what algebra gives duration in rides": "calculation",
    "chase cabs.plate to wherever it settles": "downstream",
    "which jobs slurp cabs": "readers",
    "who is the keeper of rides": "owners",
    "write me a song about cabs": NONE,
    "anything fresh about rides this week": "changes",
}
# No intent above accounts for these, nor for an unknown word where a name would stand.
BEYOND = (
    "NOT|EXCEPT|ONLY|BOTH|LIMIT|SCOPE|WHY|SINCE|PERSON|PLACE|DOT|UNKNOWN (KIND|IN NAME)|(ALTER|CHANGE) UNKNOWN"
    "|(DO|BE) UNKNOWN+ (OF|FROM) NAME VERB"
)


def parse(question: str, sentence: Sentence) -> Parse | None:
    """Returns None without asking if no intent could account for the question. Raises `ModelError`."""
    names = list(dict.fromkeys(token for token in sentence.tokens if token.role == "NAME"))
    unknown = [token.text for token in sentence.tokens if token.role == "UNKNOWN"]
    if len(names) != 1 or sentence.first(BEYOND) or not unknown or not all(map(str.isalpha, unknown)):
        return None
    if (intent := _intent(question)) == NONE:
        return None
    _, ask, is_source = _INTENTS[intent]
    kinds = [token.kind for token in sentence.tokens if token.role == "KINDS"]
    period = next((token.period for token in sentence.tokens if token.period), None)
    clause = Clause(ask, source=names[0]) if is_source else Clause(ask, target=names[0])
    return Parse(
        sentence, [clause], {token.role for token in sentence.tokens} & {"DIRECT", "DEEP"}, kinds, period=period
    )


def _intent(question: str) -> str:
    meanings = [f"{intent}: {meaning}" for intent, (meaning, *_) in _INTENTS.items()]
    turns = ["\n".join(["Classify a question about data lineage. Intents:", *meanings, f"{NONE}: anything else"])]
    for example, intent in EXAMPLES.items():
        turns += example, json.dumps({"intent": intent})
    intents = [*_INTENTS, NONE]
    _, answer = ask_now(Prompt((*turns, question), record_of(intent=one_of(intents)), 30), PATIENCE_SECONDS)
    if answer["intent"] not in intents:
        raise ModelError("The model's plan was not among the choices.")
    return str(answer["intent"])
