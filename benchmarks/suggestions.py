"""Suggesting tags on SQLite: `python -m benchmarks.suggestions [TABLES]`.

Tables have 30 columns, of which 3 are personal. They stand in four layers, each of which copies the one before it.
"""

import os
import resource
import sys
import tempfile
import time
from contextlib import contextmanager

from appliance.store import open_store

PERSONAL = ("customer_email", "lastname", "date_of_birth")
LAYERS = 4


def build(tables):
    from django.db import transaction
    from django.db.models import F, Value
    from django.db.models.functions import Now

    from lineage.models import Column, Dataset, Job, Relationship
    from lineage.models.base import insert_from

    def names(table):
        word = "".join(chr(ord("a") + int(digit)) for digit in str(table % layer))
        return [*PERSONAL, *(f"order_{word}_amount_{number}" for number in range(27))]

    layer, place = tables // LAYERS, {"account": "111111111111", "region": "eu-west-1"}
    with transaction.atomic():
        job = Job.objects.create(name="copy", **place)
        Dataset.objects.bulk_create(
            Dataset(pk=n, key=n, kind="table", name=f"db.t{n}", catalogued=True, **place) for n in range(1, tables + 1)
        )
        for n in range(1, tables + 1):
            Column.objects.bulk_create(Column(dataset_id=n, name=name, type="string", position=0) for name in names(n))
        fixed = {"job_id": job.pk, "category": "value", "kind": "direct", "origin": "static", "confidence": 1.0}
        fixed |= {"status": "pending", "unseen": False, "purpose": "", "owner": ""}
        insert_from(
            Relationship,
            Column.objects.filter(dataset__lte=tables - layer),
            **{"source_id": F("dataset"), "target_id": F("dataset") + layer, "created_at": Now(), "changed_at": Now()},
            **{"source_column": F("name"), "target_column": F("name")},
            **{name: Value(value) for name, value in fixed.items()},
        )
    return Column.objects.count(), Relationship.objects.count()


@contextmanager
def timed(what):
    started = time.process_time()
    yield
    print(f"{what}: {time.process_time() - started:.2f} s of CPU")


def main(tables):
    with tempfile.TemporaryDirectory() as folder:
        os.environ["HEADWATER_HOME"] = folder
        with open_store():
            from lineage.models import TagSuggestion
            from lineage.suggested_tags import background, reviewing

            print("{:,} columns, {:,} edges".format(*build(tables)))
            with timed("suggesting"):
                background.refresh_if_due()
            with timed("finding that nothing has changed"):
                background.refresh_if_due()
            with timed(f"accepting {TagSuggestion.objects.count():,}"):
                reviewing.decide(list(TagSuggestion.objects.all()), "accepted", "steward")
            print(f"peak: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10} MiB")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 10_000)
