"""The interface of a connector that receives events, where other connectors list and fetch jobs."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any, ClassVar

from lineage.ingest.events.observations import Observation
from lineage.ingest.registry import connector_classes
from lineage.models import Event, Job

Shown = Observation | Callable[[], Job]
"""An observation, or a function that stores a job's lineage itself and returns the job."""


class EventConnector(ABC):
    kinds: ClassVar[tuple[str, ...]]
    """The values of `Event.kind` that it reads."""

    @abstractmethod
    def read(self, event: Event) -> Iterable[Shown]:
        """Yields what the event shows. What earlier events of its batch showed may not be stored yet.

        An event may be read more than once. Raises `InvalidEvent` or `MissingPrerequisite`.
        """

    def job_of(self, document: Any) -> str:
        """Returns a text that is the same for all the events of a job. Without one, a sender's all keep their order."""
        return ""

    def remembered(self, event: Event) -> tuple[str, ...]:
        """Returns the name of the reader's state that `read` will ask for, so that it can be fetched ahead."""
        return ()


@cache
def connectors_by_kind() -> dict[str, EventConnector]:
    registered = connector_classes(EventConnector)  # type: ignore[type-abstract]
    return {kind: connector() for connector in registered.values() for kind in connector.kinds}
