"""Mutations of the tests' jobs: no hang, and no internal error, not even one that the analyser turns into a gap."""

import json
import logging
import pickle
import resource
import sys
import time
from collections import Counter

import pytest

from lineage.analysis import child, engine, limits
from lineage.analysis.python import statements
from lineage.analysis.python.interpreter import Interpreter
from lineage.analysis.sql import script
from lineage.analysis.sql.expressions import Expressions
from lineage.analysis.sql.reader import Reader
from lineage.analysis.sql.statement import Unreadable
from tests.fuzz import Findings, jobs, rounds

WRONG_ARGUMENTS = (TypeError, AttributeError, ValueError, LookupError, StopIteration, SyntaxError)
"""A library's model does not check its arguments: to raise one of these is how it declines a call. See `Model`."""


def watch(monkeypatch, note, declined):
    """Each place where the analyser catches any exception reports it."""

    class Mishaps(list):
        def append(self, _):
            in_a_call = sys._getframe(1).f_code.co_name == "_call_model"
            (declined if in_a_call and isinstance(sys.exception(), WRONG_ARGUMENTS) else note)(sys.exception())

    def in_sql(error):
        if not isinstance(error, Unreadable | RecursionError):
            note(error)

    def watched(function):
        def call(*arguments, **options):
            try:
                return function(*arguments, **options)
            except Exception as error:
                in_sql(error)
                raise

        return call

    explain = Reader.explain
    monkeypatch.setattr(Interpreter, "mishaps", property(lambda _: Mishaps(), lambda *_: None), raising=False)
    monkeypatch.setattr(Reader, "explain", lambda reader, error: in_sql(error) or explain(reader, error))
    monkeypatch.setattr(script, "parse", watched(script.parse))
    monkeypatch.setattr(Expressions, "item", watched(Expressions.item))


def fuzz(monkeypatch, chosen):
    findings, outcomes, declining, seed = Findings(), Counter(), set(), None
    watch(monkeypatch, lambda error: findings.note(seed, error), lambda _: declining.add(seed))
    for seed, chance in chosen:
        bundle, start = jobs.mutant(chance).bundle(), time.process_time()
        with findings.round(seed):
            analysis = pickle.loads(pickle.dumps(engine.analyse(bundle, child._deadline)))
            json.dumps(analysis.report.to_json())
            assert time.process_time() - start < limits.CPU_SECONDS, "The sandbox would have had to end it."
            outcomes["failed" if analysis.report.failed else "edges" if analysis.report.edges else "no edges"] += 1
    print(f"\nReports: {dict(outcomes)}. In {len(declining)} a model declined a call.")
    findings.check()


@pytest.fixture(autouse=True)
def as_in_the_sandbox():
    logging.disable()
    child._limit(resource.RLIMIT_STACK, 128 * 2**20)
    child._limit(resource.RLIMIT_AS, 4 * 2**30)
    sys.setrecursionlimit(limits.NESTING)


@pytest.mark.filterwarnings("ignore")
def test_no_job_crashes_or_hangs_the_analyser(monkeypatch):
    fuzz(monkeypatch, rounds(2000))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("planted", [(statements, "assign"), (Reader, "query"), (engine, "trace")], ids=str)
def test_a_planted_fault_is_found(monkeypatch, planted):
    monkeypatch.setenv("ROUNDS", "20")
    monkeypatch.setattr(*planted, lambda *_, **__: 1 / 0)
    with pytest.raises(AssertionError, match="ZeroDivisionError"):
        fuzz(monkeypatch, rounds(20))
