"""Decides whether a job must be analysed again, and if so analyses it and stores the report.

The look-ups that the last analysis made are asked again, files by their ETag. Only a changed answer, definition or
analyser version causes a new analysis.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from lineage import store
from lineage.analysis import VERSION, bundle, hinting, sandbox
from lineage.analysis.gap_codes import GapCode
from lineage.analysis.hints import Hint
from lineage.analysis.redaction import REDACTED
from lineage.analysis.report import Evidence, Gap, Json, Parameter, Report
from lineage.ingest.jobs.analyser_upgrade import Replayer, analyses_by_other_versions
from lineage.ingest.jobs.argument_keys import Variant
from lineage.ingest.jobs.lookups import JobLookups
from lineage.ingest.jobs.starts import connections_of, start_json
from lineage.models import IMPORTED, Analysis, Job, Origin
from lineage.store.fingerprint_upgrade import refingerprint
from lineage.store.hints import hints_for
from lineage.store.renames import follow_renames

SCHEMA_ROUNDS = 12
"""The longest chain of jobs, each reading the last one's uncatalogued output, that one scan or import resolves."""
UNREADABLE = "It could not be read."
SCANNED = "It has been scanned, so its lineage is left as it is deployed."
SCANNED_CATALOG = "The catalog has been scanned, so its tables are left as they are deployed."
SETS_AT_ONCE, EDGES_AT_ONCE = 500, 10_000
"""What is stored in one transaction, which a steward's decision on the job waits for.

Each transaction reads the other sets' claims on its edges, so there should be few.
"""


@dataclass(slots=True)
class Outcome:
    """What refreshing one job did. Its text is the line in a scan's log."""

    reasons: list[str] = field(default_factory=list)
    """Why it was analysed. Empty if it was not."""
    reports: list[Report] = field(default_factory=list)
    proposed: set[int] = field(default_factory=set)
    retired: set[int] = field(default_factory=set)
    failure: str = ""
    observations: int = 0

    def __str__(self) -> str:
        if self.failure:
            return self.failure
        if not self.reasons:
            return "unchanged"
        if self.observations:
            return _counted(self.observations, "run")
        edges = {(edge.source, edge.target, edge.kind) for report in self.reports for edge in report.edges}
        gaps = {(gap.target, gap.reason) for report in self.reports for gap in report.gaps}
        counts = [_counted(len(edges), "edge"), _counted(len(gaps), "gap"), f"{len(self.proposed)} proposed"]
        counts += [f"{len(self.retired)} retired"] if self.retired else []
        return f"{', '.join(counts)} ({'; '.join(dict.fromkeys(self.reasons))})"


def current_analyses(jobs: Iterable[Job]) -> dict[int, dict[str, Analysis]]:
    """Returns the current static analyses, by the job's id and then the argument set's key."""
    found: dict[int, dict[str, Analysis]] = {job.pk: {} for job in jobs}
    current = Analysis.objects.filter(job__among=[*found], origin=Origin.STATIC, current=True)
    for analysis in current.exclude(key__startswith=IMPORTED):  # a repository's import cannot be refreshed from here
        found[analysis.job_id][analysis.key] = analysis
    return found


