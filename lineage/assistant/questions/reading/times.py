"""Finds the period that a question names. Days begin at midnight UTC, as they do on every screen."""

import calendar
import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from dateutil import parser
from dateutil.relativedelta import relativedelta

_WEEKDAYS = [day.lower() for day in calendar.day_name]
_COUNTS = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"]
_SPAN = rf"(?:(?P<count>\d{{1,4}}|an?|{'|'.join(_COUNTS)}) ?)?(?P<unit>minute|hour|day|week|month|year|h\b|d\b)s?"
_MONTH = r"\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
_MONTHS = [month.lower() for month in calendar.month_name[1:]]
_PERIODS = [
    re.compile(pattern)
    for pattern in (
        r"(?:between|since|from) (?P<since>.+?) (?:and|until|till|to) (?P<until>.+)",
        r"(?:since|after) (?P<since>.+)",
        r"(?:(?:in|over|during|within|for|from) )?the (?P<since>(?:last|past|previous|preceding) (?:\w+ )?\w+)",
        r"(?:(?:in|over|during|from) )?(?P<since>(?:last|past|this) (?:\w+ )?(?:hour|day|week|month|year|morning)s?)",
        rf"(?:on )?(?P<day>today|yesterday|(?:last )?(?:{'|'.join(_WEEKDAYS)})|\d{{4}}-\d\d-\d\d)",
        r"on (?P<day>(?:the )?\d+\w* (?:of )?[a-z]+|[a-z]+ \d\d?(?:st|nd|rd|th)?)",
        rf"(?:in|during) (?P<month>(?:{'|'.join(_MONTHS)})(?: \d{{4}})?)",
        r"(?:(?:in|over) )?(?P<since>(?:last|past) \d+ ?[hd])",
        r"(?P<since>recently|lately|last night)",
    )
]
RECENTLY = timedelta(days=7)


class Period(NamedTuple):
    since: datetime
    until: datetime | None


def period(text: str, now: datetime) -> Period | None:
    """Returns the period if the whole text names one, clearly and in the past."""
    match = next(filter(None, (pattern.fullmatch(text) for pattern in _PERIODS)), None)
    if not match:
        return None
    given = {name: moment for name, words in match.groupdict().items() if (moment := _moment(words, now))}
    if len(given) < len(match.groupdict()):
        return None
    if start := given.get("day") or given.get("month"):
        end = start + (relativedelta(days=1) if "day" in given else relativedelta(months=1))
        return Period(start, end if end < now else None)
    return None if "until" in given and given["until"] <= given["since"] else Period(given["since"], given.get("until"))


def _moment(text: str, now: datetime) -> datetime | None:
    with suppress(ValueError, OverflowError):
        if (moment := _relative(text, now) or _date(text, now)) and moment <= now:
            return moment
    return None


def _relative(text: str, now: datetime) -> datetime | None:
    today = now.replace(hour=0, minute=0, second=0, microsecond=0)
    text = re.sub(r"^the (?:(?:start|beginning) of (?:the|this) (?=week|month|year))?", "", text)
    starts = {
        "week": today - timedelta(days=today.weekday()),
        "month": today.replace(day=1),
        "year": today.replace(month=1, day=1),
        "morning": today,
    }
    fixed = {"now": now, "today": today, "yesterday": today - timedelta(days=1), "recently": now - RECENTLY}
    if moment := (fixed | starts | {"lately": now - RECENTLY, "last night": today - timedelta(hours=6)}).get(
        text.removeprefix("this ")
    ):
        return moment
    if match := re.fullmatch(r"(last |this )?([a-z]{3,9})(?: morning)?", text):
        for number, day in enumerate(_WEEKDAYS):
            if day.startswith(match[2]):
                back = (today.weekday() - number) % 7
                return today - timedelta(days=back or (7 if match[1] == "last " else 0))
    text = re.sub("^(previous|preceding) ", "last ", text).replace("thirty", "30").replace("fourteen", "14")
    text = text.replace("fortnight", "2 weeks").replace("quarter", "3 months")
    if re.fullmatch("(last|past) (few |couple )?days", text):
        return now - RECENTLY
    if (match := re.fullmatch(rf"(?:last |past )?{_SPAN}(?: ago)?", text)) and (match["count"] or text[-1] != "s"):
        count, unit = match["count"] or "a", {"h": "hour", "d": "day"}.get(match["unit"], match["unit"])
        number = int(count) if count.isdecimal() else _COUNTS.index(count) + 1 if count in _COUNTS else 1
        return now - relativedelta(**{f"{unit}s": number})  # type: ignore[arg-type]
    return None


def _date(text: str, now: datetime) -> datetime | None:
    """3/4 is March to some and April to others, so the year comes first or the month has its name."""
    if not re.match(r"\d{4}[-/]\d", text) and not re.search(_MONTH, text):
        return None
    if not text[-1].isalnum() or text.split()[-1] in ("on", "at", "and", "of"):  # which the parser would swallow
        return None
    moment = parser.parse(text.removeprefix("the ").upper(), default=datetime(now.year, 1, 1, tzinfo=UTC))
    return moment - relativedelta(years=1) if moment > now and not re.search(r"\d{4}", text) else moment
