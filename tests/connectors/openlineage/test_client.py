"""The real OpenLineage client against a served Headwater."""

import gzip
import json
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from uuid import uuid4

from openlineage.client import OpenLineageClient
from openlineage.client.event_v2 import InputDataset, Job, OutputDataset, Run, RunEvent, RunState
from openlineage.client.facet_v2 import column_lineage_dataset as lineage
from openlineage.client.facet_v2 import output_statistics_output_dataset as statistics

from tests.ingest.events.helpers import data, event
from tests.services import wait_until

SCRIPT = """from pyspark.sql import SparkSession
SparkSession.builder.getOrCreate().read.parquet("s3://lake/in").select("id").write.parquet("s3://lake/out")
"""


def run_events():
    source = lineage.InputField("s3://lake", "in", "id", [lineage.Transformation("DIRECT", "IDENTITY")])
    facets = {"columnLineage": lineage.ColumnLineageDatasetFacet({"id": lineage.Fields([source])})}
    counted = {"outputStatistics": statistics.OutputStatisticsOutputDatasetFacet(rowCount=3)}
    same = {"run": Run(str(uuid4())), "job": Job("tools", "copy_ids"), "eventTime": datetime.now(UTC).isoformat()}
    yield RunEvent(eventType=RunState.START, inputs=[InputDataset("s3://lake", "in")], **same)
    yield RunEvent(
        eventType=RunState.COMPLETE,
        outputs=[OutputDataset("s3://lake", "out", facets=facets, outputFacets=counted)],
        **same,
    )


def test_concurrent_clients_reach_a_job_that_is_imported_later(headwater):
    (headwater.folder / "copy_ids.py").write_text(SCRIPT)
    with headwater.serving() as server:
        admin = headwater("token", "admin", "--role", "admin").stdout.strip()
        sender = server.api("/api/v1/tokens/", admin, {"role": "ingest", "label": "client"})["secret"]

        def emit(options):
            transport = {"type": "http", "url": server.url, "auth": {"type": "api_key", "apiKey": sender}, **options}
            client = OpenLineageClient(config={"transport": transport})
            for one in run_events():
                client.emit(one)

        with ThreadPoolExecutor(4) as pool:
            list(pool.map(emit, [{}, {"compression": "gzip"}] * 2))
        # As the Java client sends gzip: in chunks, with no length.
        body = gzip.compress(json.dumps(event("copy_ids", "COMPLETE", [data("s3://lake/in")])).encode())
        headers = {"Authorization": f"Bearer {sender}", "Content-Encoding": "gzip"}
        urllib.request.urlopen(
            urllib.request.Request(f"{server.url}/api/v1/lineage", iter([body[:9], body[9:]]), headers)
        )
        assert wait_until(lambda: len(server.results("/api/v1/events/?state=done", admin)) == 9, 60, 0.2)
        assert server.request("/api/v1/events/", sender)[0] == 403
        assert server.request("/api/v1/lineage", sender, " " * 30 * 2**20)[0] == 413

        headwater("import", "copy_ids.py")
        assert wait_until(lambda: [job["kind"] for job in server.results("/api/v1/jobs/", admin)] == ["glue"], 60, 0.2)
        [job] = server.results("/api/v1/jobs/", admin)
        counts = server.api(f"/api/v1/jobs/{job['id']}/reconciliation/", admin)["counts"]
        assert counts == {"both": 2, "code": 0, "runtime": 0}
        assert len(server.api(f"/api/v1/jobs/{job['id']}/", admin)["runs"]) == 5
