"""Works hints through a job, and finds out which edges and gaps rest on each of them.

The job is first read without hints, and a hint is used only if that leaves its gap. So a real argument or schema always
wins. Several values give a reading each. What rests on a hint is what is missing from a reading without that hint.
"""

import math
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from dataclasses import replace
from itertools import islice, product
from typing import Any, TypeVar, cast

from lineage.analysis.bundle import COMMAND_LINE, RUN_PROPERTY, Bundle, Lookups, Table
from lineage.analysis.gap_codes import GapCode
from lineage.analysis.hints import VALUE_KINDS, Hint, HintKind, kind_for, split_cell, table_of, wider_subjects
from lineage.analysis.redaction import REDACTED
from lineage.analysis.report import CERTAIN, Edge, Endpoint, Evidence, Gap, HintCitation, Output, Parameter, Report
from lineage.analysis.sandbox import Analyser, Analysis, SourceFile

READINGS = 200
"""The combinations of several hints' values that one job is read with."""
CONFIDENCE = 0.9
REASON = "It rests on a steward's hint, which the job's code does not confirm."
Finding = TypeVar("Finding", Edge, Gap, Output)


def analyse(analyser: Analyser, bundle: Bundle) -> Analysis:
    """`bundle.hints` may be all that hold for the job. Of two about one thing, the first counts."""
    return with_base(analyser, bundle)[0]


def with_base(analyser: Analyser, bundle: Bundle) -> tuple[Analysis, Report]:
    """Also gives the report without any hint."""
    readings = _Readings(analyser, bundle)
    applied: list[Hint] = []
    while wanted := _wanted(bundle.hints, applied, readings.of(applied)):
        applied += wanted
    for pk in sorted({hint.id for hint in applied}):  # of two that say the same, neither would seem to be needed
        others = [hint for hint in applied if hint.id != pk]
        if _keys(readings.of(others).report) == _keys(readings.of(applied).report):
            applied = others
    full = readings.of(applied)
    # The columns of a path may be known only because the job that writes it has a hint.
    borrowed = {one.hint: one for edge in full.report.edges for one in edge.evidence if isinstance(one, HintCitation)}
    if not (applied or borrowed):
        return full, full.report
    citations = borrowed | {hint.id: hint.citation() for hint in applied}
    base = readings.of([], borrowed).report
    without = {
        citation: readings.of([one for one in applied if one.id != pk], borrowed.keys() & {pk}).report
        for pk, citation in sorted(citations.items())
    }
    found = _keys(full.report)
    used = {citation: keys for citation, other in without.items() if (keys := _keys(other)) != found}
    report = _cited(_with_proven_edges(full.report, base, applied), base, used, applied) if used else base
    answers = {gap.root_cause: one.hint for one in used for gap in without[one].gaps if _key(gap) not in found}
    plain, given = readings.of([]), {hint.subject for hint in applied if hint.kind is HintKind.ARGUMENT}
    return replace(
        full,
        report=report,
        files=_united_files([plain, full]),
        lookups=tuple(dict.fromkeys((*plain.lookups, *full.lookups))),
        kept_arguments=plain.kept_arguments | (full.kept_arguments - given),
        partial_arguments={
            **plain.partial_arguments,
            **{name: part for name, part in full.partial_arguments.items() if name not in given},
        },
        hints=frozenset(citation.hint for citation in used),
        answers=answers,
    ), base


