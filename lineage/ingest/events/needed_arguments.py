"""Names the arguments of an event's run whose values may be kept: those that its job's lineage is known to rest on."""

import re
from functools import cached_property
from typing import Any

from lineage.analysis.gap_codes import GapCode
from lineage.analysis.hints import HintKind
from lineage.models import Accounts, Gap, Hint, Job

_NAME_OF_DATA = re.compile(r"(?!.*\d[\d-]{8})[\w./:=,-]{1,200}")


class NeededArguments:
    """An argument is needed if a gap of the job lacks it, or a hint gives it. Such a value suggests or tests a hint."""

    def __init__(self, scope: Accounts) -> None:
        self._scope = scope

    def keeps(self, event: Any, name: object, value: object) -> bool:
        job = event.get("job")
        if not (isinstance(job, dict) and isinstance(value, str) and _NAME_OF_DATA.fullmatch(value)):
            return False
        # Spark adds the action to the application's name, and Airflow puts the DAG before the task's.
        names = (whole := str(job.get("name")), *whole.split("."))
        return any((_plain(one), str(name).lstrip("-")) in self._needed for one in names)

    @cached_property
    def _needed(self) -> set[tuple[str, str]]:
        gaps = Gap.objects.within(self._scope).filter(
            ended_at=None, code__in=[GapCode.MISSING_ARGUMENT, GapCode.RUN_VALUE]
        )
        hints = Hint.objects.active().filter(kind=HintKind.ARGUMENT, analyses__job__in=Job.objects.within(self._scope))
        pairs = {*gaps.values_list("job__name", "subject"), *hints.values_list("analyses__job__name", "subject")}
        return {(_plain(job), name.lstrip("-")) for job, name in pairs if name.startswith("--")}


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())
