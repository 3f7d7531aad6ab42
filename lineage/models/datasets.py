"""Defines datasets, their columns, merges of their names, and the jobs' reads and writes."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Self

from django.apps import apps
from django.db import models
from django.db.models import Exists, OuterRef, Q, Value
from django.db.models.functions import Coalesce, StrIndex, Substr

from lineage.analysis.report import Endpoint
from lineage.models.base import Accounts
from lineage.models.jobs import Job
from lineage.models.origins import Origin
from lineage.models.statements import compiled
from lineage.models.systems import CATALOG, system_of


def node_of(field: str) -> Coalesce:
    """The id of the node that a foreign key's dataset belongs to, for use in a query."""
    return Coalesce(f"{field}__merged_into", field)


class DatasetQuerySet(models.QuerySet["Dataset"]):
    def within(self, scope: Accounts) -> Self:
        """A URI belongs to no account: it is seen by whoever sees a job that uses it."""
        if scope is None:
            return self
        used = Access.objects.filter(dataset=OuterRef("pk"), job__account__in=scope)
        # The last condition says nothing new, but an index can serve it.
        return self.filter(Q(account__in=scope) | Q(Exists(used), account=""), account__in=["", *scope])

    def nodes(self) -> Self:
        """Leaves out the aliases of other datasets."""
        return self.filter(merged_into=None)

    def names_of(self, node: int) -> Self:
        """Selects a node and all its aliases."""
        return self.filter(Q(pk=node) | Q(merged_into=node))

    def systems(self) -> list[str]:
        """Lists the systems that hold them."""
        scheme = Substr("name", 1, StrIndex("name", Value("://")) + 2)
        uris = self.filter(arn="", name__contains="://").values_list(scheme).distinct()
        resources = self.exclude(arn="").values_list(Substr("arn", 1, 32)).distinct()
        found = {system_of(name, "", False) for (name,) in uris} | {system_of("", arn, False) for (arn,) in resources}
        return sorted({*found, CATALOG} - {""})


class Dataset(models.Model):
    class Kind(models.TextChoices):
        TABLE = "table"
        PATH = "path"
        EXTERNAL = "external"  # any other URI: JDBC, DynamoDB, Kinesis, Kafka
        PLACEHOLDER = "placeholder"
        DASHBOARD = "dashboard"
        METRIC = "metric"
        MODEL = "model"

    ASSETS = (Kind.DASHBOARD, Kind.METRIC, Kind.MODEL)

    key = models.CharField(max_length=32, unique=True)  # A digest of its identity.
    kind = models.CharField(max_length=16, choices=Kind)
    account = models.CharField(max_length=64, blank=True, help_text="Empty for a URI, like the Region.")
    region = models.CharField(max_length=64, blank=True)
    name = models.CharField(max_length=1100, db_index=True)
    arn = models.TextField(blank=True, default="", db_default="")
    """Of a dashboard, data set or model that a scan found. It is then the identity, and the name is only shown."""
    database = models.CharField(max_length=255, blank=True)
    job = models.ForeignKey(Job, models.CASCADE, null=True, blank=True, related_name="+")
    """Of a placeholder, an asset, or a resource with an ARN."""
    merged_into = models.ForeignKey("self", models.PROTECT, null=True, blank=True, related_name="aliases")
    """Where its merges end today."""
    location = models.CharField(max_length=1100, blank=True, db_index=True)  # S3 prefix, or an asset's URL.
    partition_keys = models.JSONField(default=list, blank=True)
    parameters = models.JSONField(default=dict, blank=True)
    catalogued = models.BooleanField(default=False)  # Whether the catalog has ever listed it.
    missing_at = models.DateTimeField(null=True, blank=True, help_text="Since when it is dropped or hidden.")
    purpose = models.TextField(blank=True)
    owner = models.CharField(max_length=255, blank=True)  # The name that was set directly. See `lineage.owners`.
    catalog_owner = models.CharField(max_length=255, blank=True, default="", db_default="")

    objects = DatasetQuerySet.as_manager()

    class Meta:
        indexes = [models.Index(fields=["account", "region", "database"], name="dataset_by_database")]

    def __str__(self) -> str:
        return self.name

    @property
    def system(self) -> str:
        return system_of(self.name, self.arn, self.kind == self.Kind.TABLE)

    @property
    def node(self) -> Dataset:
        """The dataset that stands for this one in the graph."""
        return self.merged_into or self

    def endpoint(self, job: Job, column: str = "") -> Endpoint:
        """Returns it as the job's report would name it, with account and Region only if they are not the job's."""
        elsewhere = self.account and (self.account, self.region) != (job.account, job.region)
        return Endpoint(self.name, column or None, *((self.account, self.region) if elsewhere else ()))

    def all_names(self) -> DatasetQuerySet:
        """Returns its node and all that node's aliases."""
        return Dataset.objects.names_of(self.merged_into_id or self.pk)


