"""Finds the clauses that say which way data goes: by a verb, by a noun, or as a path between two names."""

from lineage.assistant.questions.plans import Kind
from lineage.assistant.questions.reading.clauses import Ask, Parse
from lineage.assistant.questions.reading.tokens import Found, Token

_SOURCE, _TARGET = (f"(<{end}:NAME> (HELPER|DATA|TO|BE KIND)*)?" for end in ("source", "target"))
_END = "(?!NAME|ED|DATA* (FROM|BY))"
# Where the source and the target stand around each verb, and what is asked if that is not the verb's own meaning.
_FRAMES: list[tuple[str, Ask | None]] = [
    (f"{_TARGET} <cue:FEED|AFFECT|WRITE|CALCULATE> ED (BY <source:NAME>?)? (?!NAME|FROM|TO|BY|IN NAME)", None),
    (f"{_SOURCE} <cue:READ|DEPEND|TOUCH> ED ((IN? BY|IN) <target:NAME>?)? {_END}", None),
    (f"{_TARGET} <cue:FEED|SEND|WRITE|CALCULATE|DERIVE> ED (FROM|IN(?!.)) <source:NAME>?", Ask.FLOW),
    ("<target:NAME> HELPER* <cue:READ> ED FROM $", Ask.FLOW),
    (f"{_SOURCE} <cue:FEED|SEND|WRITE|READ> ED (TO|IN) <target:NAME>", None),
    ("(WHAT|WHERE|THING) .* <source:NAME> HELPER* <cue:FEED|SEND|WRITE|READ> ED TO (?!BY)", Ask.FLOW),
    ("<source:NAME> HELPER* <cue:FEED|SEND|WRITE> ED (TO|IN) (PLACE|THING|ANY|WHERE|WHAT)", Ask.FLOW),
    ("<source:NAME> READ FROM? AND <cue:WRITE> TO? $", None),
    ("<source:NAME> DO <target:NAME> <cue:READ|DEPEND> IN? $", None),
    ("<source:NAME> HELPER* <cue:SEND> ED (TO? WHERE)? $", Ask.FLOW),
    ("<cue:WRITE|READ|CALCULATE|DERIVE> <target:NAME> FROM $", Ask.FLOW),
    ("BE <cue:READ> ED? <source:NAME> BY $", None),
    ("BE <cue:WRITE|FEED> ED? <target:NAME> BY $", None),
    ("<cue:SEND|WRITE> <source:NAME> TO (<target:NAME>|$|WHAT|WHERE)", Ask.FLOW),
    ("(WHERE|WHAT|WHO|THING) (HELPER|ME)* <cue:SEND> <source:NAME>", Ask.FLOW),
    (f"{_SOURCE} <cue:SEND> DATA* (TO <target:NAME>?)? {_END}", Ask.WRITE),
    (f"{_TARGET} <cue:WRITE> DATA* FROM <source:NAME>?", Ask.FLOW),
    ("<cue:FEED|CALCULATE> DATA* FROM <source:NAME>", Ask.FLOW),
    (f"{_SOURCE} <cue:FEED|AFFECT|WRITE|CALCULATE> DATA* (TO|IN)? <target:NAME>? {_END}", None),
    (f"{_TARGET} <cue:CALCULATE> FROM $", Ask.FLOW),
    (f"{_TARGET} <cue:DERIVE> ED? DATA* (FROM|IN)? DATA* <source:NAME>? {_END}", None),
    (f"{_TARGET} <cue:DEPEND|READ|TOUCH> DATA* (FROM|IN)? <source:NAME>? {_END}", None),
]
_MEANINGS = {
    "READ": Ask.READ,
    "TOUCH": Ask.READ,
    "WRITE": Ask.WRITE,
    "CALCULATE": Ask.CALCULATE,
    "DEPEND": Ask.DEPEND,
    "AFFECT": Ask.DEPEND,
}
NOUNS = {  # what each asks, and whether its name is the source
    "UP": (Ask.FLOW, False),
    "SOURCES": (Ask.FLOW, False),
    "DOWN": (Ask.FLOW, True),
    "OUTPUTS": (Ask.FLOW, True),
    "READERS": (Ask.READ, True),
    "WRITERS": (Ask.WRITE, False),
    "FORMULA": (Ask.CALCULATE, False),
    "EXPLAIN": (Ask.CALCULATE, False),
    "IMPACT": (Ask.DEPEND, True),
    "LINEAGE": (Ask.TRACE, False),
}
_ASKING = {"WHAT", "WHO", "WHERE", "HOW", "ANY", "COUNT", "KINDS", "KIND", "DATA", "DO", "BE", *NOUNS}


