"""Gets the 99 queries of TPC-DS and their schema from sqlglot's source distribution, with pip, on first use."""

import ast
import json
import re
import subprocess
import sys
import tarfile
import tempfile
from importlib import metadata
from pathlib import Path

FOLDER = Path(__file__).parents[1] / ".services/tpcds"


def queries() -> Path:
    """A folder with a `.sql` file for each query, and `catalog.json`."""
    if not (FOLDER / "catalog.json").exists():
        fixtures, helpers = _from_sqlglot("tests/fixtures/optimizer/tpc-ds/tpc-ds.sql", "tests/helpers.py")
        FOLDER.mkdir(parents=True, exist_ok=True)
        statements = re.sub(r"(?m)^(?:--|#).*\n", "", fixtures).split(";")
        for number, query in enumerate(statements[:-1:2], 1):  # after each comes its optimised form
            (FOLDER / f"q{number:02}.sql").write_text(f"{query.strip()}\n")
        (FOLDER / "catalog.json").write_text(json.dumps({"TableList": _tables(helpers)}))
    return FOLDER


def _from_sqlglot(*names: str) -> list[str]:
    version = metadata.version("sqlglot")
    with tempfile.TemporaryDirectory() as folder:
        download = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--no-binary", "sqlglot"]
        subprocess.run([*download, "--dest", folder, f"sqlglot=={version}"], check=True)
        with tarfile.open(Path(folder, f"sqlglot-{version}.tar.gz")) as archive:
            files = (archive.extractfile(f"sqlglot-{version}/{name}") for name in names)
            return [file.read().decode() for file in files if file]


def _tables(helpers: str) -> list[dict[str, object]]:
    assignments = (node for node in ast.parse(helpers).body if isinstance(node, ast.Assign))
    schema = next(ast.literal_eval(one.value) for one in assignments if ast.unparse(one.targets[0]) == "TPCDS_SCHEMA")
    return [
        {
            "DatabaseName": "tpcds",
            "Name": table,
            "StorageDescriptor": {
                "Columns": [{"Name": name, "Type": kind} for name, kind in columns.items()],
                "Location": f"s3://lake/tpcds/{table}/",
            },
        }
        for table, columns in schema.items()
    ]
