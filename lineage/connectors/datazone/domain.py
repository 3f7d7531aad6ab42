"""Fetches the new events of one domain. Each is stored together with its receipt, so a kill loses and doubles none."""

from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import datetime
from enum import Enum
from functools import partial

from botocore.exceptions import BotoCoreError
from django.conf import settings
from django.db import transaction
from django.utils import timezone

from lineage import bounded_json
from lineage.analysis.report import Json
from lineage.analysis.reporting.openlineage import PRODUCER
from lineage.aws.access import Access, AwsError, Missing, attempt
from lineage.connectors.glue.discovery import CALLS_AT_ONCE
from lineage.connectors.openlineage import event_format
from lineage.connectors.openlineage.connector import is_export
from lineage.connectors.openlineage.datasets import dataset_name, glue_account_and_region
from lineage.connectors.openlineage.event_format import items, text
from lineage.ingest.events import inbox
from lineage.ingest.events.job_matching import of_other_accounts
from lineage.ingest.events.observations import InvalidEvent
from lineage.ingest.events.refusals import note_refusals
from lineage.ingest.scans.control import log, warn
from lineage.models import DataZoneReceipt, Event, Scan
from lineage.store.text import digest

EVENTS_PER_SCAN = 20_000  # a scan's jobs wait meanwhile
EVENTS_AT_ONCE = 10
FAILURES = 10  # this many show that the service is failing, and not one event


class Outcome(Enum):
    STORED = "New events"
    OWN = "Headwater's own exports, which are not read"
    OWN_FAILED = "Headwater's own exports that DataZone accepted and then failed to process"
    INVALID = "Events that cannot be read, and show under Runtime events as refused"
    OTHER_ACCOUNT = "Events of other accounts, which are read once DataZone is switched on for those"


class DomainReader:
    def __init__(self, scan: Scan, access: Access, domain: str, scope: list[str]) -> None:
        self._scan, self._access, self._domain, self._scope = scan, access, domain, scope
        self._sender, self._outside = f"DataZone {domain}", digest(scope)
        self._receipts = DataZoneReceipt.objects.filter(domain=domain)
        self._counts = Counter[Outcome]()

    def read(self, since: datetime) -> str:
        """Returns why some events are still unread, or an empty text."""
        try:
            return self._read(since)
        finally:
            for outcome, count in self._counts.items():
                say = log if outcome in (Outcome.STORED, Outcome.OWN) else warn
                say(self._scan, f"{self._sender}: {outcome.value}: {count:,}.")

    def _read(self, since: datetime) -> str:
        errors: list[AwsError] = []
        with ThreadPoolExecutor(CALLS_AT_ONCE) as pool:
            for listed in self._new_events(since):
                if self._counts.total() >= EVENTS_PER_SCAN or not Scan.objects.active().filter(pk=self._scan.pk):
                    return f"{self._sender} has more events than this scan read. The next scan goes on with them."
                bodies = list(pool.map(lambda one: attempt(partial(self._body, one["id"])), listed))
                self._store([(one, body) for one, body in zip(listed, bodies, strict=True) if isinstance(body, bytes)])
                errors += (body for body in bodies if isinstance(body, AwsError) and not isinstance(body, Missing))
                if len(errors) >= FAILURES:
                    raise errors[0]
        return f"{errors[0]} The next scan asks again." if errors else ""

    def _new_events(self, since: datetime) -> Iterator[list[Json]]:
        asked = {"domainIdentifier": self._domain, "timestampAfter": since, "sortOrder": "ASCENDING", "maxResults": 50}
        known = self._receipts.filter(outside__in=("", self._outside)).values_list("event_id", flat=True)
        for page, _ in self._access.pages("datazone", "list_lineage_events", self._domain, **asked):
            listed = {one["id"]: one for one in page.get("items", ())}
            fetched = set(known.filter(event_id__in=listed))
            new = [one for key, one in listed.items() if key not in fetched]
            yield from (new[at : at + EVENTS_AT_ONCE] for at in range(0, len(new), EVENTS_AT_ONCE))

    def _body(self, key: str) -> bytes:
        about = f"{key} in {self._domain}"
        answer = self._access.call(
            "datazone", "get_lineage_event", about, domainIdentifier=self._domain, identifier=key
        )
        with closing(answer["event"]) as body:
            try:
                return bytes(body.read())
            except BotoCoreError as error:
                raise AwsError(f"The download of DataZone's event {about} broke off.") from error

    def _store(self, fetched: Sequence[tuple[Json, bytes]]) -> None:
        judged = {listed["id"]: (listed, *self._judge(listed, body)) for listed, body in fetched}
        with transaction.atomic():
            # In one order, since the scan of another account may be storing the same events.
            claimed = {key for key in sorted(judged) if self._claim(*judged[key][:2])}
            inbox.store(draft for key, (_, _, draft) in judged.items() if draft and key in claimed)
        self._counts.update(outcome for key, (_, outcome, _) in judged.items() if key in claimed)

    def _claim(self, listed: Json, outcome: Outcome) -> bool:
        """Writes the event's receipt, unless another scan has dealt with the event for good."""
        outside = self._outside if outcome == Outcome.OTHER_ACCOUNT else ""
        at = max((listed[time] for time in ("eventTime", "createdAt") if time in listed), default=timezone.now())
        receipt, new = self._receipts.get_or_create(
            domain=self._domain, event_id=listed["id"], defaults={"at": at, "outside": outside}
        )
        return new or bool(self._receipts.filter(pk=receipt.pk).exclude(outside="").update(outside=outside))

    def _judge(self, listed: Json, body: bytes) -> tuple[Outcome, Event | None]:
        try:
            document = bounded_json.parse(body.decode("utf-8-sig"), settings.HEADWATER_EVENT_MEGABYTES)
            if text(document, "producer") == PRODUCER or is_export(document):
                return Outcome.OWN_FAILED if listed.get("processingStatus") == "FAILED" else Outcome.OWN, None
            event_format.check(document)
            if _is_outside(document, self._scope):
                return Outcome.OTHER_ACCOUNT, None
            return Outcome.STORED, inbox.draft(event_format.KIND, document, self._sender, self._scope)
        except (UnicodeDecodeError, bounded_json.BadJson, InvalidEvent) as refusal:
            note_refusals(self._sender, ["It is not UTF-8." if isinstance(refusal, UnicodeError) else str(refusal)])
            return Outcome.INVALID, None


def _is_outside(event: Json, scope: list[str]) -> bool:
    """Whether the event is of another account's job. Stored within the scope, it would make a second job of that."""
    stated = text(event, "run", "facets", "spark_properties", "properties", "spark.glue.accountId")
    if account := glue_account_and_region(text(event, "job", "namespace"))[0] or stated:
        return account not in scope
    accounts = {dataset_name(one).account for one in (*items(event, "inputs"), *items(event, "outputs"))} - {""}
    return bool(accounts and accounts.isdisjoint(scope)) or bool(of_other_accounts([text(event, "job", "name")], scope))
