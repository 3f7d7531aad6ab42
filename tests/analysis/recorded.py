"""Short jobs that each go through one part of the API, in `cases/`, and the answers that Spark gave for them.

python -m tests.analysis.recorded [NAME...]    # asks Spark again, and rewrites cases/answers.json
"""

import json
import sys
import tempfile
from pathlib import Path

from tests.analysis import jobs

CASES = Path(__file__).with_name("cases")
ANSWERS = CASES / "answers.json"
TABLES = {
    "shop.orders": "id bigint, customer_id bigint, amount decimal(10,2), qty int, status string, coupon string,"
    " placed_at timestamp, payload string, tags array<string>, attrs map<string,string>,"
    " ship struct<city:string,zip:string>, lines array<struct<sku:string,price:double,units:int>> | day string",
    "shop.customers": "customer_id bigint, name string, email string, country string, score double, vip boolean",
    "shop.payments": "id bigint, order_id bigint, status string, amount decimal(10,2), method string",
}


def record(names):
    sys.path.insert(0, str(Path(__file__).parents[1] / "conformance" / "oracle"))
    import run as oracle  # it sets the environment that Spark needs, before it imports Spark

    answers = json.loads(ANSWERS.read_text()) if names else {}
    with tempfile.TemporaryDirectory(prefix="oracle-") as scratch:
        spark, root = oracle.Oracle(Path(scratch)), Path(scratch, "bundle")
        (root / "s3" / "code").mkdir(parents=True)
        job = {"Name": "job", "Command": {"ScriptLocation": "s3://code/job.py"}}
        (root / "job.json").write_text(json.dumps({"Job": job}))
        (root / "catalog.json").write_text(json.dumps({"TableList": [jobs.glue_table(*t) for t in TABLES.items()]}))
        for name in names or sorted(case.stem for case in CASES.glob("*.py")):
            (root / "s3" / "code" / "job.py").write_text(jobs.PREAMBLE + (CASES / f"{name}.py").read_text())
            try:
                answers[name] = sorted(set().union(*jobs.edges_of(spark.run_job(oracle.Bundle.load(root)))))
            except (Exception, oracle.OracleError) as refusal:
                print(f"Spark refused {name}: {str(refusal)[:400]}")
    ANSWERS.write_text(json.dumps(dict(sorted(answers.items())), indent=0) + "\n")


if __name__ == "__main__":
    record(sys.argv[1:])
