import hashlib
import json
from typing import Any

from django.db import migrations


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]


def add_scopes(apps: Any, _: Any) -> None:
    steps = apps.get_model("lineage", "Step").objects
    limited = steps.filter(observation__scope__0__isnull=False).order_by("pk")
    after = 0
    while rows := list(limited.filter(pk__gt=after).values_list("pk", "key", "group", "observation__scope")[:2000]):
        for after, key, group, scope in rows:
            steps.filter(pk=after).update(key=digest(key, scope), group=digest(group, scope))


class Migration(migrations.Migration):
    dependencies = [("lineage", "0015_absent_columns")]

    operations = [migrations.RunPython(add_scopes, migrations.RunPython.noop)]
