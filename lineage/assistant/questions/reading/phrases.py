"""Joins the words that name one thing, such as "the email column of the raw customers table", into one token."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from lineage.assistant.questions.plans import Kind, Outcome, Subject
from lineage.assistant.questions.reading.tokens import Found, Match, Name, Sentence, Token, Unread, text_of


def join(sentence: Sentence, context: Subject) -> None:
    """`context` is what "this" means when the question itself has named nothing before it."""
    rewrite = sentence.rewrite
    sentence.recast("NAME KIND? FEED? <it:IF IT (FEED|WRITE|READ|HELPER|ED)+ (IN|TO)> THE? (NAME|PLACE)", "IN")
    sentence.rewrite("<word:THING> (?=(FROM|OF)? THE? (PLACE DOT?)? NAME .* (TO|ARROW)|BETWEEN)", _route)
    sentence.recast("^ WHAT? <it:IF IT BE> THE? (NAME|PLACE|DOT|KIND)+ EXCEPT? $", "ABOUT")
    rewrite(
        "<first:(^|THING|ASK|PAUSE|WHERE|PLACE|AREA|ANY)> "
        "<prep:FROM|TO|IN|BY> <which:WHAT|WHO|WHERE> <rest:.+?> (?=STOP|$)",
        _preposition_last,
    )
    sentence.recast(
        "(DO|VERB|OWN|OF|IN|FROM|ALTER|CHANGE|IF) <it:THE> KIND ($|PAUSE|VERB (?!NAME|THE)|BREAK|FAIL)", "THIS"
    )
    predicate = "(HELPER|VERB|HOLD|TOUCH|OWN|BREAK|ME|DIRECT|DEEP|OUTPUTS|IMPACT|SHOW)"
    sentence.take(f"(THING|NAME|ANY|WHAT|WHO|DATA|NOUN|PLACE|AREA|VALUE|CHANGE|RUNS|GAPS) <it:THAT|WHAT> {predicate}")
    sentence.take("(THING|ANY) <it:THAT> (THE|DET|FAIL)")
    sentence.take("(ASK|THING) <it:THAT> (THE|DET)? (KIND|PLACE DOT)? NAME")
    sentence.take("(^|PAUSE|PREP) <it:THAT> NAME")
    sentence.take("(WHAT KIND?|WHO) <it:BE (THAT|IT)> $")  # "something writes it. Which job is that?"
    sentence.take("ASK <it:THAT> (THE|DET|DATA|PLACE|NAME)")
    sentence.take(
        "(HOW|WHERE) <it:IT> HELPER* (CALCULATE|WRITE|DERIVE|READ) ED? THE (?=KIND|NAME)"
    )  # "how it is made the X"
    sentence.recast("(ALTER|CHANGE|ABOUT|OF|FOR) <it:THE FULL> KIND $", "THIS")  # "and the whole table?"
    sentence.take("<it:THE|DET|THIS> (NAME|PLACE|PERSON)")
    sentence.take("<it:MY> (?!KINDS)")
    sentence.take("THE|DET")
    rewrite("AREA <place:PLACE>|<same:PLACE> AREA", lambda found: [found.get("place") or found["same"]])
    for _ in range(2):  # what one rule joins may then be joined by an earlier one
        rewrite("<place:PLACE> (DOT|POSSESSIVE)? <name:NAME>", _placed)
        rewrite("<one:NAME> DOT <other:NAME>", lambda found: _paired(found, strictly=True))
        rewrite("<name:NAME> <place:PLACE> (?=KIND)", _placed)
        rewrite("<name:NAME> <kind:KIND|VALUE>", _called)
        rewrite("<kind:KIND> <name:NAME>", lambda found: _called(found, before=True))
        rewrite("<kind:KIND> OF <name:NAME>", _asset_of)
        rewrite("<name:NAME> (IN|FROM|OF) <place:PLACE> (?!THING|DOT|NAME)", _placed)
    _resolve_pointers(sentence, context)
    rewrite("<name:NAME> (DATA|ROWS|TAGS)", _without_noun)
    rewrite("<one:NAME> POSSESSIVE? <other:NAME>", _paired)
    rewrite("<tag:NAME> <kind:THING>", _tagged_columns)
    rewrite("<one:NAME> <other:NAME>", _paired)
    rewrite("<held:NAME> HOLD (?=IN NAME)", lambda found: [found["held"]])
    rewrite("<kind:DATA|KINDS> (BE? TAGGED (AS|WITH)?) <tag:NAME> (?=IN|FROM|OF|VERB)", _tagged_columns)
    rewrite("<word:ANY> TAGGED (AS|WITH)? <tag:NAME> (?=VERB|HELPER)", lambda found: [found["tag"]])
    rewrite("<kind:DATA> TAGGED (AS|WITH)? <tag:NAME>", _tagged_columns)
    sentence.take("FROM <it:THEM TAGGED AS?> NAME")
    _join_lists(sentence)
    rewrite(
        "<one:NAME> <by:IN|OF|FROM|FOR> <other:NAME>", lambda found: _paired(found, found["by"].role in ("IN", "OF"))
    )
    _join_lists(sentence)
    rewrite("(DATA|ROWS|VALUE) (IN|OF) <name:NAME>", _values_of)
    rewrite("<kind:KINDS> (IN|OF) <name:NAME>", _columns_of)
    _join_apart(sentence)
    _resolve_references(sentence)
    _drop_repeated_topic(sentence)
    sentence.take("NAME <it:POSSESSIVE>")


def _preposition_last(found: Found) -> list[Token] | None:
    """Turns "to which tables is it sent" into "which tables is it sent to"."""
    if found["prep"].role == "IN" and not Sentence(found.all("rest")).first("(FEED|DEPEND|SEND) ED? $"):
        return None
    return [*found.all("first"), found["which"], *found.all("rest"), found["prep"]]


def _route(found: Found) -> list[Token] | None:
    return [Token("ROUTE", found["word"].text, "path")] if found["word"].value in ("path", "paths") else None


def _joined(found: Found, token: Token, **changes: object) -> list[Token]:
    return [replace(token, text=text_of(found.all()), **changes)]  # type: ignore[arg-type]


def _kept(token: Token, keeps: Callable[[Subject], bool]) -> tuple[Name, ...]:
    """Returns the token's names with the matches that pass, or nothing if one of them is left without any."""
    names = tuple(
        replace(name, matches=tuple(one for one in name.matches if keeps(one.subject))) for name in token.names
    )
    return names if all(name.matches for name in names) else ()


