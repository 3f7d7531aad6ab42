"""Looks up the jobs that observations may belong to, with a few statements for a whole batch."""

from collections import defaultdict
from collections.abc import Collection

from django.db.models import Func, Q, Value
from django.db.models.functions import Lower, Replace

from lineage.ingest.events.observations import JobName, Observation
from lineage.ingest.events.stored_datasets import StoredDatasets
from lineage.models import Accounts, Job, Run
from lineage.store.text import clipped

_PUNCTUATION = "-_ ./:()"


def normalise(name: str) -> str:
    return "".join(letter for letter in name.lower() if letter not in _PUNCTUATION)


def normalised_name() -> Func:
    normalised: Func = Lower("name")
    for mark in _PUNCTUATION:
        normalised = Replace(normalised, Value(mark), Value(""))
    return normalised


def external_name(named: JobName) -> tuple[str, str]:
    return clipped(named.name, 512), clipped(named.namespace, 255)


class StoredJobs:
    """Knows only the jobs that these observations may mean, within the sender's scope."""

    def __init__(self, observations: Collection[Observation], scope: Accounts) -> None:
        self.scope, self.datasets = scope, StoredDatasets()
        self._jobs = Job.objects.within(scope).defer("definition", "tags").order_by("pk")
        self._glue: dict[str, set[Job]] = defaultdict(set)
        self._load_glue({name for one in observations for name in one.job.glue})
        self.external: dict[tuple[str, str], Job] = {}
        """By name and namespace."""
        names = {external_name(one.job)[0] for one in observations}
        for job in self._jobs.filter(kind=Job.Kind.EXTERNAL, name__among=names):
            self.external.setdefault((job.name, job.namespace), job)
        self.emr: dict[str, list[Job]] = defaultdict(list)
        """By Spark's application id. EMR has no names for its jobs, but it lists each run's application."""
        self._load_emr({one.application for one in observations} - {""})
        self.glue_runs: set[tuple[int, str]] = set()
        """The jobs' ids, each with Glue's id for one of its runs."""
        if self._glue and (ids := {one.glue_run for one in observations} - {""}):
            runs = Run.objects.filter(job__among=[job.pk for job in self.all()], run_id__among=ids)
            self.glue_runs.update(runs.order_by().values_list("job", "run_id"))

    def all(self) -> set[Job]:
        return {*self.external.values()}.union(*self._glue.values(), *self.emr.values())

    def similar(self, name: str) -> list[Job]:
        """Returns the Glue jobs that have this name in any case and punctuation."""
        return sorted(self._glue.get(normalise(name), ()), key=lambda job: job.pk)

    def _load_glue(self, names: Collection[str]) -> None:
        if names:
            jobs = self._jobs.filter(kind=Job.Kind.GLUE).annotate(normalised=normalised_name())
            # The database may know the case of fewer letters than Python does.
            for job in jobs.filter(Q(normalised__among={*map(normalise, names)}) | Q(name__among=names)):
                for spelling in (job.normalised, normalise(job.name)):  # type: ignore[attr-defined]
                    self._glue[spelling].add(job)

    def _load_emr(self, applications: Collection[str]) -> None:
        if applications:
            runs = Run.objects.filter(application_id__among=applications, scanned=True, job__kind=Job.Kind.EMR)
            if ran := set(runs.order_by().values_list("job", "application_id")):
                jobs = self._jobs.filter(pk__among=[pk for pk, _ in ran]).in_bulk()
                for pk, application in sorted(one for one in ran if one[0] in jobs):
                    self.emr[application].append(jobs[pk])
