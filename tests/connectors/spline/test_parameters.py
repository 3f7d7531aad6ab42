import html

import pytest

from lineage.analysis.redaction import redact_arguments
from lineage.models import Job
from review.models import Token
from tests.review.users import person


@pytest.fixture
def setup(api_as, settings):
    settings.HEADWATER_PUBLIC_URL = "https://headwater.example"
    viewer = api_as("viewer")
    return lambda **query: viewer.get("/api/v1/agents/", query).json()


def conf(answer):
    return dict(pair.split("=", 1) for pair in answer["parameters"]["--conf"].split(" --conf "))


def test_each_version_of_glue_gets_its_own_jars_and_java_options(setup):
    old, new = (setup(agent="both", glue_version=version) for version in ("4.0", "5.1"))
    assert [jar["file"] for jar in old["jars"]] == [
        "openlineage-spark_2.12-1.53.0.jar",
        "spark-3.3-spline-agent-bundle_2.12-2.1.0.jar",
        "snakeyaml-1.33.jar",
    ]
    assert "spark-3.5-spline-agent-bundle_2.12-2.2.0.jar" in new["parameters"]["--extra-jars"]
    assert ["--add-opens" in conf(one)["spark.driver.extraJavaOptions"] for one in (old, new)] == [False, True]
    assert setup(glue_version="6.0")["jars"][0]["file"].startswith("openlineage-spark_2.13")
    assert "no agent for Glue 6.0" in setup(agent="spline", glue_version="6.0")["detail"]


def test_the_addresses_the_account_and_the_trust(setup):
    Job.objects.create(account="111122223333", region="eu-west-1", name="a")
    given = conf(setup(agent="both"))
    assert given["spark.openlineage.transport.url"] == "https://headwater.example"
    assert given["spark.spline.lineageDispatcher.http.producer.url"] == "https://headwater.example/producer"
    assert given["spark.openlineage.namespace"] == "arn:aws:glue:eu-west-1:111122223333"
    Job.objects.create(account="444455556666", region="eu-west-1", name="a")
    assert conf(setup())["spark.glue.accountId"] == "ACCOUNT"
    assert "trust" in str(setup()) and "trust" not in str(setup(certificate="public"))
    assert "no spaces" in setup(folder="s3://bucket/a; b")["detail"]


def test_a_scan_of_a_job_with_these_parameters_stores_no_token(setup):
    token = Token.issue(person("ingest"), "ingest")[1]
    pasted = {key: value.replace("INGEST_TOKEN", token) for key, value in setup(agent="both")["parameters"].items()}
    assert str(pasted).count(token) == 2
    assert token[4:20] not in str(redact_arguments(pasted))


def test_the_page_shows_what_the_api_does(setup, client_as):
    steward = client_as("steward")
    page, answer = html.unescape(steward.get("/agents/?agent=spline").text), setup(agent="spline")
    assert all(text in page for text in (*answer["parameters"].values(), *answer["commands"]))
    assert "no agent for Glue 6.0" in steward.get("/agents/?agent=spline&glue_version=6.0").text