class _Readings:
    def __init__(self, analyser: Analyser, bundle: Bundle) -> None:
        self._analyser, self._bundle = analyser, bundle
        self._done: dict[Hashable, Analysis] = {}

    def of(self, hints: Sequence[Hint], hidden: Collection[int] = ()) -> Analysis:
        """`hidden` are the hints of other jobs to do without."""
        if (key := (frozenset((hint.id, hint.subject) for hint in hints), frozenset(hidden))) not in self._done:
            choices = [_one_value_each(hint) for hint in hints]
            found = _united([self._read(chosen, hidden) for chosen in islice(product(*choices), READINGS)])
            if math.prod(map(len, choices)) > READINGS:
                reason = f"The hints' values have more combinations than the limit of {READINGS}."
                gaps = (*found.report.gaps, Gap(None, reason, GapCode.ANALYSIS_LIMIT))
                found = replace(found, report=replace(found.report, gaps=gaps))
            self._done[key] = found
        return self._done[key]

    def _read(self, hints: Sequence[Hint], hidden: Collection[int]) -> Analysis:
        bundle, job = self._bundle, self._bundle.job
        arguments = {
            hint.subject: hint.content["values"][0]
            for hint in hints
            if hint.kind is HintKind.ARGUMENT and (hint.subject in job.arguments or RUN_PROPERTY not in hint.subject)
        }
        if COMMAND_LINE in job.arguments and (new := [name for name in arguments if name not in job.arguments]):
            arguments[COMMAND_LINE] = ",".join([job.arguments[COMMAND_LINE], *new])
        job = replace(job, arguments={**job.arguments, **arguments})
        lookups = cast(Lookups, _WithoutSchemas(bundle.lookups, hidden)) if hidden else bundle.lookups
        return self._analyser.analyse(replace(bundle, job=job, lookups=lookups, hints=tuple(hints)))


class _WithoutSchemas:
    """`Lookups` that do not know the columns which rest on some hints."""

    def __init__(self, lookups: Lookups, hints: Collection[int]) -> None:
        self._lookups, self._hints = lookups, hints

    def __getattr__(self, method: str) -> Callable[..., Any]:
        def ask(*arguments: Any) -> Any:
            found = getattr(self._lookups, method)(*arguments)
            cited = found.evidence if isinstance(found, Table) else ()
            if any(isinstance(one, HintCitation) and one.hint in self._hints for one in cited):
                return replace(found, columns=(), evidence=())
            return found

        return ask


def _one_value_each(hint: Hint) -> list[Hint]:
    if hint.kind not in VALUE_KINDS:
        return [hint]
    return [replace(hint, content={"values": [value]}) for value in hint.content["values"]]


def _wanted(hints: Iterable[Hint], applied: Sequence[Hint], found: Analysis) -> list[Hint]:
    """Those that may answer a gap of the reading, or that give the columns of one of its datasets."""
    report = found.report
    needs = {(kind_for(gap.code, gap.subject), gap.subject) for gap in report.gaps}
    needs |= {(kind, split_cell(subject)[0]) for kind, subject in needs if kind is HintKind.ROWS}
    needs |= {(kind, one) for kind, subject in needs if kind is HintKind.PARAMETER for one in wider_subjects(subject)}
    needs |= {
        (HintKind.COLUMNS, name) for name in (*report.reads, *report.writes, *(gap.subject for gap in report.gaps))
    }

    def is_wanted(hint: Hint) -> bool:
        if hint.kind is HintKind.FUNCTION:
            return bool(report.gaps) and any(hint.subject.rpartition(".")[2] in file.text for file in found.files)
        return (hint.kind, hint.subject) in needs

    chosen = {(hint.kind, hint.subject, hint.account): hint for hint in applied}
    for hint in filter(is_wanted, hints):
        chosen.setdefault((hint.kind, hint.subject, hint.account), hint)
    return [*chosen.values()][len(applied) :]


def _key(found: Edge | Gap | Output) -> Hashable:
    if isinstance(found, Edge):
        return found.source, found.target, found.kind
    if isinstance(found, Gap):
        return found.target, found.root_cause, found.reason
    return found.dataset, tuple(name for name, _ in found.columns), found.complete


def _keys(report: Report) -> set[Hashable]:
    return {*map(_key, report.edges), *map(_key, report.gaps), *map(_key, report.outputs)}


