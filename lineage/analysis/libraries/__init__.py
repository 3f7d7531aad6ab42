"""What the interpreter knows of libraries: one module or package for each, loaded when a job imports it.

Each has `MODULES`, which maps the names of the library's modules to functions that make their models.
"""

from __future__ import annotations

import importlib
from typing import Any

from lineage.analysis.evaluator.leaks import LeftFiles
from lineage.analysis.evaluator.values import MISSING, Raised
from lineage.analysis.files import Files
from lineage.analysis.languages.python.imports import unreadable
from lineage.analysis.languages.python.interpreter import Interpreter
from lineage.analysis.report import Cause
from lineage.analysis.unknown import Stopped, Unknown
from lineage.analysis.workspace import Workspace

HOMES = {
    "awsglue": "awsglue",
    "awsgluedq": "awsglue",
    "awsglueml": "awsglue",
    "awswrangler": "awswrangler",
    "boto3": "boto3",
    "botocore": "boto3",
    "delta": "delta",
    "numpy": "pandas",
    "pandas": "pandas",
    "py4j": "pyspark",
    "pyarrow": "pandas",
    "pyspark": "pyspark",
    "s3fs": "pandas",
    **dict.fromkeys(("cx_Oracle", "MySQLdb", "mysql", "oracledb", "pg", "pg8000", "pgdb", "psycopg"), "databases"),
    **dict.fromkeys(("psycopg2", "pyathena", "pymssql", "pymysql", "pyodbc", "redshift_connector"), "databases"),
    **dict.fromkeys(("jaydebeapi", "snowflake", "sqlalchemy", "teradatasql"), "databases"),
}
"""By a library's top-level name. All others, the standard library first of all, are looked for in `stdlib`."""


def run_script(workspace: Workspace, files: Files) -> Interpreter:
    """Reads a Python job from start to end. Its reads, writes and gaps are left in the workspace."""
    script = workspace.bundle.job.script
    try:
        source = files.source(script)
    except SyntaxError as error:
        raise Stopped(Unknown(f"{script} cannot be decoded: {error.msg}", Cause.UNREADABLE, None)) from error
    run = Interpreter(workspace, files, _library, _guess, source.line_span(1))
    try:
        run.importer.run_main(source)
    except SyntaxError as error:
        raise Stopped(unreadable(run, script, error)) from error
    except Raised as raised:
        if not isinstance(raised.value, SystemExit) or any(raised.value.args):
            raise Stopped(
                run.unknown("with these arguments the job ends in an error here", Cause.UNAVAILABLE)
            ) from raised
    finally:
        run.shared(LeftFiles).report()
    if not workspace.writes and not workspace.gaps:
        for why in run.importer.missing:
            workspace.gap(Unknown(f"no write was found, and {why.reason}", why.cause, why.span))
    return run


def _library(run: Interpreter, name: str) -> Any:
    top = name.partition(".")[0]
    home = "awsglue" if top.startswith("gs_") else HOMES.get(top, "stdlib")
    make = importlib.import_module(f"{__name__}.{home}").MODULES.get(name)
    return make(run) if make else MISSING


def _guess(run: Interpreter, unknown: Unknown, attribute: str) -> Any:
    """Code that we cannot see may hand back a session or a frame. What the job then asks of it tells which."""
    from lineage.analysis.libraries.duck_typing import recognise

    return recognise(run, unknown, attribute)
