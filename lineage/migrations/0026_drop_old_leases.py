import django.db.models.functions.datetime
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("lineage", "0025_tasks"),
    ]

    operations = [
        migrations.RemoveField(
            model_name="modelrequest",
            name="due_at",
        ),
        migrations.RemoveField(
            model_name="propagation",
            name="beat_at",
        ),
        migrations.RemoveField(
            model_name="receiver",
            name="failures",
        ),
        migrations.RemoveField(
            model_name="receiver",
            name="held_until",
        ),
        migrations.RemoveField(
            model_name="scanstep",
            name="crashes",
        ),
        migrations.RemoveField(
            model_name="scanstep",
            name="held_until",
        ),
        migrations.RemoveField(
            model_name="scanstep",
            name="holder",
        ),
        migrations.RemoveField(
            model_name="splinepull",
            name="held_until",
        ),
        migrations.AddField(
            model_name="event",
            name="delays",
            field=models.IntegerField(
                db_default=0, help_text="How often it was put off because it needs another event."
            ),
        ),
        migrations.AlterField(
            model_name="event",
            name="attempts",
            field=models.IntegerField(default=0, help_text="How often a worker has begun to read it."),
        ),
        migrations.AlterField(
            model_name="event",
            name="due_at",
            field=models.DateTimeField(
                db_default=django.db.models.functions.datetime.Now(), help_text="It is not read before this."
            ),
        ),
        migrations.AlterField(
            model_name="scan",
            name="created_at",
            field=models.DateTimeField(db_default=django.db.models.functions.datetime.Now()),
        ),
        migrations.AlterField(
            model_name="scanstep",
            name="round",
            field=models.IntegerField(default=0, help_text="How often it was repeated because a schema became known."),
        ),
        migrations.AlterField(
            model_name="scanstep",
            name="state",
            field=models.CharField(
                choices=[
                    ("waiting", "Waiting"),
                    ("analysed", "Analysed"),
                    ("unchanged", "Unchanged"),
                    ("failed", "Failed"),
                ],
                default="waiting",
                max_length=16,
            ),
        ),
    ]
