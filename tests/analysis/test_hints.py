"""What each kind of hint does to a job's report. An edge that cites a hint ends in that hint's id."""

from dataclasses import replace

import pytest

from lineage.analysis import hinting
from lineage.analysis.hints import Hint, HintKind, kind_for, split_cell
from lineage.analysis.report import HintCitation
from tests.analysis import jobs
from tests.connectors.repository.checkouts import InProcess

TABLES = {**jobs.TABLES, "ctl.loads": "src string, dst string, enabled boolean"}
ROWS = [
    {"src": "raw.orders", "dst": "o", "enabled": "true"},
    {"src": "raw.customers", "dst": "c", "enabled": True},
    {"src": "raw.off", "dst": "n", "enabled": "false"},
]
SSM = 'boto3.client("ssm").get_parameter(Name="/app/tier")["Parameter"]["Value"]'
PROPERTIES = 'boto3.client("glue").get_workflow_run_properties(Name="w", RunId="r")["RunProperties"]'
TIER = 'getResolvedOptions(sys.argv, ["TIER"])["TIER"]'


def bundle(code, **options):
    return jobs.bundle("s3://code/job.py", f"{jobs.PREAMBLE}import boto3, json, os\n{code}", TABLES, **options)


def analysed(given, *hints):
    return hinting.analyse(InProcess(), replace(given, hints=hints))


def answered(given, content):
    """With a hint on the first gap that takes values."""
    gaps = analysed(given).report.gaps
    kind, subject = next((k, g.subject) for g in gaps if (k := kind_for(g.code, g.subject)) not in (None, "columns"))
    return analysed(given, Hint(1, kind, split_cell(subject)[0] if kind is HintKind.ROWS else subject, content)).report


def edges(report, tables=True):
    return {
        f"{edge.source} > {edge.target}" + "".join(f" {one.hint}" for one in edge.evidence if type(one) is HintCitation)
        for edge in report.edges
        if (edge.kind == "table") == tables
    }


@pytest.mark.parametrize(
    "value",
    [TIER, SSM, f'json.loads({SSM})["tier"]', 'os.environ["TIER"]', f'{PROPERTIES}["tier"]', f'{PROPERTIES}.get("t")'],
)
def test_several_values_mean_all_of_them_and_only_their_edges_cite_the_hint(value):
    code = f'tier = {value}\nspark.table("raw.orders").write.parquet(f"s3://b/{{tier}}/x")\n'
    given = bundle(code + 'spark.table("raw.customers").write.parquet("s3://b/y")', arguments={"workflow:other": "1"})
    report = answered(given, {"values": ["gold", "tin"]})
    assert edges(report) == {"raw.orders > s3://b/gold/x 1", "raw.orders > s3://b/tin/x 1", "raw.customers > s3://b/y"}
    assert not report.gaps


def test_a_parameter_whose_name_is_not_known_takes_a_hint_too():
    value = SSM.replace('"/app/tier"', TIER)
    given = bundle(f'spark.table("raw.orders").write.parquet("s3://b/" + json.loads({value})["tier"] + "/x")')
    assert edges(answered(given, {"values": ["gold"]})) == {"raw.orders > s3://b/gold/x 1"}


def test_of_two_hints_that_say_the_same_the_later_is_cited():
    given = bundle(f'spark.table("raw.orders").write.parquet("s3://b/" + json.loads({SSM})["db"] + "/x")')
    key = Hint(1, HintKind.PARAMETER, "/app/tier#db", {"values": ["gold"]})
    whole = Hint(2, HintKind.PARAMETER, "/app/tier", {"values": ['{"db": "gold"}']})
    assert edges(analysed(given, whole, key).report) == {"raw.orders > s3://b/gold/x 2"}


def test_a_real_argument_or_schema_wins_and_a_hinted_value_is_not_kept_as_the_jobs_own():
    code = f'spark.table("raw.customers").write.parquet("s3://b/" + {TIER})'
    hints = (
        Hint(1, HintKind.ARGUMENT, "--TIER", {"values": ["gold"]}),
        Hint(2, HintKind.COLUMNS, "raw.customers", {"columns": [{"name": "other", "type": ""}]}),
    )
    real = analysed(bundle(code, arguments={"--TIER": "tin"}), *hints)
    assert (edges(real.report), len(real.report.edges), real.hints) == ({"raw.customers > s3://b/tin"}, 5, set())
    hinted = analysed(bundle(code), *hints)
    assert (hinted.hints, hinted.kept_arguments) == ({1}, set())


