from collections.abc import Iterable

from lineage.analysis.report import Json
from review.models import User
from review.roles import Permission


def shown(evidence: Iterable[Json], user: User) -> list[Json]:
    """Someone who may not read source code learns where the evidence stands, and not what it says."""
    if user.may(Permission.READ_CODE):
        return list(evidence)
    return [{**item, "snippet": ""} if "snippet" in item else item for item in evidence]
