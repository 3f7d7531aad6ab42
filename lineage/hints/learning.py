"""Compares hints with a batch of runs, and suggests new ones. Most runs bear on no hint, and are passed over."""

import logging
from collections.abc import Iterator, Sequence

from lineage.analysis.gap_codes import GapCode
from lineage.hints.contradictions import compare_with_run
from lineage.hints.runs import SeenRun
from lineage.hints.suggestions import suggest_from
from lineage.ingest.events.runs import Step
from lineage.models import Gap, Hint
from lineage.models.datasets import node_of
from lineage.outages import outage
from lineage.store.identity import node_id

logger = logging.getLogger(__name__)


def learn_from(steps: Sequence[Step]) -> None:
    for run in _bearing_on_hints([SeenRun(one.job, one.observation, one.uses, one.scope) for one in steps]):
        try:
            compare_with_run(run)
            suggest_from(run)
        except Exception as error:
            if outage(error):
                raise
            logger.exception("Could not compare the hints with a run of the job %s.", run.job.pk)


def _bearing_on_hints(runs: Sequence[SeenRun]) -> Iterator[SeenRun]:
    jobs = {run.job.pk for run in runs}
    gaps, hints = Gap.objects.filter(ended_at=None).exclude(subject=""), Hint.objects.active()
    concerned = {
        *gaps.filter(job__among=jobs).values_list("job", flat=True),
        *hints.filter(analyses__job__among=jobs, analyses__current=True).values_list("analyses__job", flat=True),
    }
    described = list(hints.exclude(dataset=None).values_list("subject", node_of("dataset")))
    nodes, names = {node for _, node in described}, {name for name, _ in described}
    names |= {*gaps.filter(code=GapCode.NO_SCHEMA).values_list("subject", flat=True).distinct()}
    for run in runs:
        if run.job.pk in concerned or any(one.name in names or node_id(one) in nodes for one, _ in run.schemas()):
            yield run
