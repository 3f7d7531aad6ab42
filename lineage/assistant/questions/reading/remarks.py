"""Tells the clauses that ask from those that only give background or a reason, and takes the latter out.

A remark that could narrow or reverse the question stays, and its words then block the answer. Of a remark that names
the topic, such as "we plan to drop orders next week", only the name and what happens to it stay.
"""

from lineage.assistant.questions.reading.tokens import Sentence, Token, Unread, text_of

_ASKING = "WHAT|WHO|WHERE|HOW|COUNT|WHETHER|WHY"
_TOPICS = "NOUN|OWNER|GAPS|RUNS|FAILURES|TAGS|ROUTE|SAFE|EXPLAIN"
_POINTER = "IT|THIS|THAT|THEM|ITS"
_EVENT = "ALTER|CHANGE|FAIL|BREAK"
_SPEAKER = "ME|MY|PEOPLE|PURPOSE|SEEM"
# A clause also begins at the group `it`.
_OPENINGS = (
    "<it:REASON>",
    f"<it:(ASK|SHOW|EXPLAIN) ME? ({_ASKING}|IF)>",
    f"<it:AND (ME|PEOPLE|MY|ASK|DEPEND TO|CAN YOU|{_ASKING})>",
    "(NAME|THING|VERB|ED|PREP|NOUN) <it:FOR (THE|DET|MY|THIS) (UNKNOWN|PEOPLE|PURPOSE)* PURPOSE>",
)
_ASKS = (
    f"^ (AND|REASON|PREP|ASK|SHOW|EXPLAIN|ME|YOU|HELPER|THE|DET|DEEP|DIRECT)* ({_ASKING})",
    "^ (AND|REASON)? ((BE|DO|CAN|HAVE|IF|ANY) (?!ASK|SEEM|TO)|WILL (ME|YOU|IT|THIS|THAT|THE|DET|ANY|NAME|PLACE|THING))",
    f"(^|ASK|SHOW|DEPEND|AND) (ME|THE|DET|ITS|FULL|DEEP|DIRECT)* ({_TOPICS})",
    f"(ASK|SHOW) (ME|THE|DET)* (IF|(THING|ANY|NEWS) .* (NAME|{_POINTER})|CHANGE)",
    f"^ AND? (THE|DET)? (NAME|PLACE|DOT|THING|IN|OF|POSSESSIVE)+ ({_TOPICS}|{_ASKING})",
    f"^ (?!.*({_SPEAKER})) .* (NAME|{_POINTER}) .* (WHAT|WHERE|WHO)",
)
_SENTENCES = (
    _SPEAKER,
    ". (BE|HAVE|WILL) .",
    "^ (UNKNOWN|IT|THIS|THAT) . .|^ UNKNOWN UNKNOWN $",
    "^ (ASK|ALTER|CHANGE|WRITE|BE|GET) .",
)
_NARROWS = (
    "EXCEPT|ONLY|BOTH|SCOPE|DIRECT|PERSON|SINCE|COUNT|WHY",
    "^ (?=.*NOT) (?!.*(ME|MY|PEOPLE|PURPOSE))|^ AND? NOT",
    f"NOT .* (THING|ANY|NOUN|NAME|PLACE|AREA|DATA|VERB|ASK|THEM|PERIOD|{_EVENT})",
    "LIMIT (?!UNKNOWN|PURPOSE|PEOPLE|THE|DET|MY)",
    "(^|AND) (ASK|SHOW|SEND|WRITE|ALTER|CHANGE|TAGS) ED? (IT|THEM)",  # an order
    "^ AND? (NAME|UNKNOWN) (IT|THEM)",
)
_OF_TIME = ("ago", "until", "since", "last", "first", "latest")
_WISH = (
    "^ (AND|ME|HELPER)* (ASK|SHOW|DEPEND) (ME|THE|DET|IN|ABOUT)* "
    "(UP|DOWN|UNKNOWN* (KINDS|ANY|AREA)|UNKNOWN+ (DATA|NOUN))"
)
_NAMED = "(PLACE|NAME) ((DOT|POSSESSIVE|THING|VALUE|AREA|IN|OF|FROM|AND|THE)* (NAME|PLACE))*"
# A word beside a name may be what is really meant: "the tax in orders", "legacy orders", "orders discount".
_BEFORE_A_NOUN = "(^|THE|DET|MY|THIS|THAT|PREP|ASK|ALTER|CHANGE)"
_MODIFIED = (
    f"{_BEFORE_A_NOUN} (UNKNOWN|PURPOSE|PEOPLE|LIMIT)+ (THING|VALUE|DATA)? (IN|OF|FROM) THE? (NAME|PLACE)",
    f"{_BEFORE_A_NOUN} (UNKNOWN|PURPOSE|LIMIT)+ (NAME|PLACE)",
    "(THE|DET|THIS|THAT) (KIND|NOUN) (IN|OF|FROM) THE? (NAME|PLACE)",
    "NAME (POSSESSIVE|DOT)? UNKNOWN (?!ME|THE|DET|MY|PREP|PEOPLE)",
    "NAME (POSSESSIVE|DOT) UNKNOWN",
    "NAME .* (UNKNOWN KIND|KIND UNKNOWN (?!ME|THE|DET|MY|PREP|PEOPLE))",
    "UNKNOWN KIND .* NAME",
    "NAME THING? (HAVE|HOLD|WITH|AND) (THE|DET)? UNKNOWN",
)


