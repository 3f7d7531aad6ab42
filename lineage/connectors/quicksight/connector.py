"""The QuickSight connector. Each data set, analysis and dashboard is a job, which is described when it has changed."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, partial
from typing import Any

from django.db import transaction

from lineage.analysis.bundle import Lookups
from lineage.analysis.report import Json
from lineage.analysis.sandbox import Analysis
from lineage.aws.access import AwsError, Identity, Missing, attempt
from lineage.connectors.configuration.fields import Arn
from lineage.connectors.configuration.translation import Context
from lineage.connectors.quicksight.data_sets import translate_data_set
from lineage.connectors.quicksight.data_sources import locate
from lineage.connectors.quicksight.definitions import translate_definition
from lineage.connectors.quicksight.permissions import PERMISSIONS
from lineage.connectors.quicksight.resources import job_name, kind_and_id, undescribed
from lineage.ingest.connector import JobList, ScanConnector
from lineage.ingest.jobs.argument_keys import digest
from lineage.ingest.jobs.declarations import Analyse, Declaration
from lineage.ingest.scans.aws_tags import Tags, as_mapping, read_tags
from lineage.ingest.scans.control import log, warn
from lineage.models import ExportChange, Job
from lineage.store.graph_names import republish
from lineage.store.text import storable

_LISTS = {
    "dashboard": ("list_dashboards", "DashboardSummaryList"),
    "analysis": ("list_analyses", "AnalysisSummaryList"),
    "dataset": ("list_data_sets", "DataSetSummaries"),
}
_KEPT = ("Arn", "Name", "LastUpdatedTime", "LastPublishedTime", "PublishedVersionNumber")


class QuickSightConnector(ScanConnector):
    title = "QuickSight"
    job_kinds = (Job.Kind.QUICKSIGHT,)
    permissions = PERMISSIONS
    endpoints = {"quicksight": ("quicksight:Describe*", "quicksight:List*"), "rds": ("rds:DescribeDBInstances",)}

    def list_jobs(self, identity: Identity) -> Iterable[JobList]:
        """A kind that cannot be listed costs only itself."""
        lists = {kind: attempt(partial(self._list, kind)) for kind in _LISTS}
        errors = {kind: one for kind, one in lists.items() if isinstance(one, AwsError)}
        if len(errors) == len(lists):
            if self.stored or not all(isinstance(error, Missing) for error in errors.values()):
                raise errors["dashboard"]  # a subscription that has lapsed may be renewed
            log(self.scan, "The account has no subscription to QuickSight.")
            return
        self.shortfalls += (f"{error} What it would have listed stays as it was." for error in errors.values())
        if isinstance(located := attempt(self._locate_data_sources), AwsError):
            self.shortfalls.append(f"{located} The data sources are taken as they were last seen.")
        else:
            self.bookmark = {"data_sources": located}
        definitions = [one for listed in lists.values() if not isinstance(listed, AwsError) for one in listed]
        self._follow_renames({one["Arn"]: job_name(one) for one in definitions})
        hidden = {name for name, one in self.stored.items() if kind_and_id(one.get("Arn", ""))[0] in errors}
        named = {job_name(one): one for one in definitions}
        tags = read_tags(self.scan, named, lambda name: self._tags(named[name]["Arn"]))
        yield JobList(Job.Kind.QUICKSIGHT, named, hidden, tags)

    def fingerprint(self, job: Job) -> str:
        is_data_set = kind_and_id(job.definition["Arn"])[0] == "dataset"
        return digest([job.definition, self._data_sources if is_data_set else None])

    def fetch(self, job: Job) -> Declaration:
        own = {"version_of": lambda arn: self._versions.get(arn)}
        return Declaration(partial(self._translate, job.definition), self.lookups(job), own)

    def _tags(self, arn: str) -> Tags:
        return as_mapping(self.access.call("quicksight", "list_tags_for_resource", arn, ResourceArn=arn).get("Tags"))

    def _list(self, kind: str) -> list[Json]:
        summaries = (one for one in self._listing(*_LISTS[kind]) if one.get("Status") != "DELETED")
        return [storable({key: str(one[key]) for key in _KEPT if key in one}) for one in summaries]

    @cached_property
    def _versions(self) -> dict[str, str | None]:
        """When each resource of this scan's listing was last updated, by its ARN."""
        jobs = self.source.jobs.filter(kind=Job.Kind.QUICKSIGHT, deleted_at=None).values_list("definition", flat=True)
        return {one.get("Arn"): one.get("LastUpdatedTime") for one in jobs}

    def _translate(self, summary: Json, lookups: Lookups, analyse: Analyse) -> Analysis:
        context = Context(lookups, analyse, self.source.account, self.source.region)
        translate = self._data_set if kind_and_id(summary["Arn"])[0] == "dataset" else self._definition
        found = attempt(lambda: translate(summary, context))
        return undescribed(summary, str(found), context) if isinstance(found, AwsError) else found

    def _data_set(self, summary: Json, context: Context) -> Analysis:
        data_set = self._describe_data_set(summary["Arn"]) | summary
        return translate_data_set(data_set, self._data_sources, context, partial(self._columns_of, context.lookups))

    def _definition(self, summary: Json, context: Context) -> Analysis:
        kind, id = kind_and_id(summary["Arn"])
        named: Json = {f"{kind.title()}Id": id}
        if version := summary.get("PublishedVersionNumber"):  # the one that readers see
            named["VersionNumber"] = int(version)
        answer = attempt(lambda: self._call(f"describe_{kind}_definition", id, **named))
        if not isinstance(answer, AwsError) and answer.get("Definition"):
            return translate_definition(summary, answer["Definition"], context)
        outline = self._call(f"describe_{kind}", id, **named)[kind.title()]
        refusal = str(answer) if isinstance(answer, AwsError) else "QuickSight gives no definition of it."
        return undescribed(summary, refusal, context, outline.get("Version", outline).get("DataSetArns", ()))

    def _describe_data_set(self, arn: str) -> Json:
        id = kind_and_id(arn)[1]
        return dict(self._call("describe_data_set", id, DataSetId=id)["DataSet"])

    def _columns_of(self, lookups: Any, arn: str) -> Sequence[str] | None:
        """An error that may pass is raised, so that the next scan tries again."""
        if (Arn.of(arn).region, Arn.of(arn).account) != (self.source.region, self.source.account):
            return None
        lookups.version_of(arn)  # so that a change to that data set has this one read again
        try:
            return [column["Name"] for column in self._describe_data_set(arn).get("OutputColumns", ())] or None
        except AwsError as error:
            if isinstance(error, Missing) or "InvalidParameterValueException" in str(error):  # as for a file upload
                return None
            raise

    @cached_property
    def _data_sources(self) -> dict[str, Json]:
        self._state.refresh_from_db()  # another worker may have listed them
        return dict(self._state.bookmark.get("data_sources", {}))

    def _locate_data_sources(self) -> dict[str, Json]:
        before, sources = self.bookmark.get("data_sources", {}), self._listing("list_data_sources", "DataSources")
        located = {one["Arn"]: locate(one, self.source.region, self._rds_instance) for one in sources}
        return {arn: storable(place or before.get(arn, {})) for arn, place in located.items()}

    def _rds_instance(self, id: str) -> Json | None:
        return self._rds_instances.get(id.lower())

    @cached_property
    def _rds_instances(self) -> dict[str, Json]:
        found = attempt(lambda: [*self.access.listing("rds", "describe_db_instances", "DBInstances")])
        if isinstance(found, AwsError):
            warn(self.scan, f"{found} The addresses of QuickSight's RDS data sources stay as they were last seen.")
            return {}
        return {instance["DBInstanceIdentifier"].lower(): instance for instance in found}

    def _follow_renames(self, names: dict[str, str]) -> None:
        """A job has its resource's name, and keeps its decisions when that changes."""
        place = {"account": self.source.account, "region": self.source.region, "kind": Job.Kind.QUICKSIGHT}
        jobs = list(Job.objects.filter(**place))
        taken = {job.name for job in jobs}
        for job in jobs:
            if (name := names.get(job.definition.get("Arn"), job.name)) not in taken:
                with transaction.atomic():
                    Job.objects.filter(pk=job.pk).update(name=name)
                    ExportChange.objects.create(job=job)
                    republish(jobs=[job.pk])

    def _listing(self, operation: str, key: str) -> Iterator[Json]:
        return self.access.listing("quicksight", operation, key, AwsAccountId=self.source.account, MaxResults=100)

    def _call(self, operation: str, id: str, **parameters: object) -> Json:
        return self.access.call("quicksight", operation, id, AwsAccountId=self.source.account, **parameters)
