"""Builds the report of a job, by following each of its writes back to the sources."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from typing import NamedTuple

from lineage.analysis import limits
from lineage.analysis.file_values import unread_files
from lineage.analysis.frames import control_tables, structs, types
from lineage.analysis.frames.collected import counted, with_arguments
from lineage.analysis.frames.field_links import Link
from lineage.analysis.frames.frame import FLATTENED, REST, Frame, Rows, on_driver
from lineage.analysis.frames.gap_sources import SourceColumns, behind, data_in, has_data, reads_behind, whole
from lineage.analysis.frames.values import Assumptions, BranchTrail, Caveat, Read, Trail, TransformKind, Value, agree
from lineage.analysis.gap_codes import GapCode
from lineage.analysis.hints import cell_subject
from lineage.analysis.naming import Dataset
from lineage.analysis.report import CERTAIN, Edge, Endpoint, Evidence, Gap, Kind, Output, Report, Via
from lineage.analysis.reporting.evidence import EvidenceBuilder, outermost, without_repeats
from lineage.analysis.reporting.fields import by_field
from lineage.analysis.unknown import Argument, DriverData, Unknown
from lineage.analysis.workspace import Workspace, Write

CONFIDENCE = 0.99
_KINDS = {
    TransformKind.CAST: Kind.CAST,
    TransformKind.CALCULATION: Kind.CALCULATION,
    TransformKind.AGGREGATION: Kind.AGGREGATION,
}
PLACES = 3
"""How many reads and writes one edge quotes."""


@dataclass(slots=True)
class _EdgeDraft:
    """Collects the reads, writes and transformations that show one edge."""

    source: Endpoint
    target: Endpoint
    kind: Kind | None
    trails: list[Trail] = field(default_factory=list)
    pairs: dict[tuple[Read, int], Write] = field(default_factory=dict)
    caveats: frozenset[Caveat] | None = None
    """The caveats of the read and write that are most certain."""
    vias: set[Via | None] = field(default_factory=set)
    links: set[Link] = field(default_factory=set)


class _Reached(NamedTuple):
    """A read, an influence or a gap behind a write, with what lies on the way to it."""

    rows: Rows
    caveats: frozenset[Caveat] = frozenset()
    via: Via | None = None


def build_report(workspace: Workspace, evidence: EvidenceBuilder, failed: bool) -> Report:
    return _ReportBuilder(workspace, evidence).report(failed)


class _ReportBuilder:
    def __init__(self, workspace: Workspace, evidence: EvidenceBuilder) -> None:
        self._workspace, self._evidence = workspace, evidence
        self._varying = {*workspace.bundle.job.dated, "--JOB_RUN_ID", "--WORKFLOW_RUN_ID"}
        self._drafts: dict[tuple[object, ...], _EdgeDraft] = {}
        self._gaps: dict[tuple[Endpoint | None, str], Gap] = {}
        self._found: dict[tuple[Unknown, Rows | None], SourceColumns] = {}
        self._outputs: dict[Dataset, Output] = {}
        self._walked: dict[tuple[Rows, frozenset[object]], list[_Reached]] = {}

    def report(self, failed: bool) -> Report:
        workspace = self._workspace
        for write in workspace.writes:
            self._follow(_applied(write) if write.via is Via.SERVICE else write)
        for why, target in workspace.gaps:
            self._gap(self._settled(target).end() if target else None, why)
        reads = {self._settled(read.dataset).name for read in workspace.reads}
        kinds = {target.end(name): kind for target, output in self._outputs.items() for name, kind in output.columns}
        edges = [
            edge
            for draft in self._drafts.values()
            for edge in by_field(self._edge(draft), draft.links, kinds.get(draft.target), self._evidence.clean)
        ]
        return Report(
            job=workspace.bundle.job.name,
            reads=tuple(sorted(reads | {draft.source.dataset for draft in self._drafts.values()})),
            writes=tuple(sorted({self._settled(write.dataset).name for write in workspace.writes})),
            edges=tuple(sorted(edges, key=_order)),
            gaps=tuple(self._gaps.values()),
            outputs=tuple(self._outputs.values()),
            failed=failed,
            removals=tuple(workspace.removals()),
        )

    def _settled(self, dataset: Dataset) -> Dataset:
        """A path may have been registered as a table after the job used it."""
        return (dataset.path and self._workspace.registered(dataset.path)) or dataset

    def _follow(self, write: Write) -> None:
        target = self._settled(write.dataset)
        everything = target.end()
        if target.unknown:
            self._gap(
                everything, target.unknown, "The target's name is not fully known", write, _named_by(target, write)
            )
        start = write.frame.all_rows
        if write.conditions and (write.via or any(step.via for step in self._walk(start, write.assumed))):
            start = Rows(start, on_driver(*counted(write.conditions).collected))
        for rows, caveats, via in self._walk(start, write.assumed):
            if rows.read and agree(rows.read.assumed, write.assumed):
                # A value that the driver takes from the target, such as a watermark, does not make it its own source.
                if via is not Via.DRIVER or self._settled(rows.read.dataset).end() != everything:
                    self._add_edge(rows.read, None, everything, Kind.TABLE, write, None, caveats, via)
                if rows.read.dataset.unknown and not self._workspace.registered(rows.read.dataset.path or ""):
                    lead = "A source's name is not fully known"
                    self._gap(everything, rows.read.dataset.unknown, lead, write, {(rows.read, None): None})
            if rows.influence:
                self._follow_influence(*rows.influence, everything, write, caveats, via)
            if rows.gap:
                self._gap(everything, rows.gap, "Its sources and columns are not all known", write)
        listed = {name.lower(): kind for name, kind in target.table.columns} if target.table else {}
        for column in write.frame.star():
            if len(self._drafts) >= limits.EDGES:
                reason = f"the job has more than the limit of {limits.EDGES:,} edges"
                self._gap(
                    everything, Unknown(reason, GapCode.ANALYSIS_LIMIT, None), "Its columns are not traced", write
                )
                break
            if column.key:
                end = target.end(column.key)
                # Some writes match a struct's fields with the table's by name, and others by position.
                is_unclear = types.renames_fields(column.type, types.parse(listed.get(column.key)))
                value = structs.mixed(column.value) if is_unclear else column.value
                for read, name, trail in _named_origins(value, write):
                    self._add_edge(read, name, end, None, write, trail)
                for why in column.value.gaps:
                    self._gap(end, why, "Its sources are not all known", write)
                self._note_missing_schemas(end, column.value, write, only_unnamed=True)
            else:
                self._follow_rest(column.value, target, write)
        self._describe(target, write)

    def _follow_influence(
        self, kind: Kind, condition: Value, target: Endpoint, write: Write, caveats: frozenset[Caveat], via: Via | None
    ) -> None:
        for read, name, trail in _named_origins(condition, write):
            self._add_edge(read, name, target, kind, write, trail, caveats, via)
        for why in condition.gaps:
            for cause in (isinstance(why, DriverData) and unread_files(why)) or [why]:
                self._gap(target, cause, f"The columns of a {kind} are not all known", write)

    def _follow_rest(self, value: Value, target: Dataset, write: Write) -> None:
        """Columns that pass through unnamed: an edge for each that the job names somewhere, a gap for the rest."""
        for (read, of), trail in value.origins.items():
            if not isinstance(of, str) and _reaches(read, trail, write):
                for name in read.named:
                    if name not in of:
                        self._add_edge(read, name, target.end(name), None, write, trail)
        for why in value.gaps:
            self._gap(target.end(), why, "Its columns are not all known", write)
        self._note_missing_schemas(target.end(), value, write, only_unnamed=False)

    def _note_missing_schemas(self, target: Endpoint, value: Value, write: Write, only_unnamed: bool) -> None:
        for (read, of), trail in value.origins.items():
            if (isinstance(of, str) and only_unnamed) or not _reaches(read, trail, write):
                continue
            source = self._settled(read.dataset)
            if isinstance(of, str):
                why = Unknown(
                    f"the fields of {source.end(of)} are not known", GapCode.NO_TYPE, read.span, str(source.end(of))
                )
            else:
                why = Unknown(f"the schema of {source.name} is not known", GapCode.NO_SCHEMA, read.span, source.name)
                why = self._workspace.denied.get(source.name, why)
            lead = "Its sources are not all known" if target.column else "Its columns are not all known"
            self._gap(target, why, lead, write, {(read, of if isinstance(of, str) else None): None})

    def _walk(self, start: Rows, assumed: Assumptions) -> list[_Reached]:
        """Everything behind a frame's rows, including the rows of the collected values in its conditions."""
        if (key := (start, frozenset(assumed.items()))) not in self._walked:
            seen: dict[_Reached, None] = {}
            waiting = [_Reached(start)]
            while waiting:
                rows, caveats, via = step = waiting.pop()
                if step not in seen and (not rows.assumed or agree(rows.assumed, assumed)):
                    seen[step] = None
                    caveats = caveats | {rows.caveat} if rows.caveat else caveats
                    for collected in rows.influence[1].collected if rows.influence else ():
                        waiting.append(_Reached(collected, caveats, outermost(via, Via.DRIVER)))
                    via = outermost(via, rows.via) if rows.via else via
                    waiting += (_Reached(before, caveats, via) for before in reversed(rows.before))
            self._walked[key] = [step for step in seen if step.rows.read or step.rows.influence or step.rows.gap]
        return self._walked[key]

    def _add_edge(
        self,
        read: Read,
        column: str | None,
        target: Endpoint,
        kind: Kind | None,
        write: Write,
        trail: Trail | None,
        caveats: frozenset[Caveat] = frozenset(),
        via: Via | None = None,
    ) -> None:
        """`kind` is None for a value edge, whose kind is known once all its trails are."""
        source = self._settled(read.dataset)
        key = source.name, source.account, source.region, column, target, kind
        if (draft := self._drafts.get(key)) is None:
            draft = self._drafts[key] = _EdgeDraft(source.end(column), target, kind)
        for own in self._evidence.way([trail]).vias if trail else (None,):
            draft.vias.add(outermost(write.via, read.via, via, own))
        if trail:
            draft.links |= trail.field_links
            undecided = write.assumed or read.assumed
            draft.trails.append(BranchTrail(trail, {**read.assumed, **write.assumed}) if undecided else trail)
        if len(draft.pairs) < PLACES:
            draft.pairs[read, id(write)] = write
        if column in read.named:
            caveats |= {Caveat.SCHEMA}
        if write.undecided or (read.assumed and any(choice not in write.assumed for choice in read.assumed)):
            caveats |= {Caveat.BRANCH}
        if source.unknown or write.dataset.unknown:
            caveats |= {Caveat.NAME}
        if draft.caveats is None or _confidence(caveats) > _confidence(draft.caveats):
            draft.caveats = caveats

    def _edge(self, draft: _EdgeDraft) -> Edge:
        source, target, kind = draft.source, draft.target, draft.kind
        evidence, way = self._evidence, self._evidence.way(draft.trails)
        if kind is None:
            step = max(trail.step for trail in draft.trails)
            unchanged = Kind.DIRECT if source.column == target.column else Kind.RENAME
            kind = unchanged if step is TransformKind.NONE else _KINDS[step]
        columns = [source.column] if source.column else []
        if target.column and target.column != source.column:
            columns.append(target.column)
        quotes: list[Evidence] = [*evidence.of_way(way, columns)]
        cited: list[Evidence] = []
        for (read, _), write in draft.pairs.items():
            if read.named and not way.notes and not way.mentions and (named := read.named.get(source.column or "")):
                quotes.append(evidence.quote(named.whole_lines(), columns))
            quotes += evidence.quote(read.span, columns), evidence.quote(write.span, columns)
            for dataset in (read.dataset, write.dataset):
                if not columns:
                    cited += map(evidence.quote, evidence.places_of(dataset))
                cited += evidence.grounds_of(dataset)
        transformation, fingerprint = evidence.summary(way)
        caveats = (draft.caveats or frozenset()) | way.caveats
        return Edge(
            source,
            target,
            kind,
            _confidence(caveats),
            without_repeats(quotes + cited),
            reasons=_reasons(caveats),
            transformation=transformation,
            fingerprint=fingerprint,
            arguments=tuple(sorted((way.arguments | way.deciding) - self._varying)) if target.column else (),
            deciding=way.deciding,
            via=None if None in draft.vias else outermost(*draft.vias),
        )

    def _gap(
        self,
        target: Endpoint | None,
        why: Unknown,
        lead: str = "",
        write: Write | None = None,
        sources: SourceColumns | None = None,
    ) -> None:
        sources = self._behind(why, write) if sources is None else sources
        if isinstance(why, DriverData) and not sources:
            return
        cell = self._cell_behind(why)
        taken_from = f", from the column {cell.column} of {cell.selection.read.dataset.name}" if cell else ""
        reason = self._evidence.clean(why.reason + taken_from)
        sentence = f"{lead}, because {reason}." if lead else f"{reason[:1].upper()}{reason[1:]}."
        if not lead and reason.startswith(("s3://", "/")):
            sentence = f"{reason}."
        subject = cell_subject(cell.selection.subject, cell.column) if cell else why.subject
        subject = self._evidence.clean(subject or self._without_schema(why, sources))
        known = self._gaps.get((target, reason)) or Gap(target, sentence, why.code, subject=subject)
        quotes = known.evidence
        if len(quotes) < PLACES:
            spans = (span for span in (why.span, write and write.span) if span)
            quotes = without_repeats((*quotes, *(self._evidence.quote(span) for span in spans)))
        ends = {*known.sources, *(self._settled(read.dataset).end(column) for read, column in sources)}
        named = (end for end in ends if not end.column or replace(end, column=None) not in ends)
        self._gaps[target, reason] = replace(known, evidence=quotes, sources=tuple(sorted(named, key=str)))

    def _cell_behind(self, why: Unknown) -> control_tables.TableCell | None:
        """The column of a control table, where a name is taken from one."""
        is_data = why.code is GapCode.DATA_VALUE or why.subject.startswith("dynamodb://")
        if not is_data or isinstance(why, DriverData):
            return None
        carried = (*why.carried, *(why.owner.carried if why.owner else ()))
        return next(
            filter(None, (control_tables.cell_of(item, self._workspace.bundle.job.name) for item in carried)), None
        )

    def _without_schema(self, why: Unknown, sources: SourceColumns) -> str:
        """The datasets to blame for a missing schema, where the operation that met it did not name them."""
        datasets = {self._settled(read.dataset) for read, _ in sources} if why.code is GapCode.NO_SCHEMA else ()
        schemas = {one.name: self._workspace.schema(one) or [(REST, None)] for one in datasets}
        return " or ".join(sorted(name for name, schema in schemas.items() if REST in dict(schema)))

    def _behind(self, why: Unknown, write: Write | None) -> SourceColumns:
        """The data that may go into a gap. Where it names none, that is all that its write, or else the job, reads."""
        key = why, write.frame.rows if write else None
        if key not in self._found:
            found = behind(why.carried, arguments=write is None or type(why) is not DriverData)
            if write:
                found = (
                    found
                    if has_data(why.carried) or isinstance(why, Argument)
                    else whole(reads_behind(write.frame.rows))
                )
            elif not all(isinstance(item, Frame | Value) for item in why.carried) or not why.carried:
                found |= whole(self._workspace.reads)
            self._found[key] = found
        return self._found[key]

    def _describe(self, target: Dataset, write: Write) -> None:
        absent = _absent(write, target)
        known = self._outputs.get(target) or Output(target.end(), (), True, absent=absent)
        columns = dict(known.columns)
        for column in write.frame.columns:
            if column.key:  # where writes disagree on a type, none of them may hide the other
                columns[column.key] = types.widest([columns.get(column.key, column.type), column.type])
        location = next((prefix for prefix, table in self._workspace.locations.items() if table == target), None)
        self._outputs[target] = replace(
            known,
            columns=tuple(columns.items()),
            complete=known.complete and write.whole and not write.frame.is_open,
            absent=tuple(name for name in known.absent if name in absent),
            location=location and self._evidence.clean(location),
            evidence=without_repeats((*known.evidence, self._evidence.quote(write.span)))[:PLACES],
        )


