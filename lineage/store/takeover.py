"""Hands a job's decisions over from its import to the reports that follow: a scan's, or a later import's.

The new reports may know what the import did not: a bucket's name, the account, or the job's own generated name. The
import's claims are moved to those names before the reports are recorded, so the usual rules then decide which verdicts
hold: an edge that is computed as before keeps its own, and any other waits for review.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from copy import copy

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from lineage.analysis import VERSION
from lineage.models import (
    IMPORTED,
    NO_ACCOUNT,
    Analysis,
    Claim,
    Dataset,
    ImportedJob,
    Job,
    Origin,
    Relationship,
    origins_where,
)
from lineage.store.claims import claim_of, identity_of, upsert_claims
from lineage.store.digests import keyed_digests
from lineage.store.drafts import ends_of, grouped_edges, read_by, written_by
from lineage.store.identity import Names, node_id
from lineage.store.inherited_decisions import inherit_decisions
from lineage.store.locks import lock_jobs
from lineage.store.provenance import Entry
from lineage.store.real_names import Use, join, real_datasets, values_of
from lineage.store.revisions import refresh_edges
from lineage.store.withdrawing import discard_job, retire_job


def take_over(entries: Mapping[Job, Sequence[Entry]]) -> set[Job]:
    """Prepares for those reports that are not an import's. Returns the jobs on which an import has claims."""
    if not ImportedJob.objects.exists():
        return set()
    return {
        job
        for job, own in entries.items()
        if not any(entry.key.startswith(IMPORTED) for entry in own)
        and any(hand_over(one, job, own, one.repository.symbols.values()) for one in _imports_of(job))
    }


def hand_over(imported: ImportedJob, job: Job, entries: Sequence[Entry], symbols: Collection[str]) -> bool:
    """`symbols` are those that the reports may know the value of. The reports' datasets are stored already.

    An imported job under another name or account is taken to be `job` only if they write the same dataset.
    """
    entries, earlier = [entry for entry in entries if not entry.report.failed], imported.job
    analyses = [*earlier.analyses.filter(current=True, key__startswith=IMPORTED)]
    if not entries or not analyses:
        return False
    before, after = uses_of(earlier), _uses_in(job, entries)
    arguments = (
        (_as_stored(str(value), imported.repository.symbols), entry.provenance.arguments[name])
        for analysis in analyses
        for name, value in analysis.arguments.items()
        for entry in entries
        if name in entry.provenance.arguments
    )
    real = real_datasets(before, after, symbols, values_of(symbols, arguments))
    if earlier != job and not writes_the_same(before, after, real):
        return False
    join(real)
    with transaction.atomic():
        [job] = [one for one in lock_jobs([job.pk, earlier.pk]) if one == job]
        _move_claims(earlier, job, real)
        if earlier != job:
            _move_reports(earlier, job)
            ImportedJob.objects.filter(pk=imported.pk).update(job=job)
            retire_job(earlier, replaced=True)
        for analysis in analyses:
            _keep_verdicts(job, analysis, entries)
    if earlier != job:
        discard_job(earlier)
    return True


def scanned_jobs() -> QuerySet[Job]:
    """Those with lineage from a scan. One that a scan has only listed, or could never read, has none."""
    defining = origins_where(lambda rules: rules.reads_definition)
    read = Analysis.objects.filter(job=OuterRef("pk"), origin__in=defining, failed=False)
    by_scan = read.exclude(key__startswith=IMPORTED)
    listed = Job.objects.filter(source__isnull=False, deleted_at=None).exclude(definition__has_key="Import")
    return listed.filter(Exists(by_scan))


def imported_claims(job: Job) -> QuerySet[Claim]:
    return Claim.objects.filter(relationship__job=job, key__startswith=IMPORTED)


def uses_of(job: Job) -> set[Use]:
    accesses = job.accesses.filter(current=True).exclude(origin=Origin.RUNTIME).select_related("dataset__merged_into")
    return {(access.dataset, access.writes) for access in accesses.defer("columns", "evidence")}


def writes_the_same(before: Collection[Use], after: Collection[Use], real: Mapping[Dataset, Dataset]) -> bool:
    """Of a job that writes nothing, it is the reads that count."""
    writes = any(its for _, its in before)
    had = {node_id(real.get(dataset, dataset)) for dataset, its in before if its == writes}
    return any(node_id(dataset) in had for dataset, its in after if its == writes)


def _imports_of(job: Job) -> list[ImportedJob]:
    """The job's own import, or else those that a scanned job may be the deployment of."""
    unplaced = Q(job__account=NO_ACCOUNT)
    here = Q(job__account=job.account, job__region=job.region)
    similar = (unplaced & Q(job__name=job.name)) | ((unplaced | here) & ~Q(deployed_as=""))
    others = similar & Q(job__kind=job.kind, job__source=None) if job.source_id else Q(pk=None)
    live = Analysis.objects.filter(job=OuterRef("job"), current=True, key__startswith=IMPORTED)
    found = [*ImportedJob.objects.filter(Q(job=job) | others, Exists(live)).defer("outline").order_by("pk")]
    own = [one for one in found if one.job_id == job.pk]
    return own or [one for one in found if not one.deployed_as or re.fullmatch(one.deployed_as, job.name)]


