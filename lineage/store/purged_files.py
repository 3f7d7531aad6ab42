"""Redacts a purged file, the evidence that quotes it, and its values where they appear in expressions."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import TypeVar

from lineage.analysis.redaction import REDACTED
from lineage.analysis.report import Edge, Gap, Output, Quote, Report
from lineage.store.provenance import Provenance
from lineage.store.purged_texts import is_purged_file

T = TypeVar("T", Edge, Gap, Output)

# A string or a long number. The middle of a long expression is left out, which may cut a string in two.
_LITERAL = re.compile(
    r"""(?<=… )[^'"…]*?(?=['"](?:[,) ]|$))['"]"""
    r"""|(?<!\w)'(?:[^'\\…]|\\.|'')*?(?:'(?!')|(?= …))"""
    r"""|(?<!\w)"(?:[^"\\…]|\\.)*?(?:"|(?= …))|(?<![\w.…])\d{4,}(?![\w…])"""
)


def without_purged_files(report: Report, provenance: Provenance) -> tuple[Report, Provenance]:
    """If a purged file has been read again, returns both as the purge would have left them."""
    if not (purged := {file.uri: file.text for file in provenance.files if is_purged_file(file.sha256)}):
        return report, provenance
    clean = partial(without_values, content="\n".join(purged.values()))

    def unquoted(items: Iterable[T]) -> Iterable[T]:
        for item in items:
            evidence = (
                replace(one, snippet=REDACTED) if isinstance(one, Quote) and one.file in purged else one
                for one in item.evidence
            )
            yield replace(item, evidence=tuple(evidence))

    edges = (
        replace(edge, transformation=clean(edge.transformation), reasons=tuple(map(clean, edge.reasons)))
        for edge in unquoted(report.edges)
    )
    gaps = (replace(gap, reason=clean(gap.reason), subject=clean(gap.subject)) for gap in unquoted(report.gaps))
    files = [replace(file, text=blank(file.text)) if file.uri in purged else file for file in provenance.files]
    report = replace(report, edges=tuple(edges), gaps=tuple(gaps), outputs=tuple(unquoted(report.outputs)))
    return report, replace(provenance, files=files)


def blank(text: str) -> str:
    """Redacts a file's text but keeps its number of lines, since evidence points to them."""
    return REDACTED + "\n" * text.count("\n")


def without_values(text: str, content: str) -> str:
    """Redacts those values of an expression that appear in a file's content."""
    return without_values_if(text, lambda spellings: any(one in content for one in spellings))


def without_values_if(text: str, is_purged: Callable[[set[str]], bool]) -> str:
    """Redacts each string or long number for which `is_purged` is true, given it with and without its escapes."""

    def hidden(found: re.Match[str]) -> str:
        value = found[0].strip("'\"")
        written = {value, value.replace("''", "'"), re.sub(r"\\(.)", r"\1", value)}
        return found[0].replace(value, REDACTED) if value and is_purged(written) else found[0]

    return _LITERAL.sub(hidden, text)
