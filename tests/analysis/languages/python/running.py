"""Runs a script in the interpreter, with a module `probe` by which it shows its values."""

from textwrap import dedent

from lineage.analysis.evaluator.models import Namespace
from lineage.analysis.evaluator.values import OneOf, Raised, Shallow
from lineage.analysis.files import Files
from lineage.analysis.gap_codes import GapCode
from lineage.analysis.languages.python.interpreter import Interpreter
from lineage.analysis.unknown import holes, with_placeholders
from lineage.analysis.value_uses import ValueUses, value_uses
from lineage.analysis.workspace import Workspace
from tests.analysis.jobs import bundle


class Outcome:
    """`shown` has a line for each call of `show`, or for each combination of its arguments' alternatives."""

    def __init__(self, code, **options):
        job = bundle("s3://code/job.py", "from probe import *\n" + dedent(code), **options)
        outer, used = holes.set([]), value_uses.set(ValueUses())
        workspace, files = Workspace(job), Files(job)
        source = files.source(job.job.script)
        self.shown, self.values = [], []
        self.run = run = Interpreter(workspace, files, source.line_span(1))

        def show(*values):
            self.values.append(values)
            run.branches.each(lambda *chosen: self.shown.append(" ".join(map(text, chosen))), *values)

        def text(value):
            assert not isinstance(value, OneOf)
            return with_placeholders(run.call(str, value) if value is None else run.text(value))

        def unknown(label="x"):
            return run.unknown("the test says so", GapCode.RUN_VALUE, label=label)

        run.importer.modules["probe"] = Namespace(run, "probe", {"show": Shallow(show), "unknown": unknown})
        try:
            run.importer.run_main(source)
        except Raised as raised:
            if not isinstance(raised.value, SystemExit):
                raise
        finally:
            self.gaps = [with_placeholders(why.reason) for why, _ in workspace.gaps]
            holes.reset(outer)
            value_uses.reset(used)


def shown(code, **options):
    """Of a script that leaves no gap."""
    outcome = Outcome(code, **options)
    assert not outcome.gaps, outcome.gaps
    return outcome.shown
