"""Refuses a question in which a word that is usually idle changes what is asked.

"Daily" adds nothing to "what breaks if the daily clean_orders job fails?", but it narrows "which jobs run daily?".
"""

import re
from typing import NamedTuple

from lineage.assistant.questions.reading.tokens import Sentence, Token, Unread


class _Rule(NamedTuple):
    reason: str
    pattern: str
    words: str = ".*"
    """What the group `word` must say."""
    unless: str = ""


_EVENT = "ALTER|CHANGE|FAIL|BREAK"
_NAMED = "(THE|DET|PLACE|DOT|KIND)* NAME (DOT|NAME|KIND)*"
_SUBJECT = f"(THE? DATA (IN|OF|FROM|FOR))? ({_NAMED} DATA?|IT)"
_FACT = "READ|WRITE|OWN|OWNER|HOLD|HAVE NAME|GET NAME"
_OPENS = "(^|PAUSE) (AND|FILLER)*"
_ALL = "(all|every|each|several)( of| the)?"
_FREQUENCY = (
    "nightly|daily|(every|each) .*|regularly|routinely|periodically|repeatedly|constantly|continually|at all times"
)
_MANNER = (
    "accidentally|unexpectedly|temporarily|permanently|successfully|properly|automatically|automated|secondary|"
    "weirdly|oddly|strangely|suddenly|ideally|supposedly|in theory|for (reading|writing)|or not contain|"
    "(a|the) schedule of|copies of|tmrw"
)
_VERDICT = "good|right|ok|okay|alright|great|perfect|well|(is|are) (right|ready|correct)"
_WAY_OF_USING = "(append|overwr|upsert|insert|merg|backfill|join|crawl|poll).*"
_BY_A_PERSON = "(control|govern|decid|dictat|author).*|published|wrote|built|created|made|set|defined|provisioned"
_KIND_OF_CHANGE = "(?!chang|modif|alter|edit|amend|remov|drop|delet).*ed"
_AN_END = "(source|sources|system|systems) of (truth|record|origin)|roots?.*|origin|(golden|authoritative|master) .*"
_PAST = "broke|failed|crashed|died|happened|was|were|got"
_OBLIGATION = "should|shall|must|ought to|expected to|(needs?|has|have|had) to|may"

