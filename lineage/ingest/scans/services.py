"""Says which AWS services a scan reads, and which ones no scan has read."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from lineage.ingest.connector import services
from lineage.models import Accounts, Source
from lineage.models.statements import compiled
from lineage.store import Refused

ALL = "all"


@dataclass(frozen=True, slots=True)
class Unscanned:
    """A service whose jobs and readers may be missing from the graph."""

    service: str
    title: str
    sources: Sequence[str]
    """The accounts and Regions in which it is not scanned. Empty if it is scanned in none."""
    failed: bool
    """A scan tried to read it, and failed."""

    def __str__(self) -> str:
        where = f"in {self.sources[0]}" if len(self.sources) == 1 else f"in {len(self.sources)} accounts or Regions"
        notes = [*([where] if self.sources else ()), *(["its last scan failed"] if self.failed else ())]
        return f"{self.title} ({'; '.join(notes)})" if notes else self.title


def named_services(given: Collection[str]) -> list[str]:
    """Checks the names that a user gave, in which `all` stands for every service."""
    known, names = [*services()], {name.strip().lower() for name in given}
    if unknown := sorted(names - {*known, ALL}):
        raise Refused(f"There is no service {unknown[0][:80]!r}. Choose from {', '.join(known)} or {ALL}.")
    return [name for name in known if name in names or ALL in names]


def unscanned(scope: Accounts) -> list[Unscanned]:
    """Lists the services that are switched off, not yet scanned or failing, in any source within the scope."""
    sources, scanned, failed = set(), set(), set()
    for account, region, service, scanned_at, error in _service_states(scope=scope):
        sources.add(source := f"{account} {region}")
        if error:
            failed.add((source, service))
        elif scanned_at:
            scanned.add((source, service))
    found = []
    for name, connector in services().items():
        lacking = sorted(source for source in sources if (source, name) not in scanned)
        failing = [source for source in lacking if (source, name) in failed]
        if connector.is_optional and not (lacking := failing):
            continue
        if connector.has_lineage and (lacking or not sources):
            found.append(
                Unscanned(name, connector.title, lacking if len(lacking) < len(sources) else [], bool(failing))
            )
    return found


@compiled
def _service_states(*, scope: Accounts) -> Iterable[Any]:
    columns = "account", "region", "service_states__service", "service_states__scanned_at", "service_states__error"
    return Source.objects.within(scope).values_list(*columns)


def unscanned_note(found: Sequence[Unscanned]) -> str:
    if not found:
        return ""
    return f"Not scanned: {', '.join(map(str, found))}. Jobs and readers there may be missing."
