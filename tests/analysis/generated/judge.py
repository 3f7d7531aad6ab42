"""Spark's answers to job scripts, one line of JSON for each. It runs as a process of its own: the oracle patches Spark.

python judge.py CATALOG.json
"""

import json
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[2] / "conformance" / "oracle"))

import run as oracle  # it sets the environment that Spark needs, before it imports Spark


def main():
    catalog = oracle.Bundle.of_catalog(Path(sys.argv[1]))
    with tempfile.TemporaryDirectory(prefix="oracle-") as scratch, oracle.Oracle(Path(scratch)).world(catalog) as world:
        for line in sys.stdin:
            world.writes = []
            try:
                exec(json.loads(line), {})  # only the programs that these tests generate
                answer = world.truth()
            except (Exception, oracle.OracleError) as refusal:
                answer = {"refused": str(refusal)[:300]}
            print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    main()
