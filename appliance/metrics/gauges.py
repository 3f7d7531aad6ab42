"""Measures the queues, the stored lineage and the components each time Prometheus asks."""

import shutil
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from importlib.metadata import version
from typing import Any

from django.conf import settings
from django.core.cache import cache
from django.db.models import Count, Max, QuerySet, Sum
from prometheus_client import Metric
from prometheus_client.core import GaugeMetricFamily

from appliance import backlogs
from appliance.doctor import databases, host
from appliance.doctor.findings import Health, await_findings
from appliance.models import Heartbeat
from lineage.assistant.progress import server_state
from lineage.models import Dataset, EdgeSummary, Gap, Job, Scan, Status
from review.notifications import health

NEO4J_SECONDS = 3
CACHE_FACTOR = 100
"""Counts are cached for this many times as long as they took, so they cost a process 1% of its time at most."""
_VERSION = version("headwater")


def collect() -> Iterator[Metric]:
    yield _gauge_by("build_info", "The version that runs.", "version", {_VERSION: 1})
    yield _gauge_by("component_up", "Whether each part that is set up answers.", "component", _components())
    yield _gauge("workers", "Workers that have reported lately, on any host.", Heartbeat.live().count())
    yield _gauge(
        "disk_free_bytes", "Free space on the state folder's disk.", shutil.disk_usage(settings.HEADWATER_HOME).free
    )
    if expiry := host.certificate_expiry():
        yield _gauge("certificate_expiry_timestamp_seconds", "When the certificate expires.", expiry.timestamp())
    if (counts := cache.get(__name__)) is None:
        started, counts = time.monotonic(), [*_counts()]
        cache.set(__name__, counts, CACHE_FACTOR * (time.monotonic() - started))
    yield from counts


def _components() -> dict[str, bool]:
    up = {}
    if settings.HEADWATER_NEO4J_URL:
        up["neo4j"] = all(
            finding.state != Health.FAILED for finding in await_findings([*databases.neo4j()], NEO4J_SECONDS)
        )
    if (model := server_state().state) != "off":
        up["model"] = model == "ready"
    return up


def _counts() -> Iterator[Metric]:
    queues = backlogs.measure()
    yield _gauge_by("queue_size", "Items waiting in each queue.", "queue", {queue.name: queue.size for queue in queues})
    ages = {queue.name: queue.seconds for queue in queues if queue.seconds is not None}
    yield _gauge_by("queue_oldest_seconds", "How long the oldest item has waited.", "queue", ages)
    edges = dict(EdgeSummary.objects.values_list("status").annotate(Sum("edges")))
    yield _gauge_by("relationships", "Edges.", "status", dict.fromkeys(Status.values, 0) | edges)
    yield _gauge_by(
        "jobs", "Jobs and views.", "coverage", _count_by(Job.objects.all(), "coverage", Job.Coverage.values)
    )
    yield _gauge("datasets", "Datasets, without aliases.", Dataset.objects.filter(merged_into=None).count())
    yield _gauge("open_gaps", "Gaps that are still open.", Gap.objects.open().count())
    latest = Scan.objects.filter(pk__in=Scan.objects.values("source").annotate(last=Max("pk")).values("last"))
    yield _gauge_by("sources", "Sources, by their latest scan.", "state", _count_by(latest, "state", Scan.State.values))
    channels = dict.fromkeys(health.STATES, 0) | Counter(map(health.state_of, health.channels_within(None)))
    yield _gauge_by("notification_channels", "Notification channels.", "state", channels)


def _count_by(rows: QuerySet[Any], field: str, values: Iterable[str]) -> dict[str, int]:
    return dict.fromkeys(values, 0) | dict(rows.order_by().values_list(field).annotate(rows=Count("*")))


def _gauge(name: str, meaning: str, value: float) -> Metric:
    return GaugeMetricFamily(f"headwater_{name}", meaning, value)


def _gauge_by(name: str, meaning: str, label: str, values: Mapping[str, float]) -> Metric:
    family = GaugeMetricFamily(f"headwater_{name}", meaning, labels=[label])
    for word, value in values.items():
        family.add_metric([word], value)
    return family
