"""Turns an observation into a report, with only the edges and gaps that the observation shows."""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import product
from typing import cast

from lineage.analysis.gap_codes import GapCode
from lineage.analysis.report import Edge, Endpoint, Evidence, Gap, Json, Kind, Output, Report
from lineage.ingest.events import sql_edges
from lineage.ingest.events.dataset_matching import NameResolver
from lineage.ingest.events.observations import Observation, ObservedEdge
from lineage.models import Job
from lineage.store.text import clipped

STATED = (0.9, "A run reported it.")
PARSED = (0.8, "It is in the SQL of a run.")
PAIRED = (0.7, "A run read the source and wrote the target, and had only one input or only one output.")
DECLARED = (0.7, "A producer declared it. No run has shown it.")
MAX_GAPS, MAX_GAP_SOURCES = 500, 20_000


@dataclass(frozen=True, slots=True, eq=False)
class RunEvidence:
    """The evidence of a runtime edge."""

    fields: Json

    def to_json(self) -> Json:
        return self.fields

    @classmethod
    def of(cls, seen: Observation) -> RunEvidence:
        fields = {"run": clipped(seen.glue_run or seen.run or seen.step, 255), "step": clipped(seen.name, 512)}
        return cls({"producer": seen.producer, **(fields if seen.step else {}), "at": seen.at.isoformat()})


def report_of(job: Job, observation: Observation, names: NameResolver) -> Report:
    evidence = cast(tuple[Evidence, ...], (RunEvidence.of(observation),))
    graded = [(observed, STATED) for observed in observation.edges]
    if observation.sql and all(observed.kind is Kind.TABLE for observed in observation.edges):
        graded += [(observed, PARSED) for observed in sql_edges.edges_in_sql(observation, names)]
    unexplained = [use.data for use in observation.writes if observation.reads and not observation.explicit]
    sources = list(dict.fromkeys(names.endpoint(use.data, writes=False) for use in observation.reads))
    targets = {names.endpoint(use.data, writes=True) for use in observation.writes}
    if len(sources) == 1 or len(targets) == 1:
        explained = {observed.target for observed, _ in graded} if len(targets) > 1 else set()
        grade = STATED if observation.planned and len(targets) == 1 else PAIRED
        # One name for each dataset, or else many partitions on both sides would give their product.
        inputs = {names.endpoint(use.data, writes=False): use.data for use in observation.reads}
        outputs_left = {names.endpoint(data, writes=True): data for data in unexplained if data not in explained}
        graded += [(ObservedEdge(*ends), grade) for ends in product(inputs.values(), outputs_left.values())]

    edges: dict[tuple[Endpoint, Endpoint, Kind, str], Edge] = {}
    for observed, grade in graded:
        confidence, reason = grade if observation.step else DECLARED
        source, target = names.endpoint(observed.source, writes=False), names.endpoint(observed.target, writes=True)
        table = Edge(source, target, Kind.TABLE, confidence, evidence, "runtime", (reason,))
        column = replace(
            table,
            source=replace(source, column=observed.source_column.lower() or None),
            target=replace(target, column=observed.target_column.lower() or None),
            kind=observed.kind,
            transformation=observed.transformation[:2000],
        )
        for edge in (table,) if observed.kind is Kind.TABLE else (table, column):
            edges.setdefault((edge.source, edge.target, edge.kind, edge.transformation), edge)

    gaps = []
    if job.kind == Job.Kind.EXTERNAL:  # for any other job, the analyser finds the gaps in its code
        reason = "The run had several inputs and several outputs, and did not say which went into which."
        reached = {edge.target for edge in edges.values()}
        without_source = {names.endpoint(data, writes=True) for data in unexplained} - reached
        gaps = [Gap(end, reason, GapCode.AMBIGUOUS_RUN) for end in sorted(without_source, key=str)]
        for gap in observation.gaps:
            target = replace(names.endpoint(gap.target, writes=True), column=gap.column.lower() or None)
            gaps.append(Gap(target, gap.reason, GapCode.PARTIAL_PLAN))
        gaps = [replace(gap, evidence=evidence, sources=tuple(sources)) for gap in _limit_gaps(gaps, len(sources))]
    outputs = [
        Output(names.endpoint(use.data, writes=True), use.columns, complete=False, evidence=evidence)
        for use in observation.writes
    ]
    # A report's lists name no account, so what is read elsewhere is there only through its edges.
    reads = tuple(
        end.dataset for end in sources if (end.account, end.region) in ((None, None), (job.account, job.region))
    )
    return Report(job.name, reads, (), tuple(edges.values()), tuple(gaps), tuple(outputs))


def _limit_gaps(gaps: list[Gap], sources: int) -> list[Gap]:
    """Each gap lists every source, so too many gaps are combined: one for each dataset, or else one for the job."""
    most = min(MAX_GAPS, MAX_GAP_SOURCES // (sources or 1))
    if len(gaps) > most:
        by_dataset = {gap.target and replace(gap.target, column=None): gap for gap in gaps}
        gaps = [replace(gap, target=dataset) for dataset, gap in by_dataset.items()]
    return gaps if len(gaps) <= max(most, 1) else [replace(gaps[0], target=None)]
