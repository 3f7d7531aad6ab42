"""How fast the analyser is, as ratios within one run. Exits with 1 if a ratio is over its limit.

python -m benchmarks.analysis [--only PART] [--queries FOLDER] [--jobs N] [--modules N] [--rounds N]

The bundles have the queries of TPC-DS, which pip fetches on first use, unless --queries gives others.
"""

from __future__ import annotations

import argparse
import gc
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

import sqlglot
from sqlglot.lineage import lineage

from benchmarks import _bundles, _library, _tpcds
from lineage.analysis import limits
from lineage.analysis.bundle import Bundle, Catalog, Job, Table
from lineage.analysis.engine import analyse
from tests.fixtures.release import RELEASE, code_of

Ratio = tuple[str, float, float, float]
"""What is compared, our seconds, the seconds that they are divided by, and the limit of the ratio."""

ROOT = Path(__file__).parents[1]
NO_LIMIT = float("inf")
ORDINARY_JOB = ROOT / "tests/conformance/cases/sql-fstring-ctes"
SPARK = """\
from pyspark.sql import SparkSession, functions as F
spark = SparkSession.builder.getOrCreate()
"""
COLUMNS = [{"Name": f"sales_{index}", "Type": "bigint"} for index in range(20)]
SALES = json.dumps(
    {"TableList": [{"DatabaseName": "default", "Name": "sales", "StorageDescriptor": {"Columns": COLUMNS}}]}
)


class OneScript(Catalog):
    def __init__(self, text: str, tables: Sequence[Table]) -> None:
        super().__init__(tables)
        self._content = text.encode()

    def read(self, uri: str, limit: int) -> bytes:
        return self._content

    def keys(self, prefix: str) -> list[str]:
        return []


def analysis(script: str, tables: Sequence[Table], suffix: str = ".py") -> Callable[[], object]:
    """Checked once, since a job that is not understood would be fast for nothing."""
    bundle = Bundle(Job("job", f"s3://code/job{suffix}"), OneScript(SPARK * (suffix == ".py") + script, tables))
    report = analyse(bundle).report
    if report.gaps or not report.edges:
        sys.exit(f"A job is not fully analysed: {report.gaps[0].reason if report.gaps else 'it has no edges'}")

    def task() -> None:
        gc.set_threshold(limits.YOUNG_OBJECTS)  # as in the analyser's own process
        analyse(bundle)

    return task


def fastest(*tasks: Callable[[], object], rounds: int = 7) -> list[float]:
    """The least processor time of each. They take turns, so that a busy moment slows them all."""
    times, usual = [float("inf")] * len(tasks), gc.get_threshold()
    for _ in range(rounds):
        for index, task in enumerate(tasks):
            gc.collect()
            start = time.process_time()
            task()
            times[index] = min(times[index], time.process_time() - start)
            gc.set_threshold(*usual)
    return times


def table(name: str, width: int) -> Table:
    return Table("default", name, tuple((f"{name}_{index}", "bigint") for index in range(width)))


# Against sqlglot's own column lineage


def report_query(chance: random.Random) -> str:
    """A warehouse report: two star joins in common table expressions, their union, a window and a subquery."""

    def column(name: str) -> str:
        return f"{name}_{chance.randrange(20)}"

    def channel(fact: str) -> str:
        first, second, third = chance.sample([f"dim{index}" for index in range(6)], 3)
        keys = column(first), column(second)
        return f"""
          SELECT {keys[0]} AS region, {keys[1]} AS item,
                 sum({column(fact)} * {column(fact)}) AS revenue,
                 avg(CASE WHEN {column(third)} > 10 THEN {column(fact)} ELSE 0 END) AS discount
          FROM {fact}
          JOIN {first} ON {column(fact)} = {first}_0
          JOIN {second} ON {column(fact)} = {second}_0
          LEFT JOIN {third} ON {column(fact)} = {third}_0
          WHERE {column(first)} BETWEEN 1 AND 12 AND {column(second)} IN (1, 2, 3)
          GROUP BY {", ".join(keys)}"""

    return f"""
        WITH shop AS ({channel("sales")}),
        web AS ({channel("clicks")})
        SELECT region, item, round(revenue / 100, 2) AS revenue, discount,
               rank() OVER (PARTITION BY region ORDER BY revenue DESC) AS place
        FROM (SELECT * FROM shop UNION ALL SELECT * FROM web) channels
        WHERE revenue > (SELECT avg({column("sales")}) FROM sales WHERE {column("sales")} > 0)"""


def read_queries(folder: Path) -> tuple[list[Table], list[str]]:
    tables = [Table.from_glue(found) for found in json.loads((folder / "catalog.json").read_text())["TableList"]]
    return tables, [file.read_text().strip().rstrip(";") for file in sorted(folder.glob("*.sql"))]


def script_of(database: str, queries: Sequence[str]) -> str:
    return f"spark.sql('USE `{database}`')\n" + "".join(
        f'spark.sql(r"""{query}\n""").write.parquet("s3://lake/report{index}")\n' for index, query in enumerate(queries)
    )


