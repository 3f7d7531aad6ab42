"""Finds which run produced a dataset's current state, from its Iceberg snapshots or else from the reported writes.

It walks back to the last write that left no earlier rows.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from django.db.models import Exists, OuterRef, Q

from lineage.models import Access, Accounts, Dataset, IcebergTable, Job, Origin, Run, Snapshot, Transfer
from lineage.models.runtime import sent_for
from lineage.models.statements import compiled
from lineage.store.identity import node_id

MAX_WRITES_READ = 200
MAX_WRITES_LISTED = 20
_EMPTYING = ("overwrite", "create", "truncate", "drop")  # no earlier row is left after these
_NO_ROWS = ("alter", "rename")
_EFFECT_PHRASES = {
    "append": "appended to it",
    "overwrite": "overwrote it",
    "overwrite_part": "overwrote it, or a part of it",
    "change": "changed a part of it",
    "delete": "deleted rows from it",
    "create": "created it",
    "truncate": "emptied it",
    "drop": "dropped it",
}


@dataclass(frozen=True, slots=True)
class Write:
    at: datetime
    effect: str
    """A key of `_EFFECT_PHRASES`, or `unknown`."""
    whole: bool
    """Whether it left nothing of earlier writes."""
    rows: int | None = None
    run: Run | None = None
    hidden: bool = False
    """Its run is outside the caller's accounts."""
    snapshot_id: str = ""


@dataclass(slots=True)
class DatasetState:
    basis: str = "none"
    """`snapshots`, `events` or `none`."""
    writes: list[Write] = field(default_factory=list)
    """The writes whose rows the dataset may still hold, newest first."""
    notes: list[str] = field(default_factory=list)
    """Sentences on what could make the answer wrong, and on later events that do not change it."""
    may_have_partitions: bool = False

    @property
    def run(self) -> Run | None:
        return self.writes[0].run if self.writes else None

    @property
    def complete(self) -> bool:
        return bool(self.writes) and self.writes[-1].whole

    @property
    def answer(self) -> str:
        if not self.writes:
            return "It is not known: no run has reported a write to it, and there is no snapshot to go by."
        last = self.writes[0]
        who = f"The run {last.run.run_id} of {last.run.job}" if last.run else "A writer that cannot be tied to a run"
        who = "A run outside your accounts" if last.hidden else who
        said = f"{who} {_EFFECT_PHRASES.get(last.effect, 'wrote to it')} {_when(last.at)}"
        said += "." if last.rows is None else f", writing {last.rows:,} row{'' if last.rows == 1 else 's'}."
        if last.whole and last.effect == "overwrite" and self.may_have_partitions:
            return f"{said} Nothing of earlier writes is left, unless it has partitions: no catalog lists it."
        if last.whole:
            return f"{said} Nothing of earlier writes is left."
        if not self.complete:
            return f"{said} It may also hold rows of earlier writes."
        earlier = len(self.writes) - 1
        return f"{said} It may also hold rows of the {'write' if earlier == 1 else f'{earlier} writes'} before that."


EFFECTS = [*_EFFECT_PHRASES, "unknown"]


def has_history(dataset: Dataset) -> bool:
    """Says whether any run or snapshot bears on it. One statement here spares most of a dozen where none does."""
    return bool(_names_with_history(node_id(dataset)))


@compiled
def _names_with_history(node: int) -> Iterable[int]:
    own = (Exists(model.objects.filter(dataset=OuterRef("pk"))) for model in (Transfer, Snapshot, IcebergTable))
    runs = Run.objects.filter(job__accesses__dataset=OuterRef("pk"), job__accesses__writes=True)
    return Dataset.objects.names_of(node).filter(Q(*own, Exists(runs), _connector=Q.OR)).values_list("pk", flat=True)


def state_of(dataset: Dataset, scope: Accounts) -> DatasetState:
    """`dataset` is a node, or the scope's own name for another account's table, whose snapshots are not shown."""
    if not has_history(dataset):
        return DatasetState()
    node = dataset.node
    transfers = (
        Transfer.objects.of(node).filter(sent_for(node.account, "step__"), writes=True).exclude(operation__in=_NO_ROWS)
    )
    transfers = transfers.select_related("dataset", "step__run__job").defer("step__observation")
    reported = list(transfers.written()[:MAX_WRITES_READ])
    table = IcebergTable.objects.filter(dataset=dataset).exclude(current_snapshot_id="").first()
    state = DatasetState()
    if table and table.read_at and not (reported and reported[0].at > table.read_at):
        _from_snapshots(state, table, scope)
    elif reported:
        state.basis, state.writes = "events", _since_last_overwrite(_reported(reported, node, scope))
        state.may_have_partitions = not node.catalogued
        if table:
            state.notes.append("The write was reported after the last scan of the table's snapshots.")
    if state.run and state.run.state not in (Run.State.SUCCEEDED, Run.State.RUNNING):
        state.notes.append(f"That write was completed, though the run ended as {state.run.state}.")
    if state.basis != "snapshots":
        since = {"at__gt": state.writes[0].at} if state.writes else {}
        unfinished = transfers.exclude(step__state=Run.State.SUCCEEDED).filter(**since).first()
        state.notes += [_unfinished(unfinished, node, scope)] if unfinished else []
        state.notes += _unreported_runs(node, state, scope)
    return state


