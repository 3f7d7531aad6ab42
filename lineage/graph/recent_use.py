"""Says how often a dataset or a column has been queried lately, from the readers that query histories show."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import asdict, dataclass
from datetime import datetime

from django.db.models import Count, Max, Q, QuerySet, Sum

from lineage.analysis.report import Json
from lineage.models import Accounts, Dataset, Reader, ReaderUse
from lineage.models.readers import ANY_COLUMN, RECENT_DAYS, first_recent_day
from lineage.models.statements import compiled
from lineage.store.identity import node_id


@dataclass(frozen=True, slots=True)
class Use:
    queries: int = 0
    saved: int = 0
    """How many saved queries and prepared statements use it, whether or not they have run."""
    possible: int = 0
    """The queries of its table, run or saved, whose columns could not all be determined."""
    last_at: datetime | None = None

    def __bool__(self) -> bool:
        return bool(self.queries or self.saved or self.possible)

    def __add__(self, other: Use) -> Use:
        last_at = max(filter(None, (self.last_at, other.last_at)), default=None)
        return Use(self.queries + other.queries, self.saved + other.saved, self.possible + other.possible, last_at)

    def __str__(self) -> str:
        def counted(count: int, one: str, many: str) -> str:
            return f"{count:,} {one if count == 1 else many}"

        clauses = {
            f"queried {counted(self.queries, 'time', 'times')} in {RECENT_DAYS} days": self.queries,
            f"used by {counted(self.saved, 'saved query', 'saved queries')}": self.saved,
            f"perhaps used by {counted(self.possible, 'query', 'queries')} whose columns are not known": self.possible,
        }
        return ", and ".join(clause for clause, count in clauses.items() if count)

    @property
    def is_certain(self) -> bool:
        return bool(self.queries or self.saved)

    def doubted(self) -> Use:
        return Use(possible=(self.queries or self.saved) + self.possible)

    def to_json(self) -> Json:
        last_at = self.last_at and self.last_at.isoformat().replace("+00:00", "Z")
        return asdict(self) | {"last_at": last_at, "days": RECENT_DAYS, "summary": str(self)}


class RecentUse:
    """The use of some datasets, under any of their names, by the readers in a scope."""

    def __init__(self, datasets: Collection[Dataset], scope: Accounts, without: Collection[int] = ()) -> None:
        self._uses: dict[tuple[int, str], Use] = defaultdict(Use)
        if not datasets or not _any_reader(scope=scope):
            return
        readers = Reader.objects.within(scope).exclude(pk__in=without)
        nodes = _nodes_by_key(datasets)
        uses = ReaderUse.objects.filter(dataset_key__among=[*nodes], reader__in=readers).values_list(
            "dataset_key", "column"
        )
        run = uses.filter(reader__days__day__gte=first_recent_day())
        for key, column, count, last_at in run.annotate(Sum("reader__days__count"), Max("reader__last_run_at")):
            self._uses[nodes[key], column] += Use(count, last_at=last_at)
        for key, column, count in uses.filter(reader__definition__has_key="SavedAs").annotate(Count("pk")):
            self._uses[nodes[key], column] += Use(saved=count)

    def of(self, dataset: Dataset, column: str | None = None, field: str | None = None) -> Use | None:
        """A query of a column may or may not take one of its fields."""
        if not self._uses:
            return None
        node = node_id(dataset)
        use = self._uses.get((node, column or ""), Use())
        if column:
            use = (use.doubted() if field else use) + self._uses.get((node, ANY_COLUMN), Use()).doubted()
        return use or None


def readers_of(dataset: Dataset, column: str | None, scope: Accounts) -> QuerySet[Reader]:
    """Returns those that have run lately or are saved, the most frequent first. Each has its number of `queries`."""
    columns = [column, ANY_COLUMN] if column else [""]
    uses = ReaderUse.objects.filter(dataset_key__in=dataset.all_names().values("key"), column__in=columns)
    readers = Reader.objects.within(scope).filter(pk__in=uses.values("reader")).select_related("source")
    counted = readers.annotate(queries=Sum("days__count", filter=Q(days__day__gte=first_recent_day()), default=0))
    return counted.filter(Q(queries__gt=0) | Q(definition__has_key="SavedAs")).order_by("-queries", "pk")


@compiled
def _any_reader(*, scope: Accounts) -> Iterable[int]:
    return Reader.objects.within(scope).order_by().values_list("pk", flat=True)[:1]


def _nodes_by_key(datasets: Collection[Dataset]) -> dict[str, int]:
    nodes = {node_id(dataset) for dataset in datasets}
    names = Dataset.objects.filter(Q(pk__among=nodes) | Q(merged_into__among=nodes))
    return {key: node or pk for key, pk, node in names.values_list("key", "pk", "merged_into")}
