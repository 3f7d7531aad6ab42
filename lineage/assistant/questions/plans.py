"""Defines the plan of a question, which says what it asks in a form that the graph can answer."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from lineage.analysis.report import Json
from lineage.models import Dataset, Job

MOST_SUBJECTS = 10


class Intent(StrEnum):
    UPSTREAM = "upstream"
    DOWNSTREAM = "downstream"
    LINEAGE = "lineage"  # both of these
    IMPACT = "impact"
    CALCULATION = "calculation"
    WRITERS = "writers"
    READERS = "readers"
    REACHES = "reaches"  # whether the subject's data gets to the target
    JOBS = "jobs"  # both writers and readers
    LINKED = "linked"  # whether either of the subject and the target reaches the other
    TAGGED = "tagged"  # where a tag's data ends up
    TAGS = "tags"  # which tags a dataset or a column holds, and where they come from
    ENTRIES = "entries"  # where a tag's data enters
    CHANGES = "changes"
    RUNS = "runs"
    FAILURES = "failures"  # failed runs, of one job or of all
    GAPS = "gaps"
    OWNERS = "owners"
    OWNED = "owned"  # what an owner owns


class Kind(StrEnum):
    """A kind of thing that an answer can be limited to."""

    JOB = "job"
    DATASET = "dataset"
    COLUMN = "column"
    PATH = "path"
    ASSET = "asset"
    DASHBOARD = "dashboard"
    METRIC = "metric"
    MODEL = "model"
    REPORT = "report"  # a dashboard, or a dataset with "report" in its name
    EXIT = "exit"  # a place where data leaves the estate


@dataclass(frozen=True, slots=True)
class Subject:
    """A dataset or an asset, one of its columns, a job, or nothing."""

    dataset: Dataset | None = None
    column: str | None = None
    job: Job | None = None

    def __bool__(self) -> bool:
        return bool(self.dataset or self.job)

    def __str__(self) -> str:
        if self.job:
            return f"the job {self.job}"
        if self.dataset and self.dataset.kind in Dataset.ASSETS and not self.column:
            return f"the {self.dataset.kind} {self.dataset}"
        return self.name

    @property
    def name(self) -> str:
        return f"{self.dataset}.{self.column}" if self.column else f"{self.job or self.dataset}"

    @property
    def node(self) -> Dataset:
        assert self.dataset
        return self.dataset

    @property
    def place(self) -> str:
        """Returns the account and Region, which tell namesakes apart."""
        owner = self.job or self.dataset
        return f"{owner.account} {owner.region}".strip() if owner else ""

    @property
    def kinds(self) -> set[Kind]:
        if not self.dataset or self.column:
            return {Kind.COLUMN if self.column else Kind.JOB}
        kind = self.dataset.kind
        report = {Kind.REPORT} if kind == Dataset.Kind.DASHBOARD or "report" in self.dataset.name.lower() else set()
        if kind in Dataset.ASSETS:
            return {Kind.ASSET, Kind(kind), *report}
        return {Kind.DATASET, *report, *([Kind.PATH] if kind == Dataset.Kind.PATH else [])}

    @property
    def places(self) -> set[str]:
        """Returns what it can be said to be in: its account, Region, service, database and folders."""
        if self.job:
            return {self.job.account, self.job.region, self.job.kind}
        dataset = self.node
        parts = re.split("[/.:]", dataset.name.lower())[:-1] if dataset.kind not in Dataset.ASSETS else []
        services = dataset.arn.split(":")[2:3] or (["glue"] if dataset.kind == Dataset.Kind.TABLE else [])
        return {dataset.account, dataset.region, dataset.database, dataset.name, *services, *parts} - {""}

    def to_json(self) -> Json:
        dataset, job = self.dataset, self.job
        return {
            "dataset": dataset and dataset.name,
            "dataset_id": dataset and dataset.pk,
            "column": self.column,
            "job": job and job.name,
            "job_id": job and job.pk,
        }


@dataclass(frozen=True, slots=True)
class Plan:
    intent: Intent
    subjects: tuple[Subject, ...] = ()
    target: Subject | None = None
    tag: str | None = None
    since: datetime | None = None
    until: datetime | None = None
    owner: str | None = None
    kinds: tuple[Kind, ...] = ()
    within: str | None = None
    """One of `Subject.places`, to which the answer is limited."""
    direct: bool = False
    """Only what is one job away."""
    with_owners: bool = False

    @property
    def subject(self) -> Subject:
        return self.subjects[0] if self.subjects else Subject()

    def admits(self, found: Subject) -> bool:
        """Says whether this is among the kinds of thing that are asked for, and in the right place."""
        usual = {Kind.JOB, Kind.DATASET, Kind.ASSET, *([Kind.COLUMN] if self.subject.column or self.tag else [])}
        return bool(found.kinds & (set(self.kinds) - {Kind.EXIT} or usual)) and self.within in (None, *found.places)

    def fault(self) -> str | None:
        """Says why it cannot be answered. No part of a plan is ever ignored, whoever made it."""
        needed, allowed = _PARTS[self.intent]
        given = {name for name in self.__slots__ if name != "intent" and getattr(self, name)}
        if missing := sorted(needed - given):
            return f"This question needs {_PART_NAMES[missing[0]]}."
        if extra := sorted(given - needed - allowed):
            return f"Headwater cannot answer this kind of question with {_PART_NAMES[extra[0]]}."
        if self.intent is Intent.REACHES and not (self.subjects or self.tag):
            return f"This question needs {_PART_NAMES['subjects']}."
        if self.target in self.subjects:
            return "The question needs two different things."
        if len(self.subjects) > MOST_SUBJECTS:
            return f"Ask about at most {MOST_SUBJECTS} things at a time."
        job = next((one for one in self.subjects if one.job), None)
        if job and (self.intent not in OF_JOBS or self.tag):
            return f"That is {job}, and the question needs a dataset or a column."
        if self.intent in (Intent.RUNS, Intent.FAILURES) and not all(one.job for one in self.subjects):
            return "Only a job has runs. Give the job's name."
        if self.since and self.until and self.since > self.until:
            return "A period must begin before it ends."
        return None

    def to_json(self) -> Json:
        return {
            "intent": self.intent.value,
            **self.subject.to_json(),
            "also": [one.to_json() for one in self.subjects[1:]],
            "target": self.target.to_json() if self.target else None,
            "tag": self.tag,
            "since": self.since and self.since.isoformat(),
            "until": self.until and self.until.isoformat(),
            "owner": self.owner,
            "kinds": [kind.value for kind in self.kinds],
            "within": self.within,
            "direct": self.direct,
            "with_owners": self.with_owners,
        }


OF_JOBS = frozenset(Intent) - {
    Intent.CALCULATION,
    Intent.WRITERS,
    Intent.READERS,
    Intent.JOBS,
    Intent.TAGGED,
    Intent.TAGS,
}
_LIMITS = {"kinds", "within", "direct", "with_owners"}
_PARTS: dict[Intent, tuple[set[str], set[str]]] = {  # what each intent needs, and what else it can take
    Intent.UPSTREAM: ({"subjects"}, _LIMITS),
    Intent.DOWNSTREAM: ({"subjects"}, _LIMITS),
    Intent.LINEAGE: ({"subjects"}, _LIMITS),
    Intent.IMPACT: ({"subjects"}, _LIMITS),
    Intent.CALCULATION: ({"subjects"}, set()),
    Intent.WRITERS: ({"subjects"}, {"within", "with_owners"}),
    Intent.READERS: ({"subjects"}, {"within", "with_owners"}),
    Intent.REACHES: ({"target"}, {"subjects", "tag", "direct"}),
    Intent.JOBS: ({"subjects"}, {"within", "with_owners"}),
    Intent.LINKED: ({"subjects", "target"}, {"direct"}),
    Intent.TAGGED: ({"tag"}, {"subjects", *_LIMITS} - {"direct"}),
    Intent.TAGS: ({"subjects"}, {"tag"}),
    Intent.CHANGES: ({"since"}, {"subjects", "until"}),
    Intent.RUNS: (set(), {"subjects", "since", "until"}),
    Intent.ENTRIES: ({"tag"}, set()),
    Intent.FAILURES: (set(), {"subjects", "since", "until"}),
    Intent.GAPS: (set(), {"subjects"}),
    Intent.OWNERS: ({"subjects"}, set()),
    Intent.OWNED: ({"owner"}, {"kinds", "within"}),
}
_PART_NAMES = {
    "subjects": "the name of a dataset, column or job",
    "target": "a target",
    "tag": "a tag",
    "since": "a time",
    "until": "a time",
    "owner": "an owner",
    "kinds": "a limit to one kind of thing",
    "within": "a limit to a database, account or service",
    "direct": "a limit to what is direct",
    "with_owners": "a list of owners",
}


class Outcome(StrEnum):
    ANSWERED = "answered"
    AMBIGUOUS = "ambiguous"
    UNKNOWN = "unknown"
    OUT_OF_SCOPE = "out_of_scope"


@dataclass(frozen=True, slots=True)
class NoPlan:
    """The question cannot be answered, or the person must first choose between several plans."""

    outcome: Outcome
    reason: str
    choices: Sequence[Plan] = ()
    nearest: Sequence[Plan] = ()
    """Other questions that can be answered, for one that is refused."""
