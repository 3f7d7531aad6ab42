"""Finds secrets by the name before them: in assignments, settings, options, SQL, XML, YAML and comments."""

import re
from collections.abc import Iterator

from lineage.analysis.redaction.document import Document, Span
from lineage.analysis.redaction.secret_names import (
    ENVIRONMENTS,
    STEMS,
    Secrecy,
    is_secret_name,
    names_a_pin,
    names_an_identifier,
    secrecy,
)
from lineage.analysis.redaction.values import is_code, maybe_password, surely_password

_STEM = re.compile(rf"(?:{STEMS}|pin(?!g))(?:[\w.]++|-(?!>))*+")
_MAY_HOLD_KEY = re.compile(r"""(?:[\s"'\\\],:=>(-]|str|bytes|String){1,40}+(?:[\w.]{1,30}+\()?b?["']?[^\s"',]{6}""")
# No real text is this full of secrets' names. The rest of one that is would be slow to read, and is withheld.
_FREE_NAMES, _CHARACTERS_PER_NAME = 1000, 18
# These are matched leftwards.
_START = re.compile(r"(?:(?<=yek) (?:ipa|ssecca|terces|etavirp|noitpyrcne)|[\w.-]){0,120}+")
_IN_CONNECTION_STRING = re.compile(r"[ \t]{0,9}+;|[?&]|[ \t]{1,9}+[^\s,=(]{1,80}+=\w")
_AT_LINE_START = re.compile(r"(?: [a-z]{1,20}+){0,3}+[ \t-]{0,80}+(?:\n|\??\Z)")
_SETTER = re.compile(
    r"""\\?["']\s{0,80}+(?:,\w{1,40}+(?=\(rtta))?\("""
    r"""\w{0,20}?(?:noitpo|tes|detadpu|gifnoc|fnoc|teg|vne|tluafed|ytreporp|tup|tnemugra|esle|redaeh|txet)"""
)
_LAST_TARGET = re.compile(r"(?: ?,[\w.]{1,60}+){1,30}+\(?(?: [lr]av)?[ \t]{0,80}+(?:[\n;]|\Z)")
_NAMED_AFTER = re.compile(r"""(?: [a-z]{1,12}+){0,2}? (?P<verb>si|sa) (?P<quote>["'`]?)(?P<value>[^\s"'`]{6,80}+)""")
_TUPLE = re.compile(r"""["']\s{0,80}+(?:\((?![\w\])])|\[\s{0,80}+(?:\[|,\]))""")
_LABEL = re.compile(r"""[\w/:-]{0,80}+["'\\]{0,2}\s{0,80}+(?:[:=]\s{0,9}+["'\\]{0,2}|>)(?:eman|yek|di\b|marap)""")

