"""Runs SQL over a small catalog, and spells its edges briefly: `orders.amount > total aggregation`."""

import re

from tests.analysis import jobs

TABLES = {
    **jobs.TABLES,
    "raw.events": "id bigint, tags array<string>, attrs map<string,int>, geo struct<lat:double,lon:double>,"
    " items array<struct<sku:string,qty:int>>",
    "out.t": "a bigint, b string | dt string",
}


def _short(edge):
    return re.sub(r"\braw\.|result\.job\.|> result\.job (?=\w)", "", edge).replace("result.job", "result")


class Found:
    def __init__(self, lineage):
        self.lineage, self.gaps = lineage, lineage.gaps
        self.tables, self.columns, self.influences = (
            set(map(_short, level)) for level in (lineage.tables, lineage.columns, lineage.influences)
        )


def sql(text, dialect="spark", tables=TABLES, **options):
    return Found(jobs.sql(text, dialect=dialect, tables=tables, **options))


def job(code, tables=TABLES, **options):
    return Found(jobs.job(code, tables=tables, **options))


def edges(text):
    return {edge.strip() for edge in text.split(";") if edge.strip()}


def check(found, columns, influences=""):
    """Exactly these value and influence edges, and no gap."""
    assert (found.columns, found.influences, found.gaps) == (edges(columns), edges(influences), {})
