"""Jobs that import one library share the work on it, and nothing else."""

import ast
import gc
from collections import Counter

import pytest

from lineage.analysis import engine, python_parser, redaction
from lineage.analysis.credentials import index, scala_syntax
from lineage.analysis.languages.scala.syntax import layout
from lineage.analysis.languages.scala.syntax import parser as scala_parser
from lineage.analysis.sandbox import Analyser
from lineage.analysis.source import Source, Span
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
SCALA_LIBRARY = f"""\
import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.functions.lit
object Shared {{
  val label = "{PASSWORD}"
  def copy(target: String): Unit =
    SparkSession.active.table("raw.orders").withColumn("label", lit(label)).write.saveAsTable(target)
}}
"""
SCALA_LOGS_IN = 'java.sql.DriverManager.getConnection("jdbc:mysql://db/shop", "etl", Shared.label)'


def scala_job(code="", uri="s3://code/Shared.scala"):
    script = f'object GlueApp extends App {{\n{code}\nShared.copy("out.plain")\n}}'
    return bundle("s3://code/job.scala", script, files={uri: SCALA_LIBRARY}, arguments={"--extra-files": uri})


def job_with(code, uri="s3://code/shared.py", library=LIBRARY):
    return bundle("s3://code/job.py", PREAMBLE + code, files={uri: library}, arguments={"--extra-py-files": uri})


def forget():
    for parser in (python_parser, scala_parser, scala_syntax):
        parser._libraries.clear()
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


def test_a_scala_library_is_parsed_and_indexed_once(monkeypatch):
    parsed, indexed, normalised, file_index = Counter(), [], layout.normalised, index.FileIndex
    monkeypatch.setattr(layout, "normalised", lambda text: parsed.update([text]) or normalised(text))
    monkeypatch.setattr(index, "FileIndex", lambda *given: indexed.append(given) or file_index(*given))
    for number in range(3):
        assert engine.analyse(scala_job(f"// {number}")).report.writes == ("out.plain",)
    assert SCALA_LIBRARY in parsed
    assert [*parsed.values()] == [1] * 4
    assert len(indexed) == 4


def test_a_scala_job_gets_the_same_analysis_whichever_jobs_came_before():
    jobs = [scala_job(SCALA_LOGS_IN), scala_job(), scala_job(uri="s3://other/Shared.scala"), scala_job(SCALA_LOGS_IN)]
    alone = [forget() or engine.analyse(one) for one in jobs]
    assert [*map(engine.analyse, jobs)] == alone
    assert [PASSWORD in repr(analysis) for analysis in alone] == [False, True, True, False]
    assert {quote.file for edge in alone[2].report.edges for quote in edge.evidence} >= {"s3://other/Shared.scala"}


def test_whether_a_library_calls_a_function_of_the_job_is_decided_for_each_job():
    library = f'def run():\n    login("etl", "{{}}".format(LABEL))\nLABEL = "{PASSWORD}"'
    own, foreign = (job_with(f"import shared\n{more}", library=library) for more in ("def login(a, b): pass", ""))
    assert [PASSWORD in repr(engine.analyse(one)) for one in (own, foreign, own)] == [True, False, True]


def test_of_two_files_with_one_text_the_one_that_gives_a_credential_conceals_it():
    files = dict.fromkeys(("s3://code/first.py", "s3://code/second.py"), 'WORD = "abc"')
    for used in ("first", "second", "first"):
        code = f"import first, second, psycopg2\ndef never_called():\n    psycopg2.connect(password={used}.WORD)"
        job = bundle("s3://code/job.py", code, files=files, arguments={"--extra-py-files": ",".join(files)})
        assert {file.uri for file in engine.analyse(job).files if "abc" in file.text} == files.keys() - {
            f"s3://code/{used}.py"
        }


def test_a_shared_tree_holds_nothing_of_a_job():
    engine.analyse(job_with(LOGS_IN))
    tree = python_parser._libraries.get(LIBRARY, pytest.fail)
    assert ast.dump(tree, include_attributes=True) == ast.dump(ast.parse(LIBRARY), include_attributes=True)
    held, waiting = {}, [tree]
    while waiting:
        if id(one := waiting.pop()) not in held and not callable(one):
            held[id(one)] = one
            waiting += gc.get_referents(one)
    assert {index.FileIndex, Source, Span} & {*map(type, held.values())} == {index.FileIndex}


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
