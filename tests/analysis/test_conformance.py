"""The conformance cases, through the scorer and the `headwater` command's own output."""

import importlib.util
import json
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

CONFORMANCE = Path(__file__).parents[1] / "conformance"
CASES = sorted(path.parent for path in CONFORMANCE.glob("cases/*/expected.json"))

spec = importlib.util.spec_from_file_location("score", CONFORMANCE / "score.py")
score = sys.modules["score"] = importlib.util.module_from_spec(spec)
spec.loader.exec_module(score)


@pytest.fixture(scope="module")
def results():
    command = [Path(sys.executable).with_name("headwater"), "analyze", *CASES, "--format", "json"]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    scored = {}
    for case, line in zip(CASES, lines, strict=True):
        report, expected = json.loads(line), json.loads((case / "expected.json").read_text())
        result = scored[case.name] = score.Result(case.name)
        score.score_edges(result, report, expected)
        score.score_gaps(result, report, expected)
        score.score_evidence(result, case, report, expected)
    return scored


@pytest.mark.parametrize("case", [case.name for case in CASES])
def test_a_case_gets_its_edges_gaps_and_true_evidence(results, case):
    assert [miss for miss in results[case].misses if not miss.startswith("no quote names")] == []


def test_evidence_names_the_columns(results):
    counts = sum((result.counts for result in results.values()), Counter())
    assert counts["evidence.relevant.ok"] >= 0.98 * counts["evidence.relevant.all"] > 0
