"""What the server is sent of a new version: names, fingerprints and the reasons for gaps, but no code."""

from __future__ import annotations

from collections.abc import Mapping

from lineage.analysis.report import Edge, Json, Output, Report


def request_for(report: Report, given: Mapping[str, str]) -> Json:
    """Of the `given` arguments, only those that a column is computed with are sent."""
    computing = {name for edge in report.edges for name in edge.arguments}
    return {
        "arguments": {name: value for name, value in given.items() if name in computing},
        "report": {
            **{"job": report.job, "reads": report.reads, "writes": report.writes, "failed": report.failed},
            "edges": [*map(_edge, report.edges)],
            "gaps": [gap.to_json() | {"evidence": []} for gap in report.gaps],
            "outputs": [*map(_output, report.outputs)],
        },
    }


def _edge(edge: Edge) -> Json:
    ends = {"source": edge.source.to_json(), "target": edge.target.to_json()}
    details = {"fingerprint": edge.fingerprint, "arguments": edge.arguments}
    return {**ends, "kind": edge.kind.value, **{key: value for key, value in details.items() if value}}


def _output(output: Output) -> Json:
    known = {"columns": output.columns, "complete": output.complete, "absent": output.absent}
    return {"dataset": output.dataset.to_json(), **known}
