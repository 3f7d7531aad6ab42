"""Turns a job's analyses into the store's entries: one for each argument set, with the files that it cites."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain

from lineage import store
from lineage.analysis import VERSION
from lineage.analysis.bundle import Job
from lineage.analysis.report import Json, Quote, Report
from lineage.analysis.sandbox import Analysis, SourceFile
from lineage.connectors.repository.analysing import Result
from lineage.connectors.repository.importing.names import StoredNames
from lineage.connectors.repository.importing.outlines import Found
from lineage.connectors.repository.symbols import Symbols
from lineage.ingest.jobs.argument_keys import digest
from lineage.ingest.jobs.starts import start_json
from lineage.ingest.jobs.stored_arguments import KEY_LENGTH
from lineage.models import IMPORTED
from lineage.store.digests import digester


class Entries:
    def __init__(self, results: Iterable[Result], symbols: Symbols, names: StoredNames) -> None:
        self._symbols, self._names, self._digest = symbols, names, digester()
        self._code = {file.uri: file for result in results for file in result.code if not file.is_excerpt}

    def of(self, found: Found) -> list[store.Entry]:
        """A set's key rests only on what tells it from the job's other sets, so that it outlives most edits."""
        result = found.result
        given = [start.job.arguments for start in result.job.starts]
        if not given:
            return [self._entry(found, "", None, Analysis(result.report))]
        common = set.intersection(*({*arguments.items()} for arguments in given))
        keys = [sorted({*arguments.items()} - common) for arguments in given]
        return [
            self._entry(found, json.dumps([key, keys[:at].count(key)]), result.job.starts[at].job, analysis)
            for at, (key, analysis) in enumerate(zip(keys, result.analyses(), strict=True))
        ]

    def _entry(self, found: Found, key: str, job: Job | None, analysis: Analysis) -> store.Entry:
        arguments, result = job.arguments if job else {}, found.result
        report = self._names.report(analysis.report)
        cited = [*self._cited(report, {file.uri for file in analysis.files})]
        files = (*analysis.files, *cited)
        content = [
            report.to_json(),
            [(edge.fingerprint, edge.arguments) for edge in report.edges],
            repr((report.outputs, report.removals, report.resources)),
            sorted((file.uri, file.sha256) for file in files),
            dict(arguments),
            VERSION,
        ]
        inputs: Json = {
            "content": self._digest(digest(content)),
            "version": VERSION,
            "symbolic": sorted(name for name, value in arguments.items() if self._symbols.within(value)),
            "statement": len(found.statements) == 1 and not found.outline.symbols,
        }
        if job:
            inputs["start"] = start_json(job, result.connections, paths=dict(result.paths), names=self._names.forms)
        provenance = store.Provenance.of(replace(analysis, files=files, lookups=()), arguments, inputs=inputs)
        provenance = replace(provenance, borrowed={file.uri for file in cited})
        return store.Entry(report, IMPORTED + self._digest(key)[:KEY_LENGTH], provenance)

    def _cited(self, report: Report, own: set[str]) -> Iterator[SourceFile]:
        """Other jobs' code, and of infrastructure code only the quotes at their lines, since the rest may be secret."""
        quoted: dict[str, dict[int, set[str]]] = defaultdict(lambda: defaultdict(set))
        evidence = [edge.evidence for edge in report.edges] + [gap.evidence for gap in report.gaps]
        for item in chain.from_iterable(evidence):
            if isinstance(item, Quote) and item.file not in own:
                quoted[item.file][item.line].add(" ".join(item.snippet.split()))
        for file, lines in sorted(quoted.items()):
            text = "".join(" … ".join(sorted(lines.get(at + 1, ()))) + "\n" for at in range(max(lines)))
            yield self._code.get(file) or SourceFile.of(file, text)