_GAP = r"(?:\s|\\\r?\n){0,200}+"
_ASSIGNED = re.compile(
    r"""(?P<quote>\\{0,7}["'`]|&quot;)?(?:[\])]| for [\w'@%.]{1,80}+(?= ?=))?"""
    r"(?:[ \t]*+:[ \t]*+[\w.]{1,30}+(?:\[[\w, ]{1,30}\]|[ |]{1,3}none)?(?= = |=[\"'])|[ \t]++n?(?:var)?char2?\(\w+\))?"
    r"(?:\\\r?\n)?\s{0,80}+(?P<sign>:=|\+=|=>|->|[=!]==?|=|:(?!:|//)|%3d)[ \t]*+"
)
_OPENING = re.compile(
    rf"(?:{_GAP}(?:\(|#.{{0,200}}+\n|!!?\w++ |&\w++ |[\w.]{{0,40}}?(?:decode|lit|some|option|str|string|bytes|quote"
    rf"""|quote_plus|fromhex|dedent|md5|sha[12]|crypt|password)\(|new string\(|[\w.]{{1,60}}+ = |"""
    rf"""field\((?:default ?= ?)?"""
    rf"""|[\w.]{{0,40}}?(?:get|getenv|getorelse)\(\s*+["'][\w./-]{{1,80}}+["']\s*+"""
    rf"""(?:,|\) or )|[\w.\[\]"']{{1,80}}+ or )){{0,4}}{_GAP}"""
)
_JOINED = re.compile(r"[ \t]*+(?:(?:\+|\|\|)\s*+|\\\r?\n\s*+)?")
_SPACE = re.compile(_GAP)
_NOT_A_PART = re.compile(r"[ \t]*+[:=]")
_NEXT_ARGUMENT = re.compile(
    rf"""\\?["']{_GAP},{_GAP}(?:(?:[^()]{{0,120}}?,{_GAP})??(?:default(?:_va\w++)?|value|fallback)\s*+=\s*+)?"""
)
_FIRST_ITEM = re.compile(r"""\(?\s*+(?:"[^"\n]*+"|'[^'\n]*+')\s*+,\s*+(?:["']|[\w.]++\s*+[^\s=])""")
_ALTERNATIVE = re.compile(r"[ \t]++(?:if .{1,120}? else|else|replace)[ \t]++", re.IGNORECASE)
_CLOSED = re.compile(rf"{_GAP},?{_GAP}[)\]]")
_VALUE_LABEL = r"""(?<![a-z])(?:parameter_?|default_?)?value\\?["']?\s{0,9}+[:=>][ \t]*+"""
_NEXT_PAIR = r"""(?<!/)(?:name|key)["'\\]*+ ?[:=>]|</prop|/>|\n[ \t]*+- |[{}]"""
_VALUE_AFTER = re.compile(rf"{_VALUE_LABEL}|<string>|(?P<other>{_NEXT_PAIR})")
_VALUE_BEFORE = re.compile(rf"""(?:[{{(]\s*+\\?["']?|- |<\w+ |<property>\s*+<){_VALUE_LABEL}""")
_TAG_END = re.compile(r"""(?:["']?(?:\s[^<>]{0,120}+)?)(?:(?<!/)|(?<=["' ]/))>""")
_VALUE_ATTRIBUTE = re.compile(r"\svalue=")
_DEFAULT = re.compile(r'" \{[^{}]{0,200}?\bdefault\s*+=\s*+')  # of a Terraform variable
_HOCON_OBJECT = re.compile(r"[ \t]*+\{[^{}]{1,2000}+\}")
_HOCON_SETTING = re.compile(r"""([\w.-]{1,60}+)"?[ \t]*+[:=][ \t]*+(?:"([^"\n]*+)"|([^\s,}]++))""")
_ELEMENT = re.compile(r"(?i)\s*+(?:<(?:\w++:)?value>\s*+)?(?:<!\[CDATA\[((?s:.){0,400}?)\]\]>|([^<]++)</)")
_SPACED = re.compile(r"""(?P<quote>["'`])?(?:[ \t]++(?:\\\r?\n\s*+)?|\r?\n\s*+)(?:as\s++|- )?""")
_IDENTIFIED = re.compile(r"\s++(?:with\s++\w++\s++)?(?:by|as)\s++(?:(?:values|password)\s++)?")
_OPTIONS = re.compile(r"\b(?:options|properties)\s*+\(")
_SQL = re.compile(r"\b(?:set|where|on|and|when) ")
_SCHEME = re.compile(r"(?:bearer|basic|token|api-?key|digest|negotiate|splunk)[ \t]++")
_BRACED = re.compile(r"\{(?:[^}\n]|\}\}){1,200}+\}++")
_TO_SEMICOLON = re.compile(r"""(?:[^\s;"'\\]|\\(?![n"'])|["'](?=\w++[;!@#$%^&*])| (?=[^;="'\n]{1,40}+;))++""")
_TO_AMPERSAND = re.compile(r"""(?:[^\s&"'\\<]|&(?![\w.-]{1,40}+[=;]))++""")
_TO_SPACE = re.compile(r"""(?:[^\s;&,"'`\\]|[;&,](?![\w. -]{1,40}+=|[\s"']|$)|\\(?![nr"']))++""")
_LONGEST_WORD = 300
_TO_LINE_END = re.compile(r"(?:[^\s\\]|\\(?:\r?\n)?|[ \t]++(?![#\r\n]|$))++")
_BLOCK = re.compile(r"(?:[|>][+\d-]{0,2}|!vault \||<<-?\w++)?[ \t]*+(?:#.*+)?\r?\n")
_BLOCK_LINE = re.compile(r"(?:[ \t]*+\r?\n)*+([ \t]*+)(- )?([\w.-]++:(?: ++|(?=\s)))?([^\r\n]*+)\r?\n?")
_COLLECTION = re.compile(r"Array|List|Map|Seq|Set|Vector")  # of Scala
_BRACKETED = re.compile(
    r"""\([^()]{1,2000}+\)|\[[^\[\]]{1,2000}+\]|\{[^{}]{1,2000}+\}|\((?:\s*+"[^"\n]{0,200}+",?){1,10}+\s*+\)"""
)
_ITEM = re.compile(r"""(?:["']?\b(\w++)["']?\s*+(?:[:=]|->)\s*+)?(["'])([^"'\n]*+)\2(\s*+:)?""")
_ENVIRONMENT = re.compile(rf"(?i)(?:{ENVIRONMENTS}|value)\W*")
_PROSE = re.compile(
    r"(?P<words>(?:[ \t]++\(?(?!(?:from|as|join|and|or|like|where)\b)[a-z]{1,20}+\)?(?=[ \t:])){0,6}?)"
    r"(?:[ \t]++(?:is|was|to|be|now|with|-+>?)(?:[ \t]++now)?:?|[ \t]*+(?P<colon>[:=]))[ \t]++(?!(?:now|to)\b)"
)
_DEFAULTS_TO = re.compile(r"defaults? (?:to|is) ")
_USER = re.compile(r"[\w.@-]{1,60}+[ \t]?[/:][ \t]?(?!/)")
_CLAUSE_END = re.compile(r"""[ \t]*+(?:\r?\n|$|["'(),;}]|\*/)""")
_LINE_END = re.compile(r"""[ \t]*+(?:\r?\n|$|["']|\*/)""")
_COMMENT_END = re.compile(r"""[ \t]*+(?:\r?\n|$|\*/|\"{3}|'{3})""")
_NO_PASSWORD = re.compile(
    r"(?i)required|optional|mandatory|empty|blank|unset|unknown|hidden|masked|redacted|removed|omitted|encrypted|hashed"
    r"|above|below|todo|tbd|n/a"
)
_ORDINARY = re.compile(
    r"(?i)[a-z]*(?:ed|ing|ly|al|ble|ive|ent|ion|ory|ary)|.{0,4}|empty|blank|wrong|(?:in)?(?:valid|correct)|unknown"
    r"|hidden|below|above|there|unset|elsewhere|column|field|value|vault|given|unique|weak|short|taken|known|[a-z]+_\w+"
)