def paths(parse: Parse) -> None:
    for found in parse.open(
        "<source:NAME> <cue:ARROW> <target:NAME>",
        "<cue:ROUTE|LINEAGE|LINK|FEED|SEND|GET> ED? DATA* (FROM|OF)? <source:NAME> (DOWN|FEED)? TO <target:NAME>",
        "<cue:ROUTE|LINEAGE> (FROM|OF)? <target:NAME> UP TO <source:NAME>",
    ):
        if found["cue"].role != "SEND" or found.match.start():
            parse.add(Ask.FLOW, found["source"], found["target"], *found.all())
    for found in parse.open(
        "<cue:ROUTE|LINEAGE|LINK> BETWEEN <source:NAME> AND <target:NAME>",
        "(WHAT|KINDS) BE IN? <cue:BETWEEN> <source:NAME> AND <target:NAME>",
        "<source:NAME> BE? <cue:LINK> (TO|WITH) <target:NAME>",
    ):
        parse.either_way = True
        parse.add(Ask.FLOW, found["source"], found["target"], *found.all())
    for cue in parse.cues("<cue:LEAVE>"):
        parse.kinds.append(Kind.EXIT)
        parse.add(Ask.FLOW, parse.only_name, None, cue)
    for found in parse.open("<cue:ROUTE> (OF|FROM)? <name:NAME>"):
        if found["cue"].value.startswith("follow") and not parse.has("UP|SOURCES"):
            parse.add(Ask.FLOW, found["name"], None, found["cue"])
        else:
            parse.roles.add("FULL")  # a journey has two ends
            parse.add(Ask.TRACE, None, found["name"], found["cue"])


def verbs(parse: Parse) -> None:
    """A verb with no name at all, as in "who writes the tables that feed X?", stays unexplained."""
    for pattern, ask in _FRAMES:
        for found in parse.open(pattern):
            cue, source, target = found["cue"], found.get("source"), found.get("target")
            if not (source or target) and (name := _implied(parse, found)):
                forward = cue.role in ("WRITE", "CALCULATE", "AFFECT", "FEED") and not parse.has("WHERE .* FEED")
                source, target = (None, name) if forward or cue.role == "DERIVE" else (name, None)
            if (source or target) and not _is_command(found):
                parse.add(ask or _MEANINGS.get(cue.role, Ask.FLOW), source, target, cue)
                if cue.role == "TOUCH" and not (source and source.tags):  # to touch is also to write
                    parse.add(Ask.WRITE, target, source)


def _implied(parse: Parse, found: Found) -> Token | None:
    """In "customer_360: who writes?" and "who reads and writes X?", a verb has no name of its own."""
    after = [token.role for token in found.sentence[found.match.end() :]]
    coordinated = after[:1] == ["AND"] and after[1:2] in (["READ"], ["WRITE"], ["WHO"])
    alone = not after and parse.has("^ NAME PAUSE? (WHAT|WHO) THING? (READ|WRITE|FEED|DEPEND IN) $")
    return parse.only_name if coordinated or alone else None


def _is_command(found: Found) -> bool:
    """ "Load orders" and "who can read orders?" do not ask about lineage."""
    before = [token.role for token in found.sentence[: found.match.start("cue")]]
    if found["cue"].role in ("READ", "WRITE") and ("CAN" in before[-2:] or before[-1:] in (["TO"], ["HAVE"])):
        return True
    return not {*before} & {"NAME", *_ASKING} or before[-1:] == ["YOU"]


def nouns(parse: Parse) -> None:
    has_verb = any(clause.ask is not Ask.EVENT for clause in parse.clauses)
    # In "X is a source of Y" and "what is X a source of?", the noun says what X is.
    for found in parse.open("<left:NAME> BE? <cue:NOUN> KIND? (OF|TO|FOR|FROM) (<right:NAME>|WHAT|$)"):
        if found["cue"].role != "LINEAGE" and found.get("right") is not found["left"]:
            ask, is_source = NOUNS[found["cue"].role]
            source, target = (found.get("right"), found["left"])[:: 1 if is_source else -1]
            parse.add(ask, source, target, *found.all())
    if not (name := parse.only_name):
        return
    for found in parse.open("<cue:NOUN|EXPLAIN> THING? (<of:IN|OF|FROM> NAME)?"):
        cue, of = found["cue"], found.get("of")
        # In "where does the source in orders come from?", it may be a column that the table lacks.
        inside = of and cue.role not in ("UP", "DOWN", "LINEAGE") and has_verb and not parse.has("PAUSE|AND")
        if not (inside or (of and of.role == "IN" and cue.role in ("SOURCES", "OUTPUTS"))):
            ask, is_source = NOUNS[cue.role]
            parse.add(ask, name if is_source else None, None if is_source else name, cue)
    for cue in parse.cues("(WHAT|KINDS) WILL? <cue:BREAK> (BY|WITH) NAME"):
        parse.add(Ask.DEPEND, name, None, cue)