def _applied(write: Write) -> Write:
    """A request in a UDF is recorded before the function is applied to any column."""
    columns = (column.holding(with_arguments(column.value)) for column in write.frame.columns)
    return replace(write, frame=Frame(columns, write.frame.rows))


def _absent(write: Write, target: Dataset) -> tuple[str, ...]:
    """Returns the columns, listed in the catalog or dropped by the job, that a write is known not to have."""
    frame = write.frame
    if not frame.columns:  # files are copied or sent, whatever is in them
        return ()
    rests = [column for column in frame.columns if not column.key]
    dropped = {name for rest in rests for _, of in rest.value.origins if not isinstance(of, str) for name in of}
    listed = {name.lower() for name, _ in target.table.columns} if target.table else set()
    # A partition's value may come from the path or from a PARTITION clause.
    keys = {name.lower() for name, _ in target.table.partition_keys} if target.table else set()
    names = (listed | dropped) - keys - {FLATTENED}
    return tuple(sorted(n for n in names if not frame.named(n) and not any(rest.may_hold(n) for rest in rests)))


def _named_by(target: Dataset, write: Write) -> SourceColumns:
    """What goes to a dataset whose name is not known: the columns that are written, and any data in the name."""
    return behind((write.frame, *data_in("".join(target.texts))))


