"""Reads the configuration file of Ataccama's Glue scanner, which says what to pull from which Spline server."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from typing import Any
from urllib.parse import urlsplit
from uuid import UUID

from dateutil.parser import isoparse

from lineage.store.errors import Refused
from lineage.store.text import clipped, storable

MAX_SCANNERS, MAX_PLANS = 100, 10_000
_KEYS = (
    *("name", "sourceType", "description", "apiUrl", "awsRegion", "awsKey", "awsSecret"),
    *("executionPlanIds", "executionPlansSince", "executionPlansUntil"),
)
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


@dataclass(frozen=True, slots=True)
class PullSettings:
    name: str
    url: str
    plan_ids: list[str]
    since: datetime | None
    until: datetime | None
    region: str


def parse(text: str | bytes) -> Any:
    try:
        return json.loads(text.removeprefix("\ufeff") if isinstance(text, str) else text)
    except json.JSONDecodeError as error:
        raise Refused(f"The file is not JSON: {error.msg}, at line {error.lineno}, column {error.colno}.") from None
    except UnicodeDecodeError:
        raise Refused("The file is not UTF-8 text.") from None
    except (ValueError, RecursionError):
        raise Refused("The file's JSON is nested too deeply, or holds too long a number.") from None


def read(document: Any) -> tuple[list[PullSettings], list[str]]:
    """Returns the pulls, and the names of scanners for other sources. The document may also be a single scanner."""
    outer = _normalised(document) if isinstance(document, dict) else {}
    scanners = outer.get("scannerconfigs", [document] if "apiurl" in outer else None)
    if not isinstance(scanners, list) or not all(isinstance(scanner, dict) for scanner in scanners):
        raise Refused('A scanner file is {"scannerConfigs": [{"name": ..., "apiUrl": ...}]}.', field="apiUrl")
    if len(scanners) > MAX_SCANNERS:
        raise Refused(f"The file is over the limit of {MAX_SCANNERS} scanners.")
    pulls, ignored = [], []
    for number, scanner in enumerate(map(_normalised, scanners), 1):
        name = clipped(storable(" ".join(str(scanner.get("name", "")).split())), 200)
        try:
            if any(key in scanner for key in ("awskey", "awssecret")):
                raise Refused(
                    "Headwater takes no AWS keys. Leave awsKey and awsSecret empty, and give it a role to assume: "
                    "see Accounts, or `headwater scan --role-arn`."
                )
            if re.search("(?i)glue|spline", str(scanner.get("sourcetype", "glue"))):
                pulls.append(_pull_settings(name, scanner))
            else:
                ignored.append(name or f"scanner {number}")
        except Refused as refusal:
            raise Refused(
                f"{name or f'Scanner {number}'}: {refusal}" if name or scanners[1:] else str(refusal),
                field=refusal.field,
            ) from None
    if not pulls:
        raise Refused("There is no scanner whose sourceType is for Glue or Spline.")
    return pulls, ignored


def _normalised(given: dict[str, Any]) -> dict[str, Any]:
    """Puts keys in lower case, trims texts and drops empty values."""
    trimmed = {key.strip().lower(): value.strip() if isinstance(value, str) else value for key, value in given.items()}
    return {key: value for key, value in trimmed.items() if value not in (None, "")}


def _pull_settings(name: str, scanner: dict[str, Any]) -> PullSettings:
    # Other settings are Ataccama's own. A misspelt one of these would have everything pulled.
    for key in sorted(scanner.keys() - {key.lower() for key in _KEYS}):
        if key.startswith("exec"):
            raise Refused(f"{clipped(storable(key), 60)} is none of {', '.join(_KEYS[-3:])}.")
    since = _moment(scanner.get("executionplanssince"), "executionPlansSince", time.min)
    until = _moment(scanner.get("executionplansuntil"), "executionPlansUntil", time.max)
    if since and until and since > until:
        raise Refused("executionPlansSince is after executionPlansUntil.", field="executionPlansSince")
    region = str(scanner.get("awsregion", "")).lower()
    if region and not re.fullmatch(r"[a-z]{2,4}(-[a-z]{1,12}){1,2}-[0-9]{1,2}", region):
        raise Refused("awsRegion must be written as in eu-west-1.", field="awsRegion")
    url = _url(scanner.get("apiurl"))
    return PullSettings(
        name or urlsplit(url).netloc[:200], url, _ids(scanner.get("executionplanids", [])), since, until, region
    )


def _url(given: Any) -> str:
    with suppress(ValueError):
        parts = urlsplit(given if isinstance(given, str) and re.fullmatch(r"[!-~]{1,1000}", given) else "")
        if "@" in parts.netloc or parts.query or parts.fragment:
            raise Refused(
                "apiUrl may hold no credentials or query. HEADWATER_SPLINE_TOKEN is for a server's token.",
                field="apiUrl",
            )
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return f"{parts.scheme}://{parts.netloc.lower()}{parts.path.rstrip('/')}"
    raise Refused(
        "apiUrl must be the address of Spline's consumer API, as in https://spline.example/consumer.", field="apiUrl"
    )


def _ids(given: Any) -> list[str]:
    listed = given if isinstance(given, list) else [given]
    words = [word for item in listed if item is not None for word in re.split(r"[,;\s]+", str(item)) if word]
    if len(words) > MAX_PLANS:
        raise Refused(f"executionPlanIds is over the limit of {MAX_PLANS:,} plans.", field="executionPlanIds")
    ids: dict[str, None] = {}
    for word in words:
        try:
            ids[str(UUID(word))] = None
        except ValueError:
            raise Refused(
                f"executionPlanIds holds {word[:60]!r}, which is not a UUID.", field="executionPlanIds"
            ) from None
    return list(ids)


def _moment(given: Any, key: str, time_of_day: time) -> datetime | None:
    """Parses milliseconds, or ISO 8601 with UTC as the default. A date alone gets `time_of_day`."""
    if given is None:
        return None
    text = str(given).upper()
    with suppress(ValueError, OverflowError):
        if re.fullmatch(r"[0-9]{12,13}|0", text):
            return _EPOCH + timedelta(milliseconds=int(text))
        if re.fullmatch(r"\d{4}-?\d\d-?\d\d", text):
            return datetime.combine(date.fromisoformat(text), time_of_day, UTC)
        if re.match(r"\d{4}-\d\d-\d\d[T ]\d", text):
            moment = isoparse(text.removesuffix(" UTC"))
            return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC)
    raise Refused(
        f"{key} is {str(given)[:40]!r}. Write it as 2026-01-31, 2026-01-31T08:00:00Z, or in milliseconds.", field=key
    )
