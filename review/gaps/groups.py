"""Groups the open gaps by root cause, and ranks the groups by what they hide."""

from collections.abc import Collection
from dataclasses import asdict, dataclass

from django.urls import reverse

from lineage import store
from lineage.analysis.gap_codes import GapCode
from lineage.analysis.report import Json
from review.gaps.hidden import Estate, Hidden
from review.gaps.remedies import remedies_of, title_of
from review.gaps.root_causes import GapRow, RootCause, by_root_cause
from review.inventory.gaps_api import open_gaps
from review.models import User


@dataclass(frozen=True, slots=True)
class Group:
    cause: RootCause
    rows: list[GapRow]
    hidden: Hidden

    @property
    def gap_ids(self) -> list[int]:
        return [row.pk for row in self.rows]

    def to_json(self, user: User) -> Json:
        cause = self.cause
        return {
            "id": cause.id,
            "title": user.visibility.text(title_of(cause)),
            "code": cause.code,
            "cause": GapCode(cause.code).cause.value,
            "subject": cause.subject,
            "dataset_id": next(iter(user.visibility.ids([cause.dataset])), None),
            "gaps": len(self.rows),
            "accepted": sum(1 for row in self.rows if row.accepted),
            "jobs": len({row.job for row in self.rows}),
            "gap": next((row for row in self.rows if row.code == cause.code), self.rows[0]).pk,
            "hides": asdict(self.hidden),
            "remedies": [
                {"action": one.action, "label": one.label, "advice": one.advice, "page": one.page and reverse(one.page)}
                for one in remedies_of(cause)
            ],
        }


def ranked_groups(user: User, among: Collection[int] | None = None, accepted: bool = False) -> list[Group]:
    """`among` limits them to these gaps. It applies after grouping, so that a filter changes no group's id."""
    found = {
        cause: kept
        for cause, rows in by_root_cause(open_gaps(user)).items()
        if (kept := [row for row in rows if bool(row.accepted) == accepted and (among is None or row.pk in among)])
    }
    groups = _weighed(user, found)
    return sorted(groups, key=lambda group: (-group.hidden.weight, -len(group.rows), group.rows[0].pk))


def find_group(user: User, id: str) -> Group:
    return _weighed(user, dict([find_cause(user, id)]))[0]


def find_cause(user: User, id: str) -> tuple[RootCause, list[GapRow]]:
    for cause, rows in by_root_cause(open_gaps(user)).items():
        if cause.id == id:
            return cause, rows
    raise store.Unknown("No open gap has this root cause. Its gaps may have been closed.", field="group")


def causes_of(user: User, job: int, gap: int) -> list[RootCause]:
    groups = by_root_cause(open_gaps(user).filter(job=job))
    return [cause for cause, rows in groups.items() if any(row.pk == gap for row in rows)]


def _weighed(user: User, found: dict[RootCause, list[GapRow]]) -> list[Group]:
    estate = Estate([row for rows in found.values() for row in rows], user.scope)
    return [Group(cause, rows, estate.hidden_by(rows)) for cause, rows in found.items()]
