"""What a hint's page says that the hint did."""

from tests.hints.conftest import load, shared_analyser  # noqa: F401
from tests.hints.helpers import post


def test_each_hint_of_a_job_is_given_the_gaps_that_it_closed_and_brought(load, api_as, client_as):  # noqa: F811
    read = 'spark.read.parquet("s3://vendor/people")'
    other = 'spark.read.parquet("s3://vendor/other").write.saveAsTable("mart.other")'
    load(
        "copy", f'{other}\n{read}.write.saveAsTable("mart.all")\n{read}.select("email").write.saveAsTable("mart.mail")'
    )
    hint = post(api_as("steward"), dataset="s3://vendor/people", text="id,name")
    later = post(api_as("steward"), dataset="s3://vendor/other", text="id,kind")
    page, second = (client_as("viewer").get(f"/gaps/hints/{one['id']}/").text for one in (hint, later))
    assert "It closed 1 gap in 1 job." in second and "It brought" not in second
    assert "It closed 1 gap in 1 job." in page and "It brought 1 new gap." in page
