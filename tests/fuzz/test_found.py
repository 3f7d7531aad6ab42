"""One small case of each fault that a fuzzer has found."""

import io
import zipfile

import pytest

from review.api_docs.schema_view import openapi
from tests.analysis import jobs

WRITE = 'spark.table("raw.orders").write.saveAsTable("out.t")\n'


@pytest.mark.parametrize("text", ["SELECT id FROM {}.orders", "CREATE TABLE out.t (x list<a:int, y int)"])
def test_sql_that_is_malformed_is_said_to_be(text):
    assert "cannot be parsed" in " ".join(jobs.sql(text).gaps.values())


def test_the_type_of_a_librarys_class_is_type():
    assert jobs.job(f"if type(GlueContext) is type: {WRITE}").tables == {"raw.orders > out.t"}


def test_an_archive_that_has_lost_its_start_is_said_to_be_unreadable():
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr("helpers.py", "TABLE = 'raw.orders'")
    files, arguments = {"s3://code/lib.zip": content.getvalue()[9:]}, {"--extra-py-files": "s3://code/lib.zip"}
    found = jobs.job(
        "import helpers\nspark.table(helpers.TABLE).write.saveAsTable('out.t')", files=files, arguments=arguments
    )
    assert "cannot be read from its archive" in " ".join(found.gaps.values())


def test_a_page_with_counts_is_not_described_as_a_page_of_pages():
    answer = openapi()["paths"]["/api/v1/jobs/{id}/reconciliation/"]["get"]["responses"]["200"]
    assert answer["content"]["application/json"]["schema"] == {"$ref": "#/components/schemas/Reconciliation"}
