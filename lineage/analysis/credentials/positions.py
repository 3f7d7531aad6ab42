"""Lists the arguments and options in which calls take a credential. The rules apply to values and to syntax trees."""

import re
from collections.abc import Iterator, Mapping, Sequence
from enum import Enum
from functools import lru_cache
from typing import Any, NamedTuple

from lineage.analysis.redaction import STEMS, Secrecy, is_secret_name, secrecy, secrets_in


class Wildcard(Enum):
    ANY = "any item"
    HEADER = "any header that may hold a credential"


Key = str | int | Wildcard


class Position(NamedTuple):
    value: Any
    path: tuple[Key, ...] = ()
    """The keys that lead from the value to the credential inside it."""
    name: str = ""
    """The name that it stands under, if only that name suggests a credential. Then its text is judged too."""
    certain: bool = False
    """It is a credential even if it also names a dataset or a column."""


_AFTER_FIRST, _FIRST, _SECOND, _ALL = slice(1, None), slice(1), slice(1, 2), slice(None)
# By the end of the function's dotted name, in lower case and without underscores. The first rule that fits holds.
_CALLS = [
    (re.compile(rf"(?:{pattern})$"), places)
    for pattern, places in (
        (r"connect|connection|connectionpool|\.(?:ftp|ftptls|sftp|ftphost)", _AFTER_FIRST),
        (r"getconnection", slice(2, None)),
        (r"credentials\.create|keystore\.(?:load|getkey)", _AFTER_FIRST),
        (r"\.(?:get|load|fetch|read|retrieve|check|is|has)[a-z]*", slice(0)),  # these are given a credential's name
        (r"(?:bearer|token|key)(?:auth|authentication|credentials?)", _ALL),
        (r"login|logon|signin|auth[12]?|authenticate|authentication|authpassword|credentials?|binds", _AFTER_FIRST),
        (r"addpassword", slice(3, None)),
        (r"(?:set|with|use)[a-z]*(?:password|passphrase|secret|token|(?:api|secret|access|private)key)", _ALL),
        (r"(?:aes|des|sym)(?:en|de)crypt|jwt\.(?:en|de)code|pbkdf2hmac|\.hmacsha\d+", _SECOND),
        (r"fernet|(?:aes|des3?|blowfish|chacha20|arc4|hmac)\.(?:new|digest)|\.(?:aes|aesgcm|tripledes|hmac)", _FIRST),
        (r"chacha20(?:poly1305)?|secretkeyspec|secretbox|cryptbypassphrase|pbkdf2|\.totp", _FIRST),
    )
]
_CIPHER = re.compile(r"crypt|cipher|fernet|aes|hmac|jwt|sign$")
_SETTER = re.compile(r"\.(?:option|config|set\w*|put\w*|add\w*header|get|getenv)$")
_PAIR = re.compile(r"(?i)(?:auth|authentication|cred|creds|credentials?|login|driver_args)$")
_HEADERS = re.compile(r"(?i)(?:^|_)(?:headers|cookies)$")
_PLAIN_HEADER = re.compile(
    r"(?i)accept.*|content-.*|user-agent|host|origin|referer|connection|cache-control|prefer|range|if-.*|.*version"
)
_MAY_HOLD_SECRET = re.compile(rf"{STEMS}|@|bearer|crypt|hook|\s-[pukaw]|sqlplus")


def in_call(function: str, args: Sequence[Any], kwargs: Mapping[str, Any], first: str = "") -> Iterator[Position]:
    """Yields the credentials of a call to a library. `first` is the text of its first argument, if known."""
    function, places = _rule(function)
    for value in args[places] if places else ():
        yield Position(value)
        yield Position(value, (1,))  # a user and a password in a list, as JayDeBeApi takes them
    if not places and function.endswith("crypt"):  # the key and a column's name may come in any order
        yield from (Position(value, name="token") for value in args[1:])
    if first and len(args) > 1 and _SETTER.search(function):
        is_header = function.endswith("header") and fits(Wildcard.HEADER, first)
        yield from [Position(args[1])] if is_header else under_name(first, args[1])
    for name, value in kwargs.items():
        if places and secrecy(name) is Secrecy.CERTAIN:
            yield Position(value, certain=True)
        elif name == "key" and _CIPHER.search(function):
            yield Position(value)
        yield from under_name(name, value)


def under_name(name: str, value: Any) -> Iterator[Position]:
    """Yields the credentials in a keyword argument, an option, a variable or an item of a mapping."""
    if is_secret := is_secret_name(name):
        yield Position(value, name=name)
    if (is_secret and _PAIR.search(name)) or name == "driver_args":
        yield Position(value, (1,), "" if name.endswith(("auth", "args")) else name)
    if _HEADERS.search(name):
        yield Position(value, (Wildcard.HEADER,), "" if name.islower() and "_" not in name else "token")


def in_text(text: str) -> Iterator[tuple[int, int]]:
    """Where a URL, a connection string, a statement or a command holds a credential."""
    for secret in secrets_in(text) if _MAY_HOLD_SECRET.search(text.lower()) else ():
        yield from (found.span() for found in re.finditer(re.escape(secret), text))


def fits(wanted: Key, key: object) -> bool:
    """Whether an item's key is the one on a path."""
    if wanted is Wildcard.HEADER:
        return not (isinstance(key, int) or (isinstance(key, str) and _PLAIN_HEADER.fullmatch(key)))
    return Wildcard.ANY in (wanted, key) or wanted == key


@lru_cache(maxsize=4096)
def _rule(function: str) -> tuple[str, slice | None]:
    function = f".{function.lower().replace('_', '')}"
    places = next((places for pattern, places in _CALLS if pattern.search(function)), None)
    return function, None if places == slice(0) else places
