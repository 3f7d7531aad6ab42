"""The time that all hosts agree on, and how long to wait before a retry."""

from datetime import datetime, timedelta

from django.db import DEFAULT_DB_ALIAS
from django.db.models.functions import Now
from django.db.models.sql import Query

FIRST_WAIT, LONGEST_WAIT = timedelta(seconds=30), timedelta(hours=1)


def now() -> datetime:
    """The time on the database's clock, since the clock of a host may be wrong."""
    query = Query(None)
    query.add_annotation(Now(), "now")
    moment: datetime = next(query.get_compiler(DEFAULT_DB_ALIAS).results_iter())[0]
    return moment


def backoff(failures: int, first: timedelta = FIRST_WAIT, longest: timedelta = LONGEST_WAIT) -> timedelta:
    """The wait after this many failures in a row. It doubles each time, up to the longest."""
    return min(first * (1 << min(failures - 1, 20)), longest)
