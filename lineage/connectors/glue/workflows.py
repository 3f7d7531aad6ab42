"""Works out the order in which triggers, workflows and state machines run jobs and crawlers."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from lineage.analysis.report import Json
from lineage.models import Job, Source, Trigger


def workflows_of(source: Source) -> list[Json]:
    """Returns each workflow with its stages in running order. Triggers outside any workflow form a nameless one."""
    triggers = sorted(source.triggers.order_by("name"), key=_workflow)
    items = {workflow: [*_items(group)] for workflow, group in groupby(triggers, _workflow)}
    _add_job_ids(source, [item for group in items.values() for item in group])
    return [{"name": name, "service": service, "stages": _stages(group)} for (name, service), group in items.items()]


def order_around(job: Job) -> Json:
    """The triggers that start a job, each with what it waits for, and what is started after the job."""
    if job.source:
        triggers = [*job.source.triggers.order_by("name")]
    else:
        triggers = [
            Trigger(**one) for kept in job.imports.values_list("repository__triggers", flat=True) for one in kept
        ]
    items, own = [*_items(triggers)], (_kind(job.kind), job.name)
    started_by = [item for item in items if _subject(item) == own]
    starts = [item for item in items if own in map(_subject, item["after"])]
    _add_job_ids(job, started_by + starts)
    return {"started_by": started_by, "starts": starts}


def _workflow(trigger: Trigger) -> tuple[str, str]:
    return trigger.workflow, "stepfunctions" if trigger.type == Trigger.STATE else "glue"


def _kind(job_kind: str) -> str:
    return "job" if job_kind == Job.Kind.GLUE else job_kind


def _items(triggers: Iterable[Trigger]) -> Iterator[Json]:
    for trigger in triggers:
        fields = ("workflow", "type", "active", "schedule", "after", "waits_for_any")
        shared = {"trigger": trigger.name, **{name: getattr(trigger, name) for name in fields}}
        for action in trigger.starts:
            yield {"kind": action["kind"], "name": action["name"], **shared}


def _subject(item: Json) -> tuple[str, str]:
    return item["kind"], item["name"]


def _add_job_ids(place: Source | Job, items: list[Json]) -> None:
    subjects = [*items, *(condition for item in items for condition in item["after"])]
    names = {subject["name"] for subject in subjects}
    named = Job.objects.filter(account=place.account, region=place.region, namespace="", name__among=names)
    ids = {(_kind(kind), name): pk for kind, name, pk in named.values_list("kind", "name", "pk")}
    for subject in subjects:
        subject["job_id"] = ids.get(_subject(subject))


def _awaited(condition: Json) -> object:
    """A state waits for another state, since one machine may run a job several times."""
    return condition.get("trigger") or _subject(condition)


def _stages(items: list[Json]) -> list[list[Json]]:
    """An item comes after everything that it waits for. What is left in a cycle comes last."""
    stages: list[list[Json]] = []
    unstarted = {key for item in items for key in (_subject(item), item["trigger"])}
    while items:
        ready = [item for item in items if unstarted.isdisjoint(map(_awaited, item["after"]))] or items
        stages.append(ready)
        unstarted -= {key for item in ready for key in (_subject(item), item["trigger"])}
        items = [item for item in items if item not in ready]
    return stages
