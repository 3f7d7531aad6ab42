import ast
import shutil
import sys
from importlib import metadata
from pathlib import Path

from lineage import analysis
from lineage.analysis import version

PACKAGE = Path(analysis.__file__).parent


def test_it_follows_the_source_and_not_where_that_is(tmp_path):
    copy = shutil.copytree(PACKAGE, tmp_path / "copy", ignore=shutil.ignore_patterns("__pycache__"))
    module = copy / "evaluator" / "calls.py"
    module.write_bytes(module.read_bytes().replace(b"\n", b"\r\n"))
    assert version.derive(copy) == analysis.VERSION < 2**53
    module.write_text(module.read_text() + "\nLIMIT = 1\n")
    assert version.derive(copy) != analysis.VERSION


def test_it_follows_every_library_that_the_analyser_imports(monkeypatch):
    nodes = [node for path in PACKAGE.rglob("*.py") for node in ast.walk(ast.parse(path.read_bytes()))]
    modules = [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
    modules += [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    foreign = {name.partition(".")[0] for name in modules} - {"lineage", *sys.stdlib_module_names}
    distributions = metadata.packages_distributions()
    assert {distributions[name][0].lower() for name in foreign} == {*version.LIBRARIES}

    before = version.derive()
    monkeypatch.setattr(metadata, "version", lambda name: "0")
    assert version.derive() != before
