"""Says what a hint has left open."""

from lineage.analysis.gap_codes import GapCode
from lineage.analysis.report import hints_cited
from lineage.models import Accounts, Gap, Hint

_NOT_AT_HAND = (GapCode.MISSING_FILE, GapCode.MISSING_MODULE, GapCode.NOT_STORED)


def gaps_from(hint: Hint, scope: Accounts) -> list[Gap]:
    """The open gaps that came with a hint, as they do when it leaves out a column that a job uses."""
    gaps = Gap.objects.within(scope).open().filter(job__in=hint.analyses.filter(current=True).values("job"))
    return [gap for gap in gaps.select_related("job", "analysis") if hint.pk in hints_cited(gap.evidence)]


def notice_on(hint: Hint, scope: Accounts) -> str:
    """Names the jobs for which the hint leads to a file or an argument that only a new import or scan can bring."""
    lacking = (gap for gap in gaps_from(hint, scope) if gap.code in _NOT_AT_HAND)
    if not (jobs := {gap.job for gap in lacking if gap.analysis.inputs.get("hints_changed")}):
        return ""
    names = ", ".join(sorted(job.name for job in jobs))
    how = " or ".join(sorted({"scan" if job.source_id else "import" for job in jobs})).capitalize()
    return f"The hint leads to a file or an argument that is not stored. {how} these jobs again: {names}."
