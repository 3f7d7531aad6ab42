"""Stores the jobs of an analysed repository, and retires those that it no longer has."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from lineage import models, store
from lineage.connectors.folder import job_identity
from lineage.connectors.repository import analysing
from lineage.connectors.repository.analysing import Result
from lineage.connectors.repository.deployment import Options
from lineage.connectors.repository.importing import doubts, environments
from lineage.connectors.repository.importing.entries import Entries
from lineage.connectors.repository.importing.names import StoredNames
from lineage.connectors.repository.importing.order import triggers_of
from lineage.connectors.repository.importing.outlines import Found, Outline, found_in
from lineage.connectors.repository.importing.recorder import Recorder
from lineage.connectors.repository.importing.tables import store_tables
from lineage.connectors.repository.reading import Repository
from lineage.ingest.jobs.refresh import SCANNED, SCANNED_CATALOG
from lineage.models import NO_ACCOUNT, ImportedJob, Job, Origin
from lineage.store import takeover
from lineage.store.catalog import has_scanned_catalog
from lineage.store.hints import hints_by_name
from lineage.store.withdrawing import keep_reporters


class Line(NamedTuple):
    """What to tell the user."""

    text: str
    is_refusal: bool = False


class RepositoryImport:
    def __init__(
        self, root: Path, options: Options, repository: Repository, results: Sequence[Result], replace: bool = False
    ) -> None:
        """With `replace`, the jobs are new versions of those of their names, whatever speaks against that."""
        self._root, self._repository, self._results, self._replace = root.resolve(), repository, results, replace
        self._place, self._options = job_identity.place_of(root), environments.digest_of(options, self._root)
        self._found = [*found_in(repository, results, self._options)]
        self._is_certain = True
        """Nothing has been left as it was for a doubt."""
        self._jobs: dict[str, str] = {}
        """The stored name of each job."""

    def run(self, account: str | None, region: str | None) -> Iterator[Line]:
        where = account or NO_ACCOUNT, region or environments.DEFAULT_REGION
        if account != NO_ACCOUNT and None in (account, region):
            likely = environments.likely_places(self._place, self._options, self._found)
            places = {one for one in likely if account in (None, one[0]) and region in (None, one[1])}
            if len(places) == 1:
                where = places.pop()
                yield Line("Importing into account {} in {}, which has this repository's jobs already.".format(*where))
            elif places:
                named = " and ".join(" in ".join(place) for place in sorted(places))
                yield Line(f"This repository's jobs are in {named}. Choose with --account and --region.", True)
                return
        if (hints := hints_by_name(*where)) and any(result.report.gaps for result in self._results):
            self._results = analysing.analyse(self._repository, hints=hints)  # only now is it known whose hints hold
            self._found = [*found_in(self._repository, self._results, self._options)]
        stored = environments.continued(self._place, self._options, self._found, where, self._replace)
        if not stored and not self._results:
            return
        self._open(stored or models.Repository(options=self._options), *where)
        yield from self._store()
        self._stored.triggers = self._triggers()
        if self._is_certain:
            self._stored.options = self._options
        self._stored.save()

    def _open(self, stored: models.Repository, account: str, region: str) -> None:
        self._stored = stored
        stored.account, stored.region, stored.place = account, region, self._place
        stored.save()
        tables = [*self._repository.tables, *(table for result in self._results for table in result.tables)]
        texts = [text for one in self._found for text in one.outline.symbols]
        texts += (f"{table.dataset} {table.location}" for table in tables)
        texts += (output.location or "" for result in self._results for output in result.report.outputs)
        self._names = StoredNames(stored, self._repository.deployment.symbols, texts)
        entries = Entries(self._results, self._repository.deployment.symbols, self._names)
        self._recorder = Recorder(stored, self._names, entries)
        self._here = Job.objects.filter(account=account, region=region, namespace="")
        self._scanned = self._here.filter(pk__in=takeover.scanned_jobs().values("pk"))

    def _store(self) -> Iterator[Line]:
        earlier, absent = self._paired()
        doubted = {
            found: doubt
            for found, before in earlier.items()
            if not (self._replace or before.job.deleted_at or found.result.report.failed)
            and (doubt := doubts.about_change(self._repository, Outline(**before.outline), found.outline))
        }
        hidden = {
            before: doubt
            for before in absent
            if not self._replace and before.job.kind != Job.Kind.REPOSITORY
            if (doubt := doubts.about_absence(self._repository, Outline(**before.outline), self._options))
        }
        self._is_certain = not doubted and not hidden
        yield from self._store_tables()
        deployments = environments.deployments_of(self._found, self._scanned)
        lacks_code = any(before.outline["kind"] != "script" for before in hidden)
        deployed = {}
        for found in self._found:
            before = earlier.get(found)
            if found.outline.kind == "script" and lacks_code and not before:
                continue  # the file passes for a job only because its infrastructure code cannot be read
            if job := self._deployed(found, before, deployments[found]):
                deployed[found] = job
                self._note(found, before, job)
                yield Line(f"{job}: {SCANNED}")
            elif before and found in doubted:
                self._jobs[found.result.job.name] = before.job.name
                advice = "Give that its own --account, or overwrite it with --replace."
                is_other = doubted[found] == doubts.OTHER_OPTIONS
                yield Line(f"{before.job}: left as it was, because {doubted[found]}. {advice * is_other}".strip(), True)
            else:
                yield self._store_job(found, before)
        for found, job in deployed.items():
            self._recorder.connect(found, job)
        for before in absent:
            if before in hidden:
                yield Line(f"{before.job}: not found, but not retired, because {hidden[before]}.")
            else:
                yield from self._retire(before)

    def _paired(self) -> tuple[dict[Found, ImportedJob], list[ImportedJob]]:
        """Each job's earlier import, and the live jobs that have none now."""
        left = {one: Outline(**one.outline) for one in self._stored.jobs.select_related("job").order_by("pk")}
        earlier: dict[Found, ImportedJob] = {}
        for is_exact in (True, False):
            for found in (found for found in self._found if found not in earlier):
                now = found.outline
                for before, old in left.items():
                    if (now.name == old.name or not is_exact) and now.may_be(old):
                        earlier[found] = before
                        del left[before]
                        break
        return earlier, [before for before in left if not before.job.deleted_at]

    def _store_tables(self) -> Iterator[Line]:
        declared = [*map(self._names.table, self._repository.tables)]
        crawled = [self._names.table(table) for result in self._results for table in result.tables]
        is_whole = self._is_certain and not any(one.outline.unset for one in self._found if self._stored.tables)
        store_tables(self._stored, declared, crawled, is_whole)
        if declared and has_scanned_catalog(self._stored.account, self._stored.region):
            yield Line(SCANNED_CATALOG)

    def _deployed(self, found: Found, before: ImportedJob | None, deployments: list[Job]) -> Job | None:
        """The scanned job that this is. One that a scan has found under another name has been handed over by now."""
        same = self._scanned.filter(kind=found.outline.stored_kind, name=self._names.of(found.outline.name)).first()
        if same or not before or found.deployed_as != before.deployed_as:
            return same or next(iter(deployments), None)
        return takeover.scanned_jobs().filter(pk=before.job_id).first()

    def _store_job(self, found: Found, before: ImportedJob | None) -> Line:
        outline = found.outline
        name = self._names.of(outline.name)
        if before and before.outline["name"] == outline.name and not outline.is_named and not before.job.source_id:
            name = before.job.name
        job = self._here.filter(kind=outline.stored_kind, name=name).first()
        if job and not (before and before.job == job) and not self._is_free(job, found):
            if outline.is_named:
                return self._refusal(job, found)
            job, name = None, f"{name} ({self._root.name[:60]} {self._stored.pk})"  # the name is only ours
        account, region = self._stored.account, self._stored.region
        job = job or self._here.get_or_create(account=account, region=region, kind=outline.stored_kind, name=name)[0]
        if before and before.job != job and found.result.report.failed and not before.job.source_id:
            self._is_certain = False
            return Line(f"{before.job}: left as it was, because {job} cannot be read.")
        outcome = self._recorder.record(job, found, before or job.imports.first())
        job.imports.exclude(repository=self._stored).delete()
        self._note(found, before, job)
        return Line(f"{job}: {outcome}")

    def _is_free(self, job: Job, found: Found) -> bool:
        """Whether a job that this import has not made may be given its lineage."""
        if self._replace or job.deleted_at:
            return True
        if job.imports.exists():
            return False
        had = {dataset.name for dataset, _ in takeover.uses_of(job)}
        return not had or not had.isdisjoint(map(self._names.of, found.outline.writes or found.outline.reads))

    def _refusal(self, job: Job, found: Found) -> Line:
        other = job.imports.select_related("repository").first()
        if other and other.repository.place == self._place and not found.outline.loses(Outline(**other.outline)):
            return Line(f"{job}: left to the other environment that has it too.")
        origin = unquote(other.repository.place["path"]).removeprefix("file://") if other else job_identity.origin(job)
        return Line(
            f"{job}: not imported, because a job of that name came from another repository or environment ({origin}). "
            "Give each its own --account, or overwrite it with --replace.",
            True,
        )

    def _note(self, found: Found, before: ImportedJob | None, job: Job) -> None:
        self._jobs[found.result.job.name] = job.name
        if before and before.job_id != job.pk:  # unless it has been handed over, the job that it was is still live
            for replaced in Job.objects.filter(pk=before.job_id, source=None, deleted_at=None):
                store.retire_job(replaced, replaced=True)
        row = before or ImportedJob(repository=self._stored)
        outline = found.outline.to_json()
        if before and found.result.report.failed:  # its earlier lineage stays
            outline |= {key: before.outline[key] for key in ("reads", "writes", "symbols", "unset", "files")}
        row.job, row.deployed_as, row.outline = job, found.deployed_as, outline
        row.save()

    def _retire(self, before: ImportedJob) -> Iterator[Line]:
        job = before.job
        if takeover.scanned_jobs().filter(pk=job.pk).exists():
            before.delete()
            yield Line(f"{job}: no longer in the repository, but still deployed, so its lineage stays.")
        elif job.source_id:
            keep_reporters(job, Origin.STATIC, ())
            keep_reporters(job, Origin.DECLARED, ())
            before.delete()
            yield Line(f"{job}: no longer in the repository, so its imported lineage is retired.")
        else:
            store.retire_job(job)
            if job.kind != Job.Kind.REPOSITORY:
                yield Line(f"{job}: no longer in the repository, so its lineage is retired.")

    def _triggers(self) -> list[dict[str, object]]:
        """While there is a doubt, those that are missing now are kept."""
        found = triggers_of(self._repository, lambda name: self._jobs.get(name) or self._names.of(name))
        names = {trigger["name"] for trigger in found}
        return found + [one for one in self._stored.triggers if not self._is_certain and one["name"] not in names]
