"""Finds what a sentence asks of its names. Each rule explains some words, and any word left over blocks the answer."""

from lineage.assistant.questions.plans import Kind
from lineage.assistant.questions.reading import flow_rules, leftovers, rewording
from lineage.assistant.questions.reading.clauses import Ask, Parse
from lineage.assistant.questions.reading.tokens import Found, Sentence, Unread

_NARROWING = "^ (ONLY|ABOUT|ASK|SHOW|ME|BE|ANY)* (IN? PLACE|PLACE? KINDS (IN PLACE)?)? ONLY? $"
_ASKS_WHAT_FOLLOWS = (
    "WHAT IF|^ IF ME (ALTER|CHANGE) NAME $|^ IF NAME (FAIL|BREAK) $",
    "(WHAT|KINDS|ANY) HELPER* FAIL .* IF|IF .* (WHAT|KINDS) HELPER* FAIL",
    "(CAN|WILL) ME (ALTER|CHANGE)|CAN NAME BE (ALTER|CHANGE)",
)
_PAST = {"did", "has", "was", "last", "latest", "recent"}
_NOT_AN_OUTCOME = "PAUSE .* (DERIVE|CALCULATE|FORMULA|SOURCES|UP|OWN|OWNER|CONTACT|(WRITE|FEED) NAME|HOW .* WRITE)"


def parse_sentence(sentence: Sentence) -> Parse:
    """Raises `Unread`."""
    parse = Parse(sentence)
    if (found := sentence.first("<word:WILL> (NAME BE? VERB|(VERB|OWN) ED? NAME)")) and found["word"].value in (
        "should",
        "ought to",
    ):
        raise Unread("Headwater knows the lineage as it is, and not as it should be.")
    sentence.take("<it:ONLY> DIRECT")
    if (found := sentence.first("NAME <word:EXCEPT> $")) and found["word"].value == "instead" and parse.only_name:
        sentence.take_all([found["word"]])
    sentence.take("DIRECT (NOUN|THING)* <it:ONLY> (PAUSE|FOR|OF|$)")
    parse.roles = {token.role for token in sentence.take("DIRECT|DEEP|FULL")}
    _period(parse)
    outputs = "<it:OUTPUTS (OF|FROM)> NAME HELPER* VERB", "VERB ED? PREP? <it:OUTPUTS (OF|FROM)> NAME"
    parse.of_output = any(sentence.take(pattern) for pattern in (*outputs, "NAME <it:OUTPUTS> HELPER* VERB"))
    rewording.reword(sentence)
    parse.roles |= {token.role for token in sentence.tokens}
    for rule in (
        _failures,
        _runs_and_gaps,
        _changes,
        _event,
        flow_rules.paths,
        _owners,
        _tags,
        flow_rules.verbs,
        flow_rules.nouns,
    ):
        rule(parse)
    if (name := parse.only_name) and name.tags and not parse.clauses:
        parse.add(Ask.HOLD, name, None)
    elif not name and parse.has(_NARROWING) and (sentence.tokens or "DIRECT" in parse.roles):
        parse.add(Ask.AGAIN, None, None, *parse.cues("<cue:ONLY>"))
        parse.within = next((place.value for place in sentence.take("(?!PLACE THING) PLACE")), None)
    elif parse.has("^ (ABOUT|IN|ASK|SHOW|ME)* (REVERSE|HOW) $"):
        parse.add(Ask.AGAIN, None, None, *parse.cues("<cue:REVERSE>"))
    elif parse.has("^ (WHO (OWN|BE OWNER OF) THEM|(WHO BE)? OWNER OF THEM|WHO DO THEM BELONG) KINDS? $"):
        parse.with_owners = True
        parse.add(Ask.AGAIN, None, None, *parse.cues("<cue:OWN|OWNER|BELONG|THEM>"))
    elif name and parse.has("^ (CAN|YOU|ASK|SHOW|WHAT|PREP|DO)* NAME $"):
        parse.is_open = True
        for ask, source, target in ((Ask.FLOW, None, name), (Ask.EVENT, name, None), (Ask.OWNERS, name, None)):
            parse.add(ask, source, target)
    _kinds(parse)
    leftovers.check(parse)
    return parse


