"""Stores the datasets that an observation names, with the locations and columns that its sender may set."""

from collections.abc import Collection, Iterable, Mapping

from lineage.analysis.bundle import s3_uri
from lineage.analysis.naming import prefix_of
from lineage.analysis.report import Report
from lineage.ingest.events.dataset_matching import NameResolver
from lineage.ingest.events.observations import Observation
from lineage.ingest.events.stored_datasets import StoredDatasets
from lineage.ingest.events.transfers import StoredUse
from lineage.models import Access, Accounts, Dataset, Job
from lineage.store.chunks import chunks
from lineage.store.datasets import add_datasets, add_new_columns, may_describe
from lineage.store.drafts import ends_of
from lineage.store.identity import Names, identify, prefixes
from lineage.store.locks import lock_names
from lineage.store.merges import merge_paths, paths_under
from lineage.store.text import clipped


def store_datasets(observation: Observation, names: NameResolver, scope: Accounts) -> list[StoredUse]:
    """A table that no catalog has listed gets the location that the producer gives it."""
    ends = [(use, names.endpoint(use.data, writes=writes), writes) for use, writes in observation.uses]
    datasets = {end: names.dataset(end) for end in {end for _, end, _ in ends}}
    if not observation.job.name:  # without a job, no edge needs another account's table
        ends = [one for one in ends if may_describe(datasets[one[1]], scope)]
    new = {end for _, end, _ in ends if datasets[end].pk is None}
    add_new([datasets[end] for end in new], names.stored)
    datasets |= {end: names.dataset(end) for end in new}
    stored_uses = [(use, datasets[end], writes) for use, end, writes in ends]
    if observation.proves_lineage:  # a run may have failed for the very reason that it had the wrong location
        _set_locations(
            {
                table: clipped(prefix_of(use.data.uri))
                for use, table, _ in stored_uses
                if s3_uri(use.data.uri).startswith("s3://") and _needs_location(table, scope)
            },
            scope,
            names.stored,
        )
    return stored_uses


def add_new(datasets: Collection[Dataset], stored: StoredDatasets) -> None:
    if datasets:
        add_datasets(datasets)
        if any(one.kind == Dataset.Kind.EXTERNAL and one.aliases.exists() for one in datasets if one.pk):
            stored.clear()
        stored.reload(datasets)


def store_ends(job: Job, report: Report, stored: StoredDatasets) -> Names:
    """Adds the datasets that only a run's SQL names, and returns all that the report does."""
    spellings = {(end.dataset, end.account, end.region): end for end in ends_of(report)}
    named = {spelling: identify(end, job.account, job.region, job) for spelling, end in spellings.items()}
    add_new([draft for draft in named.values() if not stored.like(draft)], stored)
    return Names({spelling: stored.like(draft) or draft for spelling, draft in named.items()})


def store_columns(uses: Iterable[StoredUse], scope: Accounts) -> None:
    schemas = {(dataset, use.columns) for use, dataset, _ in uses if not dataset.catalogued}
    add_new_columns([(dataset, name) for dataset, columns in schemas for name, _ in columns], scope)


def _needs_location(dataset: Dataset, scope: Accounts) -> bool:
    unlisted = dataset.kind == Dataset.Kind.TABLE and not dataset.catalogued and not dataset.location
    return unlisted and (scope is None or dataset.account in scope) and may_describe(dataset, scope)


def _set_locations(locations: Mapping[Dataset, str], scope: Accounts, stored: StoredDatasets) -> None:
    if scope is not None and locations:
        locations = _clear_of_other_accounts(locations, scope)
    for part in chunks(locations.items()):
        with lock_names():
            for table, location in part:
                Dataset.objects.filter(pk=table.pk, catalogued=False, location="").update(location=location)
            paths = chunks(list(paths_under(location for _, location in part)))
            merge_paths(first := next(paths, []))
        for more in paths:
            with lock_names():
                merge_paths(more)
        if first:
            stored.clear()
        stored.reload(table for table, _ in part)


def _clear_of_other_accounts(locations: Mapping[Dataset, str], scope: Collection[str]) -> dict[Dataset, str]:
    """A location makes the paths under it the table's own, so it may not overlap with what another account has."""
    tables, paths = set[str](), set[str]()
    for bucket in {prefixes(location)[-1] for location in locations.values()}:
        others = Dataset.objects.filter(location__startswith=bucket).exclude(account__in=scope)
        tables.update(others.values_list("location", flat=True))
        uses = Access.objects.filter(dataset__name__startswith=bucket).exclude(job__account__in=scope)
        paths.update(uses.values_list("dataset__name", flat=True))
    above = {prefix for name in tables | paths for prefix in prefixes(name)}
    return {table: one for table, one in locations.items() if one not in above and tables.isdisjoint(prefixes(one))}
