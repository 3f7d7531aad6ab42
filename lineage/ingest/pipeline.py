"""Takes a job from its connector to the store, whether it is fetched as code, as a declaration or as observed runs."""

from collections.abc import Callable, Sequence
from functools import partial

from lineage import store
from lineage.analysis.sandbox import Analyser
from lineage.ingest.connector import Connector, JobBundle
from lineage.ingest.events import inbox
from lineage.ingest.jobs.argument_keys import DEFAULTS, Variant
from lineage.ingest.jobs.argument_sets import ArgumentSets
from lineage.ingest.jobs.declarations import Declaration, current_declarations
from lineage.ingest.jobs.lookups import JobLookups, unwritten_paths
from lineage.ingest.jobs.refresh import Outcome, Refresh, current_analyses
from lineage.ingest.jobs.unstored import UnstoredJobs
from lineage.models import Job
from lineage.store.digests import digester

Finish = Callable[[], Outcome]


class Pipeline:
    """Refreshes a batch of jobs, whose earlier analyses it loads together."""

    def __init__(self, jobs: Sequence[Job], analyser: Analyser, account: str | None) -> None:
        self._analyser, self._account = analyser, account
        self._analyses = current_analyses(jobs)
        self._unwritten = unwritten_paths(self._analyses)
        self._declared = current_declarations(jobs)
        self._unstored = UnstoredJobs()
        self._digest = digester()

    def refresh(self, job: Job, connector: Connector) -> Outcome:
        begun = self.begin(job, connector)
        return begun if isinstance(begun, Outcome) else begun()

    def begin(self, job: Job, connector: Connector) -> Outcome | Finish:
        """If code is analysed, it returns a function that finishes the job, and stores all the jobs begun by then."""
        fingerprint = connector.fingerprint(job)
        if job.fingerprint and job.fingerprint == self._digest(fingerprint):
            return Outcome()
        fetched = connector.fetch(job)
        if fetched is None:
            return Outcome()
        if isinstance(fetched, JobBundle):
            return self._analyse(job, fetched, fingerprint)
        if isinstance(fetched, Declaration):
            self._unstored.store()  # it may read what they write
            return _deployed(job, fetched.refresh(job, self._declared.get(job.pk), fingerprint, self._analyser))
        inbox.record_observations(job, fetched)
        Job.objects.filter(pk=job.pk).update(fingerprint=self._digest(fingerprint))
        return Outcome(["it changed" if job.fingerprint else "new"], observations=len(fetched))

    def reads_changed_schema(self, job: Job, lookups: JobLookups) -> bool:
        """Whether a path that the job reads has another schema by now, as it may once its writer is analysed."""
        lookups.unwritten = self._unwritten[job.pk]
        analyses = (*self._analyses[job.pk].values(), *filter(None, [self._declared.get(job.pk)]))
        asked = (lookup for analysis in analyses for lookup in analysis.asked())
        return any(lookups.has_changed(lookup) for lookup in asked if lookup.method == "table_at")

    def _analyse(self, job: Job, code: JobBundle, fingerprint: str) -> Outcome | Finish:
        code.lookups.unwritten, code.lookups.store_writers = self._unwritten[job.pk], self._unstored.store_writers
        refresh = Refresh(job, self._analyses[job.pk], code.lookups, self._analyser, self._account)
        if code.starts:
            finish = ArgumentSets(job, code.starts, refresh, self._digest).analyse()
        else:
            code.lookups.locate_code([code.job])
            finish = _analyse_defaults(refresh, Variant(DEFAULTS, code.job, fingerprint))
        if job.fingerprint:
            Job.objects.filter(pk=job.pk).update(fingerprint="")
        if not refresh.unstored:
            return _deployed(job, finish())
        self._unstored.add(refresh)
        return partial(self._finish, job, finish)

    def _finish(self, job: Job, finish: Finish) -> Outcome:
        self._unstored.store()
        return _deployed(job, finish())


def _analyse_defaults(refresh: Refresh, variant: Variant) -> Finish:
    refresh.carry_verdicts([variant])
    refresh.analyse([variant])
    return lambda: refresh.finish(refresh.stored([variant]))


def _deployed(job: Job, outcome: Outcome) -> Outcome:
    """What is deployed replaces what an import has said of the job."""
    if outcome.reports and not outcome.failure:
        outcome.retired.update(store.withdraw_import(job))
    return outcome