def _period(parse: Parse) -> None:
    """ "Who reads it today?" asks about the present, as every question but one on the past does."""
    periods = parse.sentence.take("PERIOD")
    if len(periods) > 1:
        raise Unread("The question names more than one period.")
    if periods and (periods[0].value != "today" or parse.has("CHANGE|ALTER|NEWS|HAPPEN|ED|RUNS|BREAK|FAIL|FAILURES")):
        parse.period = periods[0].period
    parse.is_later = bool(parse.sentence.take("FUTURE"))


def _failures(parse: Parse) -> None:
    """ "Which jobs failed?" asks about the past, and "which jobs fail if" does not."""
    for cue in parse.cues("<cue:FAILURES>"):
        parse.add(Ask.FAILURES, parse.only_name, None, cue, *parse.cues("<cue:NEWS|COUNT>"))
    for found in parse.open(
        "^ (ASK|SHOW|ME|YOU|WHAT|HELPER|COUNT|NEWS)* (<kind:THING>|RUNS|ANY)? HELPER* <cue:BREAK|FAIL> $"
    ):
        word, kind = found["cue"].value, found.get("kind")
        is_past = word.endswith(("ed", "ing", "ures")) or any(token.value == "did" for token in found.all())
        if is_past and word.startswith(("fail", "crash", "error")) and (not kind or kind.kind is Kind.JOB):
            parse.add(Ask.FAILURES, None, None, *found.all())


def _runs_and_gaps(parse: Parse) -> None:
    """ "When does it run?" asks for a schedule, which is not known."""
    cues, words = parse.cues("<cue:RUNS>"), {token.value for token in parse.sentence.tokens}
    is_usual = words & {"does", "will", "should", "can"} or (
        words & {"run", "running", "execute"} and not words & _PAST
    )
    of_any_outcome = not any(word in cue.value for cue in cues for word in ("succe", "ok", "fine", "properly", "green"))
    if cues and not parse.names and of_any_outcome and (parse.period or words & _PAST) and not is_usual:
        jobs = [kind for kind in parse.cues("<cue:KINDS>") if kind.kind is Kind.JOB]
        parse.add(Ask.RUNS, None, None, *cues, *jobs)
    is_order = any(cue.value in ("run", "execute", "launch") for cue in parse.cues("(^|YOU|PAUSE) <cue:RUNS>"))
    if cues and parse.only_name and not is_usual and not is_order and not parse.has("WHO|WHERE|WHAT RUNS NAME"):
        cues += [cue for cue in parse.cues("<cue:LIMIT|NEWS>") if cue.value in ("last", "latest", "recent")]
        cues += parse.cues("^ (ASK|SHOW|CAN|YOU|ME)* <cue:IF>", "<cue:FEED> RUNS", "RUNS .* <cue:BREAK|FAIL|FEED> $")
        failed = any(cue.role in ("BREAK", "FAIL") for cue in cues) and not parse.has("^ (DO|HAVE)|AND (BREAK|FAIL)")
        parse.add(Ask.FAILURES if failed else Ask.RUNS, parse.only_name, None, *cues)
    for found in parse.open("^ (ASK|IF|WHETHER)* <asks:DO|HAVE|BE> NAME BE? <cue:BREAK|FAIL> $"):
        if found["cue"].value.startswith(("fail", "crash", "error")) and found["asks"].value in ("did", "has", "is"):
            parse.add(Ask.RUNS if found["asks"].value == "did" else Ask.FAILURES, parse.only_name, None, *found.all())
    if gaps := parse.cues("<cue:GAPS>"):
        jobs = [
            kind
            for kind in parse.cues("<cue:KINDS> (HAVE|WITH|BE|HOLD)? GAPS", "GAPS <cue:KINDS>")
            if kind.kind is Kind.JOB
        ]
        parse.add(Ask.GAPS, parse.only_name, None, *gaps, *jobs, *parse.cues("<cue:COUNT|LINEAGE>"))


def _changes(parse: Parse) -> None:
    cues = parse.cues("<cue:CHANGE|NEWS>")
    did = any(token.value == "did" for token in parse.sentence.tokens)
    past = (
        parse.period
        or did
        or any(cue.role == "NEWS" or cue.value.endswith(("ed", "changes", "ations", "ments")) for cue in cues)
    )
    if not past or parse.has("IF|WILL|SAFE|BREAK|AFFECT|IMPACT|WHO|WARN|DEPEND|COUNT|CAN ME CHANGE"):
        return
    cues += [cue for cue in parse.cues("<cue:HAPPEN|ALTER>") if parse.period and cue.value.split()[0].endswith("ed")]
    if cues and not any(cue.value.startswith(("renam", "retyp", "mask", "hash", "disab", "paus")) for cue in cues):
        cues += parse.cues("<cue:LINEAGE|EDGES>", "CHANGE HELPER* <cue:WRITE|HAPPEN>")
        cues += [cue for cue in parse.cues("<cue:KINDS>") if cue.kind in (Kind.JOB, Kind.DATASET)]
        parse.add(Ask.CHANGES, parse.only_name, None, *cues)