def _placed(found: Found) -> list[Token] | None:
    place, token = found["place"].value, found["name"]
    names = _kept(token, lambda subject: place in subject.places)
    if names and found.all()[0].role == "PLACE":  # `raw orders` is the table, and not a column `orders` in raw
        names = _kept(replace(token, names=names), lambda subject: not subject.column) or names
    return _joined(found, token, names=names) if names else None


def _called(found: Found, before: bool = False) -> list[Token] | None:
    token, said = found["name"], found["kind"]
    start = found.match.start()
    if not token.names or (before and start and found.sentence[start - 1].role in ("WHAT", "COUNT")):
        return None
    kind = said.kind if said.role == "KIND" else Kind.COLUMN
    names = _kept(token, lambda subject: bool(subject.kinds & _CALLED.get(kind, {kind})))
    if said.value == "table":
        names = _kept(token, lambda one: bool(one.dataset and one.dataset.database and not one.column)) or names
    if names:
        return _joined(found, token, names=names)
    if before or _names_a_column_too(found):
        return None
    raise Unread(f"No {kind} called “{token.text}” is known here.", Outcome.UNKNOWN)


_CALLED = {
    Kind.METRIC: {Kind.METRIC, Kind.COLUMN},
    Kind.REPORT: {Kind.DATASET, Kind.ASSET},
    Kind.PATH: {Kind.DATASET},
    Kind.EXIT: {Kind.DATASET},
}


def _asset_of(found: Found) -> list[Token] | None:
    return _called(found, before=True) if found["kind"].kind in (Kind.DASHBOARD, Kind.MODEL) else None


def _names_a_column_too(found: Found) -> bool:
    """In "the orders column amount", the noun belongs to the next name."""
    after = found.sentence[found.match.end() :]
    return bool(after) and after[0].role == "NAME"


def _without_noun(found: Found) -> list[Token] | None:
    token = found["name"]
    return _joined(found, token) if token.tags or found.all()[1].role != "TAGS" else None


def _tagged_columns(found: Found) -> list[Token] | None:
    """ "PII columns" is the tag's data."""
    tag, noun = found["tag"], found["kind"]
    is_column = noun.role == "DATA" or noun.kind is Kind.COLUMN
    return _joined(found, tag) if tag.tags and not tag.names and is_column else None


def _paired(found: Found, strictly: bool = False) -> list[Token] | None:
    """Joins a column to its dataset, or a tag to where it is."""
    one, other = found["one"], found["other"]
    if one.tags and other.tags:
        return None
    if not (one.names and other.names):
        return _joined(found, one, names=one.names or other.names, tags=one.tags or other.tags)
    orders = [(one, other)] if found.get("by") else [(other, one)] + [(one, other)] * (len(found.all()) == 2)
    for columns, datasets in orders:
        if names := _columns_in(columns, datasets):
            return _joined(found, one, names=names, tags=one.tags or other.tags)
    columns, datasets = orders[0]
    only_columns = all(match.subject.column for name in columns.names for match in name.matches)
    if strictly or (only_columns and _kept(datasets, _is_dataset)):
        missing = next(name for name in columns.names if not _columns_in(replace(columns, names=(name,)), datasets))
        raise Unread(f"No column “{missing.text}” is known in “{datasets.text}”.", Outcome.UNKNOWN)
    return None


