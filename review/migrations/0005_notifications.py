import uuid

import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import review.models.notifications


class Migration(migrations.Migration):
    dependencies = [
        ("lineage", "0017_owners_and_drift"),
        ("review", "0004_people_as_owners"),
    ]

    operations = [
        migrations.CreateModel(
            name="Channel",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=100, unique=True)),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("email", "Email"),
                            ("slack", "Slack"),
                            ("teams", "Teams"),
                            ("webhook", "Webhook"),
                            ("sns", "SNS"),
                        ],
                        max_length=8,
                    ),
                ),
                ("accounts", models.JSONField(blank=True, null=True)),
                ("paused", models.BooleanField(default=False)),
                ("url_variable", models.CharField(blank=True, max_length=100)),
                ("key_variable", models.CharField(blank=True, max_length=100)),
                ("topic_arn", models.CharField(blank=True, max_length=400)),
                ("host", models.CharField(blank=True, max_length=253)),
                ("port", models.PositiveIntegerField(default=587)),
                (
                    "tls",
                    models.CharField(
                        choices=[("starttls", "STARTTLS"), ("implicit", "TLS from the start")],
                        default="starttls",
                        max_length=8,
                    ),
                ),
                ("username", models.CharField(blank=True, max_length=254)),
                ("password_variable", models.CharField(blank=True, max_length=100)),
                ("sender", models.CharField(blank=True, max_length=254)),
                ("every_owner", models.BooleanField(default=False)),
                ("sent_at", models.DateTimeField(null=True)),
                ("error", models.TextField(blank=True)),
            ],
        ),
        migrations.CreateModel(
            name="Watch",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("since", models.DateTimeField(default=django.utils.timezone.now)),
                ("lapsed_stops", models.JSONField(default=list)),
            ],
        ),
        migrations.CreateModel(
            name="Notice",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "topic",
                    models.CharField(
                        choices=[
                            ("drift", "Something upstream is removed or drifts"),
                            ("tags", "Tagged data reaches a new place"),
                            ("stops", "A tag stop lapses"),
                            ("scans", "A scan fails"),
                        ],
                        max_length=8,
                    ),
                ),
                ("at", models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
                ("tag", models.CharField(blank=True, max_length=64)),
                ("columns", models.JSONField(default=list)),
                (
                    "dataset",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="lineage.dataset"
                    ),
                ),
                (
                    "drift",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="notice",
                        to="lineage.drift",
                    ),
                ),
                (
                    "scan",
                    models.OneToOneField(
                        null=True, on_delete=django.db.models.deletion.CASCADE, related_name="notice", to="lineage.scan"
                    ),
                ),
                (
                    "stop",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="lineage.tagstop"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Subscription",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("topics", models.JSONField(default=review.models.notifications.all_topics)),
                ("with_teams", models.BooleanField(default=True)),
                ("every_minutes", models.PositiveIntegerField(default=60)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("digest_at", models.DateTimeField(null=True)),
                (
                    "channel",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="subscriptions",
                        to="review.channel",
                    ),
                ),
                (
                    "owner",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="subscriptions",
                        to="lineage.owner",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Message",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.UUIDField(default=uuid.uuid4)),
                ("is_test", models.BooleanField(default=False)),
                ("recipient", models.CharField(max_length=255)),
                ("address", models.CharField(blank=True, max_length=254)),
                ("accounts", models.JSONField(null=True)),
                ("subject", models.TextField(blank=True)),
                ("text", models.TextField(blank=True)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("waiting", "Waiting"),
                            ("sent", "Sent"),
                            ("withheld", "Withheld"),
                            ("failed", "Failed"),
                        ],
                        default="waiting",
                        max_length=8,
                    ),
                ),
                ("created_at", models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
                ("due_at", models.DateTimeField()),
                ("sent_at", models.DateTimeField(null=True)),
                ("failures", models.IntegerField(default=0)),
                ("error", models.TextField(blank=True)),
                (
                    "channel",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="messages", to="review.channel"
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "subscription",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="messages",
                        to="review.subscription",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Entry",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("datasets", models.JSONField(default=list)),
                ("jobs", models.JSONField(default=list)),
                (
                    "message",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="entries",
                        to="review.message",
                    ),
                ),
                (
                    "notice",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="entries", to="review.notice"
                    ),
                ),
                (
                    "subscription",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="entries",
                        to="review.subscription",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="WatchedTag",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=64, unique=True)),
                ("propagation", models.BigIntegerField(default=0, null=True)),
                (
                    "watch",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="tags", to="review.watch"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="TaggedPlace",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("column", models.CharField(max_length=255)),
                (
                    "dataset",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="lineage.dataset",
                    ),
                ),
                (
                    "tag",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="places",
                        to="review.watchedtag",
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="subscription",
            constraint=models.UniqueConstraint(fields=("channel", "owner"), name="one_subscription"),
        ),
        migrations.AddConstraint(
            model_name="subscription",
            constraint=models.UniqueConstraint(
                condition=models.Q(("owner", None)), fields=("channel",), name="one_subscription_to_all"
            ),
        ),
        migrations.AddIndex(
            model_name="message",
            index=models.Index(
                condition=models.Q(("state", "waiting")), fields=["channel", "due_at"], name="waiting_messages"
            ),
        ),
        migrations.AddConstraint(
            model_name="taggedplace",
            constraint=models.UniqueConstraint(fields=("tag", "dataset", "column"), name="one_tagged_place"),
        ),
    ]