def test_one_hint_leads_to_the_next_and_each_edge_cites_those_that_it_needs():
    given = bundle(f'spark.read.json("s3://in/" + {SSM}).withColumn("z", F.col("a") + 1).write.parquet("s3://b/x")')
    columns = {"columns": [{"name": "a", "type": "int"}, {"name": "b", "type": ""}]}
    tier = Hint(1, HintKind.PARAMETER, "/app/tier", {"values": ["gold"]})
    report = analysed(given, Hint(2, HintKind.COLUMNS, "s3://in/gold", columns), tier).report
    assert edges(report, tables=False) == {
        "s3://in/gold.a > s3://b/x.a 1",
        "s3://in/gold.a > s3://b/x.z 1",
        "s3://in/gold.b > s3://b/x.b 1 2",
    }
    assert not report.gaps


@pytest.mark.parametrize(
    ("loop", "source", "target"),
    [
        ('for r in spark.table("ctl.loads").filter("enabled = true").collect():', "r.src", "r.dst"),
        ('for s, d in spark.sql("select src, dst from ctl.loads where enabled").collect():', "s", "d"),
        ('for _, r in spark.table("ctl.loads").where("dst <> \'n\'").toPandas().iterrows():', "r['src']", "r.dst"),
        ('r = spark.table("ctl.loads").where(F.col("enabled")).first()\nif True:', "r.src", "r.asDict()['dst']"),
        (
            'for r in boto3.client("dynamodb").scan(TableName="ctl")["Items"]:\n  if r["dst"]["S"] == "n": continue',
            "r['src']['S']",
            "r['dst']['S']",
        ),
        (
            'for r in boto3.resource("dynamodb").Table("ctl").scan()["Items"]:\n  if r["dst"] == "n": continue',
            "r['src'].lower()",
            "r.get('dst')",
        ),
    ],
)
def test_the_cells_of_one_row_stay_together(loop, source, target):
    report = answered(bundle(f'{loop}\n  spark.table({source}).write.parquet(f"s3://b/{{{target}}}")'), {"rows": ROWS})
    assert (edges(report), report.gaps) == ({"raw.orders > s3://b/o 1", "raw.customers > s3://b/c 1"}, ())


@pytest.mark.parametrize(
    "code",
    [
        'tier = os.getenv("TIER")',
        'tier = os.environ.get("TIER").lower()',
        'tier = os.getenv("TIER")\nif not tier:\n  raise ValueError("no tier")',
    ],
)
def test_a_variable_that_gives_none_is_the_cause_only_where_a_name_needs_it(code):
    debug = 'if os.getenv("DEBUG"):\n  spark.table("raw.customers").write.parquet("s3://b/debug")\n'
    given = bundle(f'{debug}{code}\nspark.table("raw.orders").write.parquet(f"s3://b/{{tier}}/x")')
    assert [gap.root_cause for gap in analysed(given).report.gaps] == ["missing_variable:TIER"]
    report = answered(given, {"values": ["gold"]})
    assert (edges(report), report.gaps) == ({"raw.orders > s3://b/gold/x 1"}, ())


@pytest.mark.parametrize(
    ("value", "given"),
    [
        ('sys.env.get("TIER").get', "gold"),
        (
            "new com.fasterxml.jackson.databind.ObjectMapper()"
            '.readTree(ssm.getParameter(request).getParameter.getValue).get("tier").asText()',
            '{"tier": "gold"}',
        ),
    ],
)
def test_a_scala_job_takes_a_variable_and_a_parameter(value, given):
    code = f"""
        import com.amazonaws.services.simplesystemsmanagement._
        object GlueApp {{ def main(args: Array[String]): Unit = {{
          val ssm = AWSSimpleSystemsManagementClientBuilder.defaultClient()
          val request = new model.GetParameterRequest().withName("/app/config")
          val spark = org.apache.spark.sql.SparkSession.builder().getOrCreate()
          spark.table("raw.orders").write.parquet("s3://b/" + {value} + "/x")
        }} }}"""
    report = answered(jobs.bundle("s3://code/job.scala", code, TABLES), {"values": [given]})
    assert (edges(report), report.gaps) == ({"raw.orders > s3://b/gold/x 1"}, ())


LOADS = 'spark.table("ctl.loads")'


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (f'{LOADS}.where("enabled").agg(F.collect_list("dst")).first()[0]', "oc"),
        (f'{LOADS}.distinct().select(F.collect_set("dst").alias("all")).collect()[0]["all"]', "ocn"),
        (f'[d for r in {LOADS}.agg(F.collect_list("dst")).collect() for d in r[0]]', "ocn"),
        *(
            (f"[r.dst for r in {LOADS}{chosen}.collect()]", expected)
            for chosen, expected in [
                (""".where("enabled and src <> 'raw.orders'")""", "c"),
                ('.where("src = dst")', "ocn"),
                ('.where(F.col("enabled") & (F.length("src") > 1) & (F.col("dst") != "c"))', "o"),
                (""".where("not (enabled and dst = 'o')")""", "ocn"),
                (""".where("(dst = 'o' and enabled) = false")""", "ocn"),
                ('.withColumn("own", F.col("dst") == "o").where(~F.col("own"))', "ocn"),
            ]
        ),
    ],
)
def test_a_list_holds_all_the_rows_that_no_plain_test_rules_out(names, expected):
    given = bundle(f'for name in {names}:\n  spark.table("raw.orders").write.parquet(f"s3://b/{{name}}")')
    report = answered(given, {"rows": ROWS})
    assert (edges(report), report.gaps) == ({f"raw.orders > s3://b/{name} 1" for name in expected}, ())