_LIMIT = "Headwater cannot limit an answer by “{}”."
_JUDGE = "Headwater reports the lineage, and cannot judge it as “{}” asks."
_STATE = "Headwater cannot report the state that “{}” asks about. It can list a job's last runs."
_TENSE = "Headwater knows the lineage as it is now, so it cannot answer with “{}”."
_FIT = "Headwater cannot tell how “{}” fits the question, so it does not answer."
_RULES = (
    # How often, in what way, or how much of it
    _Rule(_LIMIT, "<word:FILLER> (?!FILLER* (THE|DET)? (PURPOSE|ASK))", _MANNER, f"{_EVENT}|RUNS"),
    _Rule(_LIMIT, "(?<!THE) <word:FILLER>", _FREQUENCY, f"IF .* ({_EVENT})|THE FILLER"),
    _Rule(_LIMIT, "THE <word:FILLER> (KINDS|NOUN)", _FREQUENCY),
    _Rule(_LIMIT, "(FAIL|BREAK|FAILURES|CHANGE) <word:FILLER>", "again|repeatedly|unexpectedly|suddenly", "IF"),
    _Rule(_LIMIT, "(WHO|KINDS) HAVE? <word:FILLER> (READ|WRITE|OWN|HOLD)", "also|ever"),
    _Rule(_LIMIT, f"(WHO|KINDS) (VERB|HOLD|HAVE) {_NAMED} <word:FILLER>", "too|as well"),
    _Rule(_LIMIT, "<word:FILLER> OWNER", "potential|possible|likely"),
    _Rule(_LIMIT, f"({_OPENS} (DO|BE|HAVE)|WHETHER) <word:DET>", _ALL),
    _Rule(_LIMIT, "(VERB|HOLD|HAVE|TOUCH) ED? (PREP|FILLER)* <word:DET> THE? (NAME|PLACE|THING)", _ALL),
    _Rule(_LIMIT, "<word:FULL>", "completely|entirely|fully|in full|in its entirety", f"{_EVENT}|LINEAGE|ROUTE|NOUN"),
    _Rule(_LIMIT, f"{_OPENS} (DO|BE) THE <word:FULL>"),
    _Rule(_LIMIT, "(WHO|KINDS) <word:DEEP> (READ|WRITE)", "partly|partially"),
    _Rule(_LIMIT, f"(WHO|THING|DO {_NAMED}) FILLER* <word:READ|WRITE>", _WAY_OF_USING),
    _Rule(_LIMIT, "(WHAT|KINDS) (BE|GET|HAVE)+ <word:CHANGE|ALTER>", _KIND_OF_CHANGE, "IF"),
    _Rule(_LIMIT, f"{_OPENS} BE {_NAMED} <word:DET|ANY> THAT", "all|everything"),
    _Rule(_LIMIT, f"(VERB ED?|BE) <word:FILLER> {_NAMED}", "like"),
    # That one thing reaches another does not make either an end of the path.
    _Rule(_LIMIT, f"{_OPENS} BE {_NAMED} (THE|DET) <word:DEEP> NOUN", "original|ultimate|final"),
    _Rule(_LIMIT, f"{_OPENS} BE {_NAMED} (THE|DET) <word:SOURCES|OUTPUTS>", f"{_AN_END}|(last|final) stop"),
    _Rule(_LIMIT, f"{_OPENS} DO {_NAMED} <word:FEED|BE|DERIVE>", "(end|terminate|conclude) in|finish|remain|begin"),
    # The state of a thing, and not its lineage: "is the job down?", "has the table loaded?"
    _Rule(_STATE, f"{_OPENS} (BE|DO|HAVE) {_SUBJECT} (BE|FILLER)* <word:FEED|WRITE|UP|DOWN> ED? FILLER* STOP? $"),
    _Rule(_STATE, f"WHAT (NOUN|KINDS)+ (OF|IN) {_NAMED} HELPER* <word:BREAK|FAIL> STOP? $", unless="IF|PAUSE ."),
    # Whether it is right, or allowed
    _Rule(_JUDGE, f"{_OPENS} BE THE NOUN (OF|FOR) {_NAMED} <word:FULL>", unless="GAPS"),
    _Rule(_JUDGE, "(THE|WHAT) <word:FILLER> (NOUN|KINDS)", _VERDICT),
    _Rule(_JUDGE, f"{_OPENS} (BE|DO) (?:(?!PAUSE).)+ <word:FILLER> (PAUSE|$)", _VERDICT, "COMMA FILLER"),
    _Rule(_JUDGE, "(WHAT|KINDS) FILLER* (BE|GET) FILLER* <word:FILLER> (IF|PAUSE|$|WHAT|VERB)", _VERDICT),
    _Rule(_JUDGE, f"{_OPENS} BE THE (NOUN|OWNER) (OF|FOR) {_NAMED} FILLER* <word:FILLER> (PAUSE|$)"),
    _Rule(_JUDGE, "<word:DEPEND> (THE|DET|NAME)* (TAGS|OWNER)", unless="ME|PEOPLE"),
    _Rule(_JUDGE, "WHO <word:CAN|WILL> (OWN|BE THE OWNER)"),
    _Rule(_JUDGE, "<word:IMPACT>", "problems?|issues|concerns|trouble", f"{_EVENT}|IF"),
    _Rule(_JUDGE, "(?<!ME) <word:WILL|CAN> (?!ME|YOU|ASK|FILLER* (BE|GET)? (WARN|CONTACT))", _OBLIGATION, _EVENT),
    _Rule(_JUDGE, "<word:WILL|CAN> ME (READ|WRITE|SEND|HOLD|CALCULATE)", f"{_OBLIGATION}|can|could", _EVENT),
    # The past and the future
    _Rule(_TENSE, f"{_OPENS} (BE|HAVE) {_NAMED} <word:FILLER> (BE|HOLD|TAGGED|NAME)", "ever"),
    _Rule(_TENSE, f"(WHO|THING) BE? <word:WILL> (BE|THE)* ({_FACT})", "will|going to|about to", _EVENT),
    _Rule(_TENSE, "KINDS <word:HAVE|HOLD> THE? NAME", "had|held|contained"),
    _Rule(
        _TENSE, "WHO <word:BE|OWN|HAVE> (THE? OWNER|OWN|THE? (NAME|PLACE)|IT)", "was|were|had|owned|maintained|managed"
    ),
    _Rule(_TENSE, "(WHO|KINDS) <word:BE|HAVE> (READ|WRITE) ED? (PREP|THE)* (NAME|PLACE)", "was|were|had", "BY"),
    _Rule(_TENSE, "WHAT THING? <word:BREAK|HAPPEN|BE|GET> (AFFECT ED?)? IF", _PAST),
    _Rule(_TENSE, f"(IF|{_EVENT}|SEEM) .* WHAT THING? HAVE? <word:BREAK|FAIL>", f"{_PAST}|went wrong|broken"),
    _Rule(_TENSE, "<word:DO|BE|HAVE> (?:(?!PAUSE).)* VERB .* PERIOD", "did|was|were|has|have", "CHANGE|ALTER|NEWS"),
    _Rule(_TENSE, "<word:DEEP> (OWN|OWNER|WRITE|CALCULATE|FORMULA) (?!ED? FROM)", "originally|original|initially"),
    # The thing asked for is the one that acts: "who reviewed the lineage?", "what changes orders?"
    _Rule(
        _FIT,
        "(WHO|WHAT THING) (BE|CAN)? <word:ASK|TAGGED> (AS|ABOUT|THE|DET)* (NAME|PLACE|NOUN)",
        unless="THING BE? TAGGED",
    ),
    _Rule(_FIT, "(WHO|WHAT KINDS) <word:FILLER> (THE|DET)* (NAME|PLACE|NOUN|OWNER)", r"\w+ed"),
    _Rule(_FIT, "WHO FILLER* <word:FEED|WRITE|CALCULATE>", _BY_A_PERSON),
    _Rule(_FIT, f"WHO FILLER* <word:SEND|CONTACT> ED? {_NAMED} STOP? $"),
    _Rule(_FIT, "DO <word:ME> (READ|WRITE|DEPEND) (?!TO)", "i", "WHAT|WHO|WHERE|HOW"),
    _Rule(_FIT, f"DO THE OWNER OF {_NAMED} <word:OWN|VERB>"),
    _Rule(_FIT, "(WHO|THING|NAME) BE? <word:ASK> TO? BE? (VERB|OWN|HOLD)", ".* to"),
    _Rule(_FIT, f"<word:BREAK|FAIL> FOR {_NAMED} TO (BREAK|FAIL)"),
    _Rule(_FIT, f"(WHAT|KINDS) DO {_NAMED} <word:CALCULATE|SEND> ED? STOP? $"),
    _Rule(_FIT, "(WRITE|CALCULATE) ED <word:FOR> STOP? $"),
    _Rule(_FIT, "<word:SEND> (THE|DET)? (NOUN|OWNER|THING)", "shar(e|es|ing)"),
    _Rule(_FIT, "WHAT BE THE <word:IMPACT> STOP? $", "problems?|issues|trouble", "IF|ALTER|CHANGE"),
    # Nearly the words of another question
    _Rule(_FIT, f"WHAT THING? (DO|BE) {_NAMED} <word:OWN> STOP? $"),
    _Rule(_FIT, "(WHAT|THING) <word:CAN> (ME|BE) (FAIL|ALTER|CHANGE) IF"),
    _Rule(_FIT, "(BE|GET) FILLER* <word:FROM> (IMPACT|BREAK)"),  # "out of danger"
    _Rule(_FIT, f"WHAT HAPPEN <word:IF> (ME|{_NAMED})", "before|prior to|ahead of"),
    _Rule(_FIT, "READ ED <word:WITH> STOP? $"),
    _Rule(_FIT, "WHAT THING? BE (READ|WRITE) ED <word:WITH>"),
    _Rule(_FIT, "<word:WHERE> BE THE OWNER"),
    _Rule(_FIT, "<word:FAIL> (BREAK|FAIL)", "stop.*|ceas.*"),
    _Rule(_FIT, "WHAT THING? <word:CHANGE|BELONG> THE? (NAME|PLACE)", unless="IF|BREAK|AFFECT|PAUSE ."),
    _Rule(_FIT, "WHAT KINDS? <word:RUNS> (WITH|IN|FROM|ABOUT) THE? (NAME|PLACE)"),
    _Rule(_FIT, "IMPACT <word:IN|TO> THE? (NAME|PLACE)", unless=f"{_EVENT}|IMPACT OF"),
    _Rule(_FIT, "NAME KIND? BE? <word:READ> (ED|WITH)", "joined.*"),
    _Rule(_FIT, "ME HAVE? FILLER* ASK ABOUT? (THE|DET|MY) PLACE? <word:KINDS> STOP .* (WHAT|WHO|WHERE)"),
    # The name is the dependency, and not what has one.
    _Rule(_FIT, f"BE {_NAMED} (THE|DET) <word:LINEAGE> (OF|FOR)"),
    _Rule(_FIT, f"(WHAT|WHO|THING) <word:HAVE> {_NAMED} (UP|DOWN)", "has|have"),
    _Rule(_FIT, f"(WHAT|WHO|THING) (HAVE|HOLD|ASK|SHOW|WITH) {_NAMED} <word:IN|FOR> (ITS|THE|DET)? NOUN"),
    _Rule(_FIT, f"<word:OF|FOR> (WHAT|WHO) THING? BE {_NAMED} (THE|DET) NOUN"),
    # One step leads to another: "the sources of the readers of orders"
    _Rule(_FIT, "(UP|DOWN|SOURCES|OUTPUTS|READERS|WRITERS) OF (THE|DET)? <word:SOURCES|OUTPUTS|READERS|WRITERS>"),
    _Rule(
        _FIT, f"IF (THE|DET|ANY)? <word:NOUN> THING? OF {_NAMED} HELPER* ({_EVENT})", "(?!logic|formula|defin|calc).*"
    ),
    # It may be a column that the table lacks: "the spread in fx_rates"
    _Rule(
        _FIT,
        f"(DO|BE|VERB|ALTER|CHANGE) THE <word:VERB|WHERE|HOLD|OWN|TOUCH> ED? (IN|OF|FROM)? {_NAMED}",
        "(?!input).*",
    ),
)


def check(typed: list[Token], question: Sentence) -> None:
    """`question` is what is left of the typed words without filler and remarks. Raises `Unread`."""
    sentence = Sentence(_with_filler(typed, set(question.tokens)))
    for rule in _RULES:
        for found in sentence.find(rule.pattern):
            if re.fullmatch(rule.words, found["word"].value) and not (rule.unless and sentence.first(rule.unless)):
                raise Unread(rule.reason.format(found["word"].text))


def _with_filler(typed: list[Token], kept: set[Token]) -> list[Token]:
    """Puts back the filler that stood beside a word of the question."""
    words = {token for token in kept if token.role not in ("COMMA", "STOP")}
    for found in Sentence(typed).find("(^|(?!FILLER).) <filler:FILLER+> (.|$)"):
        if words & set(found.all()):
            kept = kept | set(found.all("filler"))
    return [token for token in typed if token in kept]
