"""Takes out the courtesies and remarks around a question, where they cannot be part of what it asks."""

from lineage.assistant.questions.plans import Kind
from lineage.assistant.questions.reading.tokens import Found, Sentence, Token, text_of

# Any of these may narrow or change the question.
_BINDING = {
    "NAME", "PLACE", "PERSON", "PERIOD", "DOT", "NOT", "EXCEPT", "LIMIT", "ONLY", "BOTH", "DIRECT", "COUNT", "SINCE",
    "ALTER", "CHANGE", "FAIL", "BREAK", "KIND", "KINDS", "AREA", "WHAT", "WHO", "WHERE", "HOW", "WHY", "OWNER", "TAGS",
     "WHETHER", "POSSESSIVE", "TYPE",
}  # fmt: skip
_NOT_A_STATEMENT = {"IN", "IF", "FROM", "WITH", "BY", "ABOUT", "AND", "BE", "DO", "CAN", "WILL", "WHAT", "WHO", "WHERE"}
# "State" and "list" open a question, but here they would be a name: "the state in orders", "the customer list".
_WHERE_A_NAME_STANDS = (
    "DO <it:ASK> (IN|OF|FROM|VERB)",
    "(THE|DET|MY|ITS|VERB|ALTER|CHANGE|OF|FROM|IN|POSSESSIVE) <it:ASK|SHOW>",
    "NAME <it:ASK> (?!ME|WHAT|WHO|WHERE|HOW|THE|DET)",
    "<it:ASK> (IN|OF|FROM) THE? (NAME|PLACE)",
    "(VERB|ALTER|CHANGE) ED? PREP? <it:ME|YOU> (PAUSE|$|IN|FROM)",
)
_POINTERS = {"IT", "THIS", "THAT", "THEM", "ITS"}


def remove(sentence: Sentence) -> list[str]:
    """Returns the remarks, so that the answer can say what it left aside."""
    sentence.rewrite("<word:ONLY> (?!THE|THING|NAME|PLACE|DIRECT|IN|FOR|NOUN|OPERATION)", _unless_just)
    sentence.take("<it:COMMA (FILLER|DEEP)+ COMMA> (HELPER|PREP|VERB)")
    sentence.take("FILLER")
    sentence.recast("<it:THEM> (HELPER* ASK|DEPEND TO)", "ME")
    for pattern in (
        "<it:(FOR|AS|IN) (DET|THE|THIS|MY)? (PURPOSE|PEOPLE|ASK)* (PURPOSE|ASK)> (PAUSE|$|WHAT|WHO|WHERE|ASK)",
        "(^|PAUSE) <it:(DET|THE|MY)? (PEOPLE|PURPOSE)+> (BE|HAVE|WILL)* (ASK|DEPEND)",
    ):
        sentence.take(pattern)
    remarks = [text_of(sentence.take_all(remark)) for remark in _remarks(_clauses(sentence)) if remark]
    sentence.take("NAME (KIND|VALUE|DATA)? <it:SEEM PERIOD?> (PAUSE|AND)")
    for pattern in _WHERE_A_NAME_STANDS:
        sentence.recast(pattern, "UNKNOWN")
    sentence.take("^ <it:ME (WRITE|READ) ED?> NAME PAUSE")  # "We load orders. Where does it go?"
    sentence.take("^ <it:(PAUSE|AND)+>")
    sentence.take("PAUSE+ $")
    sentence.take("PAUSE <it:PAUSE>")
    sentence.recast("^ (BE|HAVE|WILL)* <it:DEPEND> (THE|DET|TO) (NOUN|THING|ASK|OWNER)", "ASK")
    return remarks


def _unless_just(found: Found) -> list[Token] | None:
    """Takes "just" out of "I have just joined", and leaves it in "which jobs just read it?"."""
    after_a_kind = any(token.role == "KINDS" for token in found.sentence[: found.match.start()][-1:])
    return [] if found["word"].value == "just" and not after_a_kind else None


def _clauses(sentence: Sentence) -> list[list[Token]]:
    clauses: list[list[Token]] = [[]]
    for token in sentence.tokens:
        if token.role in ("STOP", "COMMA"):
            clauses.append([])
        else:
            clauses[-1].append(token)
    return [clause for clause in clauses if clause]


def _remarks(clauses: list[list[Token]]) -> list[list[Token]]:
    """A remark is a statement about the speaker before the question, or one that gives the reason for asking."""
    remarks, asked = [], False
    for number, clause in enumerate(clauses):
        roles, rest = {token.role for token in clause}, [token for later in clauses[number + 1 :] for token in later]
        leading = bool(rest) and not asked and bool(roles & {"ME", "MY", "SEEM"})
        leading |= not asked and _stands_alone(rest) and len(clause) > 1 and "UNKNOWN" in roles and "NAME" not in roles
        is_statement = clause[0].role not in _NOT_A_STATEMENT and (leading or roles & {"PEOPLE", "PURPOSE"})
        binding = [at for at, token in enumerate(clause) if _binds(token) or (asked and token.role in ("UP", "DOWN"))]
        if is_statement and not binding and len(clauses) > 1:
            remarks.append(clause)
        elif is_statement and binding and rest and not asked and not roles & {"WHAT", "WHO", "WHERE", "HOW"}:
            remarks += _around(clause, binding[0], binding[-1] + 1, rest)
        else:
            asked = True
    return remarks


def _around(clause: list[Token], start: int, end: int, rest: list[Token]) -> list[list[Token]]:
    """Returns the ends of a remark that names the topic, such as "we see odd numbers in" before a table's name.

    If the question then says "it", a word next to the name may be what is meant: "the tax in orders looks odd".
    """
    end += end < len(clause) and clause[end].role in ("KIND", "VALUE", "DATA")
    before, after = clause[:start], clause[end:]
    next_to = [token.role for token in before if token.role not in ("THE", "DET", "MY", "IN", "OF", "FROM", "FOR")][-1:]
    is_clear = next_to in (
        [],
        ["ME"],
        ["ASK"],
        ["BE"],
        ["TO"],
        ["ABOUT"],
        ["WITH"],
        ["SEEM"],
        ["IF"],
        ["GET"],
        ["PEOPLE"],
    )
    opens = clause[start].role in ("ALTER", "CHANGE") or _stands_alone(rest) or is_clear
    closes = after and after[0].role in ("SEEM", "BE", "AND", "HAVE", "FOR")
    chatty = {token.role for token in before} & {"UNKNOWN", "PEOPLE", "PURPOSE", "SEEM", "NEWS", "VALUE", "MY", "FAIL"}
    return [before if opens and chatty else [], after if closes and not _asks(after) else []]


def _stands_alone(question: list[Token]) -> bool:
    roles = {token.role for token in question}
    return "NAME" in roles and not roles & _POINTERS


def _asks(tokens: list[Token]) -> bool:
    return bool(Sentence(tokens).first("VERB|NOUN|HOLD|TAGGED|SAFE"))


def _binds(token: Token) -> bool:
    """ "I am writing a report" and "I am new to this job" name no kind of answer. An identifier may be a name."""
    if token.role == "UNKNOWN":
        return not token.text.replace("-", "").isalpha()
    return token.role in _BINDING and not (token.role == "KIND" and token.value in (Kind.REPORT, Kind.JOB))
