"""Jobs that import one library share the work on it, and nothing else."""

import ast
from collections import Counter

import pytest

from lineage.analysis import engine, python_parser, redaction
from lineage.analysis.sandbox import Analyser
from lineage.analysis.source import Span
from lineage.analysis.text_cache import TextCache
from tests.analysis.jobs import PREAMBLE, Lineage, bundle

PASSWORD = "plainlookingword"
LIBRARY = f"""\
from pyspark.sql import functions as F

LABEL = "{PASSWORD}"
TABLES = []

def copy(spark, target):
    TABLES.append(target)
    frame = spark.table("raw.orders").select((F.col("amount") * 2).alias("doubled"), F.lit(LABEL).alias("label"))
    for name in TABLES:
        frame.write.saveAsTable(name)
"""
PLAIN = "import shared\nshared.copy(spark, 'out.plain')"
LOGS_IN = "import shared, psycopg2\npsycopg2.connect(password=shared.LABEL)\nshared.copy(spark, 'out.secret')"


def job_with(code, uri="s3://code/shared.py", library=LIBRARY):
    return bundle("s3://code/job.py", PREAMBLE + code, files={uri: library}, arguments={"--extra-py-files": uri})


def forget():
    python_parser._libraries.clear()
    redaction._modules.clear()


@pytest.fixture(autouse=True)
def _nothing_kept():
    forget()


def test_a_library_is_parsed_and_searched_once_and_a_script_is_parsed_once(monkeypatch):
    parsed, searched, parse, search = Counter(), Counter(), python_parser.parse, redaction._search
    monkeypatch.setattr(python_parser, "parse", lambda text: parsed.update([text]) or parse(text))
    monkeypatch.setattr(redaction, "_search", lambda text, code: searched.update([text]) or search(text, code))
    for number in range(3):
        assert engine.analyse(job_with(f"{PLAIN}  # {number}")).report.writes == ("out.plain",)
    assert LIBRARY in parsed
    assert [*parsed.values()] == [1] * 4
    assert searched[LIBRARY] == 1


def test_a_job_gets_the_same_analysis_whichever_jobs_came_before():
    jobs = [job_with(LOGS_IN), job_with(PLAIN), job_with(PLAIN, "s3://other/shared.py"), job_with(LOGS_IN)]
    alone = [forget() or engine.analyse(one) for one in jobs]
    assert [*map(engine.analyse, jobs)] == alone
    assert [PASSWORD in repr(analysis) for analysis in alone] == [False, True, True, False]
    assert {quote.file for edge in alone[2].report.edges for quote in edge.evidence} >= {"s3://other/shared.py"}


def test_a_shared_tree_holds_nothing_of_a_job():
    engine.analyse(job_with(LOGS_IN))
    tree = python_parser._libraries.get(LIBRARY, pytest.fail)
    assert ast.dump(tree, include_attributes=True) == ast.dump(ast.parse(LIBRARY), include_attributes=True)
    assert not [value for node in ast.walk(tree) for value in vars(node).values() if isinstance(value, Span)]


def test_a_library_that_changes_under_its_name_is_read_again():
    engine.analyse(job_with(PLAIN))
    changed = Lineage(engine.analyse(job_with(PLAIN, library=LIBRARY.replace('"amount"', '"id"'))))
    assert changed.columns == {"raw.orders.id > out.plain.doubled calculation"}


def test_a_cache_never_holds_more_than_its_capacity():
    made, cache = [], TextCache(4)
    for text in ("ab", "cd", "ab", "too long", "too long", "cd", "e", "ab"):
        assert cache.get(text, lambda key: made.append(key) or key.upper()) == text.upper()
    assert made == ["ab", "cd", "too long", "too long", "e", "ab"]


@pytest.mark.slow
def test_a_job_that_runs_out_of_memory_after_others_gets_a_process_of_its_own():
    too_deep = job_with(f"x = {'-' * 100_000}1")  # Python's parser raises MemoryError
    with Analyser() as analyser:
        alone, first = analyser.analyse(too_deep), analyser._child
        assert alone.report.failed
        assert analyser.analyse(job_with(PLAIN)).report.edges
        assert analyser._child is first
        assert analyser.analyse(too_deep) == alone
        assert analyser._child is not first
