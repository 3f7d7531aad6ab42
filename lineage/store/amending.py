"""Changes a stored analysis as its hints require, and leaves the rest of it as it is.

The new report is made from stored code, which is redacted. So only what rests on a hint, now or before, is taken from
it. The other edges keep their fingerprints, and with them their verdicts.
"""

from django.db import transaction
from django.utils import timezone

from lineage.analysis import report as reported
from lineage.analysis.gap_codes import GapCode
from lineage.analysis.report import Endpoint, HintCitation, Report, hints_cited
from lineage.models import Access, Analysis, Claim, Gap
from lineage.store.claims import Identity, identity_of, upsert_claims
from lineage.store.datasets import add_endpoints, save_accesses
from lineage.store.drafts import draft_accesses, draft_claims, ends_of, grouped_edges
from lineage.store.files import attach_files
from lineage.store.gaps import replace_gaps
from lineage.store.identity import Names, node_id
from lineage.store.locks import lock_jobs
from lineage.store.provenance import Entry, Provenance
from lineage.store.purged_files import without_purged_files
from lineage.store.report_json import endpoint_from_json, evidence_from_json
from lineage.store.revisions import refresh_job
from lineage.store.text import column_name


def amend(analysis: Analysis, report: Report, base: Report, provenance: Provenance) -> None:
    """`report` rests on the provenance's hints, and `base` is the job's report without any. Its files are new."""
    job = analysis.job
    report, provenance = without_purged_files(report, provenance)
    had_hints = analysis.hints.exists()
    if not (provenance.hints or had_hints):
        return
    gaps = [*map(_as_reported, _gaps_of(analysis))]
    ends = {*ends_of(report), *ends_of(Report(job.name, gaps=tuple(gaps))), *ends_of(base)}
    add_endpoints({job: ends}, {job: report.outputs}, None)
    with transaction.atomic():
        [job], now = lock_jobs([job.pk]), timezone.now()
        if not Analysis.objects.filter(pk=analysis.pk, current=True).exists():  # a scan has been quicker
            return
        names = Names.of(ends, job.account, job.region, job)
        analysis.created_at = now  # when its gaps open and end
        amended = _amended_gaps(gaps, report, base, names, had_hints)
        replace_gaps(analysis, amended, names, (), provenance.answers)
        _amend_claims(analysis, report, base, names, had_hints)
        if not report.failed:
            reporter = {"job": job, "origin": analysis.origin, "key": analysis.key}
            Access.objects.filter(**reporter).update(current=False)
            save_accesses(draft_accesses(report, names, **reporter), keep_details=False)
        if provenance.files:
            attach_files([(analysis, Entry(Report(job.name), provenance=Provenance(provenance.files)))])
        analysis.hints.set(provenance.hints)
        refresh_job(job, now)


def _amend_claims(analysis: Analysis, report: Report, base: Report, names: Names, had_hints: bool) -> None:
    claims = Claim.objects.filter(relationship__job=analysis.job, origin=analysis.origin, key=analysis.key)
    stored = {
        identity_of(one.relationship): one
        for one in claims.select_related("relationship__source", "relationship__target")
    }
    hinted = {identity for identity, claim in stored.items() if hints_cited(claim.evidence)}
    drafts = {
        identity_of(draft): (draft, claim)
        for draft, claim in draft_claims(analysis, report, names, analysis.created_at, None)
    }
    gone = (hinted | grouped_edges(base, names).keys()) - drafts.keys()
    Claim.objects.filter(pk__among=[stored[identity].pk for identity in gone & stored.keys()]).delete()

    def is_due(identity: Identity, claim: Claim) -> bool:
        if identity not in stored:
            return had_hints or bool(hints_cited(claim.evidence))
        old = stored[identity]
        if identity in hinted:
            return old.unseen or hints_cited(old.evidence) != hints_cited(claim.evidence)
        return old.unseen and bool(hints_cited(claim.evidence))

    upsert_claims(analysis.job, [pair for one, pair in drafts.items() if is_due(one, pair[1])], analysis.created_at)


def _amended_gaps(
    stored: list[reported.Gap], report: Report, base: Report, names: Names, had_hints: bool
) -> list[reported.Gap]:
    """Gaps that the analyser did not make, such as a repository's unset variables, stay."""

    def key(gap: reported.Gap) -> object:
        return gap.target and (node_id(names[gap.target]), column_name(gap.target.column)), gap.root_cause

    def is_hinted(gap: reported.Gap) -> bool:
        return any(isinstance(item, HintCitation) for item in gap.evidence)

    answered = {*map(key, base.gaps)} - {*map(key, report.gaps)}
    kept = [gap for gap in stored if not is_hinted(gap) and key(gap) not in answered]
    there = {*map(key, kept)}
    return [*kept, *(gap for gap in report.gaps if key(gap) not in there and (had_hints or is_hinted(gap)))]


def _gaps_of(analysis: Analysis) -> list[Gap]:
    rows = analysis.job.gaps.filter(ended_at=None).select_related("target", "job").order_by("pk")
    return [row for row in rows if [analysis.origin, analysis.key] in row.reporters]


def _as_reported(row: Gap) -> reported.Gap:
    target: Endpoint | None = row.target.endpoint(row.job, row.target_column) if row.target else None
    evidence, sources = evidence_from_json(row.evidence), tuple(map(endpoint_from_json, row.sources))
    return reported.Gap(target, row.reason, GapCode(row.code), evidence, sources, row.subject)
