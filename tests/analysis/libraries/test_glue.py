"""What the oracle's stand-in for awsglue cannot judge. The expectations follow AWS's documentation."""

import inspect

import pytest

from tests.analysis import jobs

TABLES = {
    "raw-zone.people": "id bigint, name string, doc string, home struct<city:string>, pets array<struct<kind:string>>",
    "raw-zone.changes": "id bigint, name string",
}
START = """\
people = glue.create_dynamic_frame.from_catalog(database="raw-zone", table_name="people")
changes = glue.create_dynamic_frame_from_catalog(name_space="raw-zone", table_name="changes")
"""


def written(code, tables=TABLES):
    end = 'glue.write_dynamic_frame.from_catalog(result, "out", "t")'
    return jobs.job(f"{START}{inspect.cleandoc(code)}\n{end}", tables=tables)


def short(edges):
    return {edge.replace("raw-zone.", "").replace("out.t.", "").replace(" > out.t", "") for edge in edges}


@pytest.mark.parametrize("tables", [TABLES, {}], ids=["catalogued", "schemaless"])
@pytest.mark.parametrize(
    ("code", "edges"),
    [
        (
            'Relationalize.apply(people, "s3://tmp", "r").select("r").apply_mapping([("`home.city`", "city")])',
            {"people.home > city calculation"},
        ),
        (
            'people.relationalize("r", "s3://tmp").select("r_pets").apply_mapping([("`pets.val.kind`", "kind")])',
            {"people.pets > kind calculation"},
        ),
        ('Unbox.apply(people, "doc", "json").apply_mapping([("doc.a", "a")])', {"people.doc > a calculation"}),
        ('people.unbox("doc", "json").unnest().apply_mapping([("`doc.a`", "a")])', {"people.doc > a calculation"}),
        ('people.rename_field("home.city", "town").select_fields(["town"])', {"people.home > town calculation"}),
        ('people.apply_mapping([("id", "long", "k", "string")])', {"people.id > k cast"}),
        ('people.gs_derived(colName="n", expr="id + 1").select_fields(["n"])', {"people.id > n calculation"}),
        (
            'people.gs_concat(colName="c", colList=["id", "name"]).select_fields(["c"])',
            {"people.id > c calculation", "people.name > c calculation"},
        ),
        (
            'people.mergeDynamicFrame(changes, ["id"]).select_fields(["id"])',
            {"people.id > id direct", "changes.id > id direct"},
        ),
    ],
)
def test_a_transform(code, edges, tables):
    found = written(f"result = {code}", tables)
    assert short(found.columns) == edges
    assert found.gaps == {}


@pytest.mark.parametrize("tables", [TABLES, {}], ids=["catalogued", "schemaless"])
def test_map_follows_what_is_set_copied_and_deleted(tables):
    code = """
        def tidy(record):
            record["who"] = {}
            record["who"]["name"] = record["name"].title()
            record["key"] = record.pop("id")
            if record["doc"]:
                record["documented"] = True
            del record["doc"]
            return record
        result = Map.apply(frame=people, f=tidy).select_fields(["who", "key", "documented", "home", "doc"])
    """
    found = written(code, tables)
    assert short(found.columns) == {
        "people.name > who calculation",
        "people.id > key rename",
        "people.doc > documented calculation",
        "people.home > home direct",
    }


@pytest.mark.parametrize(
    "code",
    [
        'Filter.apply(frame=people, f=lambda r: r["id"] > 1)',
        'SplitRows.apply(people, {"id": {">": 1}}, "high", "low").select("low")',
    ],
)
def test_a_filter(code):
    assert short(written(f"result = {code}").influences) == {"people.id filter"}


def test_data_quality_passes_rows_on():
    found = written("""
        from awsgluedq.transforms import EvaluateDataQuality
        outcomes = EvaluateDataQuality().process_rows(frame=changes, ruleset="Rules = []")
        result = SelectFromCollection.apply(dfc=outcomes, key="rowLevelOutcomes")
    """)
    assert short(found.columns) == {"changes.id > id direct", "changes.name > name direct"}


@pytest.mark.parametrize(
    ("kind", "options", "name"),
    [
        ("dynamodb", {"dynamodb.input.tableName": "Users"}, "dynamodb://dynamodb.{region}.amazonaws.com/Users"),
        (
            "dynamodb",
            {"dynamodb.tableArn": "arn:aws:dynamodb:eu-west-1:1:table/Users"},
            "dynamodb://dynamodb.eu-west-1.amazonaws.com/Users",
        ),
        ("kafka", {"connectionName": "bus", "topicName": "clicks"}, "kafka://broker:9094/clicks"),
        ("mongodb", {"connection.uri": "mongodb://m", "database": "d", "collection": "C"}, "mongodb://m:27017/d.C"),
        ("postgresql", {"connectionName": "db", "dbtable": "s.t"}, "postgres://pg:5432/shop.s.t"),
        ("mysql", {"connectionName": "absent", "dbtable": "t"}, "mysql://{absent}/t"),
        ("redshift", {"connectionName": "absent", "sampleQuery": "select a from s.t"}, "redshift://{absent}/s.t"),
    ],
)
def test_a_connection_names_its_dataset(kind, options, name):
    connections = {"bus": "broker:9094,other:9094", "db": "jdbc:postgresql://pg/shop"}
    found = jobs.job(f"glue.getSource({kind!r}, **{options}).getFrame()", connections=connections)
    assert found.report.reads == (name,)


@pytest.mark.parametrize(("update", "target"), [(True, "out.t"), (False, "s3://b/t")])
def test_a_sink_registers_its_table_only_if_it_updates_the_catalog(update, target):
    code = f"""{START}
sink = glue.getSink(connection_type="s3", path="s3://b/t/", enableUpdateCatalog={update})
sink.setCatalogInfo(catalogDatabase="out", catalogTableName="t")
sink.writeFrame(changes)
"""
    assert jobs.job(code, tables=TABLES).report.writes == (target,)


@pytest.mark.parametrize(("arguments", "target"), [({"--to-db": "given"}, "given.t"), ({}, "fallback.t")])
def test_an_optional_argument(arguments, target):
    code = """
        try:
            database = getResolvedOptions(sys.argv, ["to-db"])["to_db"]
        except Exception:
            database = "fallback"
        spark.range(1).write.saveAsTable(database + ".t")
    """
    assert jobs.job(code, arguments=arguments).report.writes == (target,)


def test_a_temporary_table_in_redshift_is_a_step_and_no_dataset():
    options = {
        "connectionName": "dw",
        "dbtable": "stage",
        "preactions": "CREATE TEMP TABLE stage (id bigint, name varchar)",
        "postactions": "INSERT INTO s.people (k) SELECT id FROM stage",
    }
    found = jobs.job(f'{START}changes.write("redshift", {options})', tables=TABLES)
    assert found.columns == {"raw-zone.changes.id > redshift://{dw}/s.people.k rename"}
