"""An argument's value is kept only where a name, a column or a branch rests on it."""

import base64
import json
from textwrap import dedent

import pytest

from lineage.analysis.engine import analyse
from tests.analysis import jobs
from tests.analysis.test_stored_values import as_stored

SECRET = "marzipanwalrus"
START = """
import json, os, requests, vendorlib
A = getResolvedOptions(sys.argv, ["A"])["A"]
orders = spark.table("raw.orders")
"""
SAVE = '.write.saveAsTable("out.t")'
COPY = f"orders{SAVE}"


def analysed(code, arguments):
    """Analysing again from what is stored must give the same report."""
    bundle = jobs.bundle("s3://code/job.py", jobs.PREAMBLE + START + dedent(code), arguments=arguments)
    analysis = analyse(bundle)
    assert analyse(as_stored(bundle, analysis)).report == analysis.report
    return jobs.Lineage(analysis)


@pytest.mark.parametrize(
    ("code", "value"),
    [
        (f"spark.table(A){SAVE}", "raw.customers"),
        ('orders.write.saveAsTable(f"out_{A}.t")', "staging"),
        ("orders.write.saveAsTable('out.' + A.lower().replace('-', '_'))", "Daily-Orders"),
        ("orders.write.parquet(A)", "s3://exports/Finance/orders/"),
        ('orders.write.parquet(f"s3://exports/{int(A)}/orders")', "1000000001"),
        (f'spark.sql(f"SELECT * FROM raw.{{A}}"){SAVE}', "customers"),
        (f"spark.sql(A){SAVE}", "SELECT id, amount * 2 AS twice FROM raw.orders"),
        (f"orders.select(A){SAVE}", "amount"),
        (f'orders.select(*A.split(",")){SAVE}', "id,amount"),
        (f"orders.drop(A){SAVE}", "status"),
        (f'orders.withColumnRenamed("id", A){SAVE}', "Order Number"),
        (f"orders.filter(A){SAVE}", "amount IS NOT NULL"),
        (f'spark.table({{"o": "raw.orders", "c": "raw.customers"}}[A]){SAVE}', "c"),
        (f'if A == "full":\n    {COPY}', "full"),
        (f'if A != "full":\n    {COPY}', "incremental"),
        (f'if A.lower() in ("true", "1"):\n    {COPY}', "True"),
        (f'if A.startswith("prod"):\n    {COPY}', "production"),
        (f"if int(A) > 30:\n    {COPY}", "365"),
        (f'if A == "full":\n    {COPY}', "incremental"),
    ],
)
def test_an_argument_that_lineage_rests_on_is_kept(code, value):
    assert analysed(code, {"--A": value, "--B": SECRET}).analysis.kept_arguments == {"--A"}


@pytest.mark.parametrize("value", [SECRET, "4111111111111111", "orders-of-marzipanwalrus"])
@pytest.mark.parametrize(
    "code",
    [
        COPY,
        f"print(A)\n{COPY}",
        f"vendorlib.Client(A)\n{COPY}",
        f'requests.get(f"https://h/{{A}}")\n{COPY}',
        f"if A:\n    vendorlib.Client(A)\n{COPY}",
        f'if A != "none":\n    vendorlib.Client(A)\n{COPY}',
        f'if len(A) < 8 or "!" in A:\n    print("weak")\n{COPY}',
        f"clients = {{}}\nclients.get(A)\nclients[A]\n{COPY}",
        f'orders.filter(F.col("status") == A){SAVE}',
        f'orders.filter(F.col("status").isin(A.split(","))){SAVE}',
        f"""orders.filter(f"status = '{{A}}'"){SAVE}""",
        f"""spark.sql(f"SELECT id FROM raw.orders WHERE status LIKE '%{{A}}%'"){SAVE}""",
        f"""spark.sql("SELECT id FROM raw.orders WHERE status = :s", args={{"s": A}}){SAVE}""",
        f"""spark.sql(f"SELECT id FROM raw.orders WHERE status = '{{A}}' AND AND"){SAVE}""",
        f'orders.withColumn("h", F.sha2(F.concat("status", F.lit(A)), 256)){SAVE}',
        f'orders.withColumn("h", F.concat("status", F.lit(A.upper()[1:]))){SAVE}',
        f'orders.withColumn("h", F.udf(lambda s: s + A)("status")){SAVE}',
        f"orders.fillna(A){SAVE}",
        'orders.toPandas().query(f"status == {A!r}").to_csv("s3://out/t.csv")',
        'orders.write.parquet(f"s3://out/t/client={A}")',
        f'spark.read.format("jdbc").options(url="jdbc:mysql://h/d", dbtable="t", other=A).load(){SAVE}',
    ],
)
def test_any_other_argument_is_nowhere_in_the_analysis(code, value):
    analysis = analysed(code, {"--A": value}).analysis
    assert value[-12:] not in repr(analysis).lower()
    assert not analysis.kept_arguments


