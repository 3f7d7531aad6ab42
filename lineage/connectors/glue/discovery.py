"""Lists an account's Glue jobs and views, and stores its catalog, connections and triggers.

Only the list of jobs is essential. Where another listing is denied or fails, the scan goes on with what was last seen.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TypeVar

from django.db import transaction

from lineage import store
from lineage.analysis.naming import GlueCatalog, table_end, table_name
from lineage.analysis.report import Endpoint, Json
from lineage.aws.access import Access, AwsError, Identity, attempt
from lineage.connectors.glue import catalog, jobs
from lineage.connectors.glue.catalog import CatalogEntry
from lineage.connectors.glue.listing_cache import cache_listing
from lineage.ingest.connector import JobList
from lineage.ingest.jobs.stored_catalog import DROPPED, HIDDEN, LISTED, locations_of
from lineage.ingest.scans.aws_tags import Tags, read_tags
from lineage.ingest.scans.control import log, warn
from lineage.models import CatalogListing, Job, Scan, Trigger
from lineage.store.text import storable
from lineage.table_json import table_to_json

T = TypeVar("T")
CALLS_AT_ONCE = 4


class Discovery:
    def __init__(self, scan: Scan, access: Access, identity: Identity) -> None:
        self._scan, self._source, self._access, self._identity = scan, scan.source, access, identity
        self._refusals: dict[str, str] = {}

    def run(self) -> Iterator[JobList]:
        """Yields the jobs first, so that they are stored even if the catalog fails, and then the views."""
        definitions = jobs.definitions(self._access)
        kept = {name: jobs.stored_definition(job) for name, job in definitions.items()}
        yield JobList(Job.Kind.GLUE, kept, tags=read_tags(self._scan, kept, partial(self._tags, "job")))
        cache_listing(self._scan, definitions, self._store_triggers())
        entries, hidden = self.store_catalog()
        views = {
            entry.table.dataset: {"Name": entry.table.dataset, **entry.view} for entry in entries.values() if entry.view
        }
        log(self._scan, f"Found {len(kept)} jobs, {len(entries) - len(views)} tables and {len(views)} views.")
        yield JobList(Job.Kind.VIEW, views, hidden)

    def store_catalog(self) -> tuple[dict[str, CatalogEntry], set[str]]:
        """Stores the connections and tables, and returns what `_store_tables` does."""
        urls = self._unless_refused("connections", lambda: catalog.connections(self._access))
        if urls is not None:
            self._source.connections = urls
        entries, hidden = self._store_tables()
        self._link_aliases(entries)
        self._source.refusals = self._refusals
        self._source.save(update_fields=["connections", "refusals"])
        return entries, hidden

    def _tags(self, kind: str, name: str) -> Tags:
        arn = jobs.arn(self._identity, self._access.region, kind, name)
        return dict(self._access.call("glue", "get_tags", ResourceArn=arn).get("Tags") or {})

    def _store_database_tags(self, listings: Mapping[str, CatalogListing], names: Collection[str]) -> None:
        """A table has no tags of its own. Only the account's default catalog has databases with tags."""
        own = [name for name in names if not {"/", ":"} & set(name)]
        for name, tags in read_tags(self._scan, own, partial(self._tags, "database")).items():
            if tags != listings[name].tags:
                CatalogListing.objects.filter(pk=listings[name].pk).update(tags=tags)

    def _store_triggers(self) -> Collection[Json] | None:
        """Also returns them with their arguments, or None if they cannot be listed."""
        found = self._unless_refused("triggers", lambda: {item["name"]: item for item in jobs.triggers(self._access)})
        if found is None:
            return None
        rows = [
            Trigger(source=self._source, **item | {"starts": jobs.stored_actions(item["starts"])})
            for item in found.values()
        ]
        with transaction.atomic():
            self._source.triggers.exclude(type=Trigger.STATE).delete()
            Trigger.objects.bulk_create(rows, 500)
        return found.values()

    def _store_tables(self) -> tuple[dict[str, CatalogEntry], set[str]]:
        """Returns the listed tables by name, and the names that were listed once and may still exist."""
        databases = self._unless_refused("databases", lambda: catalog.databases(self._access, self._source.account))
        listings = {listing.database: listing for listing in self._source.listings.all()}
        entries: dict[str, CatalogEntry] = {}
        complete = []
        if databases is not None:
            read = partial(catalog.entries, self._access, self._source.account)
            below, unreachable = self._databases_below(listings)
            databases |= below
            names = sorted({*databases, *listings} - unreachable)
            for name, listed in _in_parallel(lambda name: read(databases[name]) if name in databases else {}, names):
                listing = listings.setdefault(name, CatalogListing(source=self._source, database=name))
                if isinstance(listed, AwsError):
                    warn(self._scan, f"{listed} Its tables stay as they were last seen.")
                    listing.refusal = str(listed)
                    listing.save()
                else:
                    self._relist(listing, databases.get(name), listed)
                    entries |= {self._name(name, table): entry for table, entry in listed.items()}
                    complete.append(name)
            self._store_database_tags(listings, databases.keys() & complete)
        own = (entry.table for entry in entries.values() if not entry.linked)
        store.mirror_catalog(self._source.account, self._source.region, own, listed=complete)
        rows = {self._name(key, table): row for key, one in listings.items() for table, row in one.tables.items()}
        return entries, {name for name, row in rows.items() if name not in entries and row["state"] != DROPPED}

    def _databases_below(self, known: Collection[str]) -> tuple[dict[str, Json], set[str]]:
        """Returns the other catalogs' databases, and those of the `known` ones whose catalog cannot be listed now."""
        ids = self._unless_refused("catalogs", lambda: catalog.catalogs(self._access))
        if ids is None:
            return {}, {key for key in known if "/" in key}
        found: dict[str, Json] = {}
        failed = set()
        for catalog_id, listed in _in_parallel(partial(catalog.databases, self._access, self._source.account), ids):
            if isinstance(listed, AwsError):
                warn(self._scan, f"{listed} Its databases stay as they were last seen.")
                self._refusals[path := GlueCatalog.of(catalog_id).database("")] = str(listed)
                failed.add(path)
            else:
                found |= listed
        return found, {key for key in known if f"{key.rpartition('/')[0]}/" in failed}

    def _name(self, database: str, table: str) -> str:
        return table_name(database, table, self._source.region)

    def _relist(self, listing: CatalogListing, database: Json | None, listed: Mapping[str, CatalogEntry]) -> None:
        account, tables = self._source.account, {name: _stored_table(entry) for name, entry in listed.items()}
        for name in listing.tables.keys() - listed:
            row = listing.tables[name]
            dropped = row["state"] == DROPPED or catalog.is_dropped(self._access, account, listing.database, name)
            tables[name] = {**row, "state": DROPPED if dropped else HIDDEN}
            if not dropped:
                warn(self._scan, f"{listing.database}.{name} is no longer listed: does the role still have DESCRIBE?")
        now = (tables, database.get("TargetDatabase") if database else listing.target, "")
        if listing.pk is None or now != (listing.tables, listing.target, listing.refusal):
            listing.tables, listing.target, listing.refusal = now
            listing.locations = locations_of(tables)
            listing.save()

    def _link_aliases(self, entries: Mapping[str, CatalogEntry]) -> None:
        """Merges each resource link with its target, and each table on a database server with its catalog table."""
        place = {"account": self._source.account, "region": self._source.region}
        targets = self._unless_refused("crawlers", lambda: [*catalog.jdbc_targets(self._access)]) or []
        for name, entry in entries.items():
            table = table_end(entry.table, self._source.region)
            if entry.linked and not entry.shared:
                store.link(Endpoint(name), table, "It is a resource link to the table.", **place)
            elif entry.outside and (outside := catalog.outside_name(entry, self._source.connections, targets)):
                store.link(Endpoint(outside[0]), table, outside[1], **place)

    def _unless_refused(self, listing: str, fetch: Callable[[], T]) -> T | None:
        if isinstance(found := attempt(fetch), AwsError):
            self._refused(listing, found)
            return None
        return found

    def _refused(self, listing: str, refusal: AwsError) -> None:
        if listing not in self._refusals:
            self._refusals[listing] = str(refusal)
            warn(self._scan, f"{refusal} The {listing} stay as they were last seen.")


def _stored_table(entry: CatalogEntry) -> Json:
    """Returns the table as `CatalogListing.tables` holds it."""
    iceberg = {"metadata_location": storable(entry.metadata_location)} if entry.metadata_location else {}
    return {"table": table_to_json(entry.table), "state": LISTED, "linked": entry.linked, **iceberg}


def _in_parallel(call: Callable[[str], T], names: list[str]) -> list[tuple[str, T | AwsError]]:
    with ThreadPoolExecutor(CALLS_AT_ONCE) as pool:
        return [*pool.map(lambda name: (name, attempt(partial(call, name))), names)]
