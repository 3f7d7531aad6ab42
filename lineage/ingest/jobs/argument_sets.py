"""Refreshes a job with each of its argument sets: its defaults, each trigger's arguments, and those of its runs."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import partial

from lineage.analysis import bundle
from lineage.analysis.redaction import REDACTED
from lineage.analysis.report import Json
from lineage.ingest.jobs import run_history
from lineage.ingest.jobs.argument_keys import DEFAULTS, JobTemplate, Variant, dated, differences, digest, key_of
from lineage.ingest.jobs.refresh import Outcome, Refresh
from lineage.ingest.jobs.run_dates import undated
from lineage.ingest.jobs.run_history import History
from lineage.ingest.jobs.stored_arguments import stored_key
from lineage.models import Analysis, Job, Run

ARGUMENT_SETS = 10_000


@dataclass(frozen=True, slots=True)
class Start:
    """A trigger's or a run's arguments, with their real values."""

    overrides: Mapping[str, str]
    at: datetime | None = None
    failed: bool = False
    origins: Mapping[str, str] = field(default_factory=dict)
    """Where each argument came from, for the evidence."""


@dataclass(frozen=True, slots=True)
class JobStarts:
    """The ways in which a job is started, with the real values of their arguments."""

    template: JobTemplate
    triggers: Sequence[Start]
    all_triggers: bool
    """False if there may be other triggers, in which case no argument set is retired."""
    stored_runs: Sequence[Run]
    history: History
    read_whole_history: Callable[[], History] | None = None
    """Gives the runs that a partial `history` lacks, whose values an analysis may need."""
    is_unlisted: Callable[[str], bool] = lambda origin: False
    """Whether an origin may have given starts that are not among `triggers`. Their argument sets stay."""
    has_defaults: bool = True
    """False if the job has no arguments of its own, and exists only as it is started."""


class ArgumentSets:
    def __init__(self, job: Job, starts: JobStarts, refresh: Refresh, keyed_digest: Callable[[str], str]) -> None:
        self._job, self._starts, self._refresh, self._template = job, starts, refresh, starts.template
        self._defaults, self._digest = starts.template({}), keyed_digest
        self._significant = _significant(analysis.inputs for analysis in refresh.previous.values())

    def analyse(self) -> Callable[[], Outcome]:
        """Returns the function that stores the analyses and the runs."""
        history, read_all = self._starts.history, self._starts.read_whole_history
        in_use, variants = self._variants(history)
        if history.partial and read_all and any(map(self._refresh.is_outdated, variants)):
            in_use, variants = self._variants(history := read_all())
        self._refresh.carry_verdicts([self._variant(DEFAULTS, Start({})), *variants])
        while True:
            variants, inputs = self._analyse(variants, in_use)
            # Starts that differ only in a secret become separate sets if the lineage depends on that secret.
            if (learned := _significant(inputs)) <= self._significant:
                return partial(self._finish, variants, in_use)
            self._significant |= learned
            in_use, variants = self._variants(history)

    def _finish(self, variants: Sequence[Variant], in_use: Sequence[Run]) -> Outcome:
        analyses = self._refresh.stored(variants)
        run_history.remember(self._job, self._starts.stored_runs, in_use, analyses)
        return self._refresh.finish(analyses.keys())

    def _analyse(self, variants: Sequence[Variant], in_use: Sequence[Run]) -> tuple[list[Variant], list[Json]]:
        """Returns the variants, with the defaults if those are analysed too, and the inputs of their analyses."""
        others = [variant for variant in variants if variant.key != DEFAULTS]
        inputs = self._refresh.analyse(others)
        defaults = [variant for variant in variants if variant.key == DEFAULTS]
        if not defaults and self._starts.has_defaults and self._defaults_suffice(inputs, in_use):
            defaults = [self._variant(DEFAULTS, Start({}))]
        return others + defaults, inputs + self._refresh.analyse(defaults)

    def _defaults_suffice(self, others: Collection[Json], in_use: Sequence[Run]) -> bool:
        """Whether to analyse the defaults too. If every start names its data by an argument that has no default,
        analysing them would only add a gap.
        """
        if not others:
            return True
        previous = self._refresh.previous.get(DEFAULTS)
        if previous and previous.inputs.get("given"):  # version 0.1 imported the latest run in the defaults' place
            previous = None
        # Nor are they added later where they lack anything that the lineage rests on, which would queue its edges.
        uses = ("cites", "significant") if self._refresh.previous and previous is None else ("cites",)
        used = ({name for use in uses for name in inputs[use]} for inputs in others)
        needed = set.intersection(*used) - self._defaults.arguments.keys()
        # Runs that failed do not show how the job is meant to be started.
        shown = any(not start.failed for start in self._starts.triggers) or not all(map(run_history.has_failed, in_use))
        return not needed or (previous is not None and not (shown and previous.inputs["gaps"]))

    def _variants(self, history: History) -> tuple[list[Run], list[Variant]]:
        """Returns the runs that are in use, and a variant for each argument set."""
        starts: dict[str, Start] = {}
        for start in self._starts.triggers:
            _choose(starts, self._key(start.overrides, start.at), start)
        in_use = run_history.in_use(self._job, self._starts.stored_runs, history.runs, self._key)
        listed = {run.id for run in history.runs}
        for run in in_use:
            if run.run_id in listed:
                _choose(starts, run.key, Start(run.arguments, run.started_at))

        previous = self._refresh.previous
        keys = dict.fromkeys([*starts, *(run.key for run in in_use if run.key in previous or run.key == DEFAULTS)])
        keys |= dict.fromkeys(key for key, analysis in previous.items() if self._is_unlisted(analysis, in_use))
        limit = run_history.LIMIT_REACHED.format(run_history.RUNS) if history.limited else ""
        if len(keys) > ARGUMENT_SETS:
            limit = f"The job is started in more ways than the limit of {ARGUMENT_SETS:,}. The rest are not analysed."
        if limit or not self._starts.all_triggers:  # any set may still be in use
            keys = dict.fromkeys([*dict.fromkeys([*previous, *keys])][: max(ARGUMENT_SETS, len(previous))])
        variants = [
            self._remembered(previous[key]) if key in previous and key not in starts else self._variant(key, start)
            for key in sorted(keys or ([DEFAULTS] if limit else []))
            for start in [starts.get(key, Start({}))]
        ]
        if limit:  # the gap is the job's, so one of its analyses reports it
            variants[0] = replace(variants[0], limit=limit)
        self._refresh.lookups.locate_code([self._defaults, *(variant.job for variant in variants)])
        return in_use, variants

    def _is_unlisted(self, analysis: Analysis, in_use: Sequence[Run]) -> bool:
        """Such a set goes out of use as a run's does, once the job has run for long enough without it."""
        origins = analysis.inputs.get("origins", {}).values()
        return any(map(self._starts.is_unlisted, origins)) and analysis.created_at >= run_history.in_use_from(in_use)

    def _key(self, overrides: Mapping[str, str], at: datetime | None) -> str:
        return stored_key(self._job, key_of(self._template, overrides, at, self._significant), self._digest)

    def _variant(self, key: str, start: Start) -> Variant:
        job = replace(self._template(start.overrides), dated=dated(start.overrides, start.at))
        given = differences(self._template, start.overrides)
        digests = {name: self._digest(undated(name, value, start.at)) for name, value in given.items()}
        return Variant(key, job, self._version(key, job), digests, origins=start.origins)

    def _remembered(self, analysis: Analysis) -> Variant:
        """Rebuilds from its stored values a set that is in use, but that no listed trigger or run shows."""
        stored = {name: analysis.arguments[name] for name in analysis.inputs.get("given", analysis.arguments)}
        given = differences(self._template, stored)
        withheld = tuple(sorted(name for name, value in given.items() if value == REDACTED))
        job = self._template(given)
        arguments = {name: value for name, value in job.arguments.items() if name not in withheld}
        job = replace(job, arguments=arguments, dated=tuple(analysis.inputs.get("dated", ())), withheld=withheld)
        digests = {name: analysis.digests.get(name, "") for name in given}
        incomplete = any(REDACTED in value for value in given.values())
        origins = analysis.inputs.get("origins", {})
        return Variant(analysis.key, job, self._version(analysis.key, job), digests, incomplete, origins=origins)

    def _version(self, key: str, job: bundle.Job) -> str:
        defaults = self._defaults
        return self._digest(digest([defaults.script, defaults.command, defaults.arguments, key, job.dated]))


def _choose(starts: dict[str, Start], key: str, start: Start) -> None:
    """Keeps one start for each key: the latest, or an earlier one that passes more dates.

    A start that passes a date shows that the date varies. One that leaves it at its default does not show that.
    """
    first = starts.setdefault(key, start)
    if first is not start and len(dated(start.overrides, start.at)) > len(dated(first.overrides, first.at)):
        starts[key] = start
    if origins := first.origins or start.origins:
        starts[key] = replace(starts[key], origins=origins)


def _significant(inputs: Iterable[Json]) -> set[str]:
    return {name for one in inputs for name in one.get("significant", ())}
