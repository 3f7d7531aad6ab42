from datetime import timedelta
from functools import cache
from types import SimpleNamespace

from django.utils import timezone

from lineage import store
from lineage.models import IcebergTable, Pin, Run, RunStep, Snapshot, Transfer
from tests.review.routes import READERS, STEWARDS, route
from tests.review.sample_account import CODE, MARKUP
from tests.review.users import BANK


@cache
def history(world):
    """Runs and snapshots of the world's dataset, more of them in a wider world, and a model that pins them."""
    now, job, table = timezone.now(), world.job, world.dataset
    model, _ = store.save_asset(
        "model", f"{MARKUP}{job.pk}", account=BANK, region=job.region, consumes=[], author="steward"
    )
    for at in range(job.relationships.count()):
        when = {"state": "SUCCEEDED", "started_at": now + timedelta(seconds=at)}
        run = Run.objects.create(job=job, run_id=f"{MARKUP}/{at}", arguments={MARKUP: MARKUP}, scanned=False, **when)
        step = RunStep.objects.create(
            run=run, key=f"{job.pk}/{at}", producer=MARKUP, name=MARKUP, error=CODE + MARKUP, observation={}, **when
        )
        for writes in (False, True):
            Transfer.objects.create(
                step=step, dataset=table, writes=writes, at=now, operation=MARKUP, partitions=[MARKUP]
            )
        chain = {"snapshot_id": str(at + 1), "parent_id": str(at or ""), "committed_at": now}
        snapshot = Snapshot.objects.create(
            dataset=table, operation="append", summary={MARKUP: MARKUP}, run=run, **chain
        )
        pin = Pin.objects.create(model=model, snapshot=snapshot, version=MARKUP, author=MARKUP)
    IcebergTable.objects.create(dataset=table, current_snapshot_id=snapshot.snapshot_id, read_at=now, error=MARKUP)
    return SimpleNamespace(run=run, model=model, pin=pin)


def run(world):
    return [history(world).run.pk]


def pin(world):
    return {"model_id": history(world).model.pk, "dataset": str(world.dataset.pk), "snapshot_id": "1"}


ROUTES = [
    route("runs", GET=READERS),
    route("run", run, GET=READERS),
    route("snapshots", "dataset", GET=READERS),
    route("api-runs", GET=READERS),
    route("api-run", run, GET=READERS),
    route("api-dataset-state", "dataset", GET=READERS),
    route("api-snapshots", GET=READERS),
    route("api-pins", GET=READERS, POST=STEWARDS, body=pin),
    route("api-pin", lambda world: [history(world).pin.pk], DELETE=STEWARDS),
]
