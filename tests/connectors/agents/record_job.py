"""Records what the Spline agent posts for the job and the awkward writes.

python tests/connectors/agents/record_job.py SPLINE_JAR ICEBERG_JAR
"""

import gzip
import json
import lzma
import re
import subprocess
import sys
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

HERE = Path(__file__).resolve().parent
bodies = []


class Producer(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.send_response(200)
        self.end_headers()

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        bodies.append(gzip.decompress(body) if self.headers["Content-Encoding"] else body)
        self.do_HEAD()


def main(*jars):
    with HTTPServer(("127.0.0.1", 0), Producer) as server, tempfile.TemporaryDirectory() as folder:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        conf = [
            "spark.sql.queryExecutionListeners=za.co.absa.spline.harvester.listener.SplineQueryExecutionListener",
            f"spark.spline.lineageDispatcher.http.producer.url=http://127.0.0.1:{server.server_port}/producer",
            "spark.spline.lineageDispatcher.http.apiVersion=1.2",
            "spark.driver.extraJavaOptions=--add-opens=java.base/sun.net.www.protocol.jar=ALL-UNNAMED",
        ]
        parameters = Path(folder, "parameters.json")
        parameters.write_text(json.dumps({"--conf": " --conf ".join(conf), "--extra-jars": ",".join(jars)}))
        scripts = [HERE / "job/s3/shop-glue/jobs/build_marts.py", HERE / "awkward.py"]
        subprocess.run([sys.executable, HERE / "glue.py", folder, parameters, *scripts], check=True)
    lines = re.sub(rb'"user":"[^"]*"', b'"user":"spark"', b"\n".join(bodies))
    (HERE.parent / "spline" / "posted.jsonl.xz").write_bytes(lzma.compress(lines))


if __name__ == "__main__":
    main(*(str(Path(jar).resolve()) for jar in sys.argv[1:]))
