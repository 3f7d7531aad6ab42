"""A scan's first step: lists an account's jobs, catalog and triggers into the store.

Only the list of jobs is essential. Where another listing is denied, the scan goes on with what was last seen.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from django.db import transaction

from lineage import store
from lineage.analysis.report import Endpoint, Json
from lineage.aws.access import Access, AwsError, Denied, Missing
from lineage.connectors.glue import catalog, jobs
from lineage.connectors.glue.catalog import Entry
from lineage.connectors.glue.listing_cache import hold
from lineage.connectors.iceberg import connector
from lineage.ingest.jobs.stored_arguments import stored_actions, stored_definition
from lineage.ingest.jobs.stored_catalog import DROPPED, HIDDEN, locations_of, stored
from lineage.ingest.scans import job_selection
from lineage.ingest.scans.control import log, warn
from lineage.ingest.scans.sources import verified_identity
from lineage.models import CatalogListing, Job, Scan, Trigger

S = TypeVar("S")
T = TypeVar("T")
CALLS_AT_ONCE = 4


class Discovery:
    def __init__(self, scan: Scan, access: Access) -> None:
        self._scan, self._source, self._access = scan, scan.source, access
        self._refusals: dict[str, str] = {}

    def run(self) -> list[Job]:
        """Every job and view that the account has now."""
        self._identity = verified_identity(self._source, self._access)
        definitions = jobs.definitions(self._access)
        kept = {name: stored_definition(job) for name, job in definitions.items()}
        found = self._store_jobs(Job.Kind.GLUE, kept, hidden=())
        if job_selection.needs_tags(self._scan):
            self._store_tags(found)
        hold(self._scan, definitions, self._store_triggers())
        urls = self._unless_denied("connections", lambda: catalog.connections(self._access))
        if urls is not None:
            self._source.connections = urls
        entries, hidden = self._store_catalog()
        self._tie_names(entries)
        for failure in connector.refresh(self._source, self._access, entries.values()):
            warn(self._scan, failure)
        self._source.refusals = self._refusals
        self._source.save(update_fields=["connections", "refusals"])
        views = {
            entry.table.dataset: {"Name": entry.table.dataset, **entry.view} for entry in entries.values() if entry.view
        }
        log(self._scan, f"Found {len(found)} jobs, {len(entries) - len(views)} tables and {len(views)} views.")
        return found + self._store_jobs(Job.Kind.VIEW, views, hidden)

    def _store_jobs(self, kind: str, definitions: Mapping[str, Json], hidden: Collection[str]) -> list[Job]:
        """Retires those that are neither defined nor `hidden`."""
        place = {"account": self._source.account, "region": self._source.region, "kind": kind}
        known = {job.name: job for job in Job.objects.filter(**place)}
        new = (
            Job(**place, name=name, source=self._source, definition=definitions[name])
            for name in definitions.keys() - known
        )
        Job.objects.bulk_create(sorted(new, key=str), batch_size=500, ignore_conflicts=True)
        for name, job in known.items():
            if name in definitions:
                if (job.definition, job.source_id, job.deleted_at) != (definitions[name], self._source.pk, None):
                    Job.objects.filter(pk=job.pk).update(
                        definition=definitions[name], source=self._source, deleted_at=None
                    )
            elif job.source_id == self._source.pk and not job.deleted_at and name not in hidden:
                store.retire_job(job)
                log(self._scan, f"{name} has been deleted, so its lineage is retired.", job)
        return [job for job in self._source.jobs.filter(kind=kind).order_by("name") if job.name in definitions]

    def _store_tags(self, found: list[Job]) -> None:
        def tags_of(job: Job) -> dict[str, str] | Denied:
            try:
                return jobs.tags(self._access, self._identity, job.name)
            except Missing:
                return {}
            except Denied as refusal:
                return refusal

        for job, tags in zip(found, _at_once(tags_of, found), strict=True):
            if isinstance(tags, Denied):
                self._refused("tags", tags)
            elif tags != job.tags:
                job.tags = tags
                job.save(update_fields=["tags"])

    def _store_triggers(self) -> Collection[Json] | None:
        """Gives them as AWS does, unless that is denied."""
        found = self._unless_denied("triggers", lambda: {item["name"]: item for item in jobs.triggers(self._access)})
        if found is None:
            return None
        rows = [
            Trigger(source=self._source, **item | {"starts": stored_actions(item["starts"])}) for item in found.values()
        ]
        with transaction.atomic():
            self._source.triggers.all().delete()
            Trigger.objects.bulk_create(rows, 500)
        return found.values()

    def _store_catalog(self) -> tuple[dict[str, Entry], set[str]]:
        """What is listed, by its name in this account, and the names that were listed once and may still exist."""
        databases = self._unless_denied("databases", lambda: catalog.databases(self._access))
        listings = {listing.database: listing for listing in self._source.listings.all()}
        entries: dict[str, Entry] = {}
        complete = []
        if databases is not None:
            for name, listed in self._listed(databases, sorted({*databases, *listings})):
                listing = listings.setdefault(name, CatalogListing(source=self._source, database=name))
                if isinstance(listed, AwsError):
                    warn(self._scan, f"{listed} Its tables stay as they were last seen.")
                    listing.refusal = str(listed)
                    listing.save()
                else:
                    self._relist(listing, databases.get(name), listed)
                    entries |= {f"{name}.{table}": entry for table, entry in listed.items()}
                    complete.append(name)
        own = (entry.table for entry in entries.values() if not entry.linked)
        store.mirror_catalog(self._source.account, self._source.region, own, listed=complete)
        rows = {f"{name}.{table}": row for name, listing in listings.items() for table, row in listing.tables.items()}
        return entries, {name for name, row in rows.items() if name not in entries and row["state"] != DROPPED}

    def _listed(self, databases: Json, names: list[str]) -> Iterator[tuple[str, dict[str, Entry] | AwsError]]:
        def entries_of(name: str) -> dict[str, Entry] | AwsError:
            try:
                return catalog.entries(self._access, self._source.account, databases[name]) if name in databases else {}
            except (Denied, Missing) as refusal:
                return refusal

        return zip(names, _at_once(entries_of, names), strict=True)

    def _relist(self, listing: CatalogListing, database: Json | None, listed: Mapping[str, Entry]) -> None:
        tables = {name: stored(entry) for name, entry in listed.items()}
        for name in listing.tables.keys() - listed:
            row = listing.tables[name]
            dropped = row["state"] == DROPPED or catalog.is_dropped(self._access, listing.database, name)
            tables[name] = {**row, "state": DROPPED if dropped else HIDDEN}
            if not dropped:
                warn(self._scan, f"{listing.database}.{name} is no longer listed: does the role still have DESCRIBE?")
        now = (tables, database.get("TargetDatabase") if database else listing.target, "")
        if listing.pk is None or now != (listing.tables, listing.target, listing.refusal):
            listing.tables, listing.target, listing.refusal = now
            listing.locations = locations_of(tables)
            listing.save()

    def _tie_names(self, entries: Mapping[str, Entry]) -> None:
        """A link is its owner's table, and a table on a server is the catalog table that stands for it."""
        place = {"account": self._source.account, "region": self._source.region}
        targets = self._unless_denied("crawlers", lambda: [*catalog.jdbc_targets(self._access)]) or []
        for name, entry in entries.items():
            table = Endpoint(entry.table.dataset, None, entry.table.account, entry.table.region)
            if entry.linked:
                store.link(Endpoint(name), table, "It is a resource link to the table.", **place)
            elif entry.outside and (outside := catalog.outside_name(entry, self._source.connections, targets)):
                store.link(Endpoint(outside[0]), table, outside[1], **place)

    def _unless_denied(self, listing: str, fetch: Callable[[], T]) -> T | None:
        try:
            return fetch()
        except Denied as refusal:
            self._refused(listing, refusal)
            return None

    def _refused(self, listing: str, refusal: Denied) -> None:
        if listing not in self._refusals:
            self._refusals[listing] = str(refusal)
            warn(self._scan, f"{refusal} The {listing} stay as they were last seen.")


def _at_once(call: Callable[[S], T], subjects: Iterable[S]) -> list[T]:
    with ThreadPoolExecutor(CALLS_AT_ONCE) as pool:
        return [*pool.map(call, subjects)]
