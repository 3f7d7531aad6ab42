import importlib
import pkgutil

import pytest

from lineage import migrations
from lineage.analysis.gap_codes import Cause, GapCode
from tests.analysis import jobs

WRITE = ".write.saveAsTable('out.t')"
CASES = {
    "no_schema:s3://lake/in": f"spark.read.parquet('s3://lake/in/day=1'){WRITE}",
    "missing_module:helpers": f"import helpers\nhelpers.clean(spark.table('raw.orders')){WRITE}",
    "missing_argument:--DB": f"spark.table(getResolvedOptions(sys.argv, ['DB'])['DB'] + '.t').select('id'){WRITE}",
    "missing_variable:TABLE": f"import os\nspark.table(os.environ['TABLE']).select('id'){WRITE}",
    "missing_file:s3://code/q.sql": "import boto3\n"
    "spark.sql(boto3.client('s3').get_object(Bucket='code', Key='q.sql')['Body'].read().decode())",
    "ssm_parameter:/etl/sql": "import boto3\n"
    "spark.sql(boto3.client('ssm').get_parameter(Name='/etl/sql')['Parameter']['Value'])",
    "missing_table:landing": "for one in spark.catalog.listTables('landing'):\n"
    "    spark.table('raw.orders').write.saveAsTable('out.' + one.name)",
    "data_columns": f"spark.table('raw.orders').groupBy('id').pivot('status').sum('amount'){WRITE}",
    "unreadable_sql": "spark.sql('INSERT INTO out.t SELEC 1')",
    "syntax_error:s3://code/job.py": "def (",
}


@pytest.mark.parametrize("root_cause", CASES)
def test_a_gap_names_its_root_cause(root_cause):
    [gap, *_] = gaps = jobs.job(CASES[root_cause]).report.gaps
    assert {gap.root_cause for gap in gaps} == {root_cause}
    assert (gap.to_json()["code"], gap.to_json()["root_cause"]) == (root_cause.partition(":")[0], root_cause)


def test_jobs_that_meet_one_cause_in_different_ways_have_the_same_root_cause():
    source = "spark.read.json('s3a://lake/in/')"
    ways = [source + WRITE, f"{source}.toDF('a', 'b'){WRITE}", f"{source}.union(spark.table('raw.orders')){WRITE}"]
    gaps = [gap for code in ways for gap in jobs.job(code).report.gaps]
    assert len({gap.reason for gap in gaps}) >= 3
    assert {gap.root_cause for gap in gaps} == {"no_schema:s3://lake/in"}


def test_a_root_cause_holds_no_secret():
    [gap] = jobs.job("spark.sql(open('https://etl:hunter22@host/q.sql').read())").report.gaps
    assert gap.subject and "hunter22" not in gap.root_cause


def test_each_cause_has_a_general_code():
    assert [GapCode.general(cause).cause for cause in Cause] == [*Cause]


@pytest.mark.parametrize(
    ("cause", "reason", "code", "subject"),
    [
        (
            "schema",
            "Its columns are not all known, because the schema of s3://a/b is not known.",
            "no_schema",
            "s3://a/b",
        ),
        (
            "unavailable",
            "No write was found, and the module `x` is neither among the job's files nor modelled.",
            "missing_module",
            "x",
        ),
        ("unavailable", "A part of the SQL is not known: the argument --DB is not set.", "missing_argument", "--DB"),
        (
            "unavailable",
            "s3://a/ is not among the account's code folders, so s3://a/q.sql was not fetched.",
            "missing_file",
            "s3://a/q.sql",
        ),
        ("runtime", "Spline's plan leaves out the expression.", "partial_plan", ""),
        ("limit", "The analysis reached its limit of 60 s.", "analysis_limit", ""),
        ("code", "[redacted]", "not_modelled", ""),
    ],
)
def test_a_gap_that_was_stored_without_a_code_gets_one_from_its_wording(cause, reason, code, subject):
    [name] = (module.name for module in pkgutil.iter_modules(migrations.__path__) if module.name.endswith("gap_codes"))
    assert importlib.import_module(f"lineage.migrations.{name}").classify(cause, reason) == (code, subject)
