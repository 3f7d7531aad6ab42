"""Makes each user a person who can own things."""

from typing import Any

from django.db import migrations


def add_people(apps: Any, editor: Any) -> None:
    owner, names = apps.get_model("lineage", "Owner"), apps.get_model("review", "User").objects.order_by("pk")
    owner.objects.bulk_create(owner(kind="person", name=name) for name in names.values_list("username", flat=True))


class Migration(migrations.Migration):
    dependencies = [("lineage", "0017_owners_and_drift"), ("review", "0003_fill_new_tables")]

    operations = [migrations.RunPython(add_people)]
