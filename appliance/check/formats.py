"""A check's result, for a terminal, a program or a pull request."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator

from lineage.analysis.report import Json

USERS_SHOWN = 15  # of each column; the JSON has all that the server gave
_CHANGES = {"removed": "Removed", "unverified": "No longer seen", "changed": "Changed", "added": "Added"}
Style = Callable[[str], str]
Entry = tuple[str, list[str]]


def as_json(result: Json) -> str:
    return json.dumps(result)


def as_text(result: Json) -> str:
    lines = [f"{_plain(result['job'])}: {_verdict(result)}", *map(_plain, result["notes"])]
    for title, entries in _sections(result, _plain, _plain):
        lines += ["", title]
        for entry, details in entries:
            lines += [f"  {entry}", *(f"    {detail}" for detail in details)]
    return "\n".join(lines)


def as_markdown(result: Json) -> str:
    lines = [f"### Lineage of {_code(result['job'])}: {_verdict(result)}"]
    lines += [f"\n> {_prose(note)}" for note in result["notes"]]
    for title, entries in _sections(result, _code, _prose):
        lines += ["", f"#### {title}", ""]
        for entry, details in entries:
            lines += [f"- {entry}", *(f"  - {detail}" for detail in details)]
    return "\n".join(lines)


FORMATS = {"text": as_text, "json": as_json, "markdown": as_markdown}


def _verdict(result: Json) -> str:
    if result["safe"]:
        return "safe to deploy."
    causes = {
        "it cannot be read": result["failed"],
        "it removes what is used downstream": any(map(_is_used, result["removed"])),
        "a gap hides what is used downstream": not result["failed"] and any(map(_is_used, result["unverified"])),
        "tagged data reaches a new place": result["spreads"] or result["hidden"],
    }
    return f"not safe: {', and '.join(cause for cause, holds in causes.items() if holds)}."


def _is_used(change: Json) -> bool:
    return bool(change["impact"] and (change["impact"]["results"] or change["impact"]["hidden"]))


def _sections(result: Json, name: Style, prose: Style) -> Iterator[tuple[str, list[Entry]]]:
    sections = {"Tagged data in a new place": [_spread(spread, name) for spread in result["spreads"]]}
    if result["hidden"]:
        sections["Tagged data in a new place"].append(("A place outside your accounts.", []))
    for key, title in _CHANGES.items():
        sections[title] = [
            (f"{name(_dotted(change))}: {prose(change['detail'])}", _users(change["impact"], name))
            for change in ([] if result["failed"] else result[key])
        ]
    sections["Gaps"] = [
        (f"{name(_dotted(gap['target'])) if gap['target'] else 'The job'}: {prose(gap['reason'])}", [])
        for gap in result["gaps"]
    ]
    return ((title, entries) for title, entries in sections.items() if entries)


def _spread(spread: Json, name: Style) -> Entry:
    path = [spread["path"][0]["source"], *(step["target"] for step in spread["path"])]
    return f"{name(spread['tag'])} reaches {name(_dotted(spread))}", [" -> ".join(map(name, path))]


def _users(impact: Json | None, name: Style) -> list[str]:
    if impact is None:
        return []
    lines = []
    for item in impact["results"][:USERS_SHOWN]:
        used = name(".".join(filter(None, (item["name"], item["column"]))))
        through = "" if item["type"] == "job" else f", through {name(item['job'])}"
        lines.append(f"{item['type']} {used}{through}{' (which rows it has)' if item['effect'] == 'rows' else ''}")
    if (more := len(impact["results"]) - USERS_SHOWN) > 0 or impact["truncated"]:
        lines.append(f"and {'over ' if impact['truncated'] else ''}{max(more, 0)} more")
    if impact["hidden"]:
        lines.append("something outside your accounts")
    caveats = {"gaps": "a gap downstream may hide more", "unreviewed": "edges that await review lead further"}
    return (lines or ["nothing published uses it"]) + [text for key, text in caveats.items() if impact.get(key)]


def _dotted(end: Json) -> str:
    return ".".join(filter(None, (end["dataset"], end["column"])))


def _plain(text: str) -> str:
    """On one line, and with no control character for a terminal or a CI log to act on."""
    return "".join(character if character.isprintable() else " " for character in text)


def _code(text: str) -> str:
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence} {_plain(text)} {fence}" if "`" in text else f"`{_plain(text)}`"


def _prose(text: str) -> str:
    escaped = re.sub(r"[\\`*\[\]<>&|~$#]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", _plain(text))
    return re.sub(r"@[\w/-]+", r"`\g<0>`", escaped)  # or it would notify whoever has that name
