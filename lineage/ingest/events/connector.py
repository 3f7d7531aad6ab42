"""The interface of a connector that receives events, where other connectors list and fetch jobs."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import ClassVar

from lineage.ingest.events.observations import Observation
from lineage.ingest.registry import connector_classes
from lineage.models import Event, Job


class EventConnector(ABC):
    kinds: ClassVar[tuple[str, ...]]
    """The values of `Event.kind` that it reads."""

    @abstractmethod
    def read(self, event: Event) -> Iterable[Observation | Job]:
        """Yields what the event shows, or the job whose lineage the connector has stored itself.

        An event may be read more than once. Raises `InvalidEvent` or `MissingPrerequisite`.
        """


def connectors_by_kind() -> dict[str, EventConnector]:
    registered = connector_classes(EventConnector)  # type: ignore[type-abstract]
    return {kind: connector() for connector in registered.values() for kind in connector.kinds}
