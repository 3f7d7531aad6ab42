"""Finds secrets by their form: credentials in a URL, keys that a service issues, and text that is clearly random."""

import re
from collections.abc import Iterator

from lineage.analysis.redaction.document import Document, Span
from lineage.analysis.redaction.secret_names import names_an_identifier
from lineage.analysis.redaction.values import maybe_password

# Each pattern has a word that all its matches hold, so that most texts need no search.
_IN_ADDRESSES = [
    (word, re.compile(pattern))
    for word, pattern in (
        ("@", r"""://[^\s/:"']{0,100}+:([^\s/"']{1,200})@"""),
        # A password with a slash in it, as AWS's secret keys have, and not a port before a path.
        ("@", r"""://[\w.-]{1,100}+:(?!\d+\b|[{$%<])([\w+=!*~.#$%^&/-]{1,200}+)@"""),
        ("@", r"://(\w{20,200}+)@(?![\w.-]*windows\.net)"),
        ("oracle:", r"""oracle:\w++:\w++/(\\?"[^"\n]{1,128}+"|[^\s"']{1,128}(?=@))"""),
        ("hooks.", r"hooks\.(?:slack\.com/(?:services|workflows|triggers)|zapier\.com/hooks/catch)/([\w/-]++)"),
        ("webhook", r"/(?:api/webhooks|webhookb2|incomingwebhook)/([\w@/-]{20,}+)"),
        ("/bot", r"/bot(\d{6,12}:[\w-]{30,}+)"),
        ("sig", r"sig(?<=[?&;-]sig)(?:nature)?=([\w%+/=-]{12,}+)"),
        ("b64encode(", r"""b64encode\(b?["'][\w.@-]{1,60}+:([^\s"']++)"""),
        (".logon ", r"\.logon [^\s,]{1,200}+, ?([^\s;,]++)"),
        ("connect to ", r"""connect to \w++ user \w++ using ["']?([^\s;"']++)"""),
        ("sp_addlogin ", r"""sp_addlogin '[^'\n]{1,128}+', ?n?'([^'\n]++)"""),
        ("openrowset(", r"""openrowset\([^;()]{1,200}+;'[^'\n]{1,128}+';'([^'\n]++)"""),
        ("u/p", r"""u/p:? [\w.@-]{1,60}+ ?/ ?(\S++)"""),
        ("echo ", r"""echo ["']?([^\s"']{1,200}+)["']? ?\| ?(?:kinit|sudo -s|docker login)"""),
        ("bearer", r"bearer (?=[a-z]*+[\d_.])([\w.~+/=-]{8,}+)"),
        ("bearer", r"""bearer ?= ?["']([^\s"']++)"""),
        ("basic ", r"basic (?=[a-z]*+[\d=])([a-z\d+/=]{12,}+)"),
    )
]
# `user/password@host` is found from its `@`, and the rest is matched leftwards.
_HOST = re.compile(r"@(?:[a-z(]|//|\d++\.|\{)")
_LOGIN = re.compile(
    r"""(?P<secret>[^\s/"':]{3,80}+|"[^"\n]{1,80}+")(?P<by>[/:])(?!otliam)[\w$#]{1,60}+(?![^\s"'=(,`])"""
)
_ISSUED = re.compile(
    r"(?:A[KS]IA[A-Z0-9]{16}|gh[pousr]_\w{30}|github_pat_\w{20}|glpat-[\w-]{20}|xox[abeprs]-[\w-]{10}|AIza[\w-]{30}"
    r"|sk_(?:live|test)_\w{10}|rk_live_\w{10}|whsec_\w{20}|sk-(?:proj-|ant-|(?=[A-Za-z\d]{20}))[\w-]{20}|dapi[\da-f]{32}"
    r"|shp(?:at|ss)_\w{32}|hvs\.[\w-]{20}|ya29\.[\w.-]{20}|SG\.[\w-]{16,40}+\.[\w-]{16}|eyJ[\w-]{8}[\w.-]{10})[\w-]*+"
    r"(?:\.[\w-]{8,}+)*+"
)
_PRIVATE_KEY = re.compile(r"-----BEGIN [A-Z\d ]{0,30}PRIVATE KEY(?: BLOCK)?-----((?:[^-]++|-(?!----))*+)(-----END)?")
_KEY_LINES = re.compile(r"(?:(?:\s|\\n)++[A-Za-z\d+/=]{16,}+)++")
_RUN = re.compile(r"(?<![\w+/-])[A-Za-z\d+/_-]{20,}+={0,2}")
_HEX = re.compile(r"(?:0x|(?:key|api|tok|sk)[_-])?(?:[\da-f]{32,}|[\dA-F]{32,})")
_BASE32 = re.compile(r"(?=[2-7]*+(?:[A-Z]++[2-7]++){3})[A-Z2-7]{26,}")
_PIECE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_WORD = re.compile(r"(?:^|[/_-])(?:[A-Z]?[a-z]{4,}|[A-Z]{5,}|\d{4,})(?=$|[/_-])")
_UUID = re.compile(r"[\da-fA-F]{8}-[\da-fA-F]{4}-")
_IN_PATH = re.compile(r"[.:@%$*}\\]|=[\w.-]{0,60}+/")  # leftwards, as the next one is
_LABEL = re.compile(r"""[\s"'\\:=(>]{1,12}+([\w.-]{1,60}+)""")
_GOES_ON = re.compile(r"\.\w|[{$*]")