def with_sqlglot(tables: Sequence[Table], queries: Sequence[str]) -> tuple[Callable[[], None], Callable[[], None]]:
    """Parsing and tracing all the queries, and parsing alone."""
    schema = sqlglot.MappingSchema({t.name: dict(t.columns + t.partition_keys) for t in tables}, dialect="spark")

    def parse() -> None:
        for query in queries:
            sqlglot.parse_one(query, dialect="spark")

    def parse_and_trace() -> None:
        for query in queries:
            lineage(None, sqlglot.parse_one(query, dialect="spark"), schema=schema, dialect="spark", trim_selects=False)

    return parse_and_trace, parse


def one_job(folder: Path | None) -> Iterator[Ratio]:
    if folder:
        tables, queries = read_queries(folder)
    else:
        tables = [table(name, 20) for name in ("sales", "clicks", *(f"dim{index}" for index in range(6)))]
        queries = [report_query(random.Random(seed)) for seed in range(100)]
    job = analysis(script_of(tables[0].database, queries), tables)
    ours, theirs, bare = fastest(job, *with_sqlglot(tables, queries))
    yield f"One job of {len(queries)} queries / sqlglot's parse and lineage", ours, theirs, 1
    yield f"One job of {len(queries)} queries / sqlglot's bare parse", ours, bare, NO_LIMIT


# Through the command, beside the release


def least(measures: Sequence[Callable[[], float]], rounds: int) -> list[float]:
    """The least of each. They take turns."""
    return [*map(min, zip(*([measure() for measure in measures] for _ in range(rounds)), strict=True))]


def smallest_job(scratch: Path) -> Path:
    """Its time counts as start-up: it loads Python, Headwater, the model of Spark and sqlglot."""
    return _bundles.write(scratch / "smallest", SPARK + script_of("default", ["SELECT sales_0 FROM sales"]), SALES)


def bundles(options: argparse.Namespace, scratch: Path, release: Path) -> Iterator[Ratio]:
    """Each has one query, and the whole catalog."""
    folder = options.queries or _tpcds.queries()
    tables, queries = read_queries(folder)
    queries, catalog = queries[: options.jobs], (folder / "catalog.json").read_text()
    scripts = (SPARK + script_of(tables[0].database, [query]) for query in queries)
    jobs = [_bundles.write(scratch / f"q{at}", script, catalog) for at, script in enumerate(scripts)]
    first = smallest_job(scratch)
    runs = [partial(_bundles.seconds, code, [first, *more]) for code in (ROOT, release) for more in (jobs, [])]
    sqlglots = [lambda task=task: fastest(task, rounds=1)[0] for task in with_sqlglot(tables, queries)]
    whole, start, old_whole, old_start, theirs, bare = least([*runs, *sqlglots], options.rounds)
    name = f"{len(jobs)} bundles of one query"
    yield f"{name} / sqlglot's parse and lineage", whole - start, theirs, 0.8
    yield f"{name} / sqlglot's bare parse", whole - start, bare, NO_LIMIT
    yield f"The same in {RELEASE} / sqlglot's parse and lineage", old_whole - old_start, theirs, NO_LIMIT


