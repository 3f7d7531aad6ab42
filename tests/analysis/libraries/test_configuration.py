"""Configuration that reaches a job by a roundabout way."""

import base64
import io
import zipfile

from lineage.analysis.report import Parameter
from tests.analysis import jobs

UNZIP = """
    import io, zipfile, boto3
    body = boto3.client("s3").get_object(Bucket="{bucket}", Key="load.zip")["Body"].read()
    archive = zipfile.ZipFile(io.BytesIO(body))
    for name in archive.namelist():
        spark.sql(archive.read(name).decode()).write.saveAsTable("out.t")
"""


def unzipped(bucket):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr("ids.sql", "SELECT id FROM raw.orders")
    return jobs.job(UNZIP.format(bucket=bucket), files={f"s3://{bucket}/load.zip": content.getvalue()})


def test_an_archive_beside_the_code_is_read_in_memory():
    assert unzipped("code").edge("raw.orders.id", "out.t.id").evidence[0].file == "s3://code/load.zip!ids.sql"


def test_an_archive_elsewhere_is_taken_for_data():
    found = unzipped("inbox")
    assert found.columns == set()
    assert "out.t" in found.gaps


def test_a_mapping_sheet_is_grouped_with_pandas():
    found = jobs.job(
        """
        import pandas as pd
        for target, rows in pd.read_csv("sheet.csv").groupby("target"):
            spark.table(rows["source"].iloc[0]).select(rows["column"].tolist()).write.saveAsTable(target)
        """,
        files={"s3://code/sheet.csv": "target,source,column\no.a,raw.orders,id\no.b,raw.customers,name\n"},
        arguments={"--extra-files": "s3://code/sheet.csv"},
    )
    assert found.columns == {"raw.orders.id > o.a.id direct", "raw.customers.name > o.b.name direct"}


def test_an_argument_is_cited_through_base64():
    value = base64.b64encode(b'{"to": "out.t"}').decode()
    code = """
        import base64, json
        spec = json.loads(base64.b64decode(getResolvedOptions(sys.argv, ["spec"])["spec"]).decode())
        spark.table("raw.orders").write.saveAsTable(spec["to"])
    """
    edge = jobs.job(code, arguments={"--spec": value}).edge("raw.orders", "out.t")
    assert Parameter("--spec", value) in edge.evidence