def remove(sentence: Sentence) -> list[str]:
    """Returns the text of what it took out."""
    clauses = _clauses(sentence)
    asking = [clause for clause in clauses if _asks(clause)]
    asking = asking or [clause for clause in clauses if clause.first("NAME") and clause.first(f"VERB|{_TOPICS}")][-1:]
    question = Sentence(token for clause in asking for token in clause.tokens)
    if not (
        last := next((clause for clause in reversed(asking) if clause.first(f"NAME|VERB|{_EVENT}|{_TOPICS}")), None)
    ):
        last = asking[-1] if asking else None
    removed = []
    for number, clause in enumerate(clauses):
        if last and clause not in asking and _is_statement(clause, leads=number < clauses.index(last)):
            named = any(other.first("NAME") for other in clauses if other is not clause)
            parts = [part for part in _background(clause, question, named) if part]
            removed += [text_of(sentence.take_all(part)) for part in parts]
    sentence.take("<it:REASON> (ME|HELPER|ASK|DEPEND)")
    sentence.take("(PAUSE|^) <it:PAUSE>")
    return removed


def _clauses(sentence: Sentence) -> list[Sentence]:
    """Puts a pause before each clause that has none, where the one before it asks nothing."""
    openings = {found["it"] for pattern in _OPENINGS for found in sentence.find(pattern)}
    clauses, tokens = [Sentence([])], []
    for token in sentence.tokens:
        before = clauses[-1]
        if token.role in ("STOP", "COMMA"):
            clauses.append(Sentence([]))
        elif token in openings and _is_complete(before, token):
            clauses.append(Sentence([token]))
            tokens += [Token("COMMA", "")] if before.first("NAME") else []
        else:
            before.tokens.append(token)
        tokens.append(token)
    sentence.tokens = tokens
    return [clause for clause in clauses if clause.tokens]


def _is_complete(clause: Sentence, opening: Token) -> bool:
    """ "Priya and I" is one subject, and "who reads X and who writes it" is one question."""
    if len(clause.tokens) < (2 if opening.role == "AND" else 1):
        return False
    return opening.role in ("REASON", "FOR") or not _asks(clause)


def _asks(clause: Sentence) -> bool:
    return not (_is_reason(clause) and not clause.first(_ASKING)) and any(map(clause.first, _ASKS))


def _is_reason(clause: Sentence) -> bool:
    """Counts "before I sign this off" as one."""
    is_occasion = clause.tokens[0].value in ("before", "ahead of") and not clause.first(f"NAME|PERIOD|{_EVENT}")
    return is_occasion or bool(clause.first("^ REASON"))