@pytest.mark.parametrize(
    "names",
    [
        f"for names in [[r.dst for r in {LOADS}.where(\"src = 'a'\").collect()]]:",
        f'for names in [r.all for r in {LOADS}.groupBy("src").agg(F.collect_list("dst").alias("all")).collect()][:1]:',
    ],
)
def test_a_control_table_gives_all_the_columns_to_drop_at_once(names):
    given = bundle(f'{names}\n  spark.table("raw.orders").drop(*names).write.parquet("s3://b/x")')
    rows = [*({"src": "a", "dst": name} for name in ("amount", "status", "placed_at")), {"src": "b", "dst": "id"}]
    report = answered(given, {"rows": rows})
    assert ({edge.target.column for edge in report.edges}, report.gaps) == ({None, "id", "customer_id"}, ())


def test_a_gap_names_each_column_of_a_control_table_that_it_needs():
    gaps = analysed(bundle(f"for r in {LOADS}.collect():\n  spark.table(r.src).write.parquet(r.dst)")).report.gaps
    reasons = {gap.subject: gap.reason for gap in gaps if gap.code == "data_value"}
    assert all(f"column {name} of ctl.loads" in reasons[f"column ctl.loads.{name}"] for name in ("src", "dst"))


def test_other_rows_of_a_control_table_are_another_root_cause():
    def cause(rows, name="job"):
        given = bundle(
            f'for r in {rows}:\n  spark.table("raw.orders").write.parquet(f"s3://b/{{r[\'dst\']}}")',
            arguments={"--TIER": "a"},
        )
        return analysed(replace(given, job=replace(given.job, name=name))).report.gaps[0].root_cause

    table, dynamo = 'spark.table("ctl.loads").where({}).collect()', 'boto3.resource("dynamodb").Table("ctl")'
    assert cause(table.format('"enabled = true"')) == cause(table.format('F.col("enabled") == True'), "other")
    different = [
        *(cause(table.format(f'F.col("src") == {value}')) for value in ('"a"', '"b"', TIER)),
        cause(table.format(f'F.col("src") == {TIER}'), "other"),
        *(cause(f'[{dynamo}.get_item(Key={{"id": "{key}"}})["Item"]]') for key in "ab"),
    ]
    assert len({*different}) == len(different)


def test_a_function_is_worked_through_only_where_it_gets_one_frame():
    effect = {"adds": {"tax": ["amount"]}, "drops": ["status", "placed_at"], "renames": {"id": "key"}}
    hint = Hint(1, HintKind.FUNCTION, "helpers.clean", effect | {"filters": ["status"]})

    def called(call):
        code = (
            f'import helpers, other\nrows = spark.table("raw.orders")\n{call}.drop("amount").write.parquet("s3://b/x")'
        )
        return analysed(bundle(code), hint).report

    for call in ("helpers.clean(spark, rows)", "rows.transform(helpers.clean)"):
        assert not (report := called(call)).gaps
        assert edges(report, tables=False) == {
            "raw.orders.id > s3://b/x.key 1",
            "raw.orders.customer_id > s3://b/x.customer_id 1",
            "raw.orders.amount > s3://b/x.tax 1",
            "raw.orders.status > s3://b/x 1",
        }
    for call in ("other.clean(rows)", 'helpers.clean(rows, spark.table("raw.customers"))'):
        assert (report := called(call)).gaps and not edges(report, tables=False)


def test_a_column_that_the_code_names_keeps_its_edge_if_the_hint_leaves_it_out():
    given = bundle('spark.read.json("s3://in/x").selectExpr("*", "a + 1 as z").write.parquet("s3://b/x")')
    report = analysed(given, Hint(1, HintKind.COLUMNS, "s3://in/x", {"columns": [{"name": "b", "type": ""}]})).report
    assert edges(report, tables=False) > {"s3://in/x.a > s3://b/x.z", "s3://in/x.b > s3://b/x.b 1"}
    assert [gap.root_cause for gap in report.gaps] == ["no_column:a"]


def test_too_many_combinations_leave_a_gap(monkeypatch):
    monkeypatch.setattr(hinting, "READINGS", 2)
    report = answered(bundle(f'spark.table("raw.orders").write.parquet("s3://b/" + {TIER})'), {"values": [*"abc"]})
    assert (len(report.writes), [gap.code for gap in report.gaps]) == (2, ["analysis_limit"])
