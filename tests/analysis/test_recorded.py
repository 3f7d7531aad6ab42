import json
import re

import pytest

from tests.analysis import jobs
from tests.analysis.recorded import ANSWERS, CASES, TABLES


@pytest.mark.parametrize("name", sorted(case.stem for case in CASES.glob("*.py")))
def test_the_analyser_says_what_spark_said(name):
    found = jobs.job((CASES / f"{name}.py").read_text(), tables=TABLES)

    edges = {re.sub(r"mysql://\S*?/db\.", "*:", edge) for edge in found.tables | found.columns | found.influences}
    assert sorted(edges) == json.loads(ANSWERS.read_text())[name]
    assert found.gaps == {}