def _event(parse: Parse) -> None:
    """Finds a change or a failure that is supposed, and the words that ask what follows from it."""
    events = parse.open(
        "<cue:ALTER|CHANGE> (TO|OF|IN)? <name:NAME>",
        "<cue:FAIL> (OF|IN) <name:NAME>",
        "(IF|CAN) ME <cue:FAIL|BREAK> <name:NAME>",
        "<name:NAME> HELPER* SAFE TO? <cue:ALTER|CHANGE>",
        "<name:NAME> (HELPER|TO)* <cue:ALTER|CHANGE|FAIL|BREAK> (?!NAME)",
    )
    events = [found for found in events if _is_supposed(found)]
    events = [found for found in events if found["cue"].role != "BREAK"] or events[:1]
    if parse.has("(WHAT|THING|ANY|WHO) HELPER* SAFE"):
        raise Unread("Headwater does not list what is safe, since a gap may hide what no edge shows.")
    causes = [found["cue"] for found in events]
    outcomes = [cue for cue in parse.cues("<cue:BREAK|AFFECT|IMPACT|SAFE|HAPPEN|WARN>") if cue not in causes]
    asked = any(map(parse.has, _ASKS_WHAT_FOLLOWS))
    asked = asked or (parse.has("VERB|DOWN|READERS") and not parse.has("^ (CAN YOU)? (ALTER|CHANGE) NAME (AND|$)"))
    if not events:
        return
    if not outcomes and parse.has("(FAIL|BREAK|ALTER|CHANGE) NAME? PAUSE") and parse.has(_NOT_AN_OUTCOME):
        parse.period = None
        parse.explained.update(causes)  # only the reason for asking: "X is wrong. Where does it come from?"
        return
    if not (outcomes or asked):
        return
    parse.period, parse.is_later = None, False  # when it happens makes no difference to what depends on it
    source = events[0]["name"]
    if any(found["name"] is not source for found in events):
        raise Unread("Ask about one change at a time, or list the names together.")
    hit = ("(BREAK|AFFECT|HAPPEN TO|IMPACT (IN|FOR|TO)) <name:NAME>", "<name:NAME> HELPER* (BREAK|AFFECT)")
    others = (found["name"] for pattern in hit for found in parse.sentence.find(pattern))
    parse.with_owners = parse.has("WARN|WHO (HELPER|ME)* (AFFECT|BREAK)")
    parse.add(Ask.EVENT, source, next((name for name in others if name is not source), None), *causes, *outcomes)
    parse.explained.update(parse.cues("(WHAT|KINDS|ANY) (HELPER|ME)* <cue:FAIL|CHANGE> (PAUSE|IF|DOWN|$)"))


def _is_supposed(found: Found) -> bool:
    """ "Is X hashed?" and "which job drops X?" ask whether it happens."""
    before = [token.role for token in found.sentence[: found.match.start()]][-1:]
    if found.all()[0].role == "NAME":
        return "SAFE" in (token.role for token in found.all()) or before not in (["BE"], ["DO"], ["HAVE"], ["WILL"])
    return before not in (["WHAT"], ["WHO"], ["KIND"], ["KINDS"], ["NAME"], ["YOU"])


def _owners(parse: Parse) -> None:
    for found in parse.open("(DO|BE) <person:PERSON> <cue:OWN|OWNER OF> <name:NAME>"):
        parse.add(Ask.OWNERS, found["name"], None, *found.all())
    for found in parse.open(
        "<person:PERSON|ME> PEOPLE? HELPER* <cue:OWN> (?!NAME)", "<cue:OWN|BELONG> BY? <person:PERSON|ME> PEOPLE?"
    ):
        if found["person"].role == "PERSON" or found["person"].value in ("i", "me"):
            parse.add(Ask.OWNED, found["person"], None, *found.all())
    for cue in parse.cues(
        "WHO HELPER* <cue:OWN> (WHAT|ANY|THING|NOUN|NAME NOUN)",
        "<cue:OWNER> OF (WHAT|ANY|THING|NOUN|NAME NOUN)",
        "(VERB|NOUN|BREAK) .* (AND|PAUSE) WHO? HELPER? <cue:OWNER|OWN> THEM? $",
    ):
        parse.with_owners = True
        parse.explained.update([cue, *parse.cues("OWN <cue:THEM>")])
    for found in parse.open(
        "(WHO|ANY|ME) (HELPER|ME|TO)* <cue:OWN|CONTACT> (ABOUT|FOR)? <name:NAME>",
        "<cue:OWNER> (OF|FOR|IN)? <name:NAME>",
        "<name:NAME> (HELPER|PAUSE|WHO)* <cue:OWNER|OWN|BELONG> (BY WHO?)? (PAUSE|$)",
        "<cue:BELONG> (KIND? BE)? <name:NAME>",
    ):
        parse.add(Ask.OWNERS, found["name"], None, *found.all())