@pytest.mark.parametrize("name", ["--DB_LOGIN", "--db_psw", "--API_KEY_PROD", "--CLIENT_SECRET_PROD", "--colour"])
def test_an_arguments_name_does_not_matter(name):
    code = f'value = getResolvedOptions(sys.argv, ["{name[2:]}"])["{name[2:]}"]\nvendorlib.Client(value)\n{COPY}'
    assert SECRET not in repr(analysed(code, {"--A": "", name: SECRET}).analysis)


@pytest.mark.parametrize("name", ["CARD_TOKEN", "PASSWORD", "api_key"])
@pytest.mark.parametrize(
    "use", ['orders.select(F.col("id").alias(token))', 'spark.sql(f"SELECT id AS {token} FROM raw.orders")']
)
def test_an_argument_named_like_a_secret_can_name_a_column(name, use):
    code = f'token = getResolvedOptions(sys.argv, ["{name}"])["{name}"]\n{use}{SAVE}'
    found = analysed(code, {"--A": "", f"--{name}": "card_ref"})
    assert [str(edge.target) for edge in found.report.edges if edge.target.column] == ["out.t.card_ref"]
    assert f"--{name}" in found.analysis.kept_arguments


SETTINGS = json.dumps({"table": "raw.customers", "word": SECRET})


@pytest.mark.parametrize(
    ("code", "value", "kept"),
    [
        (f'spark.table(json.loads(A)["table"]){SAVE}', SETTINGS, "raw.customers"),
        (f'spark.table(A.split("|")[0]){SAVE}', f"raw.customers|{SECRET}", "raw.customers"),
        (f'spark.read.jdbc(A, "s.t"){SAVE}', f"jdbc:postgresql://db1:5432/shop?user=etl&p={SECRET}", "db1:5432/shop"),
        (f'spark.read.jdbc(A, "s.t"){SAVE}', f"jdbc:oracle:thin:etl/{SECRET}@db1:1521/shop", "db1:1521/shop"),
        (f'spark.read.jdbc(A, "s.t"){SAVE}', f"jdbc:sqlserver://db1;databaseName=shop;password={{{SECRET}}}", "shop"),
        ("orders.write.parquet(A)", f"s3://out/t/client={SECRET}", "s3://out/t/"),
    ],
)
def test_only_the_needed_part_of_an_argument_is_kept(code, value, kept):
    analysis = analysed(code, {"--A": value}).analysis
    assert SECRET not in repr(analysis)
    assert kept in analysis.partial_arguments["--A"]


def test_an_encoded_argument_that_holds_a_credential_is_not_kept():
    value = base64.b64encode(SETTINGS.encode()).decode()
    code = f"""
        import base64
        settings = json.loads(base64.b64decode(A))
        vendorlib.login("etl", settings["word"])
        spark.table(settings["table"]){SAVE}
    """
    found = jobs.job(START + dedent(code), arguments={"--A": value})
    assert found.tables == {"raw.customers > out.t"}
    assert value[-20:] not in repr(found.analysis)


def test_of_many_arguments_only_the_deciding_ones_are_kept():
    given = {f"--P{number}": f"{SECRET}{number}x" for number in range(40)}
    code = f"""
        args = getResolvedOptions(sys.argv, {[name[2:] for name in given]})
        vendorlib.Client([value for value in args.values() if value != "none"])
        if args["P7"].endswith("7x") and args["P30"] != "off":
            {COPY}
    """
    assert analysed(code, {"--A": "a", **given}).analysis.kept_arguments == {"--P7", "--P30"}


@pytest.mark.parametrize("value", ["true", "1", "json"])
def test_an_ordinary_word_is_not_kept_without_a_reason_either(value):
    assert not analysed(f"vendorlib.Client(A)\n{COPY}", {"--A": value}).analysis.kept_arguments


def test_a_sql_file_keeps_its_names_and_not_its_values():
    text = "INSERT INTO out.t SELECT id FROM ${db}.orders WHERE status = '${s}' AND id = ${n}"
    found = jobs.sql(text, arguments={"--db": "raw", "--s": SECRET, "--n": "4111111111111111"})
    assert found.analysis.kept_arguments == {"--db"}
    assert SECRET not in repr(found.analysis) and "4111" not in repr(found.analysis)
