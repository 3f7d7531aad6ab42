"""Gives each event the stream by which readers share the work, and its size."""

import json
from typing import Any

from django.db import migrations, models


def assign_streams(apps: Any, schema_editor: Any) -> None:
    """An event that is still to be read must stay in order with the later events of its job."""
    from lineage.ingest.events.inbox import stream_of

    events = apps.get_model("lineage", "Event").objects
    for pk in list(events.exclude(state="done").values_list("pk", flat=True)):
        kind, body, sender = events.values_list("kind", "body", "sender").get(pk=pk)
        events.filter(pk=pk).update(stream=stream_of(kind, json.loads(body), sender), size=len(body))


class Migration(migrations.Migration):
    dependencies = [
        ("lineage", "0020_gap_answered_by"),
    ]

    operations = [
        migrations.AddField(model_name="event", name="stream", field=models.IntegerField(db_default=0)),
        migrations.AddField(model_name="event", name="size", field=models.IntegerField(db_default=0)),
        migrations.AddIndex(
            model_name="event",
            index=models.Index(
                condition=models.Q(("state", "done"), _negated=True),
                fields=["state", "sender", "id", "stream", "due_at"],
                name="unfinished_events_by_sender",
            ),
        ),
        migrations.RunPython(assign_streams, migrations.RunPython.noop),
    ]
