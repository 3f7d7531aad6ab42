"""Takes out the courtesies and remarks around a question, where they cannot be part of what it asks."""

from lineage.assistant.questions.reading import remarks
from lineage.assistant.questions.reading.tokens import Found, Sentence, Token, Unread, text_of

# "State" and "list" open a question, but here they would be a name: "the state in orders", "the customer list".
_WHERE_A_NAME_STANDS = (
    "DO <it:ASK> (IN|OF|FROM|VERB)",
    "(THE|DET|MY|ITS|VERB|ALTER|CHANGE|OF|FROM|IN|POSSESSIVE) <it:ASK|SHOW>",
    "NAME <it:ASK> (?!ME|WHAT|WHO|WHERE|HOW|THE|DET)",
    "<it:ASK> (IN|OF|FROM) THE? (NAME|PLACE)",
    "(VERB|ALTER|CHANGE) ED? PREP? <it:ME|YOU> (PAUSE|$|IN|FROM)",
)


def remove(sentence: Sentence) -> list[str]:
    """Returns the remarks, so that the answer can say what it left aside."""
    sentence.rewrite("<word:ONLY> (?!THE|THING|NAME|PLACE|DIRECT|IN|FOR|NOUN|OPERATION)", _unless_just)
    sentence.rewrite("<word:FILLER|AS|SINCE> (?=ME|MY|THE? PEOPLE)", _reason)
    sentence.take("<it:COMMA (FILLER|DEEP)+ COMMA> (HELPER|PREP|VERB)")
    sentence.recast("(DO|ALTER|CHANGE) THE <it:FILLER> (KIND|IN|OF|FROM)", "UNKNOWN")
    sentence.rewrite("^ (FILLER|PAUSE)* UNKNOWN+ <word:FILLER> PAUSE", _unless_introduction)
    sentence.take("FILLER")
    sentence.recast("(^|PAUSE) <it:ROWS|KIND> (THE|DET) (?!KIND)", "ASK")  # "record any gaps", "report all sources"
    sentence.rewrite("<word:HOLD> (?=VERB|FAIL|BREAK|CHANGE)", _unless_keeps)
    sentence.take("(WHERE|WHAT|WHO) <it:ONLY> PAUSE* $")  # "it comes from where only?"
    sentence.take("WHAT KINDS <it:THEM> HELPER* VERB ED? PREP? THE? KIND? (NAME|PLACE)")  # "which jobs they read X"
    sentence.recast("<it:THEM> (HELPER* ASK|DEPEND TO)", "ME")
    sentence.recast("(ME|PEOPLE) <it:DEPEND> (TO|THE|DET)+ (ASK|NOUN|THING|OWNER|RUNS|ROUTE|GAPS)", "ASK")
    sentence.rewrite("IN PURPOSE", _unless_a_time)
    for pattern in (
        "<it:(FOR|AS|IN) (DET|THE|THIS|MY)? (PURPOSE|PEOPLE|ASK)* (PURPOSE|ASK)> (PAUSE|$|WHAT|WHO|WHERE|ASK)",
        "(^|PAUSE) <it:(DET|THE|MY)? (PEOPLE|PURPOSE)+> (BE|HAVE|WILL)* (ASK|DEPEND)",
    ):
        sentence.take(pattern)
    if (found := sentence.first("(^|PAUSE|YOU) <order:BREAK> THE? NAME")) and "run" in found["order"].value:
        raise Unread("Headwater runs no jobs.")
    sentence.take("IMPACT OF DET <it:UNKNOWN> (FAIL|ALTER|CHANGE) (OF|TO|IN)")  # "a prolonged failure"
    left_aside = remarks.remove(sentence)
    sentence.take("NAME (KIND|VALUE|DATA)? <it:SEEM PERIOD?> (PAUSE|AND)")
    for pattern in _WHERE_A_NAME_STANDS:
        sentence.recast(pattern, "UNKNOWN")
    sentence.take("^ <it:(PAUSE|AND)+>")
    sentence.take("PAUSE+ $")
    sentence.take("PAUSE <it:PAUSE>")
    sentence.recast("^ (BE|HAVE|WILL)* <it:DEPEND> (THE|DET|TO) (NOUN|THING|ASK|OWNER)", "ASK")
    return left_aside


def _unless_just(found: Found) -> list[Token] | None:
    """Takes "just" out of "I have just joined", and leaves it in "which jobs just read it?"."""
    before, after = Sentence(found.sentence[: found.match.start()]), Sentence(found.sentence[found.match.end() :])
    limits = before.first("KINDS $") or (before.first("(NAME|KIND|WHO|WHAT|IT) BE? $") and after.first("^ (VERB|HOLD)"))
    return [] if found["word"].value == "just" and not limits else None


def _unless_a_time(found: Found) -> list[Token] | None:
    """Leaves "at month end" unexplained, since it says when and not why."""
    return [Token("UNKNOWN", text_of(found.all()))] if found.all()[0].value in ("at", "on") else None


def _unless_introduction(found: Found) -> list[Token] | None:
    """Takes out "Sam here"."""
    return [] if found["word"].value == "here" else None


def _unless_keeps(found: Found) -> list[Token] | None:
    """ "It keeps overwriting" says "it overwrites"."""
    return [] if found["word"].value.startswith(("keep", "kept")) else None


def _reason(found: Found) -> list[Token] | None:
    """Marks "so I can" and "as we are". "Since we migrated" may be a time."""
    word = found["word"]
    is_present = Sentence(found.sentence[found.match.end() :]).first("^ ME (BE|DEPEND|ASK|WILL)")
    return [Token("REASON", word.text)] if word.value in ("so", "as") or (word.role == "SINCE" and is_present) else None