def _is_dataset(subject: Subject) -> bool:
    return bool(subject.dataset and not subject.column)


def _columns_in(columns: Token, datasets: Token) -> tuple[Name, ...]:
    names = []
    for column in columns.names:
        if column.qualified and len(columns.names) > 1:
            names.append(column)
            continue
        for dataset in datasets.names:
            closeness = {one.subject.dataset: one.closeness for one in dataset.matches if _is_dataset(one.subject)}
            matches = tuple(
                Match(one.subject, one.closeness + closeness[one.subject.dataset])
                for one in column.matches
                if one.subject.column and one.subject.dataset in closeness
            )
            if not matches:
                return ()
            names.append(Name(f"{column.text} in {dataset.text}", matches, column.guessed or dataset.guessed, True))
    return tuple(names)


def _join_lists(sentence: Sentence) -> None:
    def listed(found: Found) -> list[Token] | None:
        tokens = [token for token in found.all() if token.role == "NAME"]
        start = found.match.start()
        if any(token.tags for token in tokens) or (start and found.sentence[start - 1].role == "BETWEEN"):
            return None
        after = found.sentence[found.match.end() :]
        has_columns = {any(one.subject.column for one in token.names[0].matches) for token in tokens}
        if len(has_columns) > 1 and after and after[0].role in ("IN", "OF") and _is_after_preposition(found):
            return None  # "email in customers and amount in orders"
        return _joined(found, tokens[0], names=_sharing_a_dataset(name for token in tokens for name in token.names))

    sentence.rewrite("NAME (COMMA NAME)* COMMA? AND NAME|NAME (COMMA NAME)+ (?!HELPER|VERB|BREAK)", listed)
    sentence.rewrite("<name:NAME> <kind:KINDS>", _called_all)
    sentence.rewrite("<kind:KINDS> <name:NAME>", _called_all)


def _is_after_preposition(found: Found) -> bool:
    before = found.sentence[: found.match.start()]
    return len(before) > 1 and before[-2].role == "NAME"


def _called_all(found: Found) -> list[Token] | None:
    names = _kept(found["name"], lambda subject: found["kind"].kind in subject.kinds)
    is_asked_for = [token.role for token in found.sentence[: found.match.start()][-1:]] in (["WHAT"], ["COUNT"])
    return _joined(found, found["name"], names=names) if names[1:] and not is_asked_for else None


def _sharing_a_dataset(names: Iterable[Name]) -> tuple[Name, ...]:
    """In "raw.customers.email and phone", the second column is of the same table if that has one."""
    shared: list[Name] = []
    for name in names:
        datasets = {one.subject.dataset for one in shared[-1].matches} if shared and shared[-1].qualified else set()
        same = tuple(one for one in name.matches if one.subject.column and one.subject.dataset in datasets)
        shared.append(replace(name, matches=same, qualified=True) if same and not name.qualified else name)
    return tuple(shared)


def _values_of(found: Found) -> list[Token] | None:
    """ "The value in orders" may mean a column that it does not have."""
    token, noun = found["name"], found.all()[0]
    if noun.role != "VALUE" or noun.value in ("values", "numbers"):
        return _joined(found, token)
    names = _kept(token, lambda subject: bool(subject.column))
    return _joined(found, token, names=names) if names else None


def _columns_of(found: Found) -> list[Token] | None:
    start = found.match.start()
    if found["kind"].kind is not Kind.COLUMN or (start and found.sentence[start - 1].role in _OF_A_RESULT):
        return None
    names = _kept(found["name"], _is_dataset)
    return _joined(found, found["name"], names=names, by_column=True) if names else None


_OF_A_RESULT = ("UP", "DOWN", "SOURCES", "OUTPUTS")


def _join_apart(sentence: Sentence) -> None:
    """Joins a column to a table that is named elsewhere: "In the sales report, where does margin come from?"."""
    for pattern in (
        "<column:NAME> .* (FROM|(CALCULATE|DERIVE) ED?) <phrase:(IN|FOR) <table:NAME>> $",
        "^ (ME|BE|ASK)* <phrase:(IN|FOR|ABOUT)? <table:NAME>> (PAUSE|WHAT|WHERE|HOW|WHO) .*? <column:NAME>",
    ):
        found = sentence.first(pattern)
        if found and not found["column"].tags and (names := _columns_in(found["column"], found["table"])):
            sentence.tokens[sentence.tokens.index(found["column"])] = replace(found["column"], names=names)
            sentence.take_all(found.all("phrase"))
        elif found and found["column"].tags and not found["column"].names and found.all("phrase")[0].role == "IN":
            sentence.tokens[sentence.tokens.index(found["column"])] = replace(
                found["column"], names=found["table"].names
            )
            sentence.take_all(found.all("phrase"))


