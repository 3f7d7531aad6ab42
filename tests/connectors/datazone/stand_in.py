"""Answers for DataZone's lineage events, and for Glue's, in moto's place."""

import json
from datetime import UTC, datetime

DOMAIN = "dzd_sales"
MAX_BYTES = 300_000


class DataZone:
    """It filters by an event's own time, strictly, which is the reading under which an event is lost most easily."""

    def __init__(self, gateway, *domains):
        self.events, self.in_glue = {domain: {} for domain in domains}, []
        gateway.stand_in("datazone", "ListDomains", self._domains)
        gateway.stand_in("datazone", "ListLineageEvents", self._list)
        gateway.stand_in("datazone", "GetLineageEvent", self._get)
        gateway.stand_in("datazone", "PostLineageEvent", self._post)
        gateway.stand_in("glue", "PostLineageEvent", self._post_to_glue)

    def add(self, event, domain=DOMAIN, status="SUCCESS"):
        """Takes a document, or the bytes of a bad one. Returns its id."""
        now, raw, key = datetime.now(UTC), isinstance(event, bytes), f"{len(self.events[domain]):014}"
        times = {"eventTime": now if raw else datetime.fromisoformat(event["eventTime"]), "createdAt": now}
        summary = {"id": key, "domainId": domain, "processingStatus": status, **times}
        self.events[domain][key] = summary, event if raw else json.dumps(event).encode()
        return key

    def documents(self, domain=DOMAIN):
        return [json.loads(body) for _, body in self.events[domain].values()]

    def _domains(self, _):
        usual = {"arn": "arn", "managedAccountId": "1", "status": "AVAILABLE", "createdAt": datetime.now(UTC)}
        return {"items": [{"id": domain, "name": domain, **usual} for domain in self.events]}

    def _list(self, given):
        if given["domainIdentifier"] not in self.events:
            return "AccessDeniedException"
        after, start = (
            datetime.fromisoformat(given.get("timestampAfter", "2000-01-01T00:00Z")),
            int(given.get("nextToken", 0)),
        )
        found = [
            summary for summary, _ in self.events[given["domainIdentifier"]].values() if summary["eventTime"] > after
        ]
        more = {"nextToken": str(start + 3)} if len(found) > start + 3 else {}
        return {"items": sorted(found, key=lambda summary: summary["eventTime"])[start : start + 3], **more}

    def _get(self, given):
        found = self.events[given["domainIdentifier"]].get(given["identifier"])
        return {"event": found[1]} if found else "ResourceNotFoundException"

    def _post(self, given):
        if (domain := given["domainIdentifier"]) not in self.events:
            return "ResourceNotFoundException"
        if len(given["event"]) > MAX_BYTES or "run" not in (event := json.loads(given["event"])):
            return "ValidationException"
        return {"id": self.add(event, domain), "domainId": domain}

    def _post_to_glue(self, given):
        if len(given["Event"].encode()) > MAX_BYTES or "run" not in (event := json.loads(given["Event"])):
            return "InvalidInputException"
        self.in_glue.append(event)
        return {}
