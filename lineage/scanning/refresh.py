"""Brings one job's stored lineage up to date, and analyses nothing whose inputs are as they were."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from lineage import store
from lineage.analysis import VERSION, bundle, sandbox
from lineage.analysis.redaction import redact_arguments
from lineage.analysis.report import Cause, Gap, Json, Parameter, Report
from lineage.aws.files import Files
from lineage.models import Analysis, Job, Origin
from lineage.scanning.lookups import JobLookups

SCHEMA_ROUNDS = 12
"""How far schemas travel in one scan or import, in jobs that each read the last one's uncatalogued output."""


@dataclass(frozen=True, slots=True)
class Variant:
    """A job with one argument set."""

    key: str
    job: bundle.Job
    digest: str
    """Changes when the job's definition or this set does, but not with a run's date."""


@dataclass(slots=True)
class Outcome:
    reasons: list[str] = field(default_factory=list)
    """Why it was analysed. Empty if it was not."""
    reports: list[Report] = field(default_factory=list)
    proposed: set[int] = field(default_factory=set)
    retired: set[int] = field(default_factory=set)
    failure: str = ""

    def __str__(self) -> str:
        if self.failure:
            return self.failure
        if not self.reasons:
            return "unchanged"
        edges = {(edge.source, edge.target, edge.kind) for report in self.reports for edge in report.edges}
        gaps = {(gap.target, gap.reason) for report in self.reports for gap in report.gaps}
        counts = [_counted(len(edges), "edge"), _counted(len(gaps), "gap"), f"{len(self.proposed)} proposed"]
        counts += [f"{len(self.retired)} retired"] if self.retired else []
        return f"{', '.join(counts)} ({'; '.join(dict.fromkeys(self.reasons))})"


def current_analyses(jobs: Iterable[Job]) -> dict[int, dict[str, Analysis]]:
    """By job and key."""
    found: dict[int, dict[str, Analysis]] = {job.pk: {} for job in jobs}
    for analysis in Analysis.objects.filter(job__among=[*found], origin=Origin.STATIC, current=True):
        found[analysis.job_id][analysis.key] = analysis
    return found


class Refresh:
    """Of one job: `update` each of its variants, then `finish`."""

    def __init__(
        self,
        job: Job,
        previous: Mapping[str, Analysis],
        lookups: JobLookups,
        analyser: sandbox.Analyser,
        s3: Files | None = None,
        account: str | None = None,
    ) -> None:
        self._job, self._previous, self._lookups, self._analyser = job, previous, lookups, analyser
        self._s3, self._account = s3, account
        self._keys: list[str] = []
        self._outcome = Outcome()

    def update(self, variant: Variant) -> Analysis:
        """Its current analysis."""
        self._keys.append(variant.key)
        analysis = self._previous.get(variant.key)
        if analysis is None:
            analysis = self._analyse(variant, "new arguments" if self._previous else "new")
        elif reason := self._change(analysis, variant):
            analysis = self._analyse(variant, reason)
        if analysis.failed:
            self._outcome.failure = analysis.inputs.get("failure") or "It could not be read."
        return analysis

    def finish(self) -> Outcome:
        if self._previous.keys() - self._keys and not self._outcome.failure:
            store.keep_argument_sets(self._job, self._keys)
            self._outcome.reasons.append("arguments no longer in use")
        return self._outcome

    def _change(self, analysis: Analysis, variant: Variant) -> str | None:
        """What is not as it was for this analysis, if anything."""
        if analysis.inputs.get("analyser") != VERSION:
            return "a new version of the analyser"
        if analysis.inputs.get("job") != variant.digest:
            return "its definition changed"
        if analysis.inputs.get("stopped"):
            return "it was stopped at a limit before"
        versions = analysis.inputs["versions"]
        for lookup in analysis.asked():
            subject = lookup.arguments[0] if lookup.arguments else "the catalog"
            if (
                lookup.method == "read"
                and self._s3
                and subject in versions
                and self._s3.version(subject) == versions[subject]
            ):
                continue
            if sandbox.digest(sandbox.answer(self._lookups, lookup.method, lookup.arguments)) != lookup.digest:
                return f"{'.'.join(lookup.arguments[:2]) if lookup.method == 'table' else subject} changed"
        if (now := versions | self._versions(analysis.asked())) != versions:  # uploaded again with the same content
            Analysis.objects.filter(pk=analysis.pk).update(inputs={**analysis.inputs, "versions": now})
        return None

    def _analyse(self, variant: Variant, reason: str) -> Analysis:
        self._lookups.served.clear()
        self._lookups.withheld.clear()
        region = self._job.region if self._account else None
        analysis = self._analyser.analyse(bundle.Bundle(variant.job, self._lookups, self._account, region))
        had = {uri for earlier in self._previous.values() for uri in earlier.inputs.get("served", ())}
        if lost := [refusal for uri, refusal in self._lookups.withheld.items() if uri in had]:
            # Without a file that it had, a job may seem to do something else, which would be proposed in error.
            gaps = tuple(Gap(None, f"{refusal}.", Cause.UNAVAILABLE) for refusal in lost)
            analysis = replace(analysis, report=Report(variant.job.name, gaps=gaps, failed=True))
        report = analysis.report
        inputs: Json = {
            "analyser": VERSION,
            "job": variant.digest,
            "versions": self._versions(analysis.lookups),
            "served": sorted(self._lookups.served | (had if report.failed else set())),
            "dated": variant.job.dated,
            "gaps": len(report.gaps),
            "cites": sorted(
                {item.parameter for edge in report.edges for item in edge.evidence if isinstance(item, Parameter)}
            ),
        }
        if report.failed and report.gaps:
            # A limit of time may have been the machine's fault, so that is tried again.
            inputs |= {"failure": report.gaps[0].reason, "stopped": report.gaps[0].cause is Cause.LIMIT}
        arguments = redact_arguments(variant.job.arguments)
        recorded = store.record(self._job, analysis, key=variant.key, arguments=arguments, inputs=inputs)
        self._outcome.reasons.append(reason)
        self._outcome.reports.append(report)
        self._outcome.proposed.update(recorded.proposed)
        self._outcome.retired.update(recorded.retired)
        return recorded.analysis

    def _versions(self, asked: Iterable[sandbox.Lookup]) -> dict[str, str]:
        read = self._s3.versions_read if self._s3 else {}
        return {uri: read[uri] for lookup in asked if lookup.method == "read" and (uri := lookup.arguments[0]) in read}


def sees_other_schemas(analyses: Iterable[Analysis], lookups: JobLookups) -> bool:
    """Whether a path that a job asked about has another schema by now, as after its writer has been analysed."""
    return any(
        sandbox.digest(sandbox.answer(lookups, lookup.method, lookup.arguments)) != lookup.digest
        for analysis in analyses
        for lookup in analysis.asked()
        if lookup.method == "table_at"
    )


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"