def _drop_repeated_topic(sentence: Sentence) -> None:
    """In "I am auditing orders. Who reads orders.amount?", the first name adds nothing."""
    if found := sentence.first("^ (ME|BE|ASK|IN|ABOUT)* <topic:NAME> PAUSE .*? <name:NAME>"):
        topics = {one.subject for name in found["topic"].names for one in name.matches}
        names = _kept(found["name"], lambda subject: bool({subject, Subject(subject.dataset)} & topics))
        if names and found["topic"] is not found["name"] and not found["topic"].tags:
            sentence.tokens[sentence.tokens.index(found["name"])] = replace(found["name"], names=names)
            sentence.take_all([found["topic"]])


def _resolve_pointers(sentence: Sentence, context: Subject) -> None:
    """Marks "it" and "this table" as pointers. One that no name precedes means the context."""
    sentence.take("(BE|WILL) <it:IT> BE? SAFE (TO|IF|FOR|ALTER|CHANGE|ME)")
    sentence.take("<it:IT> BE SAFE TO? (ALTER|CHANGE) .")
    sentence.recast("NAME PAUSE .* <it:ITS DATA>", "IT")
    sentence.take("NAME .* <it:ITS>")
    sentence.take("(THING|ANY) .* <it:ITS> (DATA|VALUE|NOUN|OWNER)")

    topic = "^ (WHAT|WHO|ABOUT|ASK|SHOW|ME|BE|ONLY|DIRECT|DEEP|FULL)* (NOUN KINDS?|OWNER|TAGS|RUNS) ONLY? $"
    if context and sentence.first(topic):  # "and downstream?"
        sentence.take("ONLY")
        sentence.tokens.append(Token("IT", "it"))
    elif context and (found := sentence.first("^ (WHAT|WHO|ABOUT)? <verb:READ|WRITE> $")):  # "and who writes?"
        who, it = Token("WHO", "who"), Token("IT", "it")
        sentence.tokens = [who, Token("DO", ""), it, found["verb"]] if context.job else [who, found["verb"], it]

    def from_context(found: Found) -> list[Token] | None:
        before = found.sentence[: found.match.start()]
        of_a_column = [token.role for token in before[-2:]] in (["NAME", "IN"], ["NAME", "OF"], ["NAME", "FROM"])
        other_end = Sentence(before).first("(^|DO|BE|CAN) NAME HELPER* (VERB|NOUN) ED? PREP? $")
        if any(token.names for token in before) and not (other_end or (of_a_column and found.get("kind"))):
            return None
        if any(token.tags for token in before) and not of_a_column and found.all()[0].role == "IT":
            return None
        said, text = found.get("kind"), text_of(found.all())
        after = found.sentence[found.match.end() :]
        owns_a_name = found.all()[0].role == "ITS" and after and after[0].names
        subject = _pointed_at(context, Kind.DATASET if owns_a_name else said.kind if said else None)
        if not subject:
            raise Unread(f"It is not clear what “{text}” means here. Give its name.", Outcome.UNKNOWN)
        return [Token("NAME", text, names=(Name(text, (Match(subject, 2),), qualified=bool(subject.column)),))]

    sentence.rewrite("(THIS|THAT) (<kind:KIND>|DATA|VALUE)?|IT|ITS", from_context)


def _pointed_at(subject: Subject, kind: Kind | None) -> Subject:
    """Returns what "this table" means after a question on this subject, which may be nothing."""
    if not subject or kind is None or kind in subject.kinds:
        return subject
    whole = Subject(subject.dataset)
    return whole if whole and kind is not Kind.COLUMN and whole.kinds & _CALLED.get(kind, {kind}) else Subject()


def _resolve_references(sentence: Sentence) -> None:
    """Puts the name before it in the place of each remaining pointer."""

    settled: dict[Token, Token] = {}

    def earlier(found: Found) -> list[Token] | None:
        before = list(dict.fromkeys(one for one in found.sentence[: found.match.start()] if one.role == "NAME"))
        said = found.get("kind")
        if len(before) != 1:
            return None
        if not said:
            return before
        names = _kept(before[0], lambda subject: said.kind in subject.kinds)
        if names and names != before[0].names:  # "that table" settles whether the name was a job's
            settled[before[0]] = replace(before[0], names=names)
        return before if names else None

    sentence.rewrite("(THIS|THAT|THEM) (<kind:THING>|DATA|VALUE)?|IT", earlier)
    sentence.tokens = [settled.get(token, token) for token in sentence.tokens]
