"""What a hint's page says that the hint did."""

from django.urls import reverse

from tests.hints.conftest import load, shared_analyser  # noqa: F401
from tests.hints.helpers import gap_of, post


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


def test_the_form_names_the_function_and_all_the_columns_that_are_needed(load, client_as):  # noqa: F811
    code = 'import vendor\nvendor.clean(spark.table("raw.orders")).write.parquet("s3://b/x")\n'
    code += 'for r in spark.table("ctl.loads").collect():\n  spark.table(r.src).write.parquet(r.dst)'
    job, client = load("loads", code, tables={"ctl.loads": "src string, dst string"}), client_as("steward")
    for cause, expected in (("missing_module", 'value="vendor.clean"'), ("data_value", 'placeholder="dst,src"')):
        assert expected in client.get(reverse("new-hint"), {"gap": gap_of(job, code=cause)}).text
    assert len(client.get("/api/v1/gap-groups/").json()["results"]) == 2
