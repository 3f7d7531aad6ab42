"""Counts, for each job, the edges whose code changed after they were rejected."""

from collections import Counter
from typing import Any

from django.db import migrations, models


def count_edges(apps: Any, editor: Any) -> None:
    rejected = apps.get_model("lineage", "Revision").objects.filter(
        verdict="rejected", relationship__status="pending", relationship__prior=None
    )
    counts = Counter(job for job, _ in set(rejected.values_list("relationship__job", "relationship")))
    for job, count in counts.items():
        apps.get_model("lineage", "EdgeSummary").objects.filter(job=job, status="pending").update(was_rejected=count)


class Migration(migrations.Migration):
    dependencies = [("lineage", "0018_refusals")]

    operations = [
        migrations.AddField("edgesummary", "was_rejected", models.IntegerField(db_default=0)),
        migrations.RunPython(count_edges, migrations.RunPython.noop),
    ]
