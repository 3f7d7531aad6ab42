"""The job's mutable state, as it was at chosen moments.

Variables, attributes and containers are real dicts, lists and sets. Whoever changes one touches it first, and each
open snapshot then keeps a copy. So a snapshot costs only as much as changes after it.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

T = TypeVar("T")
UNBORN: Any = object()
Snapshot = dict[int, tuple[Any, Any]]
"""By id: each container that has changed since, with its content at that moment."""


class Heap:
    def __init__(self) -> None:
        self._open: dict[int, Snapshot] = {}
        self._uncertain: dict[int, Any] = {}

    def touch(self, container: Any) -> None:
        if self._open:
            key, content = id(container), None
            for snapshot in reversed(self._open.values()):
                if key not in snapshot:
                    content = _content(container) if content is None else content
                    snapshot[key] = container, content

    def born(self, container: T) -> T:
        """A new container. No earlier moment has a version of it."""
        for snapshot in self._open.values():
            snapshot.setdefault(id(container), (container, UNBORN))
        return container

    def doubt(self, container: T) -> T:
        """Some of its items may not be there, so its length and its truth are not known."""
        self._uncertain[id(container)] = container
        return container

    def is_uncertain(self, container: Any) -> bool:
        return id(container) in self._uncertain

    def doubt_as(self, copy: Any, original: Any) -> None:
        if self.is_uncertain(original):
            self.doubt(copy)

    def is_doubtful(self, container: Any, item: Any) -> bool:
        return self.is_uncertain(container)

    def snapshot(self) -> Snapshot:
        snapshot: Snapshot = {}
        self._open[id(snapshot)] = snapshot
        return snapshot

    def release(self, snapshot: Snapshot) -> None:
        self._open.pop(id(snapshot), None)

    def restore(self, snapshot: Snapshot) -> None:
        for container, content in list(snapshot.values()):
            if content is not UNBORN:
                self._fill(container, content)

    def merge(self, snapshots: Sequence[Snapshot], join: Callable[[list[tuple[int, Any]]], Any]) -> None:
        """Makes the present stand for all these moments. `join` gets a place's values, each with its moment's index."""
        for snapshot in snapshots:
            self.release(snapshot)
        for key, (container, _) in {key: entry for snapshot in snapshots for key, entry in snapshot.items()}.items():
            every = (snapshot[key][1] if key in snapshot else _content(container) for snapshot in snapshots)
            versions = [(index, content) for index, content in enumerate(every) if content is not UNBORN]
            if versions:
                self._fill(container, versions[0][1] if len(versions) == 1 else self._merged(container, versions, join))

    def _merged(self, container: Any, versions: list[tuple[int, Any]], join: Callable[..., Any]) -> Any:
        contents = [content for _, content in versions]
        if isinstance(container, dict):
            keys = {key: None for content in contents for key in content}
            merged: Any = {key: join([(i, content[key]) for i, content in versions if key in content]) for key in keys}
        elif isinstance(container, set):
            merged = list(set().union(*contents))
        elif len(set(map(len, contents))) == 1:
            merged = [join([(i, content[at]) for i, content in versions]) for at in range(len(contents[0]))]
        else:
            longest = max(contents, key=len)
            held = set(map(id, longest))
            merged = longest + list({id(item): item for c in contents for item in c if id(item) not in held}.values())
        if any(len(content) != len(merged) for content in contents):
            self.doubt(container)
        return merged

    def _fill(self, container: Any, content: Any) -> None:
        self.touch(container)
        container.clear()
        if isinstance(container, dict):
            for key, value in content.items():
                container[key] = value
        elif isinstance(container, set):
            container.update(content)
        else:
            container.extend(content)


def _content(container: Any) -> Any:
    return dict(container) if isinstance(container, dict) else list(container)