def _united(analyses: Sequence[Analysis]) -> Analysis:
    """One analysis for the readings with each value."""
    if len(analyses) == 1:
        return analyses[0]
    reports = [analysis.report for analysis in analyses]
    outputs: dict[object, Output] = {}
    for output in (output for report in reports for output in report.outputs):
        known = outputs.setdefault(output.dataset, output)
        columns, absent = dict(known.columns) | dict(output.columns), {*known.absent} & {*output.absent}
        complete = known.complete and output.complete
        outputs[output.dataset] = replace(
            known, columns=(*columns.items(),), complete=complete, absent=(*sorted(absent),)
        )
    report = Report(
        reports[0].job,
        tuple(sorted({name for report in reports for name in report.reads})),
        tuple(sorted({name for report in reports for name in report.writes})),
        tuple({(_key(edge), edge.fingerprint): edge for report in reports for edge in report.edges}.values()),
        tuple({_key(gap): gap for report in reports for gap in report.gaps}.values()),
        tuple(outputs.values()),
        any(report.failed for report in reports),
        tuple(dict.fromkeys(end for report in reports for end in report.removals)),
    )
    return Analysis(
        report,
        _united_files(analyses),
        tuple(dict.fromkeys(lookup for analysis in analyses for lookup in analysis.lookups)),
        frozenset(name for analysis in analyses for name in analysis.kept_arguments),
        {name: part for analysis in analyses for name, part in analysis.partial_arguments.items()},
    )


def _united_files(analyses: Iterable[Analysis]) -> tuple[SourceFile, ...]:
    """Each reading keeps the lines of a configuration file that it needs."""
    files: dict[str, SourceFile] = {}
    for file in (file for analysis in analyses for file in analysis.files):
        if (known := files.setdefault(file.uri, file)).is_excerpt and known.text != file.text:
            pairs = zip(known.text.split("\n"), file.text.split("\n"), strict=False)
            text = "\n".join(min(pair, key=lambda line: line.count(REDACTED)) for pair in pairs)
            files[file.uri] = replace(known, text=text)
    return tuple(files.values())


def _with_proven_edges(report: Report, base: Report, applied: Sequence[Hint]) -> Report:
    """What the code shows by itself stays: a column that the job names and a hint leaves out, and a control table's
    cell that the job also writes somewhere, which a hint turns into a constant."""
    tables = {table_of(hint.subject) for hint in applied if hint.kind is HintKind.ROWS}
    schemas = (hint for hint in applied if hint.kind is HintKind.COLUMNS)
    listed = {hint.subject: {one["name"].lower() for one in hint.content["columns"]} for hint in schemas}

    def is_proven(source: Endpoint) -> bool:
        return source.dataset in tables or (source.dataset in listed and source.column not in listed[source.dataset])

    found = _keys(report)
    edges = (edge for edge in base.edges if is_proven(edge.source) and edge.target.dataset in report.writes)
    return replace(report, edges=(*report.edges, *(edge for edge in edges if _key(edge) not in found)))


def _cited(report: Report, base: Report, without: dict[HintCitation, set[Hashable]], applied: Sequence[Hint]) -> Report:
    """An edge that needs no hint stays exactly as it was, and so keeps its verdict."""
    plain, edges = _keys(base), {_key(edge): edge for edge in base.edges}
    given = {hint.subject for hint in applied if hint.kind is HintKind.ARGUMENT}

    def is_own(item: Evidence) -> bool:
        return not isinstance(item, HintCitation) and not (isinstance(item, Parameter) and item.parameter in given)

    def cited(found: Finding) -> Finding:
        key = _key(found)
        needed: list[HintCitation] = []
        if key not in plain:
            needed = [one for one, keys in without.items() if key not in keys] or [*without]
        return replace(found, evidence=(*filter(is_own, found.evidence), *needed))

    def hinted(edge: Edge) -> Edge:
        return replace(
            cited(edge),
            confidence=round(edge.confidence * CONFIDENCE, 2),
            reasons=(REASON, *(reason for reason in edge.reasons if reason != CERTAIN)),
            arguments=tuple(name for name in edge.arguments if name not in given),
        )

    return replace(
        report,
        edges=tuple(dict.fromkeys(edges.get(_key(edge)) or hinted(edge) for edge in report.edges)),
        gaps=tuple(map(cited, report.gaps)),
        outputs=tuple(map(cited, report.outputs)),
    )