def _named_origins(value: Value, write: Write) -> Iterator[tuple[Read, str, Trail]]:
    for (read, of), trail in value.origins.items():
        if _reaches(read, trail, write):
            for name in (of,) if isinstance(of, str) else (name for name in read.named if name not in of):
                yield read, name, trail


def _reaches(read: Read, trail: Trail, write: Write) -> bool:
    """What is read, chosen or computed on one side of a branch never reaches a write on the other."""
    if not write.assumed:
        return True
    waiting, seen = [trail] if agree(read.assumed, write.assumed) else [], set[Trail]()
    while waiting:
        trail = waiting.pop()
        if not trail.before:
            return True
        if trail not in seen and (not isinstance(trail, BranchTrail) or agree(trail.assumed, write.assumed)):
            seen.add(trail)
            waiting += trail.before
    return False


@cache
def _reasons(caveats: frozenset[Caveat]) -> tuple[str, ...]:
    reasons = tuple(caveat.value[1] for caveat in Caveat if caveat in caveats)
    return reasons or (CERTAIN,)


@cache
def _confidence(caveats: frozenset[Caveat]) -> float:
    return round(CONFIDENCE * math.prod(caveat.value[0] for caveat in caveats), 2)


def _order(edge: Edge) -> tuple[object, ...]:
    target, source = edge.target, edge.source
    rank = 0 if edge.kind is Kind.TABLE else 1 if target.column else 2
    return (
        target.dataset,
        rank,
        target.column or "",
        edge.kind if rank == 2 else "",
        source.dataset,
        source.column or "",
    )
