"""Merges the events of one run into a single event, whatever their order and however often each arrives."""

import json

from lineage.analysis.report import Json
from lineage.connectors.openlineage.event_format import TYPES, items, mapping, text, time_of

UNTYPED = "UNTYPED"
_FACET_KEYS = ("facets", "inputFacets", "outputFacets")
_UNUSED = ("spark.logicalPlan", "spark_unknown", "debug", "sourceCode", "trino_query_statistics")  # and large


class MergedEvents:
    """Each facet is kept with the time of its event. A later one of the same name replaces it whole."""

    def __init__(self, state: Json | None = None) -> None:
        self.state = state or {"times": {}, "run": {}, "job": {}, "inputs": {}, "outputs": {}}

    def add(self, event: Json) -> None:
        kind, time = text(event, "eventType").upper() or UNTYPED, time_of(event).isoformat(timespec="microseconds")
        # Each type of event has the times of its first and last occurrence.
        first, last = self.state["times"].get(kind, (time, time))
        self.state["times"][kind] = (min(first, time), max(last, time))
        stamp = f"{time} {(*TYPES, UNTYPED).index(kind)}"  # within one instant, the end comes after the start
        for part in ("run", "job"):
            _merge(self.state[part], mapping(event, part), stamp)
        if text(event, "producer"):
            self.state["producer"] = text(event, "producer")
        for side in ("inputs", "outputs"):
            for dataset in items(event, side):
                key = json.dumps([text(dataset, "namespace"), text(dataset, "name")])
                _merge(self.state[side].setdefault(key, {}), dataset, stamp)

    def event(self) -> Json:
        sides = {side: [_plain(one) for _, one in sorted(self.state[side].items())] for side in ("inputs", "outputs")}
        parts = {part: _plain(self.state[part]) for part in ("run", "job")}
        return {"producer": self.state.get("producer"), **parts, **sides}


def _merge(kept: Json, given: Json, stamp: str) -> None:
    fields = {key: given[key] for key in ("namespace", "name", "runId") if key in given}
    facets = {
        f"facet {name}": facet
        for holder in _FACET_KEYS
        for name, facet in _facets(given, holder).items()
        if isinstance(facet, dict) and name not in _UNUSED
    }
    for key, value in (fields | facets).items():
        if key not in kept or kept[key][0] <= stamp:
            kept[key] = (stamp, value)


def _facets(given: Json, holder: str) -> Json:
    """An error that is given as bare text is still an error."""
    facets = mapping(given, holder)
    return facets | {"errorMessage": {"message": error}} if (error := text(facets, "errorMessage")) else facets


def _plain(kept: Json) -> Json:
    """Puts `facets`, `inputFacets` and `outputFacets` together, because some producers use the wrong one."""
    facets = {key[6:]: value for key, (_, value) in kept.items() if key.startswith("facet ")}
    fields = {key: value for key, (_, value) in kept.items() if not key.startswith("facet ")}
    return fields | {"facets": {name: facet for name, facet in facets.items() if facet.get("_deleted") is not True}}
