"""The Lake Formation connector, which keeps the tags of the catalog's columns in step with their LF-tags."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from fnmatch import fnmatchcase
from functools import partial

from lineage.analysis.bundle import Table
from lineage.analysis.naming import table_end
from lineage.analysis.report import Json
from lineage.aws.access import AwsError, Denied, Identity, Missing, attempt
from lineage.aws.policies import Permission, TrialContext
from lineage.connectors.glue.discovery import CALLS_AT_ONCE
from lineage.connectors.lakeformation import lf_tags
from lineage.connectors.lakeformation.lf_tags import Assigned
from lineage.ingest.connector import JobList, ScanConnector
from lineage.ingest.jobs.stored_catalog import LISTED
from lineage.ingest.scans.control import log
from lineage.models import Tag
from lineage.store.identity import identify, stored
from lineage.store.imported_tags import replace_imported_tags
from lineage.table_json import table_from_json

_ABSENT = "headwater-connection-test"
_BATCH = 200  # tables whose tags are stored together
_NAMED_DENIALS = 10


def _first_key(test: TrialContext) -> Json:
    listed = test.responses["lakeformation:ListLFTags"].get("LFTags")
    return {"TagKey": listed[0]["TagKey"] if listed else _ABSENT}


class LakeFormationConnector(ScanConnector):
    title = "Lake Formation"
    has_lineage = False
    permissions = (
        Permission(
            {
                "lakeformation:ListLFTags": {"MaxResults": 1},
                "lakeformation:GetLFTag": _first_key,
            }
        ),
        Permission(
            {"lakeformation:GetResourceLFTags": {"Resource": {"Database": {"Name": _ABSENT}}}}, everywhere=False
        ),
        # Lake Formation looks the resource up in Glue with the caller's permissions.
        Permission(
            {"glue:GetDatabase": None},
            tuple(f"arn:${{partition}}:glue:*:${{account}}:{one}" for one in ("catalog", "catalog/*", "database/*")),
        ),
    )
    endpoints = {
        "lakeformation": ("lakeformation:GetLFTag", "lakeformation:GetResourceLFTags", "lakeformation:ListLFTags")
    }
    option_patterns = {"keys": r"[^,]{1,128}(,[^,]{1,128}){0,49}"}

    def list_jobs(self, identity: Identity) -> Iterable[JobList]:
        listed = self.access.listing(
            "lakeformation", "list_lf_tags", "LFTags", ResourceShareType="ALL", MaxResults=1000
        )
        keys = {tag["TagKey"].lower() for tag in listed}
        if not keys:
            log(self.scan, "Lake Formation lists no LF-tag. If there are some, grant the role DESCRIBE on them.")
        earlier: dict[str, list[str]] = self.bookmark.get("names", {})
        hidden = {key: names for key, names in earlier.items() if key not in keys and self._is_hidden(key)}
        self._kept = {name for names in hidden.values() for name in names}
        self._names = {key: set(names) for key, names in earlier.items() if key in keys or key in hidden}
        self._counts: Counter[str] = Counter()
        self._denials: list[Denied] = []
        for database, tables in self._databases():
            self._import_database(database, tables, ask=any(map(self._is_wanted, keys)))
        if self._denials and not self._counts["tables"]:
            raise self._denials[0]
        self.shortfalls += (f"{denial} Its tags stay as they were." for denial in self._denials[:_NAMED_DENIALS])
        if more := len(self._denials[_NAMED_DENIALS:]):
            self.shortfalls.append(f"The LF-tags of {more:,} more were denied, and their tags stay as they were.")
        summary = "Read the LF-tags of {0[tables]:,} tables: {0[added]:,} tags added, {0[removed]:,} removed."
        if self._counts["unanswered"]:
            summary += " For {0[unanswered]:,} of them a call got no answer, so what it gave before stays."
        log(self.scan, summary.format(self._counts))
        return ()

    def _is_wanted(self, key: str) -> bool:
        return any(fnmatchcase(key, pattern.strip().lower()) for pattern in self.options.get("keys", "*").split(","))

    def _is_hidden(self, key: str) -> bool:
        """Asks for the key by name, because every listing leaves out without an error what the role may not see."""
        if not self._is_wanted(key):
            return False
        answer = attempt(lambda: self.access.call("lakeformation", "get_lf_tag", key, TagKey=key))
        if hidden := isinstance(answer, AwsError) and not isinstance(answer, Missing):
            self.shortfalls.append(f"{answer} The tags of that key stay as they were.")
        return hidden

    def _databases(self) -> Iterator[tuple[str, list[Table]]]:
        """The account's own tables, as the catalog was last listed. A shared table has its owner's LF-tags."""
        if refusal := self.source.refusals.get("databases"):
            self.shortfalls.append(f"{refusal} Only the tables that were listed before were asked for their LF-tags.")
        # Not an iterator: SQLite refuses a write under an open cursor once another process has written.
        for database in self.source.listings.order_by("database").values_list("database", flat=True):
            listed = self.source.listings.get(database=database).tables.values()
            rows = (row for row in listed if row["state"] == LISTED and not row["linked"])
            if tables := [table_from_json(row["table"]) for row in rows]:
                yield database, tables

    def _import_database(self, database: str, tables: list[Table], *, ask: bool) -> None:
        try:
            inherited = lf_tags.of_database(self.access, self.source.account, database) if ask else Assigned()
        except Denied as denial:
            self._denials.append(denial)
        except Missing:  # it was dropped after it was listed
            pass
        else:
            for start in range(0, len(tables), _BATCH):
                batch = tables[start : start + _BATCH]
                with ThreadPoolExecutor(CALLS_AT_ONCE) as pool:
                    answers = list(pool.map(partial(self._read, inherited) if ask else _untagged, batch))
                self._store([(table, found) for table, found in zip(batch, answers, strict=True) if found is not None])

    def _read(self, inherited: Assigned, table: Table) -> Mapping[str, Assigned] | None:
        """Any other error, such as throttling that outlasts the retries, would meet the next table too."""
        try:
            return lf_tags.of_columns(self.access, self.source.account, table, inherited)
        except Denied as denial:
            self._denials.append(denial)
        except Missing:
            pass
        return None

    def _store(self, read: Collection[tuple[Table, Mapping[str, Assigned]]]) -> None:
        account, region = self.source.account, self.source.region
        by_key = {identify(table_end(table, region), account, region).key: columns for table, columns in read}
        columns = {
            (dataset.pk, column): assigned
            for key, dataset in stored(by_key).items()
            for column, assigned in by_key[key].items()
        }

        def is_unseen(tag: Tag) -> bool:
            return tag.name in self._kept or columns[tag.dataset_id, tag.column].is_silent_on(tag.detail)

        tags = {place: self._named(assigned) for place, assigned in columns.items()}
        self.bookmark = {"names": {key: sorted(names) for key, names in self._names.items()}}
        self.save_bookmark()
        added, removed = replace_imported_tags("lakeformation", self.title, tags, keep=is_unseen)
        unanswered = {dataset for (dataset, _), assigned in columns.items() if assigned.unanswered}
        self._counts.update(tables=len(read), added=added, removed=removed, unanswered=len(unanswered))

    def _named(self, assigned: Assigned) -> dict[str, str]:
        """Returns each tag's detail by its name, and remembers which key it came from."""
        named = {name: tag for key, tag in assigned.by_key.items() if self._is_wanted(key) and (name := tag.name)}
        for name, tag in named.items():
            self._names.setdefault(tag.key, set()).add(name)
        return {name: tag.detail for name, tag in named.items()}


def _untagged(table: Table) -> Mapping[str, Assigned]:
    return {name: Assigned() for name in lf_tags.column_names(table)}
