"""Applies `ingest.jobs.stored_arguments` to the rows of a release that stored every argument's value."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping

from django.db import transaction

from lineage.analysis import bundle
from lineage.connectors.glue.jobs import stored_actions, stored_definition
from lineage.ingest.jobs.argument_keys import DEFAULTS
from lineage.ingest.jobs.run_dates import undated
from lineage.ingest.jobs.stored_arguments import KEY_LENGTH, stored_arguments, stored_key
from lineage.models import Analysis, Claim, Gap, Job, Origin, Run, RunStep, Trigger
from lineage.models.base import overwrite
from lineage.store.digests import digester
from lineage.store.locks import lock_jobs
from lineage.upgrading.rows import rewrite


@transaction.atomic
def upgrade_job(job: Job, kept: Mapping[int, dict[str, str]]) -> None:
    """Redacts the job's definition, analyses and runs. `kept` has the arguments to store for each analysis."""
    digest = digester()

    def rekeyed(key: str) -> str:
        return key if len(key) == KEY_LENGTH else stored_key(job, key, digest)

    lock_jobs([job.pk])
    job.refresh_from_db(fields=["definition"])
    defaults = bundle.Job.from_glue({"Name": job.name, **job.definition}).arguments
    analyses = [*job.analyses.filter(origin__in=[Origin.STATIC, Origin.MODEL]).defer("lookups").order_by("pk")]
    for analysis in analyses:
        if path := analysis.inputs.pop("bundle", None):
            job.definition["Import"] = {"path": path}
        if "given" not in analysis.inputs and job.kind == Job.Kind.GLUE:
            _upgrade_analysis(analysis, defaults, kept[analysis.pk], digest)
        if analysis.origin == Origin.STATIC:
            analysis.key = rekeyed(analysis.key)
    Analysis.objects.bulk_update(analyses, ["key", "arguments", "digests", "inputs"], batch_size=200)
    if job.kind == Job.Kind.GLUE and job.definition:
        Job.objects.filter(pk=job.pk).update(definition=stored_definition(job.definition))
    _upgrade_keys(job, rekeyed)
    _upgrade_runs(job, {one.key: one for one in analyses if one.current and one.origin == Origin.STATIC}, rekeyed)


def upgrade_triggers() -> None:
    rewrite(Trigger.objects.all(), "starts", lambda trigger: stored_actions(trigger.starts))


def _upgrade_analysis(
    analysis: Analysis, defaults: Mapping[str, str], kept: dict[str, str], digest: Callable[[str], str]
) -> None:
    values = analysis.arguments
    given = sorted(name for name, value in values.items() if value != defaults.get(name))
    analysis.digests = {
        name: digest(undated(name, value, analysis.created_at) if name in given else value)
        for name, value in values.items()
    }
    analysis.arguments = kept
    analysis.inputs.pop("job", None)  # a plain hash of the values
    analysis.inputs["given"] = given


def _upgrade_keys(job: Job, rekeyed: Callable[[str], str]) -> None:
    for rows in (Claim.objects.filter(relationship__job=job), job.accesses.all()):
        static = rows.filter(origin=Origin.STATIC)
        ids = defaultdict(list)
        for pk, key in static.exclude(key=DEFAULTS).values_list("pk", "key"):
            ids[key].append(pk)
        for key, pks in ids.items():
            if rekeyed(key) != key:
                rows.model._default_manager.filter(pk__among=pks).update(key=rekeyed(key))
    gaps = [*job.gaps.all()]
    for gap in gaps:
        gap.reporters = [[origin, rekeyed(key) if origin == Origin.STATIC else key] for origin, key in gap.reporters]
    overwrite(Gap, gaps, ["reporters"])


def _upgrade_runs(job: Job, analyses: Mapping[str, Analysis], rekeyed: Callable[[str], str]) -> None:
    runs = [*job.runs.exclude(arguments={})]
    for run in runs:
        run.key = rekeyed(run.key)
        run.arguments = stored_arguments(run.arguments, analyses.get(run.key) if run.scanned else None, run.started_at)
    overwrite(Run, runs, ["key", "arguments"])
    for rows in (RunStep.objects.filter(run__job=job), job.latest_observations.all()):
        for pk, observation in rows.values_list("pk", "observation").iterator():
            if (given := observation["seen"].get("arguments")) and (stored := stored_arguments(given)) != given:
                observation["seen"]["arguments"] = stored
                rows.model._default_manager.filter(pk=pk).update(observation=observation)