def _tags(parse: Parse) -> None:
    for found in parse.open("<tag:NAME> HELPER* <cue:ENTER|FEED|DERIVE|HOLD> IN? $"):
        enters = found["cue"].role == "ENTER" or found["cue"].value.startswith(("enter", "collected", "captured"))
        if enters and found["tag"].tags:
            parse.add(Ask.ENTRIES, found["tag"], None, found["cue"])
    holds = "<cue:HOLD|HAVE|WITH|TAGGED|BE|TOUCH> (AS|WITH)?"
    for found in parse.open(
        f"<name:NAME> HELPER* {holds} <tag:NAME>",
        "<tag:NAME> HELPER* <cue:HOLD|BE> IN <name:NAME>",
        "<tag:NAME> DO <name:NAME> <cue:HOLD|HAVE|TOUCH>",
    ):
        if found["tag"].tags and not found["tag"].names:
            parse.add(Ask.HOLD, found["tag"], found["name"], *found.all())
    for found in parse.open("<tag:NAME> (HELPER|ME)* <cue:HOLD>", f"{holds} <tag:NAME>"):
        if found["tag"].tags and found["tag"] not in parse.explained and not parse.has("VERB|NOUN|LEAVE"):
            parse.add(Ask.HOLD, found["tag"], None, *found.all())
    if (name := parse.only_name) and name.names:
        for cue in parse.cues("<cue:TAGS|TAGGED>"):
            if cue.value != "tag" or parse.has("(WHAT|HAVE) TAGS"):  # and not "tag this"
                parse.add(Ask.HOLD, None, name, cue, *parse.cues("<cue:HOLD>"))


def _kinds(parse: Parse) -> None:
    """Takes the kinds of thing that are asked for, and the place that they are in."""
    places = set(
        parse.cues(
            "<cue:PLACE> (DATA|SOURCES|OUTPUTS|READERS)",
            "(WHAT|ANY|WHERE|WHO|DATA) IN <cue:PLACE>",
            "<cue:PLACE> WHERE",
            *(
                ["^ IN? <cue:PLACE> PAUSE? (WHAT|WHERE|HELPER)* NAME"]
                if parse.only_name and not parse.only_name.names
                else []
            ),
            "^ (TO|IN) <cue:PLACE> COMMA",
            *(["NAME (HELPER|HOLD)* IN <cue:PLACE> $"] if parse.only_name and not parse.only_name.names else []),
            "NAME HELPER* (FEED|SEND) ED? (TO|IN)? <cue:PLACE> $",
        )
    )
    for found in parse.open("<place:PLACE>? <cue:THING> (<of:IN|OF|FROM> NAME|IN <after:PLACE>)?"):
        cue, start = found["cue"], found.match.start("cue")
        before = found.sentence[start - 1].role if start else ""
        part_of_a_name = before in ("NAME", "ALTER", "CHANGE", "UNKNOWN")
        part_of_a_name |= bool(found.get("of")) and before not in flow_rules.NOUNS
        unnamed = cue.role == "KIND" and before in ("DO", "IF", "OF")
        another = parse.kinds and before not in ("AND", "COMMA") and cue.kind not in parse.kinds
        if not (part_of_a_name or another or unnamed):
            parse.kinds.append(cue.kind)
            parse.explained.add(cue)
            places.update(filter(None, (found.get("place"), found.get("after"))))
    if len(places) == 1:
        parse.explained |= places
        parse.within = places.pop().value
    parse.explained.update(parse.cues("<cue:COUNT> (NOUN|PLACE)? (KINDS|ANY|READERS|SOURCES|OUTPUTS|WRITERS)"))
