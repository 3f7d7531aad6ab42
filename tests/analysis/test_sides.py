"""What one side of an undecided branch chooses or computes never reaches a write on the other side."""

import pytest

from tests.analysis.jobs import job, script

BEFORE = """
import datetime
monday = datetime.date.today().weekday() == 0
first = datetime.date.today().day == 1
orders, customers = spark.table("raw.orders"), spark.table("raw.customers")
"""
AMOUNT_OR_STATUS = {"raw.orders.amount > out.a.x", "raw.orders.status > out.b.x"}


def edges(lineage):
    return {edge.rpartition(" ")[0] for edge in lineage.columns}


def test_frames_that_were_read_before_the_branch():
    found = job(f"""{BEFORE}
if monday: frame, target = orders, "out.a"
else: frame, target = customers, "out.b"
frame.select("customer_id").write.saveAsTable(target)
""")
    assert found.tables == {"raw.orders > out.a", "raw.customers > out.b"}
    assert edges(found) == {
        "raw.orders.customer_id > out.a.customer_id",
        "raw.customers.customer_id > out.b.customer_id",
    }


def test_a_write_on_no_side_has_the_sources_of_both():
    found = job(f"{BEFORE}\n(orders if monday else customers).select('customer_id').write.saveAsTable('out.a')")
    assert found.tables == {"raw.orders > out.a", "raw.customers > out.a"}
    assert len(found.columns) == 2


def test_another_question_parts_nothing():
    found = job(f"""{BEFORE}
(orders if monday else customers).select("customer_id").write.saveAsTable("out.a" if first else "out.b")
""")
    assert len(found.tables) == len(found.columns) == 4


def test_three_sides():
    found = job(f"""{BEFORE}
if monday: frame, target = orders.select(F.col("amount").alias("x")), "out.a"
elif first: frame, target = orders.select(F.col("status").alias("x")), "out.b"
else: frame, target = customers.select(F.col("name").alias("x")), "out.c"
frame.write.saveAsTable(target)
""")
    assert edges(found) == {*AMOUNT_OR_STATUS, "raw.customers.name > out.c.x"}
    assert found.tables == {"raw.orders > out.a", "raw.orders > out.b", "raw.customers > out.c"}


def test_a_filter_and_a_join_on_one_side():
    found = job(f"""{BEFORE}
if monday: orders = orders.filter("amount > 0").join(customers, "customer_id")
if monday: orders.select("id").write.saveAsTable("out.a")
else: orders.select("id").write.saveAsTable("out.b")
""")
    assert found.tables == {"raw.orders > out.a", "raw.customers > out.a", "raw.orders > out.b"}
    assert {edge.split()[2] for edge in found.influences} == {"out.a"}
    assert edges(found) == {"raw.orders.id > out.a.id", "raw.orders.id > out.b.id"}


@pytest.mark.parametrize(
    "frame",
    [
        'orders.select((F.col("amount") if monday else F.col("status")).alias("x"))',
        'orders.select(F.upper("amount" if monday else "status").alias("x"))',
        'orders.withColumn("x", F.col("amount") if monday else F.col("status")).select("x")',
        'orders.select(F.col("amount").alias("x") if monday else F.col("status").alias("x"))',
        'DynamicFrame.fromDF(orders, glue).apply_mapping([("amount" if monday else "status", "x")]).toDF()',
        'spark.sql("select amount x from raw.orders" if monday else "select status x from raw.orders")',
    ],
)
def test_a_column_that_each_side_makes_its_own_way(frame):
    found = job(f"{BEFORE}\nframe = {frame}\nframe.write.saveAsTable('out.a' if monday else 'out.b')")
    assert edges(found) == AMOUNT_OR_STATUS


def test_an_expression_that_both_sides_use():
    found = job(f"""{BEFORE}
base = F.abs("id")
column = base + F.col("amount") if monday else F.concat(base, F.col("status"))
orders.select(column.alias("x")).write.saveAsTable("out.a" if monday else "out.b")
""")
    assert edges(found) == {*AMOUNT_OR_STATUS, "raw.orders.id > out.a.x", "raw.orders.id > out.b.x"}


def test_many_branches_do_not_multiply():
    found = job(f"""{BEFORE}
column = F.col("id")
for day in range(60):
    column = column + F.col("amount") if datetime.date.today().day > day else F.abs(column)
orders.select(column.alias("x")).write.saveAsTable("out.a" if monday else "out.b")
""")
    assert len(found.columns) == 4
    assert not found.gaps


def test_the_sides_of_a_function_of_rows_both_count():
    found = job(f"""{BEFORE}
def pick(row):
    return {{"x": row.amount}} if row.id > 0 else {{"x": row.status}}
spark.createDataFrame(orders.rdd.map(pick)).write.saveAsTable("out.a" if monday else "out.b")
""")
    assert edges(found) >= {f"raw.orders.{name} > out.{to}.x" for name in ("amount", "status") for to in "ab"}


def test_a_view():
    found = job(f"""{BEFORE}
if monday: orders.createOrReplaceTempView("v")
else: customers.createOrReplaceTempView("v")
spark.sql("select customer_id from v").write.saveAsTable("out.a" if monday else "out.b")
""")
    assert found.tables == {"raw.orders > out.a", "raw.customers > out.b"}


def test_pandas():
    found = script("""
        import datetime, awswrangler as wr
        monday = datetime.date.today().weekday() == 0
        orders, customers = (wr.s3.read_parquet_table(database="raw", table=t) for t in ("orders", "customers"))
        frame = orders if monday else customers
        frame[["customer_id"]].to_csv("s3://out/a/x.csv" if monday else "s3://out/b/x.csv", index=False)
        """)
    assert found.tables == {"raw.orders > s3://out/a/x.csv", "raw.customers > s3://out/b/x.csv"}
