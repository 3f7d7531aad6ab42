"""Defines jobs, their analyses, and the files that each analysis read."""

from typing import Any, Self

from django.db import models

from lineage.analysis import sandbox
from lineage.models.base import ScopedQuerySet
from lineage.models.origins import Origin


class JobQuerySet(ScopedQuerySet["Job"]):
    def listed(self) -> Self:
        """Leaves out the jobs that exist only to hold an asset's edges."""
        return self.exclude(kind=Job.Kind.ASSET)


class Job(models.Model):
    """Anything that moves data, and so owns relationships."""

    class Kind(models.TextChoices):
        GLUE = "glue"
        VIEW = "view"
        CRAWLER = "crawler"
        EXTERNAL = "external"  # known from runtime events alone
        ASSET = "asset"
        ATHENA = "athena"
        REDSHIFT = "redshift"
        QUICKSIGHT = "quicksight"
        STEPFUNCTIONS = "stepfunctions"
        EMR = "emr"
        DMS = "dms"
        FIREHOSE = "firehose"
        SAGEMAKER = "sagemaker"
        ECS = "ecs"
        REPOSITORY = "repository"  # has the gaps of an imported repository's infrastructure code

    class Coverage(models.TextChoices):
        UNANALYSED = "unanalysed"
        COMPLETE = "complete"
        PARTIAL = "partial"
        FAILED = "failed"

    account = models.CharField(max_length=64)
    region = models.CharField(max_length=64)
    kind = models.CharField(max_length=16, choices=Kind, default=Kind.GLUE)
    name = models.CharField(max_length=512, db_index=True)
    namespace = models.CharField(max_length=255, blank=True)  # Of an external job: its producer's.
    source = models.ForeignKey("lineage.Source", models.SET_NULL, null=True, blank=True, related_name="jobs")
    definition = models.JSONField(default=dict, blank=True)  # As AWS gives it, redacted.
    fingerprint = models.CharField(max_length=32, blank=True)  # Of its last fetch, unless that gave code.
    tags = models.JSONField(default=dict, blank=True, help_text="Its AWS tags.")
    owner = models.CharField(max_length=255, blank=True, default="", db_default="")  # As a dataset's.
    selected = models.BooleanField(null=True, blank=True, help_text="A person's choice. Null leaves it to the rules.")
    coverage = models.CharField(max_length=16, choices=Coverage, default=Coverage.UNANALYSED)
    discovered_at = models.DateTimeField(auto_now_add=True)
    analysed_at = models.DateTimeField(null=True, blank=True)
    code_changed_at = models.DateTimeField(null=True, blank=True)
    deleted_at = models.DateTimeField(null=True, blank=True)
    last_run_at = models.DateTimeField(null=True, blank=True)
    last_run_state = models.CharField(max_length=32, blank=True)

    ACCOUNT_FIELDS = ["account"]
    objects = JobQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["account", "region", "kind", "name", "namespace"], name="one_job")
        ]

    def __str__(self) -> str:
        return self.name

    def recent_runs(self) -> list[Any]:
        """Returns the runs that scans keep, and the latest 20 of those that producers reported."""
        return list(self.runs.filter(models.Q(scanned=True) | models.Q(pk__in=self.runs.values("pk")[:20])))


class DigestKey(models.Model):
    """One row: the key of `store.digests`. It is here because hosts share only the databases."""

    key = models.CharField(max_length=64)


class Artefact(models.Model):
    """A file's redacted text, stored once under the hash of the original."""

    sha256 = models.CharField(max_length=64, primary_key=True)
    text = models.TextField()


class Analysis(models.Model):
    """One report on a job, from one reporter: an origin, and a key that tells its argument sets or producers apart."""

    job = models.ForeignKey(Job, models.CASCADE, related_name="analyses")
    origin = models.CharField(max_length=16, choices=Origin, default=Origin.STATIC)
    key = models.CharField(max_length=255, blank=True)
    current = models.BooleanField(default=True)  # The reporter's latest, unless it has been withdrawn.
    arguments = models.JSONField(default=dict)  # Every name, and the values that lineage rests on.
    digests = models.JSONField(default=dict)  # Each argument's keyed digest, by name. Never shown.
    inputs = models.JSONField(default=dict)  # What the caller keeps to tell later whether anything changed.
    lookups = models.JSONField(default=list)  # Each as method, arguments and the answer's digest.
    failed = models.BooleanField(default=False)
    removals = models.JSONField(default=list)  # The names of the tables and columns that the job drops.
    created_at = models.DateTimeField()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["job", "origin", "key"], condition=models.Q(current=True), name="one_current_analysis"
            )
        ]

    def asked(self) -> list[sandbox.Lookup]:
        return [sandbox.Lookup(method, tuple(arguments), digest) for method, arguments, digest in self.lookups]


class File(models.Model):
    """A file as one analysis read it."""

    analysis = models.ForeignKey(Analysis, models.CASCADE, related_name="files")
    uri = models.TextField()
    artefact = models.ForeignKey(Artefact, models.PROTECT, related_name="files")
    borrowed = models.BooleanField(default=False)  # Cited, but not its code: another job's, or infrastructure code.
    excerpt = models.TextField(default="")
    """What this analysis keeps of a file that is not code, if another keeps other parts."""

    @property
    def text(self) -> str:
        return self.excerpt or self.artefact.text
