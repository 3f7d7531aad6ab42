"""Prints a report as text, as JSON, as a Mermaid diagram or as an OpenLineage event."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime
from itertools import groupby

from lineage.analysis.field_paths import dotted
from lineage.analysis.report import INFLUENCE_KINDS, VALUE_KINDS, Edge, Evidence, Gap, Kind, Parameter, Quote, Report
from lineage.analysis.reporting.openlineage import job_event


def printable(text: str) -> str:
    """A terminal must not act on anything that the job's files hold."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", "?", text)


def as_text(report: Report, script: str) -> str:
    return printable("\n".join(_text(report)))


def as_json(report: Report, script: str) -> str:
    return json.dumps({"job": report.job, "script": script} | report.to_json(), check_circular=False)


def as_openlineage(report: Report, script: str) -> str:
    return json.dumps(job_event(report.job, report.edges, None, None, datetime.now(UTC)))


def as_mermaid(report: Report, script: str) -> str:
    """A box of columns for each dataset. A table edge is drawn only where no column's edge shows it."""
    ids: dict[tuple[str, str | None], str] = {(name, None): "" for name in (*report.reads, *report.writes)}
    values = [edge for edge in report.edges if edge.kind in VALUE_KINDS]
    ids.update(((end.dataset, end.column), "") for edge in values for end in (edge.source, edge.target))
    ids = {key: f"n{index}" for index, key in enumerate(sorted(ids, key=lambda key: (key[0], key[1] or "")))}
    lines = ["flowchart LR"]
    for dataset, keys in groupby(ids, key=lambda key: key[0]):
        lines.append(f'  subgraph {ids[dataset, None]}["{_escaped(dataset)}"]')
        lines += (f'    {ids[key]}["{_escaped(key[1])}"]' for key in keys if key[1])
        lines.append("  end")
    shown = {(edge.source.dataset, edge.target.dataset) for edge in values}
    tables = [e for e in report.edges if e.kind is Kind.TABLE and (e.source.dataset, e.target.dataset) not in shown]
    for edge in {(e.source.without_field, e.target.without_field): e for e in (*values, *tables)}.values():
        arrow = {Kind.DIRECT: "-->", Kind.TABLE: "-.->"}.get(edge.kind, f"-- {edge.kind} -->")
        source, target = (ids[end.dataset, end.column] for end in (edge.source, edge.target))
        lines.append(f"  {source} {arrow} {target}")
    for index, gap in enumerate(report.gaps):
        node = ids.get((gap.target.dataset, None)) if gap.target else None
        lines.append(f'  gap{index}>"Gap: {_escaped(gap.reason)}"]' + (f" -.- {node}" if node else ""))
    return "\n".join(lines)


FORMATS: dict[str, Callable[[Report, str], str]] = {
    "text": as_text,
    "json": as_json,
    "openlineage": as_openlineage,
    "mermaid": as_mermaid,
}


def _text(report: Report) -> Iterator[str]:
    counts = (
        (len(report.reads), "source"),
        (len(report.writes), "target"),
        (len(report.edges), "edge"),
        (len(report.gaps), "gap"),
    )
    yield f"{report.job}: " + ", ".join(f"{count} {word}{'' if count == 1 else 's'}" for count, word in counts)
    for target in report.writes:
        edges = [edge for edge in report.edges if edge.target.dataset == target]
        yield f"\n{target}"
        yield from _aligned([_row(edge) for edge in edges])
        given = {item.parameter: item.value for edge in edges for item in edge.evidence if isinstance(item, Parameter)}
        if given:
            yield "  with " + " ".join(f"{name}={value}" for name, value in sorted(given.items()))
        yield from _gaps(gap for gap in report.gaps if gap.target and gap.target.dataset == target)
    if unused := sorted(set(report.reads) - {edge.source.dataset for edge in report.edges}):
        yield f"\nRead, but reaching no write: {', '.join(unused)}"
    if loose := [gap for gap in report.gaps if not gap.target or gap.target.dataset not in report.writes]:
        yield "\nThe job as a whole"
        yield from _gaps(loose)


def _row(edge: Edge) -> tuple[str, ...]:
    head = dotted(edge.target.column, edge.target.field) or ("(rows)" if edge.kind in INFLUENCE_KINDS else "(table)")
    return (
        head,
        f"<- {edge.source}",
        f"{edge.kind} via {edge.via}" if edge.via else edge.kind.value,
        f"{edge.confidence:.2f}",
        _place(edge.evidence),
        edge.transformation[:80],
    )


def _aligned(rows: list[tuple[str, ...]]) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        yield ("  " + "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True))).rstrip()


def _gaps(gaps: Iterable[Gap]) -> Iterator[str]:
    for gap in gaps:
        column = f" in {gap.target.column}" if gap.target and gap.target.column else ""
        yield f"  GAP{column}: {gap.reason} {_place(gap.evidence)}".rstrip()


def _place(evidence: Iterable[Evidence]) -> str:
    quote = next((item for item in evidence if isinstance(item, Quote)), None)
    return f"{re.split('[/!]', quote.file)[-1]}:{quote.position}" if quote else ""


def _escaped(label: str) -> str:
    return re.sub(r"[^\w .,:/=-]", lambda found: f"#{ord(found[0])};", label)
