"""Lists the datasets that a report names, and turns its edges, reads and writes into unsaved rows."""

from collections.abc import Collection, Iterator
from datetime import datetime
from typing import Any

from lineage.analysis.report import Edge, Endpoint, Report
from lineage.models import Access, Analysis, Claim, Gap, Relationship
from lineage.store.claims import Identity, claim_of, identity_of
from lineage.store.gap_matching import GapMatcher
from lineage.store.identity import Names
from lineage.store.text import column_name, storable


def ends_of(report: Report) -> Iterator[Endpoint]:
    yield from read_by(report)
    yield from written_by(report)
    for edge in report.edges:
        yield from (edge.source, edge.target)
    for gap in report.gaps:
        yield from filter(None, (gap.target, *gap.sources))
    for output in report.outputs:
        for name, _ in output.columns:
            yield Endpoint(output.dataset.dataset, name, output.dataset.account, output.dataset.region)


def read_by(report: Report) -> list[Endpoint]:
    sources = [edge.source for edge in report.edges] + [source for gap in report.gaps for source in gap.sources]
    return _with_accounts(report.reads, sources)


def written_by(report: Report) -> list[Endpoint]:
    targets = [edge.target for edge in report.edges] + [output.dataset for output in report.outputs]
    return _with_accounts(report.writes, targets + [gap.target for gap in report.gaps if gap.target])


def _with_accounts(listed: Collection[str], ends: list[Endpoint]) -> list[Endpoint]:
    """A report's lists of reads and writes hold only short names, so the account comes from its endpoints."""
    located = {(end.dataset, end.account, end.region): None for end in ends}
    named = {name for name, _, _ in located}
    others = [Endpoint(name) for name in listed if name not in named]
    return [*(Endpoint(name, None, account, region) for name, account, region in located), *others]


def grouped_edges(report: Report, names: Names) -> dict[Identity, tuple[Relationship, list[Edge]]]:
    """Groups the edges by the relationship that they belong to, and gives a draft of each relationship."""
    groups: dict[Identity, tuple[Relationship, list[Edge]]] = {}
    for edge in report.edges:
        source, target = ((names[end], column_name(end.column)) for end in (edge.source, edge.target))
        draft = Relationship.draft(*source, *target, edge.kind)
        groups.setdefault(identity_of(draft), (draft, []))[1].append(edge)
    return groups


def draft_claims(
    analysis: Analysis, report: Report, names: Names, seen_at: datetime, closes: Gap | None
) -> list[tuple[Relationship, Claim]]:
    gaps = GapMatcher(analysis)
    fields: dict[str, Any] = {"origin": analysis.origin, "key": analysis.key, "analysis": analysis, "seen_at": seen_at}
    claims = []
    for draft, edges in grouped_edges(report, names).values():
        draft.job_id = analysis.job_id
        claims.append((draft, claim_of(edges, analysis.digests, closes=closes or gaps.gap_of(draft), **fields)))
    return claims


def draft_accesses(report: Report, names: Names, **fields: Any) -> list[Access]:
    accesses = {
        (names[end].pk, writes): Access(**fields, dataset=names[end], writes=writes)
        for writes, ends in ((False, read_by(report)), (True, written_by(report)))
        for end in ends
    }
    for output in report.outputs:
        access = accesses[names[output.dataset].pk, True]
        access.columns, access.complete = storable(output.columns), output.complete
        access.absent = storable(output.absent)
        access.evidence = storable([item.to_json() for item in output.evidence])
    return list(accesses.values())
