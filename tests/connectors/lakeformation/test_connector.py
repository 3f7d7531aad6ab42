import sqlite3
from contextlib import closing

import pytest

from lineage import graph, store
from lineage.connectors.lakeformation.lf_tags import Assigned, LfTag
from lineage.ingest import scans
from lineage.ingest.scans.sources import try_connection
from lineage.models import Tag
from tests.connectors.configurations import refused_calls, switch_on
from tests.connectors.glue.helpers import confirm_all, copy, log, scan

RAW = {"Database": {"Name": "raw"}}
PEOPLE = {"Table": {"DatabaseName": "raw", "Name": "people"}}


def column(name):
    return {"TableWithColumns": {**PEOPLE["Table"], "ColumnNames": [name]}}


def pairs(**values):
    return [{"TagKey": key, "TagValues": [value]} for key, value in values.items()]


def tags():
    return {f"{tag.dataset}.{tag.column} {tag.name}": tag.detail or tag.author for tag in Tag.objects.all()}


@pytest.mark.parametrize(
    ("key", "value", "name"), [("pii", "yes", "PII"), ("pii", "false", None), ("data  class", "c3", "DATA CLASS=C3")]
)
def test_an_lf_tag_is_named_by_its_key_and_value(key, value, name):
    assert LfTag(key, value, "column").name == name


def test_long_lf_tags_stay_apart():
    names = {LfTag("k" * 128, value, "column").name for value in ("a", "b")}
    assert len(names) == 2
    assert all(len(name) <= 64 and name == name.upper() for name in names)


def test_a_level_that_does_not_answer_is_silent_only_on_its_own_tags():
    assigned = Assigned().below(pairs(env="prod"), "database").below(None, "table").below([], "column")
    silent = {
        level for level in ("database", "table", "column") if assigned.is_silent_on(LfTag("a", "b", level).detail)
    }
    assert silent == {"table"}
    assert assigned.by_key == {"env": LfTag("env", "prod", "database")}


@pytest.mark.slow
def test_lf_tags_are_inherited_overridden_followed_and_removed_on_moto(account, source, gateway):
    account.table("raw.people", "id Email note")
    account.table("raw.shops", "id")
    account.job("copy", copy('"raw.people"', '"clean.people"', '"email"'))
    lake = account.client("lakeformation")
    lake.create_lf_tag(TagKey="level", TagValues=["low", "high"])
    lake.create_lf_tag(TagKey="pii", TagValues=["true", "false"])
    lake.add_lf_tags_to_resource(Resource=RAW, LFTags=pairs(level="low"))
    lake.add_lf_tags_to_resource(Resource=PEOPLE, LFTags=pairs(pii="true"))
    lake.add_lf_tags_to_resource(Resource=column("id"), LFTags=pairs(pii="false"))
    lake.add_lf_tags_to_resource(Resource=column("Email"), LFTags=pairs(level="high"))
    scan(source)
    confirm_all()
    people = store.find_dataset("raw.people", None)
    store.add_tag("PII", people, "note", "steward")
    switch_on(source, "lakeformation")
    gateway.calls.clear()
    gateway.fail("lakeformation:*", "ThrottlingException", times=2)

    assert "2 tables: 5 tags added, 0 removed" in log(scan(source))
    low = "LF-tag level=low, inherited from the database"
    imported = {
        "raw.people.id LEVEL=LOW": low,
        "raw.people.email LEVEL=HIGH": "LF-tag level=high, set on the column",
        "raw.people.email PII": "LF-tag pii=true, inherited from the table",
        "raw.people.note LEVEL=LOW": low,
        "raw.people.note PII": "steward",
        "raw.shops.id LEVEL=LOW": low,
    }
    assert tags() == imported
    assert ("clean.people", "email") in {(item.name, item.column) for item in graph.tagged_data("LEVEL=HIGH").items}
    assert try_connection(source)["ok"]
    assert not refused_calls(gateway, source)
    assert "lakeformation" not in {one.service for one in scans.unscanned(())}
    assert "0 tags added, 0 removed" in log(scan(source))

    lake.remove_lf_tags_from_resource(Resource=column("Email"), LFTags=pairs(level="high"))
    lake.delete_lf_tag(TagKey="pii")
    for action in ("ListLFTags", "GetResourceLFTags"):
        gateway.deny(f"lakeformation:{action}")
        assert f"lakeformation:{action}" in scan(source).error
        assert tags() == imported
        gateway.faults.clear()

    store.add_tag("level=low", people, "id", "steward")
    scan(source)
    own = {"raw.people.id LEVEL=LOW": "steward", "raw.people.note PII": "steward"}
    assert tags() == own | {f"raw.{name} LEVEL=LOW": low for name in ("people.email", "people.note", "shops.id")}
    lake.delete_lf_tag(TagKey="level")
    assert "lists no LF-tag" in log(scan(source))
    assert tags() == own


