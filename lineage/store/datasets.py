"""Adds the datasets and columns that a report names, and the rows that say which jobs read and write them.

Other workers wait for the lock on dataset names, so it is held for one chunk of rows at a time.
"""

from collections.abc import Collection, Iterable, Mapping

from lineage.analysis.report import Endpoint, Output, Resource
from lineage.models import Access, Accounts, Column, Dataset, ExportChange, Job
from lineage.store.chunks import chunks
from lineage.store.graph_names import republish
from lineage.store.identity import Names, add_columns, add_missing
from lineage.store.locks import lock_names
from lineage.store.merges import merge_paths, merge_spellings
from lineage.store.text import clipped, column_name


def add_endpoints(
    ends: Mapping[Job, Collection[Endpoint]], outputs: Mapping[Job, Iterable[Output]], scope: Accounts
) -> dict[Job, Names]:
    """Stores the datasets and columns that are new, and the locations of the tables that the jobs register."""
    for job, own in outputs.items():
        if registered := {output.dataset: clipped(output.location) for output in own if output.location}:
            # First, so that a new path is merged straight into the right table.
            locate_tables(job.account, job.region, registered, job)
    names = Names.of_jobs(ends)
    if unsaved := [dataset for own in names.values() for dataset in own.unsaved()]:
        add_datasets(unsaved)
        names = Names.of_jobs(ends)
    add_new_columns([(names[job][end], end.column or "") for job, own in ends.items() for end in own], scope)
    return names


def name_resources(job: Job, resources: Iterable[Resource], names: Names) -> None:
    """Gives the resources that the job makes their current names, and brings back those that were retired."""
    for resource in resources:
        dataset, name = names[Endpoint(resource.arn)], clipped(" ".join(resource.name.split()), 400)
        if dataset.name != name:  # the events of its readers name it too, and a new name needs no decision
            users = {*dataset.accesses.filter(current=True).values_list("job", flat=True)} if dataset.job_id else ()
            ExportChange.objects.bulk_create(ExportChange(job_id=user) for user in users)
            republish(datasets=[dataset.pk])
        Dataset.objects.filter(pk=dataset.pk).update(
            name=name, location=clipped(resource.url), job=job, missing_at=None
        )


def locate_tables(account: str, region: str, locations: dict[Endpoint, str], job: Job | None = None) -> None:
    with lock_names():
        add_missing(table for table in Names.of(locations, account, region, job).unsaved() if _is_movable(table))
        names, moved = Names.of(locations, account, region, job), list[str]()
        for end, location in locations.items():
            if _is_movable(table := names[end]) and table.location != location:
                moved += (table.location, location)
                Dataset.objects.filter(pk=table.pk).update(location=location)
        merge_paths(under=moved)


def _is_movable(dataset: Dataset) -> bool:
    """The location of a table in the catalog comes only from the catalog."""
    return dataset.kind == Dataset.Kind.TABLE and not dataset.catalogued


def add_datasets(drafts: Iterable[Dataset]) -> None:
    for chunk in chunks(drafts):
        with lock_names():
            added = add_missing(chunk)
            merge_paths([one for one in added if one.kind == Dataset.Kind.PATH])
            merge_spellings(added)


def may_describe(dataset: Dataset, scope: Accounts) -> bool:
    """A sender may not describe another account's table, under any of that table's names."""
    return scope is None or all(not one.account or one.account in scope for one in (dataset, dataset.node))


def add_new_columns(columns: Iterable[tuple[Dataset, str]], scope: Accounts) -> None:
    """Stores the columns that are new, so that search finds them."""
    named = {(dataset.pk, column_name(name)) for dataset, name in columns if name and may_describe(dataset, scope)}
    known = Column.objects.filter(dataset__among={dataset for dataset, _ in named}).values_list("dataset", "name")
    for chunk in chunks(named.difference(known) if named else ()):
        with lock_names():
            add_columns(chunk)


def column_names(dataset: Dataset, *, listed: bool = True, scope: Accounts = None) -> list[str]:
    """Lists the dataset's columns under any of its names. With `listed`, the catalog's take precedence."""
    columns = list(Column.objects.within(scope).filter(dataset__in=list(dataset.all_names())))
    current = [column for column in columns if listed and column.position is not None]
    return sorted({column.name for column in current or columns})


def save_accesses(accesses: Iterable[Access], *, keep_details: bool = False) -> None:
    """With `keep_details`, a row that exists already keeps its columns and evidence."""
    for chunk in chunks(accesses):
        Access.objects.bulk_create(
            chunk,
            update_conflicts=True,
            unique_fields=["job", "origin", "key", "dataset", "writes"],
            update_fields=["current"] if keep_details else ["current", "columns", "complete", "absent", "evidence"],
        )