def _is_statement(clause: Sentence, leads: bool) -> bool:
    """A fragment such as "in Frankfurt" or "the nightly ones" is part of the question, wherever it stands."""
    if _is_reason(clause):
        return True
    if clause.first("^ AND? (PREP|AS)"):
        return bool(clause.first("PURPOSE|ASK|^ AS .* PEOPLE")) and not clause.first("NAME|KINDS")
    if leads:
        return any(map(clause.first, _SENTENCES))
    is_whole = clause.first(f"{_SPEAKER}|^ AND? ((ASK|DEPEND) (TO|THE|DET|MY)|WILL .|(IT|THIS|THAT) BE)")
    return bool(is_whole) and not clause.first("KINDS|ANY|UP|DOWN|AREA")


def _background(clause: Sentence, question: Sentence, is_named_elsewhere: bool) -> list[list[Token]]:
    """Returns the parts of a statement that make no difference to the question."""
    stands_alone = bool(question.first("NAME")) and not question.first(
        "^ (?:(?!NAME).)* (IT|ITS|THEM|(THIS|THAT) KIND)"
    )
    if _narrows(clause, question):
        return []
    names = [token for token in clause.tokens if token.role in ("NAME", "PLACE")]
    if stands_alone and all(_is_incidental(name, question) for name in names) and not clause.first(f"DOT|{_EVENT}"):
        return [clause.tokens]
    if not names:
        # With no name elsewhere, an unknown word may be the subject: "Refunds is odd. Where does it come from?"
        may_name = "UNKNOWN|KIND" if question.first(_POINTER) else f"UNKNOWN (KIND|SEEM|{_EVENT})|KIND UNKNOWN"
        is_about_it = clause.first(
            f"({_EVENT}) (IT|THEM|THIS|THAT|(THE|DET)? (UNKNOWN|KIND))|(IT|THEM) HELPER* ({_EVENT})"
        )
        is_about_it = is_about_it and question.first("BREAK|AFFECT|IMPACT|SAFE|HAPPEN|WARN")
        return [] if is_about_it or (not is_named_elsewhere and clause.first(may_name)) else [clause.tokens]
    if not clause.first("NAME"):
        raise Unread(f"Headwater cannot tell how “{names[0].text}” fits the question, so it does not answer.")
    core = clause.first(
        f"((ALTER|CHANGE|FAIL) (THE|DET|TYPE|OF|TO|IN)*)? THE? KIND? {_NAMED} (THING|VALUE|DATA)? "
        f"((HELPER|TO|IF|ONLY)* ({_EVENT}))?"
    )
    if not core or not set(names) <= set(core.all()) or any(map(clause.first, _MODIFIED)):
        return []
    start, end = core.match.span()
    return [clause.tokens[:start], clause.tokens[end:]]


def _narrows(clause: Sentence, question: Sentence) -> bool:
    """A time in a remark can only narrow a question about the past, and an identifier may be a name."""
    is_past = question.first("NEWS|RUNS|FAILURES|HAPPEN|(WHO|WHAT|THING) VERB ED (THE|NAME|PLACE)") or any(
        token.value in ("did", "was", "were", "had") or token.value.endswith(("changed", "changes", "failed"))
        for token in question.tokens
    )
    if not is_past or question.first("PERIOD"):
        clause = Sentence(token for token in clause.tokens if token.value not in _OF_TIME)
    unknown = (token.text.replace("-", "") for token in clause.tokens if token.role == "UNKNOWN")
    is_reference = clause.first("PURPOSE|PEOPLE") and not clause.first("NAME")  # "control 4.2", "room 12"
    if not all(word.isalpha() or (is_reference and word.isdecimal()) for word in unknown) or (
        is_past and clause.first("PERIOD|^ IF") and not (clause.first("SEEM") or question.first("PERIOD"))
    ):
        return True
    return any(map(clause.first, (*_NARROWS, _WISH)))


def _is_incidental(name: Token, question: Sentence) -> bool:
    """Says whether the question names it too, or it is an everyday word that some column has for a name."""
    is_plain = name.text.isalpha() and all(match.subject.column for one in name.names for match in one.matches)
    return (is_plain and bool(name.names)) or any(name.text == token.text for token in question.tokens)
