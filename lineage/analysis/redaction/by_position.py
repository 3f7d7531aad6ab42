"""Finds secrets by their position: among a call's arguments, in a tuple, in a command line or in a table."""

import re
from collections.abc import Iterator
from itertools import chain

from lineage.analysis.redaction.document import Document, Span
from lineage.analysis.redaction.secret_names import Secrecy, is_secret_name, secrecy
from lineage.analysis.redaction.values import maybe_password, surely_password

_QUOTED = r""""(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'"""
_NESTED = rf"""[(\[](?:[^"'()\[\]]++|{_QUOTED})*+[)\]]"""
_ITEM = re.compile(rf"""\s*+((?:[^"',()\[\]\n]++|{_QUOTED}|{_NESTED})*+)(,|[)\]\n]|$)""")
# The place of the secret among the arguments, by the end of the function's name.
_CALLS = {
    "login": 1,
    "auth": 1,
    "authentication": 1,
    "credentials": 1,
    "getconnection": 2,
    "ftp": 2,
    "ftp_tls": 2,
    "set_password": 2,
    "mysql.connect": 2,
    "mssql.connect": 2,
    " mysql": 4,  # a table function of ClickHouse, as the next is
    " postgresql": 4,
    " crypt": 0,
    "aes_encrypt": 1,
    "aes_decrypt": 1,
    "sym_encrypt": 1,
    "sym_decrypt": 1,
    "fernet": 0,
    "aes.new": 0,
    "hmac.new": 0,
    "secretkeyspec": 0,
    "encryptbypassphrase": 0,
}
_CALL = re.compile(rf"""({"|".join(map(re.escape, _CALLS))})(?:\(|(?<=auth)["']?\s?[:=]\s?[(\[])|(?:connect|crypt)\(""")
_CALLED = [f"{name}(" for name in (*_CALLS, "connect", "crypt")]
_AUTH_OPTION = re.compile(r"""auth["']?\s?[:=]""")
_USER_AND_PASSWORD = re.compile(rf"\[\s*+(?:{_QUOTED}|\w++)\s*+,\s*+({_QUOTED})\s*+\]")
_WRAPPER = re.compile(r"(?:[\w.]*lit\()?")
_TARGET = r"""["`]?[\w.]{1,60}+["`]?\s{0,40}+"""
_TARGETS = re.compile(
    rf"(?:\n|^|;|\()[ \t]*+(?:va[lr] )?[(\[]?((?:{_TARGET},\s{{0,40}}+){{1,30}}+{_TARGET})"
    r"(?:[)\]]?[ \t]*+=(?!=)[ \t]*+(?:[(\[]|\\\r?\n)?|\)\s*+values\s*+\()"
)
_NEXT_ROW = re.compile(r"\s*+,\s*+\(")
_BETWEEN = r"""(?:["']?,\s*+["']|[ \t]++)"""
_OPTIONS = {
    "mysql|mysqldump|mariadb|7z": r"-p",
    "sshpass|beeline|mongo|mongosh|mongodump|mongoexport|docker login|az login": rf"-p{_BETWEEN}?",
    "sqlcmd|snowsql|bcp|isql|zip|unzip": rf"-P{_BETWEEN}?",
    "smbclient": rf"-U{_BETWEEN}?[^\s%]{{1,80}}+%",
    "htpasswd": r"-\w{0,3}b\w{0,3} \S{1,200}+ \S{1,80}+ ",
    "net use": r"/user:\S{1,80}+ ",
    "redis-cli": rf"-a{_BETWEEN}",
    "ldapsearch": rf"-w{_BETWEEN}",
    "openssl": rf"(?:-k{_BETWEEN}|pass:)",
    "curl|lftp": rf"""(?:-u|--user){_BETWEEN}?["']?[^\s:,"']{{1,80}}+[:,]""",
    "sqlplus|sqlldr|expdp|impdp": r"(?:userid=)?\w{1,60}+/(?!nolog)",
}
_COMMAND = re.compile(rf"""({"|".join(_OPTIONS)})["',]*+[ \t](?:[^\n\\]|\\\r?\n?)*+""")
_COMMAND_OPTIONS = {
    command: re.compile(rf"""[\s"']{option}(?:'([^'\n,]++)'|\\?"([^"\n\\,]++)\\?"|([^\s"'\\-][^\s"'\\]*+))""")
    for commands, option in _OPTIONS.items()
    for command in commands.split("|")
}
_PGPASS = re.compile(r"""(?m)(?:^|["'])[ \t]*+[\w.*-]++:(?:\d{4,5}|\*):[\w*-]++:[\w.@*-]++:([^\s"']++)""")
_PGPASS_PORT = re.compile(r":(?:\d{4,5}|\*):")  # far quicker to look for
_HEADER = re.compile(r"""(?m)(?:^|"{3}|'{3})(?P<cells>[\w "\ufeff.-]{0,60}+(?P<by>[,;|\t])[\w "\t,;|.()-]++)\r?\n""")
_ROW = re.compile(r"([^\r\n]++)\r?\n?")
_CELLS = {by: re.compile(rf""" *+(?:"((?:[^"]|"")*+)"|([^{by}]*+))[{by}]?""") for by in ",;|\t"}


