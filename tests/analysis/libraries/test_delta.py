from textwrap import dedent

import pytest

from tests.analysis import jobs

TABLES = {**jobs.TABLES, "out.t": "id bigint, amount double, state string"}


def job(code):
    start = """\
        from delta.tables import *
        t, s = DeltaTable.forName(spark, "out.t"), spark.table("raw.orders").alias("s")
        merging = t.alias("t").merge(s, "t.id = s.id")
    """
    return jobs.job(dedent(start) + dedent(code), tables=TABLES)


@pytest.mark.parametrize(
    ("clauses", "columns", "filters"),
    [
        ("whenMatchedUpdateAll()", {"id > out.t.id direct", "amount > out.t.amount direct"}, []),
        (
            'whenNotMatchedInsertAll("s.status > 0")',
            {"id > out.t.id direct", "amount > out.t.amount direct"},
            ["status"],
        ),
        ('whenMatchedUpdate(set={"t.state": F.upper("s.status")})', {"status > out.t.state calculation"}, []),
        ('whenNotMatchedInsert(values={"state": "status", "id": "0"})', {"status > out.t.state rename"}, []),
        ('whenMatchedDelete(F.col("s.amount") < 0)', set(), ["amount"]),
        ("whenNotMatchedBySourceUpdate(set={'state': F.lit('gone')}).whenNotMatchedBySourceDelete()", set(), []),
    ],
)
def test_each_clause_of_a_merge(clauses, columns, filters):
    found = job(f"merging.{clauses}.execute()")
    assert (found.tables, found.gaps) == ({"raw.orders > out.t"}, {})
    assert found.columns == {f"raw.orders.{edge}" for edge in columns}
    keys = {"raw.orders.id > out.t join", "out.t.id > out.t join"}
    assert found.influences == keys | {f"raw.orders.{name} > out.t filter" for name in filters}


def test_schema_evolution_brings_the_sources_other_columns():
    found = job("merging.withSchemaEvolution().whenNotMatchedInsertAll().execute()")
    assert "raw.orders.status > out.t.status direct" in found.columns


def test_a_merge_that_is_not_executed_and_maintenance_write_nothing():
    found = job("""
        merging.whenMatchedUpdateAll()
        t.delete("id < 0"); t.vacuum(1); t.optimize().where("id > 0").executeZOrderBy("id"); t.history(1).show()
    """)
    assert (found.report.writes, found.gaps) == ((), {})


def test_an_update_reads_its_own_table():
    found = job('DeltaTable.forPath(spark, "s3://lake/out/t").update("id > 0", {"state": "cast(amount as string)"})')
    assert (found.tables, found.columns) == ({"out.t > out.t"}, {"out.t.amount > out.t.state cast"})
    assert found.influences == {"out.t.id > out.t filter"}


def test_a_builder_names_a_path_and_gives_it_columns():
    found = job("""
        DeltaTable.createIfNotExists(spark).tableName("out.n").location("s3://x/n").addColumn("id", "BIGINT").execute()
        made = DeltaTable.forPath(spark, "s3://x/n")
        made.merge(t.toDF(), "1 = 0").whenNotMatchedInsertAll().execute()
    """)
    assert (found.columns, found.gaps) == ({"out.t.id > out.n.id direct"}, {})
