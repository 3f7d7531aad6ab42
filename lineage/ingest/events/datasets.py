"""Stores the datasets that an observation names, with the locations and columns that its sender may set."""

from collections.abc import Collection, Mapping

from lineage.analysis.bundle import s3_uri
from lineage.analysis.naming import prefix_of
from lineage.ingest.events.dataset_matching import NameResolver
from lineage.ingest.events.observations import Observation
from lineage.ingest.events.runs import StoredUse
from lineage.models import Access, Accounts, Dataset
from lineage.store.chunks import chunks
from lineage.store.datasets import add_datasets, add_new_columns, may_describe
from lineage.store.identity import prefixes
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
    add_datasets(datasets[end] for end in new)
    datasets |= {end: names.dataset(end) for end in new}
    stored_uses = [(use, datasets[end], writes) for use, end, writes in ends]
    if observation.proves_lineage:  # a run may have failed for the very reason that it had the wrong location
        _set_locations(
            {
                table.pk: clipped(prefix_of(use.data.uri))
                for use, table, _ in stored_uses
                if s3_uri(use.data.uri).startswith("s3://") and _needs_location(table, scope)
            },
            scope,
        )
    add_new_columns(
        [(one, name) for use, one, _ in stored_uses if not one.catalogued for name, _ in use.columns], scope
    )
    return stored_uses


def _needs_location(dataset: Dataset, scope: Accounts) -> bool:
    unlisted = dataset.kind == Dataset.Kind.TABLE and not dataset.catalogued and not dataset.location
    return unlisted and (scope is None or dataset.account in scope) and may_describe(dataset, scope)


def _set_locations(locations: Mapping[int, str], scope: Accounts) -> None:
    if scope is not None and locations:
        locations = _clear_of_other_accounts(locations, scope)
    for part in chunks(locations.items()):
        with lock_names():
            for pk, location in part:
                Dataset.objects.filter(pk=pk, catalogued=False, location="").update(location=location)
            paths = chunks(list(paths_under(location for _, location in part)))
            merge_paths(next(paths, ()))
        for more in paths:
            with lock_names():
                merge_paths(more)


def _clear_of_other_accounts(locations: Mapping[int, str], scope: Collection[str]) -> dict[int, str]:
    """A location makes the paths under it the table's own, so it may not overlap with what another account has."""
    tables, paths = set[str](), set[str]()
    for bucket in {prefixes(location)[-1] for location in locations.values()}:
        others = Dataset.objects.filter(location__startswith=bucket).exclude(account__in=scope)
        tables.update(others.values_list("location", flat=True))
        uses = Access.objects.filter(dataset__name__startswith=bucket).exclude(job__account__in=scope)
        paths.update(uses.values_list("dataset__name", flat=True))
    above = {prefix for name in tables | paths for prefix in prefixes(name)}
    return {pk: one for pk, one in locations.items() if one not in above and tables.isdisjoint(prefixes(one))}
