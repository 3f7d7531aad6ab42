"""The DataZone connector. It lists no jobs: its events are matched to jobs like those that producers post."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from functools import partial

from django.utils import timezone

from lineage.analysis.report import Json
from lineage.aws.access import Identity, attempt
from lineage.aws.policies import Permission, TrialContext, datazone_key
from lineage.connectors.datazone.domain import DomainReader
from lineage.ingest.connector import JobList, ScanConnector
from lineage.ingest.scans.control import log, warn
from lineage.models import DataZoneReceipt, ServiceState

# An event may arrive long after the time that it states, and AWS does not say which of the two its filter uses. So each
# listing overlaps the last, and now and then one covers the whole history.
OVERLAP, FULL_LISTING_EVERY, HISTORY = timedelta(days=2), timedelta(days=7), timedelta(days=90)
_DOMAIN = r"dzd[-_][\w-]{1,36}"


def _first_domain(test: TrialContext) -> Json | None:
    listed = test.responses["datazone:ListDomains"].get("items")
    return {"domainIdentifier": listed[0]["id"]} if listed else None


def _absent_event(test: TrialContext) -> Json | None:
    return (domain := _first_domain(test)) and domain | {"identifier": "headwatertest0"}


_READING = Permission(
    {
        "datazone:ListDomains": {"status": "AVAILABLE", "maxResults": 25},
        "datazone:ListLineageEvents": _first_domain,
        "datazone:GetLineageEvent": _absent_event,
    }
)


class DataZoneConnector(ScanConnector):
    """For each domain that it may list, its bookmark has when that was last `Read`, and last `ReadInFull`."""

    title = "DataZone"
    is_optional = True
    permissions = (_READING, datazone_key("kms:Decrypt"))
    endpoints = {"datazone": tuple(sorted(_READING.actions))}
    option_patterns = {"domains": rf"(?a){_DOMAIN}(, *{_DOMAIN}){{0,49}}"}

    def list_jobs(self, identity: Identity) -> Iterable[JobList]:
        DataZoneReceipt.objects.filter(at__lt=timezone.now() - HISTORY - FULL_LISTING_EVERY).delete()
        domains = self._domains()
        self.bookmark = {domain: self.bookmark[domain] for domain in domains if domain in self.bookmark}
        if not domains:
            say = warn if "datazone" in self.source.connectors else log  # a scan of all services expects none
            say(self.scan, "DataZone has no domain in this account and Region, so there are no events to read.")
        errors = [error for domain in domains if (error := attempt(partial(self._read, domain)))]
        if errors and len(errors) == len(domains):
            raise errors[0]
        self.shortfalls += (f"{error} That domain's new events are left for the next scan." for error in errors)
        return ()

    def _domains(self) -> list[str]:
        if chosen := self.options.get("domains"):
            return sorted({domain.strip() for domain in chosen.split(",")})
        listed = self.access.listing("datazone", "list_domains", "items", status="AVAILABLE", maxResults=25)
        return sorted({domain["id"] for domain in listed})

    def _read(self, domain: str) -> None:
        now = timezone.now()
        last = {name: datetime.fromisoformat(time) for name, time in self.bookmark.get(domain, {}).items()}
        in_full = not last or now - last["ReadInFull"] >= FULL_LISTING_EVERY
        if last and now - last["Read"] > HISTORY:
            warn(self.scan, f"{domain} was last read on {last['Read']:%Y-%m-%d}. Only {HISTORY.days} days are read.")
        reader = DomainReader(self.scan, self.access, domain, self._accounts_reading(domain))
        shortfall = reader.read(since=now - HISTORY if in_full else last["Read"] - OVERLAP)
        marks = self.bookmark.setdefault(domain, {})
        if shortfall:
            self.shortfalls.append(shortfall)
        else:
            marks |= dict.fromkeys(("Read", "ReadInFull") if in_full else ("Read",), now.isoformat())
        self.save_bookmark()

    def _accounts_reading(self, domain: str) -> list[str]:
        """A domain's events may describe the jobs of an account only if that account's own source reads the domain."""
        states = ServiceState.objects.filter(service="datazone", scanned_at__isnull=False, bookmark__has_key=domain)
        return sorted({self.source.account, *states.values_list("source__account", flat=True)})
