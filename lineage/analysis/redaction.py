"""Takes secrets out of code, configuration and arguments, line for line, so that positions stay true."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping

REDACTED = "[redacted]"

# A name is a secret's when it ends so: `db_password` is, `secret_name` is not. A password's may go on, as in
# `password_prod`, unless it goes on to say that it is only about a password.
_ABOUT = r"(?:name|arn|id|path|file|param(?:eter)?|col(?:umn)?|table|hash|at|date)(?![a-z])"
_SECRET_NAME = (
    r"(?=[acdepst])"  # the first letters of all below, which saves trying each of them everywhere
    rf"(?:(?:pass(?:word|wd|phrase|code)|pwd|dbpass|secret_?value)(?:[_-](?!{_ABOUT})[a-z0-9]++){{0,2}}"
    r"|(?<![a-z])(?:pass|pw)|secret|token|credentials?|authorization|auth\.user\.info|azure\.account\.key\.[\w.-]{1,80}+"
    r"|(?:api|access|secret|private|account|encryption|signing)[_.-]?key(?:[_.-]?id)?)\d?"
)
_QUOTED = r"""[bru]{0,2}(?P<quote>\"\"\"|'''|\\?["'])(?P<secret>(?:\\.|[^\\]){1,8000}?)(?P=quote)"""
_WORD = r"""[^\s;&"'{\[(),][^\s;&"'\[(),]*+"""
_SETTER = r"(?:option|set|config|get|getenv|setdefault|setProperty|put|add_argument)\(\s*"
_TRIGGER = re.compile(
    r"pass|pw|secret|token|credential|(?:api|access|private|account|encryption|signing)[ _.-]?key|identified|bearer"
    r"|auth|@|a[ks]ia|hooks\.|gh[pousr]_|xox"
)
# No pattern may read far ahead and then fail, or a text that repeats its start takes quadratic time.
_ANYWHERE = [
    re.compile(pattern, re.IGNORECASE | re.DOTALL)
    for pattern in (
        # First, since a later pattern takes the scheme for the whole value.
        rf"""{_SECRET_NAME}[=:][ \t]*(?:bearer|basic|token|api-?key)[ \t]+(?P<secret>[^\s"'{{\[][^\s"']*)""",
        rf"""{_SECRET_NAME}(?:\\?["'])?\]?(?:\s*:\s*str)?\s*(?::|=>?)\s*(?:\(\s*)?(?!["']{{2}}[^"']){_QUOTED}""",
        rf"""{_SETTER}["'][\w.-]{{0,80}}{_SECRET_NAME}["']\s*,\s*(?:default\s*=\s*)?(?!["']{{2}}[^"']){_QUOTED}""",
        r"(?:(?<![\w\"'])(?:password|credentials|secret_access_key|access_key_id|session_token)|identified\s+by)"
        r"[ \t]+(?:as\s+)?'(?P<secret>[^'\n]+)'",
        # A call or an argument is no secret, and is matched only to be passed over.
        rf"""{_SECRET_NAME}=(?:(?P<secret>{_WORD})(?![\[(]|\s*+[,)])|{_WORD})""",
        r"""://[^\s/:@"']{0,200}:(?P<secret>[^\s/"'{][^\s/"']{0,200})@""",
        # A password with a slash in it, as AWS's secret keys have, and not a port before a path.
        r"""://[\w.-]{1,200}+:(?!\d+\b|[{$%<])(?P<secret>[\w+=!*~./-]{1,200}+)@""",
        r"""oracle:\w++:\w++/(?P<secret>[^\s@"']{1,128}+)@""",
        r"\b(?:bearer|basic) (?P<secret>(?=[a-z]*[^a-z\s\"'])[\w.~+/=-]{16,})",
        r"(?P<secret>\b(?-i:A[KS]IA[A-Z0-9]{16}|gh[pousr]_\w{30,}|xox[abps]-[\w-]{10,}))",
        r"hooks\.slack\.com/services/(?P<secret>[\w/]+)",
        r"-----BEGIN [A-Z ]*PRIVATE KEY-----(?P<secret>(?:[^-]|-(?!----)){1,8000}+)-----END",
    )
]
# In INI, YAML and properties files a value needs no quotes. In code the same form names a variable.
_BARE = [
    re.compile(rf"""(?im)^[\w .-]{{0,80}}{_SECRET_NAME}[ \t]*[:=][ \t]*(?P<secret>[^\s"'{{\[][^\n]*)"""),
    re.compile(rf"""(?i){_SECRET_NAME}=(?P<secret>[^\s;&"'{{\[][^\s;&"']*)"""),
]


def is_secret_name(name: str) -> bool:
    return bool(re.search(rf"(?i){_SECRET_NAME}$", name.strip()))


def redact(text: str, *, code: bool = False, known: Iterable[str] = ()) -> str:
    """`code` says that the text is Python or SQL. `known` are values seen in use as secrets, whatever their names."""
    for secret in known:
        text = re.sub(rf"(?<!\w)(?P<secret>{re.escape(secret)})(?!\w)", _blank, text)
    if _TRIGGER.search(text.casefold()):  # several times faster than a search that ignores case
        for pattern in _ANYWHERE if code else _ANYWHERE + _BARE:
            text = pattern.sub(_blank, text)
    return text


def secrets_in(text: str, *, code: bool = False) -> set[str]:
    """The values that `redact` takes out."""
    patterns = _ANYWHERE if code else _ANYWHERE + _BARE
    return {found["secret"] for pattern in patterns for found in pattern.finditer(text) if found["secret"]}


def redact_arguments(arguments: Mapping[str, str]) -> dict[str, str]:
    return {key: REDACTED if is_secret_name(key) and value else redact(value) for key, value in arguments.items()}


def _blank(match: re.Match[str]) -> str:
    if match["secret"] is None:
        return match[0]
    start, end = (position - match.start() for position in match.span("secret"))
    return match[0][:start] + re.sub(r"[^\n]+", REDACTED, match["secret"]) + match[0][end:]
