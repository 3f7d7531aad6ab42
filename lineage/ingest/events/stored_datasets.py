"""Looks up the datasets that observations name, with a few statements for a whole batch.

It lives for one batch at most. Whoever changes a dataset meanwhile calls `reload` or `clear`.
"""

from collections.abc import Collection, Iterable

from lineage.models import Access, Column, Dataset, Job, Origin
from lineage.store.identity import stored


class StoredDatasets:
    def __init__(self) -> None:
        self._by_key: dict[str, Dataset] = {}
        self._tables: dict[str, list[Dataset]] = {}
        self._is_location: dict[str, bool] = {}
        self._accesses: dict[int, list[Access]] = {}
        self._columns: dict[int, list[tuple[str, str]]] = {}

    def load(self, names: Collection[str], paths: Collection[str], jobs: Collection[Job]) -> None:
        """Fetches what is likely to be asked for. Anything else is fetched when it is."""
        self._load_names(names)
        self._load_locations(paths)
        self._load_accesses(jobs)

    def like(self, draft: Dataset) -> Dataset | None:
        if draft.key not in self._by_key:
            self._by_key |= stored([draft.key])
        return self._by_key.get(draft.key)

    def tables(self, name: str) -> list[Dataset]:
        """Returns the tables of that name in all accounts."""
        if name not in self._tables:
            self._load_names([name])
        return self._tables[name]

    def locations(self, paths: Collection[str]) -> list[str]:
        """Returns those of the paths that are a table's location."""
        self._load_locations([path for path in paths if path not in self._is_location])
        return [path for path in paths if self._is_location[path]]

    def code_accesses(self, job: Job) -> list[Access]:
        if job.pk not in self._accesses:
            self._load_accesses([job])
        return self._accesses[job.pk]

    def listed_columns(self, node: Dataset) -> list[tuple[str, str]]:
        """Returns the names and types that the catalog lists, in its order."""
        if node.pk not in self._columns:
            wanted = {one.node.pk for one in (node, *self._by_key.values())} - self._columns.keys()
            self._columns |= {pk: [] for pk in wanted}
            listed = Column.objects.filter(dataset__among=wanted, position__isnull=False).order_by("position")
            for pk, name, type in listed.values_list("dataset", "name", "type"):
                self._columns[pk].append((name, type))
        return self._columns[node.pk]

    def reload(self, changed: Iterable[Dataset]) -> None:
        """For datasets that have been added or given a location."""
        found = stored(one.key for one in changed)
        self._by_key |= found
        for table in (one for one in found.values() if one.kind == Dataset.Kind.TABLE):
            if table.location:
                self._is_location[table.location] = True
            if table.name in self._tables:
                self._tables[table.name] = sorted({table, *self._tables[table.name]}, key=lambda one: one.pk)

    def clear(self) -> None:
        """For a change that may have merged any dataset."""
        for known in (self._by_key, self._tables, self._is_location, self._accesses, self._columns):
            known.clear()

    def _load_names(self, names: Collection[str]) -> None:
        self._tables |= {name: [] for name in names}
        # Any number of jobs may have a placeholder of the same name.
        found = Dataset.objects.filter(name__among=names, job=None).select_related("merged_into").order_by("pk")
        for dataset in found if names else ():
            self._by_key[dataset.key] = dataset
            if dataset.kind == Dataset.Kind.TABLE:
                self._tables[dataset.name].append(dataset)

    def _load_locations(self, paths: Collection[str]) -> None:
        if paths:
            located = Dataset.objects.filter(kind=Dataset.Kind.TABLE, location__among=paths)
            found = set(located.values_list("location", flat=True))
            self._is_location |= {path: path in found for path in paths}

    def _load_accesses(self, jobs: Collection[Job]) -> None:
        ids = {job.pk for job in jobs if job.kind != Job.Kind.EXTERNAL}
        self._accesses |= {job.pk: [] for job in jobs}
        accesses = Access.objects.filter(job__among=ids, origin=Origin.STATIC, current=True).order_by("pk")
        for access in accesses.select_related("dataset").defer("columns", "evidence") if ids else ():
            self._accesses[access.job_id].append(access)