class Refresh:
    """Refreshes one job. Call `analyse` with its variants, then `stored`, and then `finish`."""

    def __init__(
        self,
        job: Job,
        previous: Mapping[str, Analysis],
        lookups: JobLookups,
        analyser: sandbox.Analyser,
        account: str | None,
    ) -> None:
        self.job, self.previous, self.lookups, self._analyser = job, previous, lookups, analyser
        self._s3, self._account = lookups.s3, account
        self._served_before = {uri for earlier in previous.values() for uri in earlier.inputs.get("served", ())}
        self._current = dict(previous)
        self._answered: set[int] = set()
        """The analyses whose look-ups are known to get the same answers."""
        self.unstored: dict[str, store.Entry] = {}
        self.unstored_edges = 0
        self._outcome = Outcome()

    def is_outdated(self, variant: Variant) -> bool:
        return variant.key in self._current and self._change(self._current[variant.key], variant) is not None

    def carry_verdicts(self, variants: Sequence[Variant]) -> None:
        """Makes the stored fingerprints comparable with this analyser version's. Call it before `analyse`."""
        upgraded = any(analysis.inputs.get("analyser") != VERSION for analysis in self.previous.values())
        # Edges that a failed analysis or a gap left standing may still have an earlier version's fingerprints.
        if not upgraded and not any(map(self.is_outdated, variants)):
            return
        if earlier := analyses_by_other_versions(self.job, VERSION, with_history=upgraded):
            replayer = Replayer(variants, self.lookups, self._analyse_with)
            replays = [*map(replayer.replay, earlier)]
            follow_renames(self.job, replays)
            refingerprint(self.job, replays)

    def stored(self, variants: Sequence[Variant]) -> dict[str, Analysis]:
        """Stores all that has been analysed, and returns the variants' analyses by key."""
        store_together([self])
        return {variant.key: self._current[variant.key] for variant in variants}

    def analyse(self, variants: Sequence[Variant]) -> list[Json]:
        """Analyses the variants that have changed, and returns the inputs of each one's latest analysis.

        The last few analyses are left `unstored`.
        """
        if any(
            _redefinition(self.unstored[one.key].provenance.inputs, one) for one in variants if one.key in self.unstored
        ):
            store_together([self])
        new = "new arguments" if self.previous else "new"
        due = [
            (variant, reason)
            for variant in variants
            if variant.key not in self.unstored
            and (reason := self._change(self._current[variant.key], variant) if variant.key in self._current else new)
        ]
        for variant, reason in due:
            entry = self.unstored[variant.key] = self._analyse(variant, reason)
            self.unstored_edges += len(entry.report.edges)
            if len(self.unstored) >= SETS_AT_ONCE or self.unstored_edges >= EDGES_AT_ONCE:
                store_together([self])
        unstored = {key: entry.provenance.inputs for key, entry in self.unstored.items()}
        return [unstored.get(variant.key) or self._current[variant.key].inputs for variant in variants]

    def note_stored(self, recorded: store.Recorded) -> None:
        self.unstored, self.unstored_edges = {}, 0
        self._current |= {analysis.key: analysis for analysis in recorded.analyses}
        self._answered.update(analysis.pk for analysis in recorded.analyses)
        self._outcome.proposed.update(recorded.proposed)
        self._outcome.retired.update(recorded.retired)

    def finish(self, keys: Collection[str]) -> Outcome:
        """`keys` are those of the argument sets in use."""
        if failed := [self._current[key] for key in keys if self._current[key].failed]:
            self._outcome.failure = failed[-1].inputs.get("failure") or UNREADABLE
        elif self._current.keys() - keys:
            self._outcome.retired.update(store.keep_argument_sets(self.job, keys))
            if self.previous.keys() - keys:
                self._outcome.reasons.append("arguments no longer in use")
        return self._outcome

    def _change(self, analysis: Analysis, variant: Variant) -> str | None:
        """Says what has changed since the analysis was made, if anything."""
        if reason := _redefinition(analysis.inputs, variant):
            return reason
        if analysis.inputs.get("hints_changed"):
            return "its hints changed"
        if analysis.pk in self._answered:
            return None
        if analysis.inputs.get("stopped"):
            return "it was stopped at a limit before"
        versions = analysis.inputs["versions"]
        for lookup in analysis.asked():
            subject = lookup.arguments[0] if lookup.arguments else "the catalog"
            if (
                lookup.method == "read"
                and self._s3
                and subject in versions
                and self.lookups.may_fetch(subject)
                and self._s3.version(subject) == versions[subject]
            ):
                continue
            if self.lookups.has_changed(lookup):
                return f"{'.'.join(lookup.arguments[:2]) if lookup.method == 'table' else subject} changed"
        if (now := versions | self._versions(analysis.asked())) != versions:  # uploaded again with the same content
            Analysis.objects.filter(pk=analysis.pk).update(inputs={**analysis.inputs, "versions": now})
        self._answered.add(analysis.pk)
        return None

    def _analyse(self, variant: Variant, reason: str) -> store.Entry:
        self.lookups.outside.clear()
        self.lookups.served.clear()
        self.lookups.denied.clear()
        analysis = self._analyse_with(variant.job, self.lookups)
        if lost := self._lost_files(variant, analysis):
            # Without a file that it had, a job may seem to do something else, which would be proposed in error.
            gaps = tuple(_missing_file(*item) for item in lost.items())
            analysis = replace(analysis, report=Report(variant.job.name, gaps=gaps, failed=True))
        limit = [Gap(None, variant.limit, GapCode.SCAN_LIMIT)] if variant.limit else []
        gaps = (*analysis.report.gaps, *self._unfetched(analysis.report), *limit)
        analysis = replace(analysis, report=(report := replace(_with_origins(analysis.report, variant), gaps=gaps)))
        significant = {*analysis.kept_arguments, *analysis.partial_arguments}
        significant.update(name for edge in report.edges for name in edge.arguments)
        if report.failed and (earlier := self._current.get(variant.key)):
            # The earlier edges stay, and so do the values that they rest on.
            significant.update(earlier.inputs.get("significant", ()))
            kept = {name for name, value in variant.job.arguments.items() if earlier.arguments.get(name) == value}
            analysis = replace(analysis, kept_arguments=analysis.kept_arguments | kept)
        inputs: Json = {
            "analyser": VERSION,
            "job": variant.digest,
            "versions": self._versions(analysis.lookups),
            "served": sorted(self.lookups.served | (self._served_before if report.failed else set())),
            "outside": dict(self.lookups.outside),
            "start": start_json(variant.job, connections_of(analysis.lookups, self.lookups)),
            "dated": variant.job.dated,
            "given": sorted(variant.given),
            "significant": sorted(significant),
            "incomplete": variant.incomplete,
            "limit": variant.limit,
            "origins": dict(variant.origins),
            "gaps": len(report.gaps),
            "cites": sorted(
                {item.parameter for edge in report.edges for item in edge.evidence if type(item) is Parameter}
            ),
        }
        if report.failed and report.gaps:
            # A limit of time may have been the machine's fault, so that is tried again.
            inputs |= {"failure": report.gaps[0].reason, "stopped": any(gap.is_at_time_limit for gap in report.gaps)}
        self._outcome.reasons.append(reason)
        self._outcome.reports.append(report)
        arguments = {**variant.job.arguments, **dict.fromkeys(variant.job.withheld, REDACTED)}
        return store.Entry(report, variant.key, store.Provenance.of(analysis, arguments, variant.given, inputs))

    def _lost_files(self, variant: Variant, analysis: sandbox.Analysis) -> dict[str, str]:
        """Gives the refusal for each file that the stored lineage rests on and that can no longer be read."""
        refused = self.lookups.denied
        if self._served_before & self.lookups.outside.keys() and self._lacks_datasets(variant, analysis):
            refused = refused | self.lookups.outside  # otherwise it may be data, whose folder should not be listed
        return {uri: refusal for uri, refusal in refused.items() if uri in self._served_before}

    def _lacks_datasets(self, variant: Variant, analysis: sandbox.Analysis) -> bool:
        """Whether the same script no longer shows a dataset that it did."""
        earlier = self._current.get(variant.key)
        script = {lookup for lookup in analysis.lookups if lookup.arguments[:1] == (variant.job.script,)}
        if earlier is None or script.isdisjoint(earlier.asked()):
            return False
        had = self.job.accesses.filter(origin=Origin.STATIC, key=variant.key, current=True)
        return had.exclude(dataset__name__among=[*analysis.report.reads, *analysis.report.writes]).exists()

    def _unfetched(self, report: Report) -> list[Gap]:
        """A gap for each file outside the code folders, unless the analyser has given one that names its folder."""
        named = {gap.subject.partition("!")[0] for gap in report.gaps if gap.code is GapCode.MISSING_FILE}
        return [
            _missing_file(uri, refusal)
            for uri, refusal in self.lookups.outside.items()
            if not uri.endswith("/") and uri not in named
        ]

    def _analyse_with(self, job: bundle.Job, lookups: bundle.Lookups) -> sandbox.Analysis:
        region = self.job.region if self._account else None
        return hinting.analyse(self._analyser, bundle.Bundle(job, lookups, self._account, region, self._hints))

    @cached_property
    def _hints(self) -> tuple[Hint, ...]:
        return hints_for(self.job)

    def _versions(self, asked: Iterable[sandbox.Lookup]) -> dict[str, str]:
        read = self._s3.versions_read if self._s3 else {}
        return {uri: read[uri] for lookup in asked if lookup.method == "read" and (uri := lookup.arguments[0]) in read}


