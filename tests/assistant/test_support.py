"""Which columns the lines of a job support as the sources of `out`, whatever a model may name."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lineage.analysis.sandbox import SourceFile
from lineage.assistant.gaps.direction import direction
from lineage.assistant.gaps.support import ColumnSupport

INPUTS, OUTPUTS = ["a", "b", "c", "key"], ["out", "other", "key"]


def support(code, suffix="py"):
    return ColumnSupport([SourceFile(f"s3://code/job.{suffix}", "", code)], INPUTS, OUTPUTS)


def supported(code, suffix="py", target="out"):
    found = support(code, suffix)
    return " ".join(name for name in INPUTS if found.lines(name, target))


@pytest.mark.parametrize(
    ("code", "sources"),
    [
        ('df.withColumn("out", f(df.a, F.col("b"))).withColumn("other", df.c)', "a b"),
        ('df.select(\n    f(\n        "a",\n        "b",\n    ).alias("out"),\n    "c",\n)', "a b"),
        ('df.withColumnRenamed("a", "out").withColumnRenamed("b", "other")', "a"),
        ('df.selectExpr("cast(a as int) AS out", "cast(b as int) as other")', "a"),
        ('spark.sql("""SELECT f(a, b) AS out, c other\nFROM t WHERE key > 0""")', "a b"),
        ('spark.sql("SELECT sum(a) OVER (PARTITION BY b ORDER BY c) AS out FROM t")', "a"),
        ("Row(out=r.a + r.b, other=r.c)", "a b"),
        ('{"out": r["a"], "other": r["b"]}', "a"),
        ('rec["out"] = rec.get("a")\nrec["other"] = rec["b"]', "a"),
        ('pdf.loc[mask, "out"] = pdf["a"]\nprint(pdf["b"])', "a"),
        ('pdf.rename(columns={"a": "out", "b": "other"})', "a"),
        ('ApplyMapping.apply(frame, [("a", "string", "out", "string"), ("b", "string", "other", "string")])', "a"),
        ('df = df.select("a", "b")\ndf = lib.hash(df, source="a", into="out")', "a"),
        ('lib.Step(inputCols=["a", "b"], outputCol="both")\nlib.Step().setInputCol("both").setOutputCol("out")', "a b"),
        ('df = df.withColumn("step", df.a * 2).withColumn("unused", df.c)\ndf.withColumn("out", f(df.step))', "a"),
        ('x = r.a\ny = f"{x}!"\nz = r.b\nRow(out=y, other=z)', "a"),
        ("x = r.a\nx += r.b\nRow(out=x)", "a b"),
        ("other = r.a - r.b\nRow(out=other / r.c, other=other)", "a b c"),
        ('x = "low"\nif r.a > 1:\n    x = "high"\nRow(out=x, other=r.b)', "a"),
        ("def f(pair):\n    return Row(out=max(r.a for r in pair[1] if r.b))\nrdd.keyBy(lambda r: r.key)", "a"),
        ('def f(frame):\n    return frame.a * 2\ndf.withColumn("out", f(df)).withColumn("other", df.b)', "a"),
        ('rdd.filter(lambda r: r.c).map(lambda r: (r.a, r.b)).toDF(["out", "other"])', "a"),
        ('rdd.map(lambda r: (r.a, r.b)).map(lambda p: (p[1], p[0])).toDF(["out", "other"])', "a b"),
        ('out = rdd.map(lambda r: [r.a, r.b])\nout.toDF(["other", "out"])', "a b"),
        ('def f(p):\n    return p.c, g(p.a, p.b), "x"\nrdd.map(f).toDF(["other", "out", "key"])', "a b"),
        ('df.select("a", "b").rdd.map(tuple).toDF(["out", "other"])', "a b"),
        ('lib.f(df).join(right, df.a == right.b).orderBy("c").select("key", "out")', ""),
        ('df.withColumn("out", F.lit("x"))\nrdd.map(lambda r: r.a)', ""),
        ('df.withColumn("out", lib.now())  # from a', ""),
    ],
)
def test_python(code, sources):
    assert supported(code) == sources


@pytest.mark.parametrize(
    ("code", "sources"),
    [
        ('object J {\n  val x = df.select(($"a" - \'b).as("out"), $"c" as "other")\n', "a b"),
        (
            'object J {\n  val x: Column =\n    col("a")\n      .plus($"b")\n  val y = $"c"\n  df.withColumn("out", x)',
            "a b",
        ),
        ('Map("out" -> r.getAs[String]("a"), "other" -> r.getAs[String]("b"))', "a"),
        ('rdd.map { case (k, r) => (r.a, r.b) }.toDF("out", "other")', "a"),
    ],
)
def test_scala(code, sources):
    assert supported(code, "scala") == sources


def test_a_file_of_sql():
    assert supported("-- out is c\nSELECT a +\n b AS out, c AS other FROM t JOIN u ON key = 1", "sql") == "a b"


def test_a_column_that_nothing_renames_can_only_be_itself():
    assert supported('lib.clean(df, by="a").select("key", "out")', target="key") == "key"
    assert supported('lib.latest(df, per="key", order="a")', target="key") == "key"
    assert supported('df.withColumn("key", df.a).select("key")', target="key") == "a"
    assert supported('lib.clean(df).write.saveAsTable("t")', target="key") == ""


def test_the_lines_lead_from_the_source_to_the_target():
    code = 'print(r.a)\nx = r.a\n\ny = x * 2\nRow(\n    other=r.a,\n    out=y)\ndf.select("out")'
    assert [line.number for line in support(code).lines("a", "out")] == [2, 4, 7]


PIECES = [*"()[]{}\"',=:.\n\\ ", '"""', " as ", "for ", " in ", "lambda ", "=>", "a", "out", "alias", "withColumn", "İ"]


@settings(max_examples=150, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join), st.sampled_from(["py", "scala", "sql"]))
def test_in_any_text_the_first_line_names_the_source(code, suffix):
    assert all("a" in line.code for line in support(code, suffix).lines("a", "out")[:1])


def test_brackets_of_any_depth_are_read():
    assert supported("out = " + "f(" * 3000 + "r.a") == "a"


@pytest.mark.parametrize(
    ("before", "expected"),
    [
        ('spark.table("', "read"),
        ('spark.table("raw.a").write.mode("append").saveAsTable("', "write"),
        ('vendor.send(spark.table("raw.a"), "', None),
        ('glue.write_dynamic_frame.from_catalog(frame, database="raw", table_name="', "write"),
        ('glue.getCatalogSource(database = "raw", tableName = "', "read"),
        ("INSERT INTO mart.", "write"),
        ("INSERT INTO mart.b SELECT * FROM raw.", "read"),
        ('copy(source="raw.a", to="', None),
        ('ready = spread("', None),
    ],
)
def test_the_direction_of_a_name(before, expected):
    assert direction(before) == expected
