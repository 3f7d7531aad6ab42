"""Writes Spark's own answer into each case's expected.json.

python run.py CASE_DIR...                        run the jobs, rewrite expected.json
python run.py --check CASE_DIR...                run the jobs, fail where expected.json differs
python run.py --catalog catalog.json QUERY.sql...  print one line of JSON per SELECT
"""

from __future__ import annotations

import os
import sys

sys.dont_write_bytecode = True
os.environ.update(
    AWS_ACCESS_KEY_ID="none",
    AWS_SECRET_ACCESS_KEY="none",
    AWS_DEFAULT_REGION="us-east-1",
    AWS_EC2_METADATA_DISABLED="true",
    PYSPARK_PYTHON=sys.executable,
    PYTHONDONTWRITEBYTECODE="1",
    SPARK_LOCAL_IP="127.0.0.1",
)

import argparse
import io
import json
import tempfile
import traceback
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

from glue_oracle import OracleError
from glue_oracle.bundle import Bundle, Json, read_json
from glue_oracle.runner import Oracle, run_query


def render(expected: Json) -> str:
    """JSON with one edge to a line."""

    def value(item: object) -> str:
        if isinstance(item, list) and item and isinstance(item[0], list):
            return "[\n" + ",\n".join(f"    {json.dumps(row)}" for row in item) + "\n  ]"
        return json.dumps(item)

    return "{\n" + ",\n".join(f"  {json.dumps(key)}: {value(item)}" for key, item in expected.items()) + "\n}\n"


def run_case(oracle: Oracle, case: Path, check: bool, verbose: bool) -> bool:
    file = case.resolve() / "expected.json"
    before = read_json(file)
    if before.get("truth", "spark") != "spark":
        print(f"skip  {case.name}: {before['truth']}")
        return True
    log = io.StringIO()
    try:
        with redirect_stdout(log), redirect_stderr(log):
            truth = oracle.run_job(Bundle.load(case))
    except (Exception, OracleError):
        print(f"FAIL  {case.name}\n{log.getvalue()[-1500:]}{traceback.format_exc(limit=-6)[:4000]}")
        return False
    after = {"truth": "spark"} | before | truth
    if check and after != before:
        print(f"STALE {case.name}")
        return False
    if not check:
        file.write_text(render(after))
    print(f"ok    {case.name}: " + ", ".join(f"{len(edges)} {level}" for level, edges in truth.items()), flush=True)
    if verbose:
        print(log.getvalue())
    return True


def run_queries(oracle: Oracle, catalog: Path, files: list[Path], database: str | None, target: str) -> bool:
    succeeded = True
    with oracle.world(Bundle.of_catalog(catalog)) as world:
        if database:
            world.spark.catalog.setCurrentDatabase(database)
        for file in files:
            try:
                answer: Json = run_query(world, file.read_text(), target.format(name=file.stem.lower()))
            except (Exception, OracleError) as error:
                answer, succeeded = {"error": str(error)[:500]}, False
            print(json.dumps({"file": str(file), "truth": "spark"} | answer), flush=True)
    return succeeded


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("paths", nargs="+", type=Path)
    parser.add_argument("--check", action="store_true", help="compare instead of writing")
    parser.add_argument("--verbose", action="store_true", help="show what each job printed")
    parser.add_argument("--catalog", type=Path, help="the paths are SQL files over these tables")
    parser.add_argument("--database", help="with --catalog: the database of unqualified names")
    parser.add_argument("--target", default="result.{name}", help="with --catalog: the dataset a query fills")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="oracle-") as scratch:
        oracle = Oracle(Path(scratch))
        if options.catalog:
            succeeded = run_queries(oracle, options.catalog, options.paths, options.database, options.target)
        else:
            succeeded = all([run_case(oracle, case, options.check, options.verbose) for case in options.paths])
    return 0 if succeeded else 1


if __name__ == "__main__":
    sys.exit(main())
