"""What a report says of the columns that a job writes: their types, and those that are absent."""

import pytest

from tests.analysis.jobs import job

SCHEMA = "i int, b bigint, d decimal(10,2), w decimal(38,18), x double, s string, day date, ts timestamp, ok boolean"
TABLES = {"raw.t": SCHEMA, "out.listed": "a int, b int, c int | dt string"}
TYPES = {  # as Spark 3.5 gives them
    "d > 0": "boolean",
    "d is distinct from 1": "boolean",
    "ok is true": "boolean",
    "case when ok then d end": "decimal(10,2)",
    "cast(d as boolean)": "boolean",
    "d + d": "decimal(11,2)",
    "d - i": "decimal(13,2)",
    "d * 100": "decimal(14,2)",
    "d * 1.15": "decimal(14,4)",
    "d * b": "decimal(31,2)",
    "d / 2": "decimal(14,6)",
    "d % 7": "decimal(3,2)",
    "w * w": "decimal(38,6)",
    "w + d": "decimal(38,17)",
    "d * x": "double",
    "i / 2": "double",
    "s + 1": "double",
    "i + null": "int",
    "i & 1": "int",
    "~b": "bigint",
    "pmod(i, 2)": "int",
    "round(d, 1)": "decimal(10,1)",
    "round(d)": "decimal(9,0)",
    "floor(d)": "decimal(9,0)",
    "avg(d)": "decimal(14,6)",
    "sum(d)": "decimal(20,2)",
    "try_sum(i)": "bigint",
    "percentile_approx(x, 0.5)": "double",
    "concat(i, s)": "string",
    "day + 1": "date",
    "ts + interval 1 day": "timestamp",
    "extract(year from ts)": "int",
}


def output(code):
    (found,) = job(f"t = spark.table('raw.t')\n{code}", tables=TABLES).report.outputs
    return found


@pytest.mark.parametrize(("expression", "kind"), TYPES.items())
def test_a_sql_expression_has_the_type_that_spark_gives_it(expression, kind):
    assert output(f"spark.sql('create table out.t as select {expression} c from raw.t')").columns == (("c", kind),)


@pytest.mark.parametrize(
    ("column", "kind"),
    [
        ("t.d > 0", "boolean"),
        ("t.d * 2", "decimal(12,2)"),
        ("F.lit(2**40)", "bigint"),
        ("F.concat('i', 's')", "string"),
    ],
)
def test_a_column_has_the_type_that_spark_gives_it(column, kind):
    assert output(f"t.select(({column}).alias('c')).write.saveAsTable('out.t')").columns == (("c", kind),)


@pytest.mark.parametrize(
    ("series", "kind"), [("p.d.isna()", "boolean"), ("p.s.str.contains('a')", "boolean"), ("p.s.str.upper()", "string")]
)
def test_a_series_has_its_type(series, kind):
    assert output(f"p = t.toPandas()\np['c'] = {series}\np[['c']].to_parquet('s3://o/t')").columns == (("c", kind),)


def test_a_later_write_does_not_hide_the_type_of_an_earlier_one():
    write = ".write.mode('append').saveAsTable('out.t')\n"
    assert output(f"t.select((t.d > 0).alias('d')){write}t.select('d'){write}").columns == (("d", None),)


@pytest.mark.parametrize("source", ["spark.table('raw.t')", "spark.read.parquet('s3://in/t')"])
@pytest.mark.parametrize("constant", ["F.lit(None)", "F.lit(None).cast('decimal(10,2)')", "F.expr('0')"])
def test_a_constant_has_no_sources(source, constant):
    found = job(f"{source}.where('d > 0').withColumn('d', {constant}).write.saveAsTable('out.t')", tables=TABLES)
    assert not [edge for edge in found.report.edges if edge.target.column == "d"]
    assert "d" in dict(found.report.outputs[0].columns) and "out.t.d" not in found.gaps


OPEN = "spark.read.parquet('s3://in/t')"
COPY = "__import__('boto3').client('s3').copy_object(CopySource='in/t/k', Bucket='lake', Key='out/listed/k')"


@pytest.mark.parametrize(
    ("code", "absent"),
    [
        ("spark.sql('insert into out.listed (a, b) select i, i from raw.t')", ("c",)),
        ("spark.sql(\"insert into out.listed partition (dt='x') select i, i, i from raw.t\")", ()),
        ("t.select('b').write.parquet('s3://lake/out/listed')", ("a", "c")),
        ("for n in 'ab': t.select(t.i.alias(n)).write.mode('append').parquet('s3://lake/out/listed')", ("c",)),
        (f"t.select('b').write.parquet('s3://lake/out/listed')\n{COPY}", ()),
        (f"{OPEN}.write.parquet('s3://lake/out/listed')", ()),
        (f"{OPEN}.drop('a').withColumnRenamed('x', 'y').write.saveAsTable('out.t')", ("a", "x")),
        (f"{OPEN}.drop('a').withColumn('a', F.lit(1)).write.saveAsTable('out.t')", ()),
        (f"__import__('vendor').clean({OPEN}.drop('a')).write.parquet('s3://lake/out/listed')", ()),
    ],
)
def test_a_column_is_absent_if_no_write_can_have_it(code, absent):
    assert output(code).absent == absent
