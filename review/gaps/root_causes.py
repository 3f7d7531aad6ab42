"""Finds the gaps that one remedy would close.

A report's `root_cause` is a code and a name, and knows only one job. Across an estate one name may stand for several
things, as a table's does in two accounts, and one thing may have several names, as a merged dataset has.
"""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from posixpath import basename
from typing import NamedTuple

from django.db.models import QuerySet
from django.db.models.fields.json import KT

from lineage.analysis.gap_codes import GapCode
from lineage.analysis.hints import HintKind, kind_for, label_for, placeholder_label, split_cell, table_of
from lineage.models import Access, Gap, Job
from lineage.models.datasets import node_of
from lineage.store.text import digest

_OF_A_DATASET = {GapCode.NO_SCHEMA, GapCode.NO_TYPE, GapCode.MISSING_TABLE, GapCode.DATA_VALUE}
_OF_A_JOB = {GapCode.NO_COLUMN, GapCode.CODE_ERROR, GapCode.NOT_STORED, GapCode.MISSING_INPUT, GapCode.RUN_VALUE}
_OF_A_LIBRARY = {GapCode.MISSING_MODULE, GapCode.NOT_MODELLED, GapCode.UNTRACED_DATA}
_OF_HEADWATER = {GapCode.OTHER_LANGUAGE, GapCode.INTERNAL_ERROR}
_PLACEHOLDER = re.compile(r"\{([^{}]*)\}")


class GapRow(NamedTuple):
    """The little of a gap that grouping needs, so that tens of thousands load quickly."""

    pk: int
    job: int
    code: str
    subject: str
    target: int | None
    accepted: int | None


@dataclass(frozen=True, slots=True)
class RootCause:
    code: str
    identity: Hashable
    subject: str = field(default="", compare=False)
    line: str = field(default="", compare=False)
    """Of a cause without a subject, where it is in the code."""
    dataset: int | None = field(default=None, compare=False)

    @property
    def id(self) -> str:
        return digest(self.code, self.identity)[:16]

    @property
    def control_table(self) -> str:
        return table_of(split_cell(self.subject)[0]) if _is_cell(self.code, self.subject) else ""


def _is_cell(code: str, subject: str) -> bool:
    return kind_for(code, subject) is HintKind.ROWS


def by_root_cause(gaps: QuerySet[Gap]) -> dict[RootCause, list[GapRow]]:
    """A gap that any of several schemas would close is listed under each."""
    alike: dict[tuple[int, str, str], list[GapRow]] = defaultdict(list)
    columns = ("pk", "job", "code", "subject", node_of("target"), "acceptance")
    for row in map(GapRow._make, gaps.order_by("pk").values_list(*columns)):
        alike[row.job, row.code, row.subject].append(row)
    causes = _Causes(gaps, list(alike))
    groups: dict[RootCause, list[GapRow]] = defaultdict(list)
    for (job, code, subject), rows in alike.items():
        if subject:
            for cause in dict.fromkeys(causes.named(job, code, subject)):
                groups[cause] += rows
        else:
            for row in rows:
                groups[causes.unnamed(row)].append(row)
    for cause in [cause for cause in groups if cause.code == GapCode.NO_TYPE]:
        if (schema := RootCause(GapCode.NO_SCHEMA.value, cause.identity)) in groups:  # which would give the types too
            groups[schema] += groups.pop(cause)
    return groups


class _Causes:
    def __init__(self, gaps: QuerySet[Gap], named: list[tuple[int, str, str]]) -> None:
        self._named = set(named)
        jobs = Job.objects.filter(pk__among={job for job, _, _ in named})
        self._places = {job: place for job, *place in jobs.values_list("pk", "account", "region")}
        self._values = {
            (job, label_for(code, subject)): (code, subject)
            for job, code, subject in named
            if subject and (code not in _OF_A_DATASET or _is_cell(code, subject)) and not _PLACEHOLDER.search(subject)
        }
        subjects = {subject for _, code, subject in named if code in _OF_A_DATASET}
        names = {name for subject in subjects for name in (*subject.split(" or "), subject.rpartition(".")[0])}
        used = Access.objects.filter(job__among=self._places, current=True, dataset__name__among=names)
        nodes = used.values_list("job", "dataset__name", node_of("dataset"))
        self._nodes = {(job, name): node for job, name, node in nodes}
        quoted = (KT(f"evidence__0__{key}") for key in ("file", "line", "account"))
        self._lines = {pk: quote for pk, *quote in gaps.filter(subject="").values_list("pk", *quoted)}

    def named(self, job: int, code: str, subject: str) -> Iterator[RootCause]:
        if code == GapCode.NO_SCHEMA and (job, subject) not in self._nodes:
            yield from (self._of(job, code, name) for name in subject.split(" or "))
        elif code == GapCode.NO_TYPE:  # one schema gives the types of all its columns
            yield self._of(job, code, subject.rpartition(".")[0] or subject)
        elif code == GapCode.UNTRACED_DATA and (job, GapCode.MISSING_MODULE, subject) in self._named:
            yield self._of(job, GapCode.MISSING_MODULE.value, subject)
        else:
            yield self._of(job, code, subject)

    def unnamed(self, gap: GapRow) -> RootCause:
        """Jobs that share a script or a module meet the same cause at the same line."""
        file, line, account = self._lines.get(gap.pk, (None, None, None))
        if not file or account not in (None, self._places[gap.job][0]):
            return RootCause(gap.code, ("job", gap.job))
        return RootCause(gap.code, (*self._places[gap.job], file, str(line)), line=f"{basename(file)}:{line}")

    def _of(self, job: int, code: str, subject: str) -> RootCause:
        if unknown := _PLACEHOLDER.findall(subject):
            # Nothing is known of a dataset or a file until its name is.
            lacking = next(filter(None, (self._values.get((job, placeholder_label(word))) for word in unknown)), None)
            if (
                job,
                GapCode.MISSING_TABLE,
                database := subject.partition(".{")[0],
            ) in self._named and "{" not in database:
                lacking = GapCode.MISSING_TABLE.value, database
            return self._of(job, *lacking) if lacking else RootCause(code, ("job", job, subject), subject)
        if _is_cell(code, subject):  # one hint gives all the columns of these rows
            return RootCause(code, (*self._places[job], split_cell(subject)[0]), subject)
        if code in _OF_A_DATASET and (node := self._nodes.get((job, subject))):
            return RootCause(code, ("dataset", node), subject, dataset=node)
        on_own_disk = code == GapCode.UNTRACED_DATA and subject.startswith("/")
        if on_own_disk or (code in _OF_A_JOB and not kind_for(code, subject)):
            return RootCause(code, ("job", job, subject), subject)
        if code in _OF_A_LIBRARY | _OF_HEADWATER or subject.startswith("s3://"):
            return RootCause(code, subject, subject)
        return RootCause(code, (*self._places[job], subject), subject)