def secrets(document: Document) -> Iterator[Span]:
    found = []
    if document.has_any(_CALLED) or _AUTH_OPTION.search(document.lower):
        found.append(_arguments(document))
    if document.has_any(_COMMAND_OPTIONS):
        found.append(_commands(document))
    if _PGPASS_PORT.search(document.text):
        found.append(line.span(1) for line in _PGPASS.finditer(document.text))
    if document.has_stem:
        found += _tuples(document), _tables(document)
    return filter(document.holds_secret, chain(*found))


def _items(document: Document, position: int) -> tuple[list[Span], int]:
    """The items of the list that starts here, and its end."""
    items = []
    while item := _ITEM.match(document.text, position):
        items.append(item.span(1))
        position = item.end()
        if item[2] != ",":
            break
    return items, position


def _literal(document: Document, item: Span) -> Iterator[Span]:
    wrapper = _WRAPPER.match(document.lower, *item)
    if wrapper and (string := document.string_at(wrapper.end())):
        yield string[0]


def _arguments(document: Document) -> Iterator[Span]:
    position = 0
    while call := _CALL.search(document.lower, position):
        items, position = _items(document, call.end())
        if call[1]:
            for item in items[_CALLS[call[1]] :][:1]:
                yield from _literal(document, item)
        elif len(items) > 2 and (pair := _USER_AND_PASSWORD.match(document.text, items[2][0])):  # JayDeBeApi
            yield from _literal(document, pair.span(1))
        elif document.lower.endswith(("oracle.", "oracledb."), 0, call.start()) and len(items) > 1:
            yield from _literal(document, items[1])
        else:
            for item in items[1:]:
                yield from (span for span in _literal(document, item) if surely_password(document.text[slice(*span)]))


def _tuples(document: Document) -> Iterator[Span]:
    """`user, password = "etl", "x"`, and the same in an INSERT."""
    position = 0
    while targets := _TARGETS.search(document.lower, position):
        names, position = document.text[slice(*targets.span(1))].split(","), targets.end()
        places = [place for place, name in enumerate(names) if is_secret_name(name)]
        while places:
            items, end = _items(document, position)
            for place in places if len(items) == len(names) else ():
                name = names[place]
                spans = _literal(document, items[place])
                yield from (span for span in spans if document.holds_secret(span, name, secrecy(name)))
            row = _NEXT_ROW.match(document.text, end)
            position = row.end() if row else max(position, end - 1)
            if not row:
                break


def _commands(document: Document) -> Iterator[Span]:
    for line in _COMMAND.finditer(document.lower):
        for option in _COMMAND_OPTIONS[line[1]].finditer(document.text, *line.span()):
            start, end = option.span(option.lastindex or 0)
            yield start, document.text.rfind("@", start, end) if "/" in option[0] and "@" in option[0] else end


def _tables(document: Document) -> Iterator[Span]:
    """A CSV's column under a secret's name, and the value in a row that holds such a name."""
    text, position = document.text, 0
    while header := _HEADER.search(text, position):
        names = [text[start:end].strip().lower() for start, end in _cells(text, header.span("cells"), header["by"])]
        position = header.end()
        if (
            not document.is_prose(header.start("cells"))
            or names[0].startswith("select")
            or (names[0] and not names[-1])
        ):
            continue
        places = [place for place, name in enumerate(names) if is_secret_name(name)]
        value = names.index("value") if "value" in names else None
        row = _ROW.match(text, header.start("cells"))
        while row and len(cells := _cells(text, row.span(1), header["by"])) >= max(2, len(names) - 1):
            values = [text[start:end] for start, end in cells]
            if secrecy(values[0]) is Secrecy.CERTAIN and len(cells) == 2 and maybe_password(values[1]):
                yield cells[1]
                places = []
            elif row.start() >= header.end():
                named = value is not None and any(map(is_secret_name, values[:value]))
                for place in [value] if named and value else places:
                    if place < len(cells) and (not document.code or maybe_password(values[place])):
                        yield cells[place]
            position = row.end()
            row = _ROW.match(text, position)


def _cells(text: str, line: Span, by: str) -> list[Span]:
    cells = [cell.span(cell.lastindex or 0) for cell in _CELLS[by].finditer(text, *line)]
    return cells if text[line[1] - 1] == by else cells[:-1]
