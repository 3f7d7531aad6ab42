"""Reduces the many ways of saying one thing to one of them, so that the grammar needs few rules."""

from lineage.assistant.questions.reading.tokens import Found, Sentence, Token

_NEW_FORM = "(FROM TYPENAME)? (TO|AS) (TYPENAME|UNKNOWN|ANY|VALUE|PLACE)"
# In order, each gives the group `it` another role, or with None removes it.
_RULES: list[tuple[str, str | None]] = [
    # "Only dashboards" says no more than "dashboards".
    ("^ (?!BE|DO|WHETHER) .* <it:ONLY> (ASK|SHOW)? ME? NOUN? KINDS", None),
    ("ASK <it:ONLY> NOUN", None),
    ("^ <it:ONLY> (ASK|SHOW)? ME? NOUN? KINDS", None),
    ("KINDS <it:ONLY> (PAUSE|$)", None),
    ("(ALTER|CHANGE) <it:BOTH>", None),
    ("<it:BOTH> (UP|DOWN) AND", None),
    ("ASK ME? <it:IF> (?!ME|.*(ALTER|CHANGE|FAIL|BREAK))", "WHETHER"),
    ("(ASK|SHOW|EXPLAIN) <it:ME>", None),
    ("<it:EXPLAIN> (WHAT|WHO|WHERE|HOW|NOUN|ROUTE)", "ASK"),
    ("(ME|PEOPLE) <it:DEPEND> (TO ASK|NOUN|THING|WHAT)", "ASK"),
    ("(IF|CAN) ME <it:SEND ED?> NAME TO (UNKNOWN|PLACE)", "CHANGE"),
    ("(^|PAUSE) BE NAME <it:(OPERATION|COUNT)+ (AND (OPERATION|COUNT)+)?> $", "FORMULA"),
    ("(IF|SAFE TO?) NAME? HELPER* <it:OPERATION>", "CHANGE"),
    ("(FORMULA|TAGS) (BE|THAT)* <it:READ ED (TO (CALCULATE|WRITE)|FOR|IN)> NAME", "FOR"),
    # What a column becomes makes no difference to what depends on it.
    ("CHANGE <it:(TO|IN|OF)? TYPE (OF|IN|FOR)?> NAME", None),
    ("CHANGE NAME <it:TYPE>", None),
    ("<it:TYPE> HELPER* CHANGE", None),
    ("<it:TYPE OF?> NAME HELPER* CHANGE", None),
    (f"CHANGE (TO|OF)? NAME <it:{_NEW_FORM}>", None),
    (f"NAME HELPER* CHANGE <it:{_NEW_FORM}>", None),
    ("<it:WRITE ED?> NAME TYPENAME", "CHANGE"),
    ("CHANGE NAME <it:TYPENAME>", None),
    ("(IF ME|CAN ME|SAFE TO?) <it:TOUCH ED?> NAME", "CHANGE"),
    ("^ <it:BE> NAME TO (BE|BREAK|FAIL)", "IF"),  # "were it to fail"
    ("VERB <it:ROWS> (TO|FROM)", None),
    # Phrases that mean a verb
    ("<it:(READ|DEPEND) ED (TO (WRITE|CALCULATE|FEED|GET)|FOR|IN|AS SOURCES (FOR|TO|BY|IN))>", "FEED"),
    ("<it:(READ|DEPEND) TO (WRITE|CALCULATE)> NAME", "FEED"),
    ("READ NAME <it:AS SOURCES>", None),
    ("READ <it:AS SOURCES> $", None),
    ("<it:HAVE|WITH> NAME AS SOURCES", "READ"),
    ("READ NAME <it:AS SOURCES>", None),
    ("(WRITE|CALCULATE) ED <it:WITH|READ> NAME", "FROM"),
    ("(NAME|THING|WHERE) <it:SHOW> NAME", "HOLD"),
    ("NAME HELPER+ <it:SHOW> (IN|$)", "FEED"),
    ("<it:GET TO>", "FEED"),
    ("(NAME|THING|ANY|WHO|WHAT) HELPER* <it:(GET|HOLD|HAVE|WITH) (DATA|SOURCES)*> FROM", "DERIVE"),
    ("(DO NAME|WHAT|KINDS) <it:SOURCES> DATA* FROM", "DERIVE"),
    ("DO NAME <it:GET (DATA|SOURCES)*> (NAME|$)", "DERIVE"),
    ("HOW DO ME <it:GET> NAME $", "CALCULATE"),
    ("WHERE DO ME <it:GET> NAME FROM? $", "SOURCES"),
    ("WHERE BE NAME <it:FROM> $", "SOURCES"),
    ("(DO|WILL|CAN|ALTER|CHANGE) NAME <it:IMPACT>", "AFFECT"),
    ("(WHAT|KINDS) <it:IMPACT> NAME", "AFFECT"),
    ("^ (WHAT|KINDS) (CAN|WILL) <it:BREAK> NAME $", "AFFECT"),
    ("HOW DO NAME <it:BE> NAME", "FEED"),
    ("(KIND|KINDS|WHAT|WHO) <it:OUTPUTS TO?> NAME", "WRITE"),
    ("DO NAME <it:OUTPUTS>", "WRITE"),
    ("(WHAT THING|ANY) BE? <it:OWN> NAME", "WRITE"),
    ("THING BE? <it:OWN> WRITE", None),
    ("WHO (HELPER|ME|ASK|DEPEND|TO)* <it:ASK> ABOUT NAME $", "CONTACT"),
    ("WHO (HELPER|ME|ASK|DEPEND|TO)+ <it:ASK|CONTACT> (PAUSE|IF|$)", "WARN"),
    ("WHO <it:DEPEND TO ASK> (PAUSE|IF|$)", "WARN"),
    ("<it:DEPEND> (TO|ME|BE)* WARN", None),
    ("WHO <it:ASK> IF", "WARN"),
]


