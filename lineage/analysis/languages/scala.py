"""Reports a Scala job as one gap, since Scala is not read."""

from lineage.analysis.files import Files
from lineage.analysis.gap_codes import GapCode
from lineage.analysis.unknown import Stopped, Unknown
from lineage.analysis.workspace import Workspace


def read_job(workspace: Workspace, files: Files) -> None:
    source = files.source(workspace.bundle.job.script)
    raise Stopped(
        Unknown("the job is written in Scala, which is not read", GapCode.OTHER_LANGUAGE, source.line_span(1), "Scala")
    )
