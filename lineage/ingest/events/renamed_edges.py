"""Finds which new edge replaces which old one when rematching gives a run's datasets other names."""

from collections import defaultdict

from django.db.models.functions import Coalesce

from lineage.ingest.events.dataset_matching import NameResolver
from lineage.ingest.events.observations import Observation
from lineage.models import Accounts, Claim, Job, Origin
from lineage.store.claims import Identity
from lineage.store.identity import node_id
from lineage.store.recording import Claimed


class RenamedEdges:
    """Create it before the runs are matched again, because it remembers the job's edges as they were."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self._by_source: dict[int, list[tuple[int, Identity]]] = defaultdict(list)
        ran = Claim.objects.filter(relationship__job=job, origin=Origin.RUNTIME).values("relationship")
        # A verdict on an edge of the code is about the code, and stays with it.
        edges = job.relationships.live().filter(pk__in=ran).exclude(origin=Origin.STATIC)
        source, target = (Coalesce(f"{end}__merged_into", end) for end in ("source", "target"))
        for pk, *identity in edges.values_list("pk", source, "source_column", target, "target_column", "category"):
            self._by_source[identity[0]].append((pk, Identity(*identity)))
        self.successors: dict[int, set[int]] = defaultdict(set)
        """Maps each old relationship to those that replace it."""

    def add(self, observation: Observation, scope: Accounts, names: NameResolver, claimed: Claimed) -> None:
        """Call this after the observation has been stored under its new `names`."""
        before = NameResolver(self._job, scope, exact=not observation.step, use_code=False)
        now: dict[tuple[int, bool], set[int]] = defaultdict(set)
        for (data, writes), end in names.endpoints.items():
            for node in before.possible_nodes(data):
                now[node, writes].add(node_id(names.dataset(end)))
        for (node, writes), sources in now.items():
            for pk, old in () if writes else self._by_source.get(node, ()):
                targets = now.get((old.target, True), ())
                renamed = (old._replace(source=source, target=target) for source in sources for target in targets)
                if found := {claimed[one] for one in renamed if one in claimed} - {pk}:
                    self.successors[pk] |= found