def reword(sentence: Sentence) -> None:
    sentence.rewrite("<verb:CHANGE> <name:NAME> TO NAME", _renamed)
    sentence.rewrite("<word:KIND> (?=(FROM|OF)? NAME TO|BETWEEN)", _route)
    sentence.rewrite("ED", _if_passive)
    sentence.rewrite("WHAT <verb:HAPPEN> TO <name:NAME> DOWN? $", _happens_to)
    for pattern, role in _RULES:
        if role:
            sentence.recast(pattern, role)
        else:
            sentence.take(pattern)


def _renamed(found: Found) -> list[Token] | None:
    """The new name may be that of another column."""
    return [found["verb"], found["name"]] if found["verb"].value.startswith("renam") else None


def _happens_to(found: Found) -> list[Token] | None:
    supposed = Sentence(found.sentence).first("IF|ALTER|CHANGE|FAIL|BREAK")
    return (
        [Token("DOWN", found["verb"].text), found["name"]]
        if found["verb"].value == "happens" and not supposed
        else None
    )


def _route(found: Found) -> list[Token] | None:
    return [Token("ROUTE", found["word"].text, "path")] if found["word"].value == "path" else None


def _if_passive(found: Found) -> list[Token] | None:
    """Leaves the mark of a participle only where the verb is passive: "jobs that read" and "tables read by" differ."""
    before = [token.role for token in found.sentence[: found.match.start() - 1] if token.role not in ("NAME", "DATA")]
    verb, after = found.sentence[found.match.start() - 1], found.sentence[found.match.end() :]
    following = after[0].role if after else ""
    has_object = following == "NAME" and before[-1:] != ["GET"]
    passive = following == "BY" or (before[-1:] in (["BE"], ["GET"]) and not has_object)
    reduced = verb.value != "read" and following in ("FROM", "IN", "FOR", "TO", "AS", "WITH") and verb.role != "FEED"
    return None if passive or (reduced and verb.value not in ("wrote", "put", "set")) else []