def secrets(document: Document) -> Iterator[Span]:
    yield from issued_keys(document)
    yield from _random_keys(document)
    yield from filter(document.holds_secret, _in_addresses(document))


def issued_keys(document: Document) -> Iterator[Span]:
    text = document.text
    for key in _ISSUED.finditer(text):
        if not text[key.start() - 1 : key.start()].isalnum():
            yield key.span()
    for key in _PRIVATE_KEY.finditer(text):
        if key[2]:
            yield key.span(1)
        elif lines := _KEY_LINES.match(text, key.start(1)):  # cut short
            yield lines.span()


def _in_addresses(document: Document) -> Iterator[Span]:
    for word, pattern in _IN_ADDRESSES:
        if word in document.lower:
            yield from (found.span(1) for found in pattern.finditer(document.lower))
    for host in _HOST.finditer(document.lower):
        if login := document.before(_LOGIN, host.start()):
            start = host.start() - len(login["secret"])
            value = document.text[start : host.start()]
            is_digest = document.lower.startswith("@sha256", host.start())
            if not is_digest and (login["by"] == "/" or maybe_password(value)):
                yield start, host.start()


def _random_keys(document: Document) -> Iterator[Span]:
    """Ids and digests are random too, but are part of a path or a longer name, or follow a word that says so."""
    for run in _RUN.finditer(document.text):
        if _is_random(run[0].rstrip("=")) and not _GOES_ON.match(document.text, run.end()):
            label = document.before(_LABEL, run.start())
            name = document.text[-label.end(1) : -label.start(1)] if label else ""
            if not names_an_identifier(name) and not document.before(_IN_PATH, run.start()):
                yield run.span()


def _is_random(run: str) -> bool:
    """Words make long pieces of one case. Random letters and digits change every second or third character."""
    if _HEX.fullmatch(run):
        return not run.isdigit() and len(set(run)) > 6
    if _BASE32.fullmatch(run):
        return True
    one_case = run in (run.lower(), run.upper())
    if (one_case and not run.isalnum()) or _UUID.search(run):
        return False
    sample = run[:200]
    pieces = _PIECE.findall(sample)
    letters = sum(map(len, pieces))
    if sum(map(len, _WORD.findall(sample))) + len(sample) - letters > len(sample) / 4:
        return False
    is_aws_key = len(run) == 40 and "_" not in run and "-" not in run and not run.isalpha()
    return letters < len(pieces) * (3.4 if is_aws_key or one_case else 2.7)
