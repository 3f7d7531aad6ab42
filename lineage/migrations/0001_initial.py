import re

import django.core.validators
import django.db.models.deletion
from django.db import migrations, models

import lineage.models.scans


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Analysis",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "origin",
                    models.CharField(
                        choices=[
                            ("static", "Static"),
                            ("manual", "Manual"),
                            ("runtime", "Runtime"),
                            ("model", "Model"),
                        ],
                        default="static",
                        max_length=16,
                    ),
                ),
                ("key", models.CharField(blank=True, max_length=255)),
                (
                    "current",
                    models.BooleanField(default=True, help_text="The reporter's latest, unless it has been withdrawn."),
                ),
                ("arguments", models.JSONField(default=dict, help_text="Redacted.")),
                (
                    "inputs",
                    models.JSONField(
                        default=dict, help_text="What the caller keeps to tell later whether anything changed."
                    ),
                ),
                (
                    "lookups",
                    models.JSONField(default=list, help_text="Each as method, arguments and the answer's digest."),
                ),
                ("failed", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="Artefact",
            fields=[
                ("sha256", models.CharField(max_length=64, primary_key=True, serialize=False)),
                ("text", models.TextField()),
            ],
        ),
        migrations.CreateModel(
            name="GraphState",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "mark",
                    models.CharField(
                        blank=True, help_text="Neo4j holds the same while the two are in step.", max_length=32
                    ),
                ),
                (
                    "rebuilt_to",
                    models.BigIntegerField(help_text="During a rebuild, the last publication copied.", null=True),
                ),
                (
                    "whole",
                    models.BooleanField(
                        default=False, help_text="False until a Neo4j that was out of step is rebuilt."
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Job",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("account", models.CharField(max_length=64)),
                ("region", models.CharField(max_length=64)),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("glue", "Glue"),
                            ("view", "View"),
                            ("crawler", "Crawler"),
                            ("external", "External"),
                            ("asset", "Asset"),
                        ],
                        default="glue",
                        max_length=16,
                    ),
                ),
                ("name", models.CharField(db_index=True, max_length=512)),
                ("definition", models.JSONField(blank=True, default=dict, help_text="As AWS gives it, redacted.")),
                ("tags", models.JSONField(blank=True, default=dict, help_text="Its AWS tags.")),
                (
                    "selected",
                    models.BooleanField(
                        blank=True, help_text="A person's choice. Null leaves it to the rules.", null=True
                    ),
                ),
                (
                    "coverage",
                    models.CharField(
                        choices=[
                            ("unanalysed", "Unanalysed"),
                            ("complete", "Complete"),
                            ("partial", "Partial"),
                            ("failed", "Failed"),
                        ],
                        default="unanalysed",
                        max_length=16,
                    ),
                ),
                ("discovered_at", models.DateTimeField(auto_now_add=True)),
                ("analysed_at", models.DateTimeField(blank=True, null=True)),
                ("code_changed_at", models.DateTimeField(blank=True, null=True)),
                ("deleted_at", models.DateTimeField(blank=True, null=True)),
                ("last_run_at", models.DateTimeField(blank=True, null=True)),
                ("last_run_state", models.CharField(blank=True, max_length=32)),
            ],
        ),
        migrations.CreateModel(
            name="ModelState",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("model", models.CharField(blank=True, max_length=255)),
                ("error", models.TextField(blank=True)),
                ("checked_at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="Publication",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("since", models.DateTimeField(db_index=True)),
                ("until", models.DateTimeField(blank=True, null=True)),
            ],
        ),
        migrations.CreateModel(
            name="Reply",
            fields=[
                (
                    "key",
                    models.CharField(
                        help_text="A digest of the model and the prompt.",
                        max_length=32,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("content", models.TextField(help_text="JSON, which is checked again at each use.")),
                ("created_at", models.DateTimeField(auto_now_add=True, db_index=True)),
            ],
        ),
        migrations.CreateModel(
            name="Scan",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("started_by", models.CharField(max_length=255)),
                (
                    "include",
                    models.JSONField(blank=True, help_text="Rules in place of the source's choices.", null=True),
                ),
                (
                    "only",
                    models.JSONField(blank=True, help_text="Ids of jobs in place of the source's choices.", null=True),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("queued", "Queued"),
                            ("discovering", "Discovering"),
                            ("analysing", "Analysing"),
                            ("done", "Done"),
                            ("failed", "Failed"),
                            ("cancelled", "Cancelled"),
                        ],
                        default="queued",
                        max_length=16,
                    ),
                ),
                ("error", models.TextField(blank=True)),
                ("found", models.IntegerField(default=0, help_text="Jobs and views in the account.")),
                ("total", models.IntegerField(default=0, help_text="Those chosen.")),
                ("analysed", models.IntegerField(default=0)),
                ("unchanged", models.IntegerField(default=0)),
                (
                    "failed",
                    models.IntegerField(
                        default=0, help_text="Jobs that could not be read. Their lineage stays as it was."
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("ended_at", models.DateTimeField(blank=True, null=True)),
            ],
        ),
        migrations.CreateModel(
            name="Dataset",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.CharField(help_text="A digest of its identity.", max_length=32, unique=True)),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("table", "Table"),
                            ("path", "Path"),
                            ("external", "External"),
                            ("placeholder", "Placeholder"),
                            ("dashboard", "Dashboard"),
                            ("metric", "Metric"),
                            ("model", "Model"),
                        ],
                        max_length=16,
                    ),
                ),
                ("account", models.CharField(blank=True, help_text="Empty for a URI, like the Region.", max_length=64)),
                ("region", models.CharField(blank=True, max_length=64)),
                ("name", models.CharField(db_index=True, max_length=1100)),
                ("database", models.CharField(blank=True, max_length=255)),
                (
                    "location",
                    models.CharField(
                        blank=True, db_index=True, help_text="S3 prefix, or an asset's URL.", max_length=1100
                    ),
                ),
                ("partition_keys", models.JSONField(blank=True, default=list)),
                ("parameters", models.JSONField(blank=True, default=dict)),
                ("catalogued", models.BooleanField(default=False, help_text="Whether the catalog has ever listed it.")),
                (
                    "missing_at",
                    models.DateTimeField(blank=True, help_text="Since when it is dropped or hidden.", null=True),
                ),
                ("purpose", models.TextField(blank=True)),
                ("owner", models.CharField(blank=True, max_length=255)),
                (
                    "merged_into",
                    models.ForeignKey(
                        blank=True,
                        help_text="Where its merges end today.",
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="aliases",
                        to="lineage.dataset",
                    ),
                ),
                (
                    "job",
                    models.ForeignKey(
                        blank=True,
                        help_text="Of a placeholder or an asset.",
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="lineage.job",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Drift",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("column", models.CharField(blank=True, max_length=255)),
                (
                    "change",
                    models.CharField(
                        choices=[("dropped", "Dropped"), ("retyped", "Retyped"), ("unlisted", "Unlisted")],
                        max_length=16,
                    ),
                ),
                ("old_type", models.TextField(blank=True)),
                ("new_type", models.TextField(blank=True)),
                ("noticed_at", models.DateTimeField()),
                (
                    "ended_at",
                    models.DateTimeField(blank=True, help_text="When it was put back or acknowledged.", null=True),
                ),
                ("acknowledged_by", models.CharField(blank=True, max_length=255)),
                (
                    "dataset",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="drifts", to="lineage.dataset"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="File",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("uri", models.TextField()),
                (
                    "borrowed",
                    models.BooleanField(default=False, help_text="Another job's file, which the evidence cites."),
                ),
                (
                    "analysis",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="files", to="lineage.analysis"
                    ),
                ),
                (
                    "artefact",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="files", to="lineage.artefact"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Gap",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "reporters",
                    models.JSONField(default=list, help_text="Origin and key of each reporter that still reports it."),
                ),
                ("target_column", models.CharField(blank=True, max_length=255)),
                (
                    "cause",
                    models.CharField(
                        choices=[
                            ("schema", "schema"),
                            ("runtime", "runtime"),
                            ("code", "code"),
                            ("unavailable", "unavailable"),
                            ("unreadable", "unreadable"),
                            ("limit", "limit"),
                        ],
                        max_length=16,
                    ),
                ),
                ("reason", models.TextField()),
                ("evidence", models.JSONField(default=list)),
                (
                    "sources",
                    models.JSONField(default=list, help_text="What goes into it, as ends in the report's shape."),
                ),
                ("opened_at", models.DateTimeField()),
                (
                    "closed_at",
                    models.DateTimeField(blank=True, help_text="Since when a published edge answers it.", null=True),
                ),
                (
                    "ended_at",
                    models.DateTimeField(blank=True, help_text="Since when no analysis reports it.", null=True),
                ),
                (
                    "analysis",
                    models.ForeignKey(
                        help_text="The last to report it.",
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="gaps",
                        to="lineage.analysis",
                    ),
                ),
                (
                    "target",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="gaps",
                        to="lineage.dataset",
                    ),
                ),
                (
                    "job",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="gaps", to="lineage.job"
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="analysis",
            name="job",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="analyses", to="lineage.job"
            ),
        ),
        migrations.CreateModel(
            name="Access",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "origin",
                    models.CharField(
                        choices=[
                            ("static", "Static"),
                            ("manual", "Manual"),
                            ("runtime", "Runtime"),
                            ("model", "Model"),
                        ],
                        max_length=16,
                    ),
                ),
                ("key", models.CharField(blank=True, max_length=255)),
                ("writes", models.BooleanField()),
                ("current", models.BooleanField(default=True)),
                (
                    "columns",
                    models.JSONField(
                        default=list, help_text="Of a write: each name, with its type where that is known."
                    ),
                ),
                ("complete", models.BooleanField(default=False, help_text="Whether these are all the columns.")),
                ("evidence", models.JSONField(default=list)),
                (
                    "dataset",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="accesses", to="lineage.dataset"
                    ),
                ),
                (
                    "job",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="accesses", to="lineage.job"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Merge",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("reason", models.TextField()),
                ("author", models.CharField(blank=True, help_text="Empty where a scan found it.", max_length=255)),
                ("since", models.DateTimeField()),
                ("until", models.DateTimeField(blank=True, null=True)),
                (
                    "undone_by",
                    models.CharField(blank=True, help_text="No scan repeats what a person has undone.", max_length=255),
                ),
                (
                    "alias",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="merges", to="lineage.dataset"
                    ),
                ),
                (
                    "into",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="lineage.dataset"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Outbox",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("created_at", models.DateTimeField()),
                (
                    "publication",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="lineage.publication",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Relationship",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("source_column", models.CharField(blank=True, max_length=255)),
                ("target_column", models.CharField(blank=True, max_length=255)),
                (
                    "category",
                    models.CharField(
                        choices=[
                            ("table", "Table"),
                            ("value", "Value"),
                            ("join", "Join"),
                            ("filter", "Filter"),
                            ("group", "Group"),
                        ],
                        max_length=8,
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("table", "table"),
                            ("direct", "direct"),
                            ("rename", "rename"),
                            ("cast", "cast"),
                            ("calculation", "calculation"),
                            ("aggregation", "aggregation"),
                            ("join", "join"),
                            ("filter", "filter"),
                            ("group", "group"),
                        ],
                        max_length=16,
                    ),
                ),
                (
                    "origin",
                    models.CharField(
                        choices=[
                            ("static", "Static"),
                            ("manual", "Manual"),
                            ("runtime", "Runtime"),
                            ("model", "Model"),
                        ],
                        max_length=16,
                    ),
                ),
                ("confidence", models.FloatField()),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("pending", "Pending"),
                            ("confirmed", "Confirmed"),
                            ("rejected", "Rejected"),
                            ("retired", "Retired"),
                        ],
                        default="pending",
                        max_length=16,
                    ),
                ),
                (
                    "unseen",
                    models.BooleanField(default=False, help_text="Kept, though the latest analysis could not see it."),
                ),
                ("created_at", models.DateTimeField()),
                ("changed_at", models.DateTimeField(help_text="When its revision or its status last changed.")),
                ("purpose", models.TextField(blank=True)),
                ("owner", models.CharField(blank=True, max_length=255)),
                (
                    "job",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="relationships",
                        to="lineage.job",
                    ),
                ),
                (
                    "source",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="outgoing",
                        to="lineage.dataset",
                    ),
                ),
                (
                    "target",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="incoming",
                        to="lineage.dataset",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="publication",
            name="relationship",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="publications", to="lineage.relationship"
            ),
        ),
        migrations.CreateModel(
            name="Claim",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "origin",
                    models.CharField(
                        choices=[
                            ("static", "Static"),
                            ("manual", "Manual"),
                            ("runtime", "Runtime"),
                            ("model", "Model"),
                        ],
                        max_length=16,
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("table", "table"),
                            ("direct", "direct"),
                            ("rename", "rename"),
                            ("cast", "cast"),
                            ("calculation", "calculation"),
                            ("aggregation", "aggregation"),
                            ("join", "join"),
                            ("filter", "filter"),
                            ("group", "group"),
                        ],
                        max_length=16,
                    ),
                ),
                ("confidence", models.FloatField()),
                ("reasons", models.JSONField(default=list)),
                ("transformation", models.TextField(blank=True)),
                ("evidence", models.JSONField(default=list)),
                ("key", models.CharField(blank=True, max_length=255)),
                ("fingerprint", models.CharField(max_length=32)),
                ("seen_at", models.DateTimeField()),
                ("unseen", models.BooleanField(default=False)),
                (
                    "analysis",
                    models.ForeignKey(
                        db_index=False,
                        help_text="It has the cited files.",
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="lineage.analysis",
                    ),
                ),
                (
                    "closes",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="claims",
                        to="lineage.gap",
                    ),
                ),
                (
                    "relationship",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="claims",
                        to="lineage.relationship",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Revision",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "origin",
                    models.CharField(
                        choices=[
                            ("static", "Static"),
                            ("manual", "Manual"),
                            ("runtime", "Runtime"),
                            ("model", "Model"),
                        ],
                        max_length=16,
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("table", "table"),
                            ("direct", "direct"),
                            ("rename", "rename"),
                            ("cast", "cast"),
                            ("calculation", "calculation"),
                            ("aggregation", "aggregation"),
                            ("join", "join"),
                            ("filter", "filter"),
                            ("group", "group"),
                        ],
                        max_length=16,
                    ),
                ),
                ("confidence", models.FloatField()),
                ("reasons", models.JSONField(default=list)),
                ("transformation", models.TextField(blank=True)),
                ("evidence", models.JSONField(default=list)),
                (
                    "fingerprints",
                    models.JSONField(help_text="One for each way in which the job's argument sets compute it."),
                ),
                (
                    "verdict",
                    models.CharField(
                        choices=[("pending", "Pending"), ("confirmed", "Confirmed"), ("rejected", "Rejected")],
                        default="pending",
                        max_length=16,
                    ),
                ),
                ("created_at", models.DateTimeField()),
                (
                    "analysis",
                    models.ForeignKey(
                        db_index=False,
                        help_text="It has the cited files.",
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="lineage.analysis",
                    ),
                ),
                (
                    "relationship",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="revisions", to="lineage.relationship"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.AddField(
            model_name="relationship",
            name="prior",
            field=models.ForeignKey(
                blank=True,
                db_constraint=False,
                db_index=False,
                help_text="What was published when this revision came. It stays so while this one is pending.",
                null=True,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="lineage.revision",
            ),
        ),
        migrations.AddField(
            model_name="relationship",
            name="revision",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="lineage.revision",
            ),
        ),
        migrations.AddField(
            model_name="publication",
            name="revision",
            field=models.ForeignKey(
                db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="lineage.revision"
            ),
        ),
        migrations.CreateModel(
            name="ScanLine",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("at", models.DateTimeField(auto_now_add=True)),
                (
                    "level",
                    models.CharField(
                        choices=[("info", "Info"), ("warning", "Warning"), ("error", "Error")],
                        default="info",
                        max_length=8,
                    ),
                ),
                ("text", models.TextField()),
                (
                    "job",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="lineage.job",
                    ),
                ),
                (
                    "scan",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="lines", to="lineage.scan"
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="ScanStep",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "kind",
                    models.CharField(
                        choices=[("discover", "Discover"), ("job", "Job"), ("settle", "Settle")], max_length=16
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("waiting", "Waiting"),
                            ("held", "Held"),
                            ("analysed", "Analysed"),
                            ("unchanged", "Unchanged"),
                            ("failed", "Failed"),
                        ],
                        default="waiting",
                        max_length=16,
                    ),
                ),
                (
                    "round",
                    models.IntegerField(
                        default=0, help_text="How often a newly learned schema has sent it round again."
                    ),
                ),
                ("holder", models.CharField(blank=True, max_length=32)),
                ("held_until", models.DateTimeField(null=True)),
                ("crashes", models.IntegerField(default=0, help_text="How often its lease ran out.")),
                (
                    "job",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="lineage.job",
                    ),
                ),
                (
                    "scan",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="steps",
                        to="lineage.scan",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Source",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(blank=True, help_text="What people call the account.", max_length=100)),
                (
                    "account",
                    models.CharField(
                        max_length=12,
                        validators=[
                            django.core.validators.RegexValidator(
                                "\\A(?:\\d{12})\\Z", "An AWS account id has 12 digits.", flags=re.RegexFlag["ASCII"]
                            )
                        ],
                    ),
                ),
                (
                    "region",
                    models.CharField(
                        max_length=32,
                        validators=[
                            django.core.validators.RegexValidator(
                                "\\A(?:[a-z]{2,4}(-[a-z]+)+-\\d+)\\Z",
                                "A Region is written as in eu-west-1.",
                                flags=re.RegexFlag["ASCII"],
                            )
                        ],
                    ),
                ),
                (
                    "role_arn",
                    models.CharField(
                        blank=True,
                        help_text="Empty for the appliance's own credentials.",
                        max_length=640,
                        validators=[
                            django.core.validators.RegexValidator(
                                "\\A(?:arn:aws[a-z-]*:iam::\\d{12}:role/[\\w+=,.@/-]+)\\Z",
                                "A role is written as in arn:aws:iam::123456789012:role/headwater.",
                                flags=re.RegexFlag["ASCII"],
                            )
                        ],
                    ),
                ),
                (
                    "external_id",
                    models.CharField(
                        blank=True,
                        default=lineage.models.scans.new_external_id,
                        max_length=1224,
                        validators=[
                            django.core.validators.RegexValidator(
                                "\\A(?:[\\w+=,.@:/-]{2,})\\Z",
                                "An ExternalId has two or more letters, digits or +=,.@:/-_",
                                flags=re.RegexFlag["ASCII"],
                            )
                        ],
                    ),
                ),
                (
                    "locations",
                    models.JSONField(
                        blank=True,
                        default=list,
                        help_text="The S3 folders of code, for the policy.",
                        validators=[lineage.models.scans.s3_folders],
                    ),
                ),
                (
                    "kms_keys",
                    models.JSONField(
                        blank=True,
                        default=list,
                        help_text="Of the code or the catalog, for the policy.",
                        validators=[lineage.models.scans.kms_keys],
                    ),
                ),
                (
                    "include",
                    models.JSONField(
                        blank=True,
                        default=list,
                        help_text="Jobs to analyse: orders_* or tag:team=finance.",
                        validators=[lineage.models.scans.rules],
                    ),
                ),
                (
                    "exclude",
                    models.JSONField(
                        blank=True,
                        default=list,
                        help_text="Wins over what is included.",
                        validators=[lineage.models.scans.rules],
                    ),
                ),
                ("views", models.BooleanField(default=True, help_text="Whether to analyse the catalog's views.")),
                (
                    "every_hours",
                    models.PositiveIntegerField(
                        blank=True,
                        help_text="The time between scans. Empty for none but those asked for.",
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(8784),
                        ],
                    ),
                ),
                (
                    "connections",
                    models.JSONField(default=dict, editable=False, help_text="Each one's URL, redacted, as last seen."),
                ),
                (
                    "refusals",
                    models.JSONField(default=dict, editable=False, help_text="Listings that the last scan was denied."),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        fields=("account", "region"),
                        name="one_source",
                        violation_error_message="This account and Region are already set up.",
                    )
                ],
            },
        ),
        migrations.AddField(
            model_name="scan",
            name="source",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="scans", to="lineage.source"
            ),
        ),
        migrations.CreateModel(
            name="Listing",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("database", models.CharField(max_length=255)),
                ("tables", models.JSONField(default=dict, help_text="By name, with those that are no longer listed.")),
                (
                    "locations",
                    models.JSONField(
                        default=dict, help_text="By table, with whether it is dropped: an index to `tables`."
                    ),
                ),
                ("target", models.JSONField(help_text="Of a resource link.", null=True)),
                ("refusal", models.TextField(blank=True, help_text="Why the last scan could not list it.")),
                (
                    "source",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="listings",
                        to="lineage.source",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="job",
            name="source",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="jobs",
                to="lineage.source",
            ),
        ),
        migrations.CreateModel(
            name="Tag",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=64)),
                ("column", models.CharField(max_length=255)),
                ("author", models.CharField(max_length=255)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "dataset",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="tags", to="lineage.dataset"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="TagStop",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=64)),
                ("reason", models.TextField()),
                ("author", models.CharField(max_length=255)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "relationship",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="stops", to="lineage.relationship"
                    ),
                ),
                (
                    "revision",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="lineage.revision"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Trigger",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=255)),
                ("workflow", models.CharField(blank=True, max_length=255)),
                ("type", models.CharField(max_length=32)),
                ("state", models.CharField(blank=True, max_length=32)),
                ("schedule", models.TextField(blank=True)),
                (
                    "after",
                    models.JSONField(
                        default=list, help_text="Kind, name and state of each job or crawler that it waits for."
                    ),
                ),
                (
                    "starts",
                    models.JSONField(
                        default=list, help_text="Kind, name and redacted arguments of each that it starts."
                    ),
                ),
                (
                    "source",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="triggers",
                        to="lineage.source",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Column",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(db_index=True, max_length=255)),
                ("type", models.TextField(blank=True)),
                ("position", models.IntegerField(blank=True, help_text="Null unless the catalog lists it.", null=True)),
                (
                    "dataset",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="columns",
                        to="lineage.dataset",
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("dataset", "name"), name="one_column")],
            },
        ),
        migrations.CreateModel(
            name="Inquiry",
            fields=[
                (
                    "gap",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="inquiry",
                        serialize=False,
                        to="lineage.gap",
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("waiting", "Waiting"),
                            ("answered", "Answered"),
                            ("skipped", "Skipped"),
                            ("failed", "Failed"),
                        ],
                        default="waiting",
                        max_length=16,
                    ),
                ),
                (
                    "due_at",
                    models.DateTimeField(help_text="Until then a worker holds it, or it rests after a failure."),
                ),
                ("attempts", models.IntegerField(default=0)),
                ("model", models.CharField(blank=True, max_length=255)),
                ("proposed", models.IntegerField(default=0)),
                (
                    "dropped",
                    models.JSONField(default=dict, help_text="How many of the model's statements failed each check."),
                ),
                ("note", models.TextField(blank=True)),
                (
                    "analysis",
                    models.ForeignKey(
                        help_text="Whose code it is about.",
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="lineage.analysis",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="GlueRun",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("run_id", models.CharField(max_length=255)),
                (
                    "key",
                    models.CharField(
                        blank=True, help_text="Of its argument set, as on analyses and claims.", max_length=255
                    ),
                ),
                ("arguments", models.JSONField(default=dict, help_text="Those given to the run, redacted.")),
                ("trigger", models.CharField(blank=True, max_length=255)),
                ("state", models.CharField(max_length=32)),
                ("started_at", models.DateTimeField()),
                ("ended_at", models.DateTimeField(null=True)),
                (
                    "job",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="glue_runs",
                        to="lineage.job",
                    ),
                ),
            ],
            options={
                "ordering": ["-started_at", "-pk"],
                "constraints": [models.UniqueConstraint(fields=("job", "run_id"), name="one_glue_run")],
            },
        ),
        migrations.AddIndex(
            model_name="gap",
            index=models.Index(
                condition=models.Q(("closed_at", None), ("ended_at", None)), fields=["job"], name="open_gaps"
            ),
        ),
        migrations.AddIndex(
            model_name="dataset",
            index=models.Index(fields=["account", "region", "database"], name="dataset_by_database"),
        ),
        migrations.AddConstraint(
            model_name="analysis",
            constraint=models.UniqueConstraint(
                condition=models.Q(("current", True)), fields=("job", "origin", "key"), name="one_current_analysis"
            ),
        ),
        migrations.AddConstraint(
            model_name="access",
            constraint=models.UniqueConstraint(fields=("job", "origin", "key", "dataset", "writes"), name="one_access"),
        ),
        migrations.AddConstraint(
            model_name="merge",
            constraint=models.UniqueConstraint(
                condition=models.Q(("until", None)), fields=("alias",), name="one_open_merge"
            ),
        ),
        migrations.AddConstraint(
            model_name="claim",
            constraint=models.UniqueConstraint(fields=("relationship", "origin", "key"), name="one_claim"),
        ),
        migrations.AddIndex(
            model_name="relationship",
            index=models.Index(fields=["source", "source_column"], name="relationship_by_source"),
        ),
        migrations.AddIndex(
            model_name="relationship",
            index=models.Index(fields=["target", "target_column"], name="relationship_by_target"),
        ),
        migrations.AddIndex(
            model_name="relationship",
            index=models.Index(fields=["status", "job"], name="relationship_by_status"),
        ),
        migrations.AddConstraint(
            model_name="relationship",
            constraint=models.UniqueConstraint(
                fields=("job", "target", "target_column", "source", "source_column", "category"),
                name="one_relationship",
            ),
        ),
        migrations.AddIndex(
            model_name="publication",
            index=models.Index(
                condition=models.Q(("until__isnull", False)), fields=["until"], name="publication_by_end"
            ),
        ),
        migrations.AddConstraint(
            model_name="publication",
            constraint=models.UniqueConstraint(
                condition=models.Q(("until", None)), fields=("relationship",), name="published_once"
            ),
        ),
        migrations.AddIndex(
            model_name="scanstep",
            index=models.Index(fields=["scan", "state", "id"], name="step_by_state"),
        ),
        migrations.AddConstraint(
            model_name="scan",
            constraint=models.UniqueConstraint(
                condition=models.Q(("ended_at", None)), fields=("source",), name="one_active_scan"
            ),
        ),
        migrations.AddConstraint(
            model_name="listing",
            constraint=models.UniqueConstraint(fields=("source", "database"), name="one_listing"),
        ),
        migrations.AddConstraint(
            model_name="job",
            constraint=models.UniqueConstraint(fields=("account", "region", "kind", "name"), name="one_job"),
        ),
        migrations.AddConstraint(
            model_name="tag",
            constraint=models.UniqueConstraint(fields=("name", "dataset", "column"), name="one_tag"),
        ),
        migrations.AddConstraint(
            model_name="tagstop",
            constraint=models.UniqueConstraint(fields=("name", "revision"), name="one_stop"),
        ),
        migrations.AddConstraint(
            model_name="trigger",
            constraint=models.UniqueConstraint(fields=("source", "name"), name="one_trigger"),
        ),
    ]