class LakeFormation:
    """Answers in AWS's documented shapes: in pages, with all three levels for a table, and without what is withheld."""

    def __init__(self, gateway):
        self.keys, self.denied_tables = ["env", "level", "pii"], set()
        gateway.stand_in("lakeformation", "ListLFTags", self._list)
        gateway.stand_in("lakeformation", "GetLFTag", lambda _: "AccessDeniedException")
        gateway.stand_in("lakeformation", "GetResourceLFTags", self._of_resource)

    def _list(self, given):
        at = int(given.get("NextToken", 0))
        more = {"NextToken": str(at + 1)} if at + 1 < len(self.keys) else {}
        return {"LFTags": [{"TagKey": self.keys[at], "TagValues": ["any"]}], **more}

    def _of_resource(self, given):
        def seen(**values):
            return pairs(**{key: value for key, value in values.items() if key in self.keys})

        answer = {"LFTagOnDatabase": seen(env="prod", level="low")}
        if not (table := given["Resource"].get("Table")):
            return answer
        if table["Name"] in self.denied_tables:
            return "AccessDeniedException"
        columns = [{"Name": "id", "LFTags": seen(env="prod", level="high", pii="true")}]
        return answer | {"LFTagsOnTable": seen(env="prod", level="high"), "LFTagsOnColumns": columns}


@pytest.mark.slow
def test_what_lake_formation_withholds_keeps_its_tags(account, source, gateway):
    account.table("raw.people", "id")
    account.table("raw.shops", "id")
    lake = LakeFormation(gateway)
    scans.change_source(source, connectors={"lakeformation": {"keys": "PII, lev*"}})

    scan(source)
    details = {"LEVEL=HIGH": "LF-tag level=high, inherited from the table", "PII": "LF-tag pii=true, set on the column"}
    imported = {f"raw.{table}.id {name}": text for table in ("people", "shops") for name, text in details.items()}
    assert tags() == imported
    assert len(gateway.made("GetResourceLFTags")) == 3

    lake.keys, lake.denied_tables = ["env", "level"], {"shops"}
    for _ in range(2):
        lines = log(scan(source))
        assert "on pii was denied. The tags of that key stay" in lines
        assert "on raw.shops was denied. Its tags stay" in lines
        assert tags() == imported
    assert source.service_states.get(service="lakeformation").error


@pytest.mark.slow
def test_the_import_shares_sqlite_with_a_worker(account, gateway, headwater):
    def write_as_a_worker(_):
        with closing(sqlite3.connect(headwater.folder / "home/headwater.sqlite3", timeout=60)) as other, other:
            other.execute("CREATE TABLE IF NOT EXISTS heartbeats (beat)")
            other.execute("INSERT INTO heartbeats VALUES (1)")
        return {"LFTagOnDatabase": pairs(pii="true")}

    for database in ("raw", "clean", "mart"):
        account.table(f"{database}.people", "id")
    LakeFormation(gateway)
    gateway.stand_in("lakeformation", "GetResourceLFTags", write_as_a_worker)
    assert "3 tables: 3 tags added" in headwater(*account.scan_arguments, "--service", "lakeformation").stdout
