"""Says which hint a gap can take, and for which jobs that hint is the same fact."""

import re
from dataclasses import dataclass

from django.db.models import QuerySet

from lineage.analysis.bundle import PER_RUN, UNKNOWN
from lineage.analysis.gap_codes import GapCode
from lineage.analysis.hints import CELL, HintKind, kind_for, split_cell
from lineage.analysis.redaction import REDACTED
from lineage.models import Accounts, Analysis, Gap, Hint, Job

_OF_ONE_JOB = re.compile(
    r"(?i)table|tbl|dataset|entity|path|file|folder|dir|prefix|key|ur[il]|location|query|sql|col|field|job|topic|stream"
    r"|source|src|target|tgt|dest|dst|input|output|class|argv|mode|(?<![a-z])(?:in|out|name|from|to)(?![a-z])"
)
"""Such a name says what one job works on. `--ENV` or `--TIER` says where all of them run."""
_WHY_NOT = {
    GapCode.SECRET: "A secret is never stored, so it cannot be given as a hint.",
    GapCode.UNSET_VARIABLE: "Import the repository again with --var NAME=VALUE.",
}


@dataclass(frozen=True, slots=True)
class Offer:
    kind: HintKind | None
    subject: str = ""
    column: str = ""
    """Of a control table: the one that the gap needs."""
    scopes: tuple[str, ...] = ()
    """The first is the default."""
    why: str = ""


def offer(gap: Gap) -> Offer:
    kind, subject = kind_for(gap.code, gap.subject), gap.subject
    jobs, account = Hint.Scope.JOBS.value, Hint.Scope.ACCOUNT.value
    if kind is None:
        return Offer(None, why=_WHY_NOT.get(GapCode(gap.code), "No hint can answer this gap. Add a manual edge."))
    if REDACTED in subject:
        return Offer(None, why="The name of what is missing is not stored, so a hint cannot refer to it.")
    if kind is HintKind.COLUMNS:
        return Offer(kind, subject, "", (Hint.Scope.DATASET.value,), "A dataset has the same columns for every job.")
    if kind is HintKind.FUNCTION:
        return Offer(kind, subject, "", (jobs, account), "Another job may have other code under this name.")
    subject, column = split_cell(subject) if kind is HintKind.ROWS else (subject, "")
    if "{" in subject.replace(".{region}.", ""):
        return Offer(kind, subject, column, (jobs,), "A part of its name is not known, and may differ between jobs.")
    if kind is HintKind.ROWS:
        why = "It holds for every job in this account and Region that reads the same rows of this table."
        return Offer(kind, subject, column, (account, jobs), why)
    if kind is HintKind.PARAMETER:
        return Offer(kind, subject, "", (account, jobs), "A parameter has one value in an account and Region.")
    if _OF_ONE_JOB.search(subject.rpartition(":")[2]) or _is_whole_name(gap):
        return Offer(
            kind, subject, "", (jobs, account), "It seems to say what this job works on, as another's would not."
        )
    if len(values_in_use(gap)) > 1:
        return Offer(kind, subject, "", (jobs, account), "The jobs that do set it give it different values.")
    return Offer(kind, subject, "", (account, jobs), "It seems to be a setting that this account's jobs share.")


def sharing_jobs(gap: Gap, scope: Accounts) -> QuerySet[Job]:
    """The jobs that the widest scope would reach."""
    gaps, kind = Gap.objects.filter(code=gap.code, ended_at=None), kind_for(gap.code, gap.subject)
    if kind is HintKind.ROWS:
        subjects = gaps.filter(subject__startswith=CELL).values_list("subject", flat=True).distinct()
        gaps = gaps.filter(subject__in=[one for one in subjects if split_cell(one)[0] == split_cell(gap.subject)[0]])
    else:
        gaps = gaps.filter(subject=gap.subject)
    if not (kind is HintKind.COLUMNS and "://" in gap.subject):
        gaps = gaps.filter(job__account=gap.job.account, job__region=gap.job.region)
    return Job.objects.within(scope).filter(pk__in=gaps.values("job"))


def values_in_use(gap: Gap) -> set[str]:
    """The values that the jobs of the gap's account and Region give to the argument that it lacks."""
    place = {"job__account": gap.job.account, "job__region": gap.job.region}
    analyses = Analysis.objects.filter(**place, current=True, arguments__has_key=gap.subject)
    return {given[gap.subject] for given in analyses.values_list("arguments", flat=True)} - {
        "",
        REDACTED,
        UNKNOWN,
        PER_RUN,
    }


def _is_whole_name(gap: Gap) -> bool:
    """Whether one of the job's datasets is named by nothing but unknown parts."""
    label = re.escape(gap.subject.rpartition(":")[2].lstrip("-"))
    names = gap.job.accesses.filter(current=True).values_list("dataset__name", flat=True)
    whole = re.compile(
        rf"(?i)(?:\w+://)?(?:\{{[^{{}}]*\}}[./]?)*\{{{label}\}}(?:[./]\{{[^{{}}]*\}})*|\w+\.\{{{label}\}}"
    )
    return any(map(whole.fullmatch, names))
