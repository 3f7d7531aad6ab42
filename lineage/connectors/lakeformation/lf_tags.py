"""Reads the LF-tags that are assigned to a resource, works out those that each column has, and names them as tags."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from lineage.analysis.bundle import Table
from lineage.analysis.report import Json
from lineage.aws.access import Access, Unanswered
from lineage.store.text import TAG_LENGTH, clipped, column_name, tag_name

_YES, _NO = {"true", "yes", "y"}, {"false", "no", "n", "none"}


class LfTag(NamedTuple):
    key: str
    value: str
    level: str
    """Where it is assigned: `database`, `table` or `column`."""

    @property
    def name(self) -> str | None:
        """`pii=false` is no tag: it would follow the values into columns that mix them with personal data."""
        if self.value in _NO:
            return None
        return tag_name(clipped(tag_name(self.key if self.value in _YES else f"{self.key}={self.value}"), TAG_LENGTH))

    @property
    def detail(self) -> str:
        where = "set on the column" if self.level == "column" else f"inherited from the {self.level}"
        return f"LF-tag {self.key}={self.value}, {where}"


class Assigned(NamedTuple):
    """The LF-tags that a resource has, with those that it inherits."""

    by_key: Mapping[str, LfTag] = {}
    unanswered: frozenset[str] = frozenset()
    """The levels about which the endpoint said nothing. Emulators fail so for a resource that was never tagged."""

    def below(self, pairs: Iterable[Json] | None, level: str) -> "Assigned":
        """Adds the next level's LF-tags, if it answered. One that only repeats an inherited one keeps its level."""
        if pairs is None:
            return self._replace(unanswered=self.unanswered | {level})
        repeated = {(tag.key, tag.value) for tag in self.by_key.values()}
        own = {key: LfTag(key, value, level) for key, value in _values(pairs) if (key, value) not in repeated}
        return self._replace(by_key={**self.by_key, **own})

    def is_silent_on(self, detail: str) -> bool:
        """Says whether the tag with this detail came from a level that has not answered."""
        return detail.endswith(tuple(self.unanswered))


def of_database(access: Access, account: str, database: str) -> Assigned:
    catalog, name = _location(account, database)
    answer = _ask(access, database, Database={"CatalogId": catalog, "Name": name})
    return Assigned().below(None if answer is None else answer.get("LFTagOnDatabase", ()), "database")


def of_columns(access: Access, account: str, table: Table, inherited: Assigned) -> dict[str, Assigned]:
    """A table inherits its database's LF-tags, and a column its table's. Each may give a key another value."""
    catalog, database = _location(account, table.database)
    resource = {"CatalogId": catalog, "DatabaseName": database, "Name": table.name}
    names = column_names(table)
    answer = _ask(access, table.dataset, Table=resource)
    of_table = inherited.below(None if answer is None else answer.get("LFTagsOnTable", ()), "table")
    if names and not (answer and answer.get("LFTagsOnColumns")):  # the answer for a table need not cover its columns
        answer = _ask(access, table.dataset, TableWithColumns=resource | {"ColumnNames": [*names.values()]})
    own = {column_name(one["Name"]): one.get("LFTags", ()) for one in (answer or {}).get("LFTagsOnColumns", ())}
    return {name: of_table.below(None if answer is None else own.get(name, ()), "column") for name in names}


def column_names(table: Table) -> dict[str, str]:
    """Maps each column's stored name to the catalog's spelling."""
    return {column_name(name): name for name, _ in (*table.columns, *table.partition_keys)}


def _ask(access: Access, about: str, **resource: Json) -> Json | None:
    try:
        return access.call("lakeformation", "get_resource_lf_tags", about, Resource=resource, ShowAssignedLFTags=True)
    except Unanswered:
        return None


def _values(pairs: Iterable[Json]) -> Iterator[tuple[str, str]]:
    return ((pair["TagKey"].lower(), value.lower()) for pair in pairs for value in pair["TagValues"])


def _location(account: str, database: str) -> tuple[str, str]:
    """Returns the id of the database's catalog, and its name there."""
    catalog, _, name = database.rpartition("/")
    return f"{account}:{catalog}".rstrip(":"), name
