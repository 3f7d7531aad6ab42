"""The SageMaker connector. Its jobs are the lasting ones that training and processing jobs are runs of."""

from collections.abc import Iterable
from functools import partial

from lineage.analysis.bundle import Lookups
from lineage.analysis.report import Json
from lineage.analysis.sandbox import Analysis
from lineage.aws.access import Identity, attempt
from lineage.aws.policies import Permission, TrialContext
from lineage.connectors.configuration.translation import Context
from lineage.connectors.sagemaker.history import Batch, History
from lineage.connectors.sagemaker.jobs import translate_job
from lineage.connectors.sagemaker.pins import pin_snapshots
from lineage.connectors.sagemaker.runs import PROCESSING, TRAINING
from lineage.ingest.connector import JobList, ScanConnector
from lineage.ingest.jobs.declarations import Analyse, Declaration
from lineage.ingest.scans.aws_tags import Tags, as_mapping, read_tags
from lineage.models import Job
from lineage.store.drafts import read_by

_OWN = "arn:${partition}:sagemaker:*:${account}:"


def _first(title: str, test: TrialContext) -> Json:
    listed = test.responses[f"sagemaker:List{title}Jobs"].get(f"{title}JobSummaries")
    return {f"{title}JobName": listed[0][f"{title}JobName"] if listed else "headwater-connection-test"}


class SageMakerConnector(ScanConnector):
    title = "SageMaker"
    job_kinds = (Job.Kind.SAGEMAKER,)
    permissions = (
        Permission(
            {"sagemaker:ListTrainingJobs": {"MaxResults": 1}, "sagemaker:ListProcessingJobs": {"MaxResults": 1}}
        ),
        # SageMaker answers a name that it does not know with a general error, so only a denial fails the test.
        Permission(
            {"sagemaker:DescribeTrainingJob": partial(_first, "Training")}, (f"{_OWN}training-job/*",), everywhere=False
        ),
        Permission(
            {"sagemaker:DescribeProcessingJob": partial(_first, "Processing")},
            (f"{_OWN}processing-job/*",),
            everywhere=False,
        ),
        Permission({"sagemaker:ListTags": None}, (f"{_OWN}processing-job/*", f"{_OWN}training-job/*")),
    )
    endpoints = {"sagemaker.api": tuple(sorted(action for one in permissions for action in one.actions))}

    def list_jobs(self, identity: Identity) -> Iterable[JobList]:
        """If one of the two kinds cannot be read, the other still is."""
        errors, own = [], f"arn:{identity.partition}:sagemaker:{self.source.region}:{identity.account}"
        for kind in (PROCESSING, TRAINING):
            history = History(self.access, self.source, kind, identity.partition, self.bookmark.get(kind))
            batches = history.batches()
            while isinstance(batch := attempt(partial(next, batches, None)), Batch):
                tags = self._tags(batch, f"{own}:{kind}-job")
                yield JobList(Job.Kind.SAGEMAKER, batch.definitions, tags=tags, complete=False)
                history.store_runs(batch)
            if batch:
                errors.append(batch)
            else:
                self.bookmark[kind] = history.bookmark
        if len(errors) > 1:
            raise errors[0]
        self.shortfalls += (f"{error} The next scan asks again for what is new there." for error in errors)
        yield JobList(Job.Kind.SAGEMAKER, {}, complete=False)  # the jobs without new runs

    def fetch(self, job: Job) -> Declaration:
        return Declaration(partial(self._translate, job.definition), self.lookups(job), then=partial(self._pin, job))

    def _tags(self, batch: Batch, arn_prefix: str) -> dict[str, Tags]:
        """A job has the tags of the newest run that gave it a configuration."""
        runs, newest = {run.run_id for _, run in batch.runs}, {}
        for name, definition in batch.definitions.items():
            last: Json = max(definition["Configurations"].values(), key=lambda one: one["At"], default={})
            if last.get("Run") in runs:
                newest[name] = f"{arn_prefix}/{last['Run']}"

        def tags_of(name: str) -> Tags:
            return as_mapping(self.access.listing("sagemaker", "list_tags", "Tags", name, ResourceArn=newest[name]))

        return read_tags(self.scan, newest, tags_of)

    def _translate(self, definition: Json, lookups: Lookups, analyse: Analyse) -> Analysis:
        configurations = sorted(definition["Configurations"].values(), key=lambda one: -one["At"])
        run = configurations[0]["Run"] if configurations else ""
        configurations += [{"Refusal": definition["Refusal"]}] if "Refusal" in definition else []
        context = Context(lookups, analyse, self.source.account, self.source.region)
        kind, name, partition = (definition[key] for key in ("Kind", "Name", "Partition"))
        return translate_job(kind, name, configurations, context, partition=partition, run=run)

    def _pin(self, job: Job, lookups: Lookups, analyse: Analyse) -> None:
        tables = job.accesses.filter(writes=False, current=True, dataset__iceberg__isnull=False)
        if job.definition["Kind"] == TRAINING and tables.exists():
            inputs = {}
            for key, configuration in job.definition["Configurations"].items():
                alone = job.definition | {"Configurations": {key: configuration}}
                inputs[key] = read_by(self._translate(alone, lookups, analyse).report)
            pin_snapshots(job, inputs)