def library(options: argparse.Namespace, scratch: Path, release: Path) -> Iterator[Ratio]:
    archive, first = _library.archive(options.modules), smallest_job(scratch)
    scripts = (SPARK + _library.job(number * options.modules // 4) for number in range(4))
    jobs = [_bundles.write(scratch / f"job{at}", script, SALES, archive) for at, script in enumerate(scripts)]
    runs = [partial(_bundles.seconds, code, [first, *jobs[:count]]) for code in (ROOT, release) for count in (0, 1, 4)]
    start, one, four, old_start, old_one, old_four = least(runs, options.rounds)
    yield f"A job that imports {options.modules} modules / {RELEASE}", one - start, old_one - old_start, NO_LIMIT
    yield f"Each later job with them / {RELEASE}", (four - one) / 3, (old_four - old_one) / 3, NO_LIMIT
    yield "Each later job with them / the first", (four - one) / 3, one - start, NO_LIMIT


def beside_release(
    part: Callable[[argparse.Namespace, Path, Path], Iterator[Ratio]], options: argparse.Namespace
) -> Iterator[Ratio]:
    with tempfile.TemporaryDirectory() as scratch:
        code_of(RELEASE, release := Path(scratch, "release"))
        yield from part(options, Path(scratch), release)


# Growth


def statements(count: int) -> tuple[str, int]:
    query = "SELECT t_0, sum(t_1 * {0}) AS total FROM t WHERE t_2 > {0} GROUP BY t_0"
    return "".join(f'spark.sql("CREATE TABLE out.t{n} AS {query.format(n)}")\n' for n in range(count)), 3


def columns(count: int) -> tuple[str, int]:
    items = ",\n".join(f"t_{index} + 1 AS c{index}" for index in range(count))
    return f'spark.sql("""CREATE TABLE out.wide AS SELECT * FROM (SELECT {items} FROM t)""")', count


def chained(count: int) -> tuple[str, int]:
    steps = "".join(f'df = df.withColumn("c{n + 1}", F.col("c{n}") + F.col("t_1"))\n' for n in range(count))
    return f'df = spark.table("t").withColumn("c0", F.col("t_0"))\n{steps}df.write.parquet("s3://lake/chain")', 2


def reused(count: int) -> tuple[str, int]:
    """Traced at every use, the first frame would be traced 2 ** count times."""
    steps = "".join(f'df = df.union(df.filter(F.col("t_1") > {n}))\n' for n in range(count))
    return f'df = spark.table("t")\n{steps}df.write.parquet("s3://lake/doubled")', 2


def growth() -> Iterator[Ratio]:
    shapes = {"statements": statements, "columns": columns, "withColumn calls": chained, "reuses of a frame": reused}
    for name, make in shapes.items():
        small, large = fastest(*(analysis(script, [table("t", width)]) for script, width in map(make, (100, 1000))))
        yield f"1,000 {name} / 100", large, small, 12


# Scala against Python

PYTHON_TWIN = """\
from functools import reduce
from pyspark.sql import Window
def cleaned(df, names):
    return reduce(lambda acc, name: acc.withColumn(name, F.coalesce(F.col(name), F.lit(0))), names, df)
STEPS"""
PYTHON_STEP = """\
sales# = cleaned(spark.table("sales"), [f"sales_{n}" for n in range(1, 6)]).filter(F.col("sales_6") > #)
joined# = sales#.join(spark.table("dim"), F.col("sales_0") == F.col("dim_0"), "left")
totals# = joined#.groupBy("dim_1").agg(F.sum(F.col("sales_1") * F.col("sales_2")).alias("total"))
totals#.withColumn("place", F.rank().over(Window.orderBy(F.col("total").desc()))).write.saveAsTable("out.t#")
"""
SCALA_TWIN = """\
import org.apache.spark.sql.{DataFrame, SparkSession}
import org.apache.spark.sql.expressions.Window
import org.apache.spark.sql.functions._
object GlueApp extends App {
val spark = SparkSession.builder.getOrCreate()
import spark.implicits._
def cleaned(df: DataFrame, names: Seq[String]): DataFrame =
  names.foldLeft(df)((acc, name) => acc.withColumn(name, coalesce(col(name), lit(0))))
STEPS}"""
SCALA_STEP = """\
val sales# = cleaned(spark.table("sales"), (1 until 6).map(n => s"sales_$n")).filter($"sales_6" > #)
val joined# = sales#.join(spark.table("dim"), $"sales_0" === $"dim_0", "left")
val totals# = joined#.groupBy("dim_1").agg(sum($"sales_1" * $"sales_2") as "total")
totals#.withColumn("place", rank().over(Window.orderBy($"total".desc))).write.saveAsTable("out.t#")
"""


def scala_against_python() -> Iterator[Ratio]:
    tables = [table("sales", 20), table("dim", 20)]
    twins = (SCALA_TWIN, SCALA_STEP, ".scala"), (PYTHON_TWIN, PYTHON_STEP, ".py")
    for count in (3, 100):
        tasks = (
            analysis(whole.replace("STEPS", "".join(step.replace("#", str(n)) for n in range(count))), tables, suffix)
            for whole, step, suffix in twins
        )
        scala, python = fastest(*tasks)
        yield f"A Scala job with {count} outputs / its Python twin", scala, python, 2


# Start-up


def start_up() -> Iterator[Ratio]:
    commands = [
        [os.fspath(Path(sys.executable).with_name("headwater")), "analyze", os.fspath(ORDINARY_JOB)],
        [sys.executable, "-c", "import sqlglot.dialects.spark"],
    ]
    times = [float("inf")] * 2
    for _ in range(9):
        for index, command in enumerate(commands):
            start = time.perf_counter()
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
            times[index] = min(times[index], time.perf_counter() - start)
    yield "headwater analyze / (2 x importing sqlglot + 0.2 s)", times[0], 2 * times[1] + 0.2, 1


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--queries", type=Path, help="a folder of *.sql, a SELECT each, and their catalog.json")
    parser.add_argument("--jobs", type=int, help="use only this many of the queries for bundles")
    parser.add_argument("--modules", type=int, default=500, help="of the library")
    parser.add_argument("--rounds", type=int, default=7, help="for the bundles and the library")
    parts: dict[str, Callable[[argparse.Namespace], Iterator[Ratio]]] = {
        "bundles": partial(beside_release, bundles),
        "library": partial(beside_release, library),
        "one-job": lambda options: one_job(options.queries),
        "growth": lambda _: growth(),
        "scala": lambda _: scala_against_python(),
        "start-up": lambda _: start_up(),
    }
    parser.add_argument("--only", action="append", choices=parts)
    options, missed = parser.parse_args(), False
    for part in options.only or parts:
        for name, ours, theirs, limit in parts[part](options):
            missed |= ours > limit * theirs
            verdict = "" if limit == NO_LIMIT else f"{'within' if ours <= limit * theirs else 'OVER'} {limit}"
            print(f"{name:<58}{ours:7.3f} s /{theirs:7.3f} s = {ours / theirs:5.2f}  {verdict}", flush=True)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