def _from_snapshots(state: DatasetState, table: IcebergTable, scope: Accounts) -> None:
    assert table.read_at
    rows = Snapshot.objects.filter(dataset=table.dataset_id, aside=False).select_related("run__job")
    known = {one.snapshot_id: one for one in rows.order_by("-committed_at", "-pk")[:MAX_WRITES_READ]}
    chain, wanted = [], table.current_snapshot_id
    while snapshot := known.pop(wanted, None):
        chain.append(snapshot)
        wanted = snapshot.parent_id
    changes = [one for one in chain if one.operation != Snapshot.Operation.REPLACE]
    state.basis, state.writes = "snapshots", _since_last_overwrite(_committed(one, scope) for one in changes)
    if chain and chain[0].operation == Snapshot.Operation.REPLACE:
        state.notes.append(f"It was compacted {_when(chain[0].committed_at)}, which changed no row.")
    if chain and table.current_since and table.current_since > chain[0].committed_at:
        state.notes.append(f"It was set to this snapshot {_when(table.current_since)}, as a rollback does.")
    state.notes.append(f"Its snapshots were last read {_when(table.read_at)}. {table.error}".strip())


def _committed(snapshot: Snapshot, scope: Accounts) -> Write:
    files = snapshot.count("total-data-files")
    whole = files is not None and files == (snapshot.count("added-data-files") or 0)
    # Iceberg says `overwrite` for a MERGE or an UPDATE too.
    effect = "change" if snapshot.operation == Snapshot.Operation.OVERWRITE and not whole else snapshot.operation
    rows = snapshot.count("added-records")
    return Write(snapshot.committed_at, effect, whole, rows, *_visible_run(snapshot.run, scope), snapshot.snapshot_id)


def _reported(transfers: Sequence[Transfer], node: Dataset, scope: Accounts) -> Iterator[Write]:
    """If several producers reported one run, only the one that gave the most detail is used."""
    detail: Counter[tuple[int, str]] = Counter()
    for one in transfers:
        detail[one.step.run_id, one.step.producer] += 1 + bool(one.operation) + (one.rows is not None)
    best_producers = {run: producer for (run, producer), _ in reversed(detail.most_common())}
    for one in transfers:
        if best_producers[one.step.run_id] == one.step.producer:
            # Spark reports the overwrite of some partitions as it does that of all.
            below = one.dataset.kind == Dataset.Kind.PATH and one.dataset.name not in (node.name, node.location)
            partial = one.operation == "overwrite" and bool(one.partitions or node.partition_keys or below)
            effect = "overwrite_part" if partial else one.operation if one.operation in _EFFECT_PHRASES else "unknown"
            run, hidden = _visible_run(one.step.run, scope)
            yield Write(one.at, effect, effect in _EMPTYING, None if hidden else one.rows, run, hidden)


def _since_last_overwrite(writes: Iterator[Write]) -> list[Write]:
    kept: list[Write] = []
    while len(kept) < MAX_WRITES_LISTED and not (kept and kept[-1].whole) and (write := next(writes, None)):
        kept.append(write)
    return kept


def _unfinished(write: Transfer, node: Dataset, scope: Accounts) -> str:
    run, _ = _visible_run(write.step.run, scope)
    who = f"The run {run.run_id} of {run.job}" if run else "A run outside your accounts"
    if write.step.state == Run.State.RUNNING:
        return f"{who} began a write {_when(write.step.started_at)}, and has not reported its end."
    atomic = node.parameters.get("table_type", "").lower() == "iceberg"
    outcome = "Iceberg shows no part of such a write" if atomic else "It may have removed or added some files"
    return f"{who} did not finish a write {_when(write.at)}. {outcome}."


def _unreported_runs(node: Dataset, state: DatasetState, scope: Accounts) -> list[str]:
    """Notes a run that reported no write, of a job whose code can write this dataset. It may or may not have."""
    names = [node.pk, *node.aliases.values_list("pk", flat=True)]
    writes = Access.objects.filter(dataset__in=names, writes=True, current=True)
    if node.account:  # for another account's job, only its code counts as evidence
        writes = writes.filter(Q(job__account=node.account) | ~Q(origin=Origin.RUNTIME))
    writers = Job.objects.filter(pk__in=writes.values("job"))
    reported = Transfer.objects.filter(sent_for(node.account, "step__"), step__run=OuterRef("pk"))
    runs = Run.objects.within(scope).filter(~Exists(reported), job__in=writers, state=Run.State.SUCCEEDED)
    if state.writes:
        runs = runs.filter(started_at__gt=state.writes[0].at)
    return [
        f"{run.job} can write it, and ran {_when(run.started_at)} as {run.run_id} without reporting what it wrote."
        for run in runs.select_related("job")[:1]
    ]


def _visible_run(run: Run | None, scope: Accounts) -> tuple[Run | None, bool]:
    hidden = run is not None and scope is not None and run.job.account not in scope
    return None if hidden else run, hidden


def _when(moment: datetime) -> str:
    return f"on {moment:%Y-%m-%d at %H:%M} UTC"