@compiled
def ids_of_names(node: int) -> Iterable[int]:
    return Dataset.objects.names_of(node).values_list("pk", flat=True)


class ColumnQuerySet(models.QuerySet["Column"]):
    def within(self, scope: Accounts) -> Self:
        """For a dataset that other accounts own or use too, keeps only the columns of the scope's own edges."""
        if scope is None:
            return self
        edges = apps.get_model("lineage", "Relationship").objects.within(scope)
        ends = ({end: OuterRef("dataset"), f"{end}_column": OuterRef("name")} for end in ("source", "target"))
        read, written = (Q(Exists(edges.filter(**end))) for end in ends)
        accesses = Access.objects.filter(dataset=OuterRef("dataset"))
        own, others = accesses.filter(job__account__in=scope), accesses.exclude(job__account__in=scope)
        only_user = Exists(own) & ~Exists(others)
        only_writer = Exists(own.filter(writes=True)) & ~Exists(others.filter(writes=True))
        own_uri = Q(only_user | only_writer, dataset__account="")
        return self.filter(Q(dataset__account__in=scope) | own_uri | read | written)


class Column(models.Model):
    """A column that the catalog lists, or that a job names. Names are in lower case."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="columns", db_index=False)
    name = models.CharField(max_length=255, db_index=True)
    type = models.TextField(blank=True)
    position = models.IntegerField(null=True, blank=True, help_text="Null unless the catalog lists it.")
    comment = models.TextField(blank=True, db_default="")  # The catalog's, without secrets.

    objects = ColumnQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["dataset", "name"], name="one_column")]
        indexes = [models.Index(fields=["dataset"], condition=Q(position=None), name="unlisted_columns")]

    def __str__(self) -> str:
        return self.name


class Merge(models.Model):
    """Two names were found to be one dataset. No other row changes, so it can be undone."""

    alias = models.ForeignKey(Dataset, models.CASCADE, related_name="merges")
    into = models.ForeignKey(Dataset, models.CASCADE, related_name="+")
    reason = models.TextField()
    author = models.CharField(max_length=255, blank=True, help_text="Empty where a scan found it.")
    since = models.DateTimeField()
    until = models.DateTimeField(null=True, blank=True)
    undone_by = models.CharField(max_length=255, blank=True)  # No scan repeats what a person has undone.

    class Meta:
        constraints = [models.UniqueConstraint(fields=["alias"], condition=Q(until=None), name="one_open_merge")]


class Access(models.Model):
    """One reporter says that a job reads or writes a dataset."""

    job = models.ForeignKey(Job, models.CASCADE, related_name="accesses")
    origin = models.CharField(max_length=16, choices=Origin)
    key = models.CharField(max_length=255, blank=True)
    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="accesses")
    writes = models.BooleanField()
    current = models.BooleanField(default=True)
    columns = models.JSONField(default=list)  # Of a write: each name, with its type where that is known.
    complete = models.BooleanField(default=False)  # Whether these are all the columns.
    absent = models.JSONField(default=list)  # If not, the names that it is known not to have.
    evidence = models.JSONField(default=list)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["job", "origin", "key", "dataset", "writes"], name="one_access")]
