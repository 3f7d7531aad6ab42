"""Recomputes stored fingerprints after an upgrade of the analyser, so that unchanged edges keep their verdicts."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from django.db import transaction

from lineage.analysis.redaction import REDACTED
from lineage.analysis.report import Edge, Report
from lineage.models import Analysis, Category, Claim, Job, Origin, Revision, TagStop
from lineage.models.base import overwrite
from lineage.models.relationships import EdgeDetails
from lineage.store.claims import Identity, became_plain_copy, claim_of, identity_of, relationships_of
from lineage.store.drafts import ends_of, grouped_edges
from lineage.store.identity import Names
from lineage.store.locks import lock_jobs

_WITHHELD = re.compile(rf"'?(?:\?|{re.escape(REDACTED)}|\{{[\w-]+\}})'?|(?<=\budf)_[0-9a-f]{{6}}")
"""What a transformation shows in place of a value, and the label of a function."""


@dataclass(frozen=True, slots=True)
class Replay:
    """This version's report on the job as it was at an earlier analysis."""

    analysis: Analysis
    report: Report
    digests: Mapping[str, str]
    """The keyed digests of the arguments."""
    exact: bool
    """Every file, argument and catalog entry is known to be as it was then."""


def refingerprint(job: Job, replays: Sequence[Replay]) -> None:
    """Changes no status, and can be repeated. An edge that a replay does not confirm keeps its fingerprint."""
    with transaction.atomic():
        [job] = lock_jobs([job.pk])
        relationships = {one.pk: one for one in relationships_of(job) if one.category != Category.TABLE}
        made = {replay.analysis.pk: (replay, _edges(job, replay.report)) for replay in replays}
        stopped = set(TagStop.objects.filter(relationship__job=job).values_list("relationship", flat=True))

        def anew(old: Claim | Revision) -> str | None:
            replay, edges = made.get(old.analysis_id or 0, (None, {}))
            if replay is None or not (same := edges.get(identity_of(relationships[old.relationship_id]))):
                return None
            new = claim_of(same, replay.digests)
            if old.relationship_id in stopped and became_plain_copy(old.kind, new.kind):
                return None
            return new.fingerprint if replay.exact or _reads_alike(old, new) else None

        theirs = {"relationship__among": [*relationships], "origin": Origin.STATIC}
        claims = [*Claim.objects.filter(**theirs)]
        successors: dict[tuple[int, str], set[str]] = defaultdict(set)
        for claim in claims:
            fingerprint = anew(claim) or claim.fingerprint
            successors[claim.relationship_id, claim.fingerprint].add(fingerprint)
            claim.fingerprint = fingerprint
        claimed = {claim.relationship_id for claim in claims}
        revisions = [*Revision.objects.filter(**theirs)]
        for revision in revisions:
            edge, known = revision.relationship_id, revision.fingerprints
            if edge in claimed and revision.pk == relationships[edge].revision_id:
                revision.fingerprints = sorted({new for old in known for new in successors.get((edge, old), [old])})
            elif earlier := anew(revision):  # its verdict holds again if its code comes back
                revision.fingerprints = sorted({*known, earlier})
        overwrite(Claim, claims, ["fingerprint"])
        overwrite(Revision, revisions, ["fingerprints"])


def _edges(job: Job, report: Report) -> dict[Identity, list[Edge]]:
    groups = grouped_edges(report, Names.of(ends_of(report), job.account, job.region, job))
    return {identity: edges for identity, (_, edges) in groups.items()}


def _reads_alike(old: EdgeDetails, new: EdgeDetails) -> bool:
    """Says whether an inexact replay found the stored transformation, apart from the values that it withholds."""
    parts = _WITHHELD.split(new.transformation)
    pattern = "*".join(re.sub(r"[*\[]", r"[\g<0>]", part) for part in parts)
    return old.kind == new.kind and fnmatchcase(old.transformation, pattern)
