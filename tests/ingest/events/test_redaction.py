import pytest

from lineage.ingest.events.redaction import redacted


@pytest.mark.parametrize(
    "text",
    [
        "sqlserver://h:1433;user=etl;password={a;}}hunter22};encrypt=true",
        "Map(url -> jdbc:mysql://h/db, password -> hunter22, user -> etl)",
        "CREATE TABLE t USING jdbc OPTIONS (url 'jdbc:mysql://h/db', password \"hunter22\")",
        "create table t using jdbc options('password' 'hunter22', dbtable 'a')",
        'run --arguments "--db_password hunter22 --day 1"',
    ],
)
def test_a_secret_is_redacted_as_spark_and_drivers_spell_it(text):
    assert "hunter22" not in redacted(text)
    assert "[redacted]" in redacted(text)


@pytest.mark.parametrize(
    "text",
    [
        'SELECT id, password "Password" FROM users',
        "SELECT transform(tokens, token -> upper(token)) FROM cards",
        "CREATE TABLE t USING csv OPTIONS (path 's3://b/k', header \"true\")",
    ],
)
def test_sql_without_a_secret_stays(text):
    assert redacted(text) == text


def test_an_event_keeps_its_ids_and_loses_its_keys():
    digest = "9f86d081884c7d659a2feaa0c55ad015"
    kept = {"runId": digest, "datasetVersion": digest, digest: 1, "fields": [{"name": "token", "type": "string"}]}
    assert redacted(kept) == kept
    hidden = {
        "x": digest,
        "conf": [["spark.db.password", "swordfish"]],
        "env": {"Name": "DB_PSW", "Value": "swordfish"},
    }
    assert digest not in str(redacted(hidden)) and "swordfish" not in str(redacted(hidden))


@pytest.mark.parametrize(
    "facets",
    [
        {"executionParameters": {"parameters": [{"key": "--WHO", "value": "canary"}]}},
        {"airflow": {"dagRun": {"conf": {"WHO": {"list": ["canary"]}}}}},
        {"airflow": {"task": {"script_args": {"--WHO": "canary"}, "op_args": ["canary"]}}},
        {"environmentVariables": {"environmentVariables": [{"name": "WHO", "value": "canary"}]}},
        {"spark_properties": {"properties": {"WHO": "", "sun.java.command": "job.py --X canary"}}},
    ],
)
def test_an_argument_keeps_only_its_name_whatever_it_is_called(facets):
    stored = str(redacted({"run": {"facets": facets}}))
    assert "WHO" in stored and "canary" not in stored
