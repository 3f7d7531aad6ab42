from textwrap import dedent

import pytest

from tests.analysis import jobs

DW = "redshift://dw.example.com:5439/dev"
CONNECTIONS = {"dw": "jdbc:redshift://dw.example.com:5439/dev", "shop": "jdbc:mysql://shop.example.com/sales"}


def job(code, **options):
    start = 'import awswrangler as wr\nids = wr.athena.read_sql_query("SELECT id FROM orders", database="raw")\n'
    return jobs.script(start + dedent(code), connections=CONNECTIONS, **options)


@pytest.mark.parametrize(
    "read",
    [
        'wr.s3.read_parquet("s3://lake/raw/orders/", dataset=True, columns=["id"])',
        'wr.s3.read_csv(wr.s3.list_objects("s3://lake/raw/orders/"), usecols=["id"])',
        'next(wr.s3.read_json(path=["s3://lake/raw/orders/1.json"], chunksize=10))[["id"]]',
        'wr.s3.read_parquet_table(database="raw", table="orders", columns=["id"])',
        'wr.s3.select_query("SELECT s.id FROM s3object s", "s3://lake/raw/orders/1.csv", "CSV", {})',
        'wr.athena.read_sql_table("orders", "raw")[["id"]]',
        'wr.athena.get_query_results(wr.athena.start_query_execution("SELECT id FROM raw.orders"))',
        'wr.s3.read_parquet(wr.catalog.get_table_location(database="raw", table="orders"))[["id"]]',
    ],
)
def test_reads(read):
    found = job(f'wr.s3.to_csv({read}, "s3://out/t", index=False)')
    assert (found.columns, found.gaps) == ({"raw.orders.id > s3://out/t.id direct"}, {})


@pytest.mark.parametrize(
    ("write", "target"),
    [
        ('wr.s3.to_parquet(ids, "s3://out/t/", dataset=True, database="out", table="My-T")', "out.my_t"),
        ('wr.s3.to_json(df=ids, path="s3://out/t/day=1/x.json")', "s3://out/t"),
        ('wr.s3.to_parquet(ids, "s3://out/t"); wr.s3.store_parquet_metadata("s3://out/t", "out", "t")', "out.t"),
        (
            'wr.s3.to_csv(ids, "s3://out/t"); wr.catalog.create_csv_table("out", "t", "s3://out/t", {"id": "int"})',
            "out.t",
        ),
        ('wr.athena.to_iceberg(ids, "out", "t", temp_path="s3://tmp/x", table_location="s3://out/t")', "out.t"),
        ('wr.athena.create_ctas_table("SELECT id FROM orders", "raw", ctas_table="t", ctas_database="out")', "out.t"),
        ('wr.athena.unload("SELECT id FROM orders", "s3://out/t/", "raw")', "s3://out/t"),
        ('wr.redshift.copy(ids, "s3://tmp/x", wr.redshift.connect("dw"), "t", "core")', f"{DW}.core.t"),
        (
            'wr.mysql.to_sql(ids, wr.mysql.connect("shop"), table="t", schema="sales")',
            "mysql://shop.example.com:3306/sales.t",
        ),
        (
            'wr.postgresql.to_sql(ids, wr.postgresql.connect(secret_id="s"), "t", "public")',
            "postgres://{host}/public.t",
        ),
        ('wr.dynamodb.put_df(ids, "ids")', "dynamodb://dynamodb.{region}.amazonaws.com/ids"),
    ],
)
def test_writes(write, target):
    found = job(write)
    assert (found.columns, found.gaps) == ({f"raw.orders.id > {target}.id direct"}, {})
    assert found.report.writes == (target,)


def test_a_database_is_read_in_its_own_dialect():
    found = job("""
        with wr.redshift.connect("dw") as con:
            wr.redshift.unload_to_files("SELECT TOP 5 id::text AS code FROM core.t", "s3://out/t", con)
    """)
    assert found.columns == {f"{DW}.core.t.id > s3://out/t.code cast"}


def test_parameters_and_partition_filters_decide_rows():
    found = job("""
        a = wr.athena.read_sql_query("SELECT id FROM orders WHERE status = :s; AND amount > :n", "raw", params={})
        b = wr.s3.read_parquet("s3://lake/raw/orders/", partition_filter=lambda p: p["placed_at"] > "1", columns=["id"])
        wr.s3.to_parquet(a.append(b), "s3://out/t")
    """)
    assert found.influences == {f"raw.orders.{name} > s3://out/t filter" for name in ("status", "amount", "placed_at")}
    assert not found.gaps


def test_the_catalog_drives_a_loop_of_copies():
    found = job("""
        for name in wr.catalog.tables(database="raw", name_prefix="cust")["Table"]:
            source = wr.catalog.get_table_location("raw", name)
            wr.s3.copy_objects(wr.s3.list_objects(source), source, f"s3://out/{name}/")
            wr.s3.delete_objects(source)
    """)
    assert (found.tables, found.gaps) == ({"raw.customers > s3://out/customers"}, {})


def test_a_write_that_is_not_modelled_is_a_gap():
    assert "awswrangler.timestream" in job('wr.timestream.write(ids, "db", "t")').gaps["None"]
