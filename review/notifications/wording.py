"""Words a message's entries for some accounts. It uses only names and types: no code, reason or error is at hand."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from django.db.models import QuerySet
from django.urls import reverse
from django.utils.http import urlencode

from lineage import graph
from lineage.models import Accounts, Column, Dataset, Drift, Job, Scan, TagStop
from lineage.store.visibility import HIDDEN_NAME, Visibility
from review.models import Entry, Notice
from review.notifications.digest import plain

NAMED = 3  # of the things in one list


@dataclass(frozen=True, slots=True)
class Line:
    topic: str
    text: str
    path: str = ""
    """The page that shows more."""


def lines_of(entries: QuerySet[Entry], scope: Accounts) -> list[Line]:
    """Returns a line for each change that the scope may know of. A rare topic comes first, so that no cap hides it."""
    related = ("drift__dataset", "scan__source", "stop__relationship")
    rows = list(entries.select_related(*(f"notice__{name}" for name in related)).order_by("pk"))
    writer, by_topic = _Writer(rows, scope), defaultdict[str, dict[str, Line]](dict)
    for line in filter(None, map(writer.line, rows)):
        by_topic[line.topic][line.text] = line
    return [line for lines in sorted(by_topic.values(), key=len) for line in lines.values()]


def _listed(names: Sequence[str]) -> str:
    names = [*names[:NAMED], "more"] if len(names) > NAMED else names
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


@dataclass(frozen=True, slots=True)
class _Sentence:
    text: str
    path: str = ""
    """Empty if the change is in another account."""
    names: Sequence[str | None] = ()
    """What it has named already."""


class _Writer:
    """Knows the names that the scope may see, in a fixed number of queries."""

    def __init__(self, entries: Sequence[Entry], scope: Accounts) -> None:
        self._scope = scope
        datasets = {pk for entry in entries for pk in (*entry.datasets, *_datasets_of(entry.notice)) if pk}
        jobs = {pk for entry in entries for pk in (*entry.jobs, *_jobs_of(entry.notice)) if pk}
        visibility, rows = Visibility(scope), Dataset.objects.filter(pk__among=datasets).select_related("merged_into")
        nodes = {row.pk: node for row in rows if (node := visibility.node(row))}
        seen = Dataset.objects.within(scope).filter(pk__among={node.pk for node in nodes.values()})
        seen_ids = set(seen.values_list("pk", flat=True))
        self._datasets: dict[int | None, Dataset] = {pk: node for pk, node in nodes.items() if node.pk in seen_ids}
        own_jobs = Job.objects.within(scope).filter(pk__among=jobs).values_list("pk", "name")
        self._jobs: dict[int | None, str] = {pk: plain(name) for pk, name in own_jobs}

    def line(self, entry: Entry) -> Line | None:
        """An owner learns that something in another account concerns their own things, but not what it is."""
        theirs = [*map(self._name, entry.datasets), *map(self._job, entry.jobs)]
        if (sentence := self._sentence(entry.notice)) is None or not (any(theirs) if theirs else sentence.path):
            return None
        others = [name for name in dict.fromkeys(theirs) if name and name not in sentence.names]
        concerns = f" This concerns {_listed(others)}." if others else ""
        return Line(entry.notice.topic, sentence.text + concerns, sentence.path)

    def _sentence(self, notice: Notice) -> _Sentence | None:
        if notice.drift:
            return self._drift(notice.drift)
        if notice.scan:
            return self._scan(notice.scan)
        return self._stop(notice.stop) if notice.stop else self._tag(notice)

    def _drift(self, drift: Drift) -> _Sentence:
        name, job = self._name(drift.dataset_id), self._job(drift.job_id)
        since = " That has been undone since." if drift.ended_at and not drift.acknowledged_by else ""
        if not (job if drift.job_id else self._sees_catalog_of(drift)):
            where = f"behind {name}" if name else "upstream"
            return _Sentence(f"Something {where} was removed or changed in another account.{since}", names=[name])
        place = f"{name or HIDDEN_NAME}.{plain(drift.column)}" if drift.column else name or HIDDEN_NAME
        match drift.change:
            case Drift.Change.DROPPED:
                text = f"{place} was dropped from the catalog."
            case Drift.Change.RETYPED:
                text = f"{place} changed from {plain(drift.old_type, 40)} to {plain(drift.new_type, 40)}."
            case Drift.Change.UNLISTED:
                text = f"The catalog no longer lists {place}."
            case Drift.Change.UNWRITTEN:
                text = f"{place} is no longer written by {job}."
            case _ if drift.dataset and drift.is_of_asset:
                text = f"The {drift.dataset.kind} {place} has been retired."
            case _ if drift.dataset_id:
                text = f"{place} was written by {job}, which has been removed."
            case _:
                text = f"The job {self._jobs[drift.job_id]} has been removed."
        dataset = self._datasets.get(drift.dataset_id)
        is_of_server = dataset and not (drift.job_id or dataset.account)  # which Drift shows to readers of all accounts
        path = reverse("dataset", args=[dataset.pk]) if dataset and is_of_server else reverse("drift", args=[drift.pk])
        return _Sentence(text + since, path, [name, job])

    def _sees_catalog_of(self, drift: Drift) -> bool:
        if self._scope is None:
            return True
        dataset = self._datasets.get(drift.dataset_id)
        if dataset is None or drift.dataset_id not in self._own_names:
            return False
        return not drift.column or self._sees_column(drift.dataset_id, drift.column)

    def _scan(self, scan: Scan) -> _Sentence | None:
        if self._scope is not None and scan.source.account not in self._scope:
            return None
        outcome = "failed, so its" if scan.state == Scan.State.FAILED else "could not read everything, so some of its"
        text = f"A scan of {plain(scan.source)} {outcome} lineage may be out of date."
        return _Sentence(text, reverse("scan", args=[scan.pk]))

    def _stop(self, stop: TagStop) -> _Sentence:
        edge = stop.relationship
        tag = f"the tag {plain(stop.name)}" if self._sees_tag(stop.name) else "a tag"
        if not (job := self._job(edge.job_id)):
            return _Sentence(f"A stop of {tag} has lapsed in another account, so tagged data may now come through.")
        name = self._name(edge.target_id)
        place = f"{name or HIDDEN_NAME}.{plain(edge.target_column)}"
        text = f"The stop of {tag} at {place} has lapsed, because the code of {job} changed."
        return _Sentence(text, f"{reverse('tagged')}?{urlencode({'tag': stop.name, 'part': 'stops'})}", [name, job])

    def _tag(self, notice: Notice) -> _Sentence | None:
        if not self._sees_tag(notice.tag):
            return None
        reaches = f"Data tagged {plain(notice.tag)} now reaches, or may reach,"
        if (dataset := self._datasets.get(notice.dataset_id)) is None:
            return _Sentence(f"{reaches} a dataset in another account.")
        name = plain(dataset)
        columns = [plain(column, 60) for column in notice.columns if self._sees_column(notice.dataset_id, column)]
        text = f"{reaches} {name} ({_listed(columns)})." if columns else f"{reaches} {name}."
        return _Sentence(text, reverse("dataset", args=[dataset.pk]), [name])

    def _name(self, dataset: int | None) -> str | None:
        return plain(self._datasets[dataset]) if dataset in self._datasets else None

    def _job(self, job: int | None) -> str | None:
        return f"the job {self._jobs[job]}" if job in self._jobs else None

    def _sees_column(self, dataset: int | None, column: str) -> bool:
        return self._scope is None or (dataset, column) in self._columns

    def _sees_tag(self, name: str) -> bool:
        return self._scope is None or name in self._tags

    @cached_property
    def _own_names(self) -> set[int]:
        """The datasets that the scope sees under their own names, and not through an alias."""
        return set(Dataset.objects.within(self._scope).filter(pk__among=self._datasets).values_list("pk", flat=True))

    @cached_property
    def _columns(self) -> set[tuple[int, str]]:
        columns = Column.objects.within(self._scope).filter(dataset__among=self._datasets)
        return set(columns.values_list("dataset", "name"))

    @cached_property
    def _tags(self) -> set[str]:
        return set(graph.tag_names(self._scope))


def _datasets_of(notice: Notice) -> Iterable[int | None]:
    yield notice.dataset_id
    yield notice.drift.dataset_id if notice.drift else None
    yield notice.stop.relationship.target_id if notice.stop else None


def _jobs_of(notice: Notice) -> Iterable[int | None]:
    yield notice.drift.job_id if notice.drift else None
    yield notice.stop.relationship.job_id if notice.stop else None
