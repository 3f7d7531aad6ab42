import json
from dataclasses import replace

import pytest

from appliance.check.request import request_for
from lineage import graph, store
from lineage.analysis.gap_codes import GapCode
from lineage.analysis.report import Gap, Quote
from lineage.assistant.gaps.context import ANSWERABLE
from tests.store.helpers import ACCOUNT, REGION, SCRIPT, end, job, record, report

pytestmark = pytest.mark.django_db


def gap(code, subject, snippet):
    evidence = (Quote(SCRIPT, 1, 1, snippet),)
    return Gap(end("mart.b"), f"About {snippet}.", code, evidence, (end("raw.a"),), subject)


GAPS = [
    gap(GapCode.MISSING_MODULE, "helpers", "helpers.clean(df)"),
    gap(GapCode.MISSING_MODULE, "helpers", "helpers.save(df)"),
    gap(GapCode.MISSING_MODULE, "rules", "rules.apply(df)"),
    gap(GapCode.MISSING_ARGUMENT, "--DB", "args['DB']"),
]
REWORDED = [replace(one, reason=f"Other words {index}.") for index, one in enumerate(reversed(GAPS))]


def rows(**filters):
    return {row.evidence[0]["snippet"]: (row.pk, row.root_cause) for row in job().gaps.open().filter(**filters)}


def new_gaps(*gaps):
    sent = json.loads(json.dumps(request_for(report(*gaps), {})["report"]))
    result = graph.check(store.report_from_json(sent), account=ACCOUNT, region=REGION, scope=None)
    return [one["root_cause"] for one in result.to_json()["gaps"]]


def test_rewording_a_reason_changes_nothing():
    record(*GAPS)
    before, answerable = rows(), set(job().gaps.filter(ANSWERABLE))
    assert (len(before), len(answerable)) == (4, 3)
    assert new_gaps(*REWORDED) == []
    record(*REWORDED)
    assert (rows(), set(job().gaps.filter(ANSWERABLE))) == (before, answerable)
    assert job().gaps.count() == 4 and rows(reason__startswith="Other words") == before


def test_of_two_gaps_with_one_root_cause_the_one_that_remains_keeps_its_row():
    record(*GAPS)
    before = rows()
    record(*GAPS[1:])
    assert rows() == {snippet: row for snippet, row in before.items() if snippet != "helpers.clean(df)"}


def test_check_finds_a_gap_that_is_new_though_its_wording_or_its_root_cause_is_not():
    record(*GAPS[1:])
    assert new_gaps(*GAPS) == ["missing_module:helpers"]
    assert new_gaps(*GAPS[1:3], replace(GAPS[3], subject="--TABLE")) == ["missing_argument:--TABLE"]


def test_check_knows_a_gap_that_was_stored_without_its_subject():
    record(replace(GAPS[0], subject=""))
    assert new_gaps(GAPS[0]) == []