def _as_stored(text: str, symbols: Mapping[str, str]) -> str:
    for symbol, stored in symbols.items():
        text = text.replace(symbol, stored)
    return text


def _uses_in(job: Job, entries: Sequence[Entry]) -> set[Use]:
    reports = [entry.report for entry in entries]
    ends = {(end, False) for one in reports for end in read_by(one)}
    ends |= {(end, True) for one in reports for end in written_by(one)}
    names = Names.of((end for end, _ in ends), job.account, job.region, job)
    return {(names[end], writes) for end, writes in ends if names[end].pk}


def _move_claims(earlier: Job, job: Job, real: Mapping[Dataset, Dataset]) -> None:
    """Moves those whose edge is another job's now, or has an end that could not be merged with its real dataset."""
    if earlier == job and not real:
        return
    now = timezone.now()
    merged = Dataset.objects.in_bulk([dataset.pk for dataset in real.values()])
    real = {old: merged[new.pk] for old, new in real.items()}
    claims = Claim.objects.filter(relationship__job=earlier).exclude(origin=Origin.RUNTIME)
    moves = []
    for claim in claims.select_related("relationship__source", "relationship__target"):
        old = claim.relationship
        source, target = (real.get(end, end) for end in (old.source, old.target))
        draft = Relationship.draft(source, old.source_column, target, old.target_column, old.kind)
        if earlier != job or identity_of(draft) != identity_of(old):
            moves.append((claim, draft))
    if not moves:
        return
    copies = {(identity_of(draft), claim.origin, claim.key): (draft, copy(claim)) for claim, draft in moves}
    for _, claim in copies.values():
        claim.pk = None
    moved = upsert_claims(job, [*copies.values()], now)
    successors = {claim.relationship_id: [moved[identity_of(draft)]] for claim, draft in moves}
    refresh_edges(job, now, set(moved.values()))
    inherit_decisions(successors, now, same_code=True)
    Claim.objects.filter(pk__among=[claim.pk for claim, _ in moves]).delete()


def _move_reports(earlier: Job, job: Job) -> None:
    """The gaps go along, so that the edges which answer them still do."""
    reporter = {"job": job, "origin": OuterRef("origin"), "key": OuterRef("key")}
    analyses = earlier.analyses.exclude(origin=Origin.RUNTIME)
    analyses.exclude(Exists(Analysis.objects.filter(**reporter, current=True))).update(job=job)
    earlier.gaps.filter(analysis__job=job).update(job=job)
    known = job.accesses.filter(**reporter, dataset=OuterRef("dataset"), writes=OuterRef("writes"))
    earlier.accesses.exclude(origin=Origin.RUNTIME).exclude(Exists(known)).update(job=job)


def _keep_verdicts(job: Job, analysis: Analysis, entries: Sequence[Entry]) -> None:
    """Gives an edge the fingerprint that it is about to be reported with, where that differs for no change of code.

    It may rest on an argument that was symbolic, or come from another version of the analyser. A statement's job is
    named after its text, and a scan reads it without its literals.
    """
    symbolic = {name: analysis.digests[name] for name in analysis.inputs.get("symbolic", ())}
    is_statement = bool(job.source_id and analysis.inputs.get("statement"))
    is_older = analysis.inputs.get("version") != VERSION
    if not (symbolic or is_statement or is_older):
        return
    code = set(analysis.files.filter(borrowed=False).values_list("artefact", flat=True))
    claims = (
        imported_claims(job).filter(analysis=analysis).select_related("relationship__source", "relationship__target")
    )
    by_identity = {identity_of(claim.relationship): claim for claim in claims}
    successors: dict[Claim, set[str]] = defaultdict(set)
    for report, _, provenance in entries:
        digests = keyed_digests(provenance.arguments) | dict(provenance.digests)
        is_same = is_statement or (
            is_older and code == {one.sha256 for one in provenance.files if provenance.owns(one)}
        )
        names = Names.of(ends_of(report), job.account, job.region, job)
        for identity, (_, edges) in grouped_edges(report, names).items():
            if not (old := by_identity.get(identity)):
                continue
            then, used = digests | symbolic, {name for edge in edges for name in edge.arguments}
            new, as_then = claim_of(edges, digests), claim_of(edges, then)
            is_alike = is_same and new.kind == old.kind and all(then.get(x) == analysis.digests.get(x) for x in used)
            if new.fingerprint != old.fingerprint and (as_then.fingerprint == old.fingerprint or is_alike):
                successors[old].add(new.fingerprint)
    for old, fingerprints in successors.items():
        for revision in old.relationship.revisions.all():
            if old.fingerprint in revision.fingerprints:
                revision.fingerprints = sorted({*revision.fingerprints} - {old.fingerprint} | fingerprints)
                revision.save(update_fields=["fingerprints"])
        Claim.objects.filter(pk=old.pk).update(fingerprint=min(fingerprints))