def secrets(document: Document) -> Iterator[Span]:
    if not document.has_stem and "pin" not in document.lower:
        return
    text, done, count = document.text, 0, 0
    options = _OPTIONS.search(document.lower) if document.has_any(("options", "properties")) else None
    for stem in _STEM.finditer(document.lower):
        position, end = stem.span()
        if position < done:
            continue
        head = document.before(_START, position + 3 if stem[0].startswith("key") else position)
        start = len(text) - head.end() if head else position
        name = text[start:end]
        level = Secrecy.CERTAIN if stem[0] == "identified" else secrecy(name)
        if not level or (level is Secrecy.POSSIBLE and not _MAY_HOLD_KEY.match(text, end)):
            continue
        count += 1
        if count > _FREE_NAMES + position // _CHARACTERS_PER_NAME:
            yield end, len(text)
            return
        found = _Name(document, start, end, level)
        spans = (
            found.identified() if stem[0] == "identified" else found.values(bool(options and options.end() <= start))
        )
        done = max(found.read, spans[-1][1] if spans else 0)
        yield from spans


class _Name:
    """One place where a secret's name is written. Its methods give the spans of the secrets that belong to it."""

    __slots__ = ("document", "end", "level", "lower", "name", "read", "start", "text")

    def __init__(self, document: Document, start: int, end: int, level: Secrecy) -> None:
        self.document, self.text, self.lower = document, document.text, document.lower
        self.start, self.end, self.level, self.name = start, end, level, document.text[start:end]
        self.read = end

    def values(self, in_options: bool) -> list[Span]:
        if assigned := _ASSIGNED.match(self.lower, self.end):
            return self._assigned(assigned)
        if self.level is Secrecy.POSSIBLE:
            return self._next_argument() or (self._spaced(False) if self.name.startswith("--") else [])
        if self.document.before(_LABEL, self.start) and (spans := self._labelled()):
            return spans
        following = self.text[self.end : self.end + 1]
        if following == "(":
            method = self.name.rpartition(".")[2]
            sets = method == "password" or method.startswith(("set", "with"))
            return (self._strings(self.end + 1) or []) if sets else []
        if self.text[self.start - 1 : self.start] in ("<", ":") and (tag := _TAG_END.match(self.text, self.end)):
            attribute = _VALUE_ATTRIBUTE.search(self.lower, *tag.span())
            return (self._strings(attribute.end()) or []) if attribute else self._element(tag.end())
        if not self.document.code and (settings := _HOCON_OBJECT.match(self.text, self.end)):
            found = _HOCON_SETTING.finditer(self.text, *settings.span())
            spans = [span for one in found for span in self._item(one[1], one.span(one.lastindex or 0))]
            if spans and not any(secrecy(key) for key, *_ in _HOCON_SETTING.findall(settings[0])):
                return spans
        if default := _DEFAULT.match(self.lower, self.end):
            return self._strings(default.end()) or []
        return self._next_argument() or self._spaced(in_options) or self._prose() or self._named_after()

    def identified(self) -> list[Span]:
        if not (by := _IDENTIFIED.match(self.lower, self.end)):
            return []
        if (strings := self._strings(by.end())) is not None:
            return strings
        word = self._word(by.end())
        statement = self.lower[max(0, self.start - 200) : self.start]
        is_sql = self.name.isupper() or any(verb in statement for verb in ("create ", "alter ", "grant ", "connect "))
        return self._secret(word) if word and (is_sql or maybe_password(self._at(word))) else []

    def _assigned(self, assigned: re.Match[str]) -> list[Span]:
        position, sign = assigned.end(), assigned["sign"]
        if self._closes_string(position):
            joined = _JOINED.match(self.text, position + 1)
            return (self._strings(joined.end()) or []) if joined and "+" in joined[0] else []
        block = _BLOCK.match(self.text, position)
        # After `if password:` the next line is a statement.
        if block and sign == ":" and not assigned["quote"] and self.level > Secrecy.POSSIBLE:
            return self._block(block) if self.document.is_prose(self.start) else []
        if sign == "=" and _FIRST_ITEM.match(self.text, position):
            if self.document.before(_LAST_TARGET, self.start) or self.name.lower().endswith("auth"):
                return []  # which item is the secret is known by its place
            if items := _BRACKETED.match(self.text, position):
                return self._items(*items.span())
        if (strings := self._strings(position)) is not None:
            return strings
        opening = _OPENING.match(self.lower, position)
        if opening and opening[0] and (strings := self._strings(opening.end(), "(" in opening[0])) is not None:
            return strings
        if self.level is Secrecy.POSSIBLE:
            word = self.document.is_prose(self.start) and self._word(position)
            return self._secret(word) if word else []
        if block:
            return self._block(block) if self.document.is_prose(self.start) else []
        collection = _COLLECTION.match(self.text, position)
        items = _BRACKETED.match(self.text, collection.end() if collection else position)
        if items and ('"' in items[0] or "'" in items[0]):
            return self._items(*items.span())
        return [] if sign in ("==", "!=", "=>") else self._bare(position, sign)

    def _bare(self, position: int, sign: str) -> list[Span]:
        """A value without quotes, which in code may be a variable and in prose the next word of the sentence."""
        document, text = self.document, self.text
        tight = position == self.end + len(sign) and sign != ":"
        if scheme := _SCHEME.match(self.lower, position):
            return self._secret(self._word(scheme.end()))
        prose = document.is_prose(self.start) or self.name.startswith(("spark.", "fs."))
        inside = text[self.start - 1 : self.start] in ("/", ":") and position == self.end + 1
        is_switch = text[max(0, self.start - 2) : self.start].strip() == "/"  # of a Windows command
        if inside and not is_switch and (sign == ":" or self.level is not Secrecy.CERTAIN):
            return []  # part of an ARN, or a partition's folder
        if (prose or tight) and (braced := _BRACED.match(text, position)):
            if not prose and text[self.start - 1 : self.start] != ";":
                return []
            if text[braced.end() : braced.end() + 1] in ";\"' \r\n&,)":
                return [] if ": " in braced[0] or " = " in braced[0] else self._secret(braced.span())
        listed = document.before(_IN_CONNECTION_STRING, self.start) if sign == "=" else None
        if listed and (tight or (prose and ";" in listed[0])):
            ending = _TO_SEMICOLON if listed[0][-1] == ";" else _TO_AMPERSAND if listed[0] in "?&" else _TO_SPACE
            found = ending.match(text, position)
            if prose or not (found and ("(" in found[0] or "[" in found[0])):
                return self._secret(found and found.span())
        if not (word := self._word(position)):
            return []
        value = self._at(word)
        if self._is_expression(word):
            return []
        if (spans := self._last_word_of_comment(position)) is not None:
            return spans
        if not document.code and sign != "->" and self.name[0] != "-" and document.before(_AT_LINE_START, self.start):
            is_sql = is_code(value) and ("." in value or value.lower() == self.name.lower())
            if is_sql or not (tight and ";" in text[word[1] : word[1] + 1]):
                rest = _TO_LINE_END.match(text, position)
                if not (tight and rest and "=" in rest[0].partition(" ")[2]):
                    return [] if is_sql else self._secret(rest and rest.span())
        if not prose:
            is_argument = text[word[1] : word[1] + 1] in (",", ")") or _CLOSED.match(text, word[1])
            ends_statement = self.name.isupper() and text.startswith(";", word[1])  # as Teradata takes it
            is_password = (tight or ends_statement) and not is_argument and maybe_password(value)
            literal = is_password or (value.isdigit() and len(value) > 3)
            return self._secret(word) if literal else []
        if default := _DEFAULTS_TO.match(self.lower, position):
            return self._said(default.end(), plain=False)
        if is_code(value) and not self.name.startswith("-"):
            return []
        if self.level is Secrecy.LIKELY and self.name.islower() and _SQL.search(document.line_before(self.start)):
            return self._secret(word) if surely_password(value) else []
        if tight or is_switch or maybe_password(value) or (sign == "->" and self.level is Secrecy.CERTAIN):
            return self._secret(word)
        return self._said(position, plain=True)

    def _last_word_of_comment(self, position: int) -> list[Span] | None:
        """`# password: zebra` gives a password, however ordinary the word. Returns None for any other form."""
        word = self._word(position) if self.level is Secrecy.CERTAIN or names_a_pin(self.name) else None
        ending = word and _COMMENT_END.match(self.text, word[1])
        if not word or not ending or not ("*/" in ending[0] or self.document.is_comment(self.start)):
            return None
        value = self._at(word).removesuffix("*/").rstrip(".")
        is_variable = is_code(value) and is_secret_name(value) and not value.isalpha()
        return [] if is_variable or _NO_PASSWORD.fullmatch(value) else self._secret((word[0], word[0] + len(value)))

    def _is_expression(self, word: Span) -> bool:
        """Whether a call or a subscript starts here, such as `args["PW"]`."""
        value = self._at(word)
        opened = value[-1] in "([" and is_code(value + ("]" if value[-1] == "[" else ")"))
        return opened or (value[-1] in ")]" and is_code(value))

    def _next_argument(self) -> list[Span]:
        """`option("password", "...")` and its like. Two columns in a row are written the same way."""
        following = _NEXT_ARGUMENT.match(self.lower, self.end)
        string = following and self.document.string_at(following.end())
        if not following or not string:
            return []
        value = self._at(string[0])
        if self.name.startswith("-") or self.document.before(_SETTER, self.start):
            return [] if value.startswith("-") else self._strings(following.end()) or []
        pair = self.document.before(_TUPLE, self.start) and _CLOSED.match(self.text, string[1])
        is_setting = pair and (maybe_password(value) or "." in self.name)
        return self._secret(string[0]) if is_setting or surely_password(value) else []

    def _labelled(self) -> list[Span]:
        """The name is itself a value, as in `{"name": "password", "value": ...}`, in JSON, YAML or XML."""
        label = _VALUE_AFTER.search(self.lower, self.end, self.end + 400)
        label = None if label and label["other"] else label
        if not label and (earlier := [*_VALUE_BEFORE.finditer(self.lower, max(0, self.start - 200), self.start)]):
            label = earlier[-1] if "}" not in self.text[earlier[-1].end() : self.start] else None
        if not label:
            tag = _TAG_END.match(self.text, self.end)
            return self._element(tag.end()) if tag else []
        if label[0].rstrip().endswith(">"):
            return self._element(label.end())
        if (strings := self._strings(label.end())) is not None:
            return strings
        if block := _BLOCK.match(self.text, label.end()):
            return self._block(block)
        rest = self.document.is_prose(self.start) and _TO_LINE_END.match(self.text, label.end())
        return self._secret(self._word(label.end()) if "}" in rest[0] else rest.span()) if rest else []

    def _element(self, position: int) -> list[Span]:
        found = _ELEMENT.match(self.text, position)
        return self._secret(found and found.span(found.lastindex or 0))

    def _spaced(self, in_options: bool) -> list[Span]:
        """`--password x`, SQL's `PASSWORD 'x'` and the `password x` of .netrc. In a query that is an alias."""
        if not (space := _SPACED.match(self.lower, self.end)):
            return []
        position, is_option = space.end(), self.name.startswith("-")
        if self._closes_string(position):
            return []
        if string := self.document.string_at(position):
            value, quote = self._at(string[0]), self.text[string[0][0] - 1]
            is_literal = quote in "'$" and not space["quote"] and "as" not in space[0] and self.level is Secrecy.CERTAIN
            is_literal = is_literal and ("\n" not in space[0] or self.name.isupper() or self.name == "password")
            is_literal = is_literal or self.name.lower() == "credentials"
            return self._secret(string[0]) if is_option or in_options or is_literal or maybe_password(value) else []
        word = None if space["quote"] or not self.document.is_prose(self.start) else self._word(position)
        if not word or self._at(word).startswith("-") or "as" in space[0] or ("\n" in space[0] and not is_option):
            return []
        if is_option:
            goes_on = "\n" not in space[0] or "\\" in space[0] or space[0].endswith("- ")
            goes_on = goes_on or maybe_password(self._at(word))
            return self._secret(word) if goes_on else []
        if self.level is Secrecy.CERTAIN and not self.document.code:
            line = self.document.line_before(self.start)
            alone = line.strip() in ("", "env") and _LINE_END.match(self.text, word[1])
            if alone or "login " in line or "machine " in line or line.endswith("configure set "):
                return self._secret(word)
        is_password = self.level is Secrecy.CERTAIN or _USER.match(self.text, position)
        return self._said(position, plain=self.lower.endswith("with password", 0, self.end)) if is_password else []

    def _prose(self) -> list[Span]:
        """`the password for prod is x`."""
        said = _PROSE.match(self.lower, self.end)
        if not said or not self.document.is_prose(self.start):
            return []
        plain = said["words"].split()[:1] in ([], ["for"], ["of"])
        last = self._last_word_of_comment(said.end()) if plain and said["colon"] else None
        return last or self._said(said.end(), plain)

    def _named_after(self) -> list[Span]:
        """`x is the password`, and `'x' AS password`."""
        said = self.level is Secrecy.CERTAIN and self.document.before(_NAMED_AFTER, self.start)
        if not said:
            return []
        start, end = len(self.text) - said.end("value"), len(self.text) - said.start("value")
        literal = said["quote"] == "'" or (self.document.is_prose(start) and said["verb"] + said["quote"] != "sa")
        return self._secret((start, end)) if literal and maybe_password(self.text[start:end]) else []

    def _said(self, position: int, plain: bool) -> list[Span]:
        """The word of a sentence that is a secret. `plain` admits one of mere letters, if it ends the line."""
        if not self._closes_string(position) and (string := self.document.string_at(position)):
            is_password = self.level is Secrecy.CERTAIN or maybe_password(self._at(string[0]))
            return self._secret(string[0]) if is_password else []
        if user := _USER.match(self.text, position):
            position, plain = (position, plain) if maybe_password(user[0].rstrip("/: \t")) else (user.end(), False)
        if not (word := self._word(position + self.text.startswith("`", position))):
            return []
        value = self._at(word).rstrip(".")
        bare = word[0], word[0] + len(value)
        if maybe_password(value.rstrip("!?")):
            return self._secret(bare)
        last = plain and self.level is Secrecy.CERTAIN and value.isalnum() and _CLAUSE_END.match(self.text, word[1])
        return self._secret(bare) if last and not _ORDINARY.fullmatch(value) and not is_code(value) else []

    def _block(self, block: re.Match[str]) -> list[Span]:
        """The lines that are indented under a name, as in YAML."""
        if block[0].startswith("<<"):  # up to the line that repeats its word
            end = self.text.find(block[0].strip("<- \t\r\n"), block.end(), block.end() + 10_000)
            return self._secret((block.end(), end)) if end > 0 else []
        head = self.document.line_before(block.start())
        depth, is_text = len(head) - len(head.lstrip(" \t-")), block[0][0] in "|>!"
        spans, position = [], block.end()
        for _ in range(len(self.text) if is_text else 20):
            line = _BLOCK_LINE.match(self.text, position)
            if not line or line.end() == position or len(line[1]) + len(line[2] or "") <= depth:
                break
            position = line.end()
            string = self.document.string_at(line.start(4))
            span = string[0] if string else line.span(4)
            if is_text:
                spans.append((line.end(1), line.end(4)))
            elif line[3] and secrecy(line[3]):
                break
            elif line[3] or line[2]:
                spans += self._item(line[3] or "", span)
            elif not self.document.code or maybe_password(self._at(span)):
                spans += self._secret(span)
        return spans

    def _items(self, start: int, end: int) -> list[Span]:
        """`passwords = {"prod": "x"}`. An item with a secret's name of its own is found by that name."""
        items = [item for item in _ITEM.finditer(self.text, start, end) if not item[4]]
        if any(item[1] and secrecy(item[1]) for item in items):
            return []
        return [span for item in items for span in self._item(item[1] or "", item.span(3))]

    def _item(self, key: str, span: Span) -> list[Span]:
        value = self._at(span)
        if self.level is Secrecy.CERTAIN:
            whole = _ENVIRONMENT.fullmatch(key) or (not key and self.name.lower().endswith("s"))
            return self._secret(span) if whole or maybe_password(value) else []
        return self._secret(span) if maybe_password(value) and not names_an_identifier(key) else []

    def _strings(self, position: int, bracketed: bool = False) -> list[Span] | None:
        """The string that starts here and those joined to it, or None if none starts here."""
        spans: list[Span] | None = None
        while string := self.document.string_at(position):
            if spans is not None and _NOT_A_PART.match(self.text, string[1]):
                break
            spans = spans or []
            spans += self._secret(string[0])
            joined = _ALTERNATIVE.match(self.text, string[1])
            joined = joined or (_SPACE if bracketed else _JOINED).match(self.text, string[1])
            if not joined or not joined[0]:
                break
            position = joined.end()
        return spans

    def _closes_string(self, position: int) -> bool:
        """Whether a quote here ends a string, as the second quote of `"password=" + value` does."""
        quote = self.text[position : position + 1]
        if quote not in ('"', "'"):
            return False
        if self.document.code:
            around = self.document.enclosing(self.start)
            return around is not None and self.text[around[0]] == quote and around[1] in (position + 1, position + 3)
        return self.text[self.start - 1 : self.start] == quote and quote not in self.text[self.end : position]

    def _word(self, position: int) -> Span | None:
        """Up to the next space, without the punctuation of the sentence or the call that it ends."""
        if not (found := _TO_SPACE.match(self.text, position, position + _LONGEST_WORD)):
            return None
        if len(found[0]) == _LONGEST_WORD:  # so that it is not read again from each name in it
            found = _TO_SPACE.match(self.text, position) or found
            self.read = found.end()
        word = found[0].rstrip(",")
        for opening, closing in ("()", "[]", "{}"):
            if opening not in word:
                word = word.rstrip(closing + ",")
        return (position, position + len(word)) if word else None

    def _secret(self, span: Span | None) -> list[Span]:
        """The span, unless its text shows that it is no secret."""
        return [span] if span and self.document.holds_secret(span, self.name, self.level) else []

    def _at(self, span: Span) -> str:
        return self.text[span[0] : span[1]]
