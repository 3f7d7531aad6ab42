"""Takes a few lines of a job through the analyser into the store."""

from textwrap import dedent

from lineage import store
from lineage.analysis.engine import analyse
from tests.analysis.jobs import bundle
from tests.store import helpers

PREAMBLE = "from pyspark.sql import Row, SparkSession, functions as F\nspark = SparkSession.builder.getOrCreate()\n"


def analysed(code, name, tables, language="python", arguments=None, files=None):
    """`tables` gives each table's columns. Python comes after two lines that set up `spark`."""
    script, text = f"s3://code/{name}.py", PREAMBLE + dedent(code)
    if language == "scala":
        script, text = f"s3://code/{name}.scala", dedent(code)
    schemas = {table: ", ".join(f"{column} string" for column in columns) for table, columns in tables.items()}
    given = bundle(script, text, schemas, files, arguments)
    catalog = [table for database in given.lookups.databases() for table in given.lookups.tables(database)]
    store.mirror_catalog(helpers.ACCOUNT, helpers.REGION, catalog)
    analysis = analyse(given)
    store.record(job := helpers.job(name), analysis.report, store.Provenance.of(analysis, arguments or {}))
    return job