def store_together(refreshes: Iterable[Refresh]) -> None:
    """Stores their unstored analyses in one transaction."""
    if due := {refresh.job: refresh for refresh in refreshes if refresh.unstored}:
        for job, recorded in store.record_jobs({job: [*one.unstored.values()] for job, one in due.items()}).items():
            due[job].note_stored(recorded)


def _redefinition(inputs: Json, variant: Variant) -> str | None:
    """Says how the variant or the analyser differs from those of the analysis with these inputs, if it does."""
    if inputs.get("analyser") != VERSION:
        return "a new version of the analyser"
    if inputs.get("job") != variant.digest:
        return "its definition changed"
    if inputs.get("limit", "") != variant.limit:
        return "a limit was reached" if variant.limit else "it is within the limits again"
    if inputs.get("incomplete") and not variant.incomplete:
        return "its arguments can be read again"
    if variant.origins and not inputs.get("origins"):
        return "a state machine gives its arguments"
    return None


def _with_origins(report: Report, variant: Variant) -> Report:
    def cited(item: Evidence) -> Evidence:
        if isinstance(item, Parameter) and item.parameter in variant.given:
            return replace(item, origin=variant.origins.get(item.parameter, ""))
        return item

    edges = (replace(edge, evidence=tuple(map(cited, edge.evidence))) for edge in report.edges)
    return replace(report, edges=tuple(edges)) if variant.origins else report


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def _missing_file(uri: str, refusal: str) -> Gap:
    return Gap(None, f"{refusal}.", GapCode.MISSING_FILE, subject=uri)
