"""Reduces the many ways of saying one thing to one of them, so that the grammar needs few rules."""

from lineage.assistant.questions.plans import Kind
from lineage.assistant.questions.reading.tokens import Found, Sentence, Token

_ASSETS = (Kind.DASHBOARD, Kind.REPORT, Kind.MODEL, Kind.ASSET)
_NEW_FORM = "(FROM TYPENAME)? (TO|AS) (TYPENAME|UNKNOWN|ANY|VALUE|PLACE)"
_OPERATION = "((OPERATION|COUNT)+|(CALCULATE|SEND) ED?)"
# In order, each gives the group `it` another role, or with None removes it.
_RULES: list[tuple[str, str | None]] = [
    # "Only dashboards" says no more than "dashboards".
    ("^ (?!BE|DO|WHETHER) .* <it:ONLY> (ASK|SHOW)? ME? NOUN? KINDS", None),
    ("ASK <it:ONLY> NOUN", None),
    ("^ <it:ONLY> (ASK|SHOW)? ME? NOUN? KINDS", None),
    ("KINDS <it:ONLY> (PAUSE|$)", None),
    ("(ALTER|CHANGE|IF) <it:BOTH>", None),
    ("NAME <it:DOWN> PAUSE (IMPACT|WHAT BREAK)", "FAIL"),
    ("(BREAK|AFFECT) ANY? <it:BY> (ALTER|CHANGE)", "IF"),
    ("^ <it:IF ME> (ROUTE|LINEAGE) NAME", None),
    ("(ROUTE|LINEAGE) NAME (UP|DOWN) <it:PAUSE WHERE DO ME FEED> $", None),
    ("NAME HELPER* <it:BOTH> HELPER* (ALTER|CHANGE|FAIL|BREAK)", None),
    ("NAME HELPER* CHANGE <it:TYPE>", None),
    ("<it:BOTH> (UP|DOWN) AND", None),
    ("ASK ME? <it:IF> (?!ME|.*(ALTER|CHANGE|FAIL|BREAK))", "WHETHER"),
    ("(ASK|SHOW|EXPLAIN) <it:ME>", None),
    ("<it:EXPLAIN> (WHAT|WHO|WHERE|HOW|NOUN|ROUTE)", "ASK"),
    ("(ME|PEOPLE) <it:DEPEND> (TO ASK|NOUN|THING|WHAT)", "ASK"),
    ("(IF|CAN) ME <it:SEND ED?> NAME TO (UNKNOWN|PLACE)", "CHANGE"),
    (f"(^|PAUSE) BE NAME <it:(OPERATION|COUNT)+ (AND (BE NAME)? {_OPERATION})?> $", "FORMULA"),
    (f"(^|PAUSE) BE NAME <it:(CALCULATE|SEND) ED? AND (BE NAME)? {_OPERATION}> $", "FORMULA"),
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
    ("(^|ED|BREAK|AFFECT|IMPACT|HAPPEN) <it:BE> NAME TO (BE|BREAK|FAIL|CHANGE)", "IF"),  # "were it to fail"
    ("(ED|BREAK|AFFECT|IMPACT|HAPPEN) <it:WILL> NAME BE? (BREAK|FAIL|ALTER|CHANGE)", "IF"),  # "should it fail"
    ("(WHAT|KINDS) WILL ME <it:ALTER> (PAUSE|IF|$)", "BREAK"),  # "what would we lose?"
    ("^ (?!.*(ALTER|CHANGE|FAIL|BREAK)) .* (FEED|NAME) <it:IF> $", None),  # "where does it go after?"
    ("GAPS IN <it:GAPS>", None),
    ("(THING|ANY) <it:WITH> (READ|WRITE) NAME", None),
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
    ("(WHAT|WHERE) .* ME <it:ASK IF> NAME (SEEM|FAIL) $", "UP"),  # "what should I check when it looks wrong?"
    ("UP NAME <it:SEEM|FAIL> $", None),
    ("^ <it:IF (VALUE|DATA|ANY) (BE|FEED) (IN|TO)> NAME PAUSE", None),  # "once a value is in X, where does it go?"
    ("NAME HELPER+ <it:SHOW> (IN|$)", "FEED"),
    ("<it:GET TO>", "FEED"),
    ("(NAME|THING|ANY|WHO|WHAT|PLACE) HELPER* <it:(GET|HOLD|HAVE|WITH) (DATA|SOURCES|VALUE)*> FROM", "DERIVE"),
    ("(DO NAME|WHAT|KINDS) <it:SOURCES> DATA* FROM", "DERIVE"),
    ("DO NAME <it:GET (DATA|SOURCES)*> (NAME|$)", "DERIVE"),
    ("HOW DO ME <it:GET> NAME (PAUSE|$)", "CALCULATE"),
    ("FORMULA DO? ME <it:GET|DERIVE> NAME", "CALCULATE"),
    ("IMPACT <it:DERIVE FROM> (ALTER|CHANGE|FAIL)", "OF"),
    ("GAPS <it:AFFECT> NAME", "OF"),
    ("(WRITE|SEND) <it:OUTPUTS> TO? $", None),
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
    sentence.rewrite("<verb:FEED> ED? (?=VERB|BE|GET|HOLD)", _unless_auxiliary)
    if sentence.first("IF .* (FAIL|BREAK|ALTER|CHANGE)"):
        sentence.rewrite("(?<=WHAT) <word:EXCEPT> (?=KINDS)", lambda found: _if_word(found, "other"))
    sentence.rewrite("<verb:FEED> <word:LIMIT>", lambda found: _if_word(found, "until", found["verb"]))
    sentence.rewrite("(^|ASK|ME) (TO? WHERE) <verb:FEED> <name:NAME> (IF|DOWN)? $", _inverted)
    sentence.rewrite("<kind:KINDS> <word:IN> (?=NAME $)", _built_on)
    sentence.rewrite("^ (ASK|SHOW)? <name:NAME> <kind:KINDS> $", _of_kind)
    sentence.rewrite("<word:EXCEPT> IMPACT", lambda found: _if_word(found, "without", Token("SAFE", "without")))
    sentence.rewrite("<word:HOLD> <name:NAME> WRITE ED?", _kept_written)
    sentence.rewrite(
        "^ <word:IF> (?=NAME PAUSE? (WHERE|WHAT|THING|DO|DATA)* FEED)", lambda found: _if_word(found, "after")
    )
    sentence.rewrite("<kind:THING> <word:SHOW|HOLD> (?=NAME $)", _shown_on)
    sentence.rewrite("NAME BE+ <verb:CALCULATE|WRITE|READ|SEND|FEED> (?!ED|NAME)", _as_participle)
    sentence.rewrite("^ <name:NAME> PAUSE? <how:HOW> <verb:CALCULATE|WRITE> ED? $", _how_last)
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


def _unless_auxiliary(found: Found) -> list[Token] | None:
    """ "It ends up feeding" says "it feeds"."""
    return [] if found["verb"].value.endswith((" up", " on to")) else None


def _if_word(found: Found, word: str, *made: Token) -> list[Token] | None:
    return list(made) if found["word"].value == word else None


def _kept_written(found: Found) -> list[Token] | None:
    """ "What keeps X refreshed?" asks what writes it."""
    return [Token("WRITE", "keeps"), found["name"]] if found["word"].value.startswith("keep") else None


def _of_kind(found: Found) -> list[Token] | None:
    """ "Orders dashboards" are those that depend on it."""
    is_asset = found["kind"].kind in _ASSETS and not found["name"].tags
    return [found["kind"], Token("DEPEND", ""), found["name"]] if is_asset else None


def _inverted(found: Found) -> list[Token]:
    """In "where goes X?", X is what goes."""
    return [Token("WHERE", "where"), found["name"], found["verb"]]


def _shown_on(found: Found) -> list[Token] | None:
    """A dashboard that shows or includes a column depends on it."""
    is_asset = found["kind"].kind in _ASSETS and not found.sentence[-1].tags
    return [found["kind"], Token("DEPEND", found["word"].text)] if is_asset else None


def _as_participle(found: Found) -> list[Token] | None:
    """ "It is use" can only be passive."""
    return None if found["verb"].value.split()[0].endswith("ing") else [*found.all(), Token("ED", "")]


def _how_last(found: Found) -> list[Token]:
    return [found["how"], Token("FORMULA", found["verb"].text), found["name"]]


def _built_on(found: Found) -> list[Token] | None:
    """ "Dashboards on X" depend on it."""
    is_asset = found["kind"].kind in _ASSETS and found["word"].value == "on"
    return (
        [found["kind"], Token("DEPEND", "on")] if is_asset and not Sentence(found.sentence).first("VERB|NOUN") else None
    )


def _if_passive(found: Found) -> list[Token] | None:
    """Leaves the mark of a participle only where the verb is passive: "jobs that read" and "tables read by" differ."""
    before = [token.role for token in found.sentence[: found.match.start() - 1] if token.role not in ("NAME", "DATA")]
    verb, after = found.sentence[found.match.start() - 1], found.sentence[found.match.end() :]
    following = after[0].role if after else ""
    has_object = following == "NAME" and before[-1:] != ["GET"]
    passive = following == "BY" or (before[-1:] in (["BE"], ["GET"]) and not has_object)
    reduced = (
        verb.value != "read" and following in ("FROM", "IN", "FOR", "TO", "AS", "WITH", "WHERE") and verb.role != "FEED"
    )
    return None if passive or (reduced and verb.value not in ("wrote", "put", "set")) else []
