"""Makes a company's shared library as a zip of Python modules, and the scripts of jobs that import all of it."""

import io
import zipfile

_PER_PACKAGE = 25
_MODULE = '''\
"""Cleans and enriches the records of feed #."""

import logging
import os
from dataclasses import dataclass

from pyspark.sql import DataFrame, functions as F

from company.common import audited, read_table

log = logging.getLogger(__name__)

KEY_COLUMNS = ["sales_0", "sales_1"]
LIMITS = {"rows": 1000#, "errors": 5, "region": "eu-west-1"}
ENDPOINT = "https://feeds.example.com/v1/feed#"


@dataclass
class Feed#Settings:
    database: str = "default"
    table: str = "sales"
    threshold: int = #
    token_name: str = "feeds/#/token"


class Feed#:
    """Reads the feed, and keeps its valid rows."""

    def __init__(self, spark, settings=None):
        self.spark = spark
        self.settings = settings or Feed#Settings()

    def read(self) -> DataFrame:
        log.info("Reading %s.%s", self.settings.database, self.settings.table)
        return read_table(self.spark, self.settings.database, self.settings.table)

    def valid(self, df: DataFrame) -> DataFrame:
        for name in KEY_COLUMNS:
            df = df.filter(F.col(name).isNotNull())
        return df.filter(F.col("sales_2") > self.settings.threshold)

    def headers(self):
        return {"Authorization": f"Bearer {os.environ['FEED_#_TOKEN']}", "Accept": "application/json"}


@audited
def enrich(df: DataFrame, factor: float = 1.#) -> DataFrame:
    """Adds the amount with tax, and its band."""
    amount = F.col("sales_3") * F.lit(factor)
    band = F.when(amount > 100, "high").when(amount > 10, "middle").otherwise("low")
    return df.withColumn("amount_#", amount).withColumn("band_#", band)


def summary(spark, view: str, day: str) -> DataFrame:
    query = f"""
        SELECT sales_0, count(*) AS records, sum(amount_#) AS total
        FROM {view}
        WHERE sales_4 >= '{day}'
        GROUP BY sales_0
    """
    try:
        return spark.sql(query)
    except Exception as error:
        log.error("The summary of feed # failed: %s", error)
        raise
'''
_COMMON = """\
import functools

def audited(function):
    @functools.wraps(function)
    def wrapper(*args, **kwargs):
        return function(*args, **kwargs)
    return wrapper

def read_table(spark, database, table):
    return spark.table(f"{database}.{table}")
"""
_JOB = """\
import sys
import company
from awsglue.utils import getResolvedOptions
target = getResolvedOptions(sys.argv, ["TARGET"])["TARGET"]
feeds = company.PACKAGE.feed#
reader = feeds.Feed#(spark)
feeds.enrich(reader.valid(reader.read())).write.parquet(f"{target}/feed#")
"""


def archive(modules: int) -> bytes:
    """Each package imports all its modules, so a job loads the whole library to use one of them."""
    files = {"company/common.py": _COMMON, "company/__init__.py": ""}
    for number in range(modules):
        package = _package(number)
        if (index := f"company/{package}/__init__.py") not in files:
            files["company/__init__.py"] += f"from company import {package}\n"
        files[index] = files.get(index, "") + f"from . import feed{number}\n"
        files[f"company/{package}/feed{number}.py"] = _MODULE.replace("#", str(number))
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as library:
        for name, text in files.items():
            library.writestr(name, text)
    return content.getvalue()


def job(number: int) -> str:
    """Uses the module of this number on the table `default.sales`. It needs the argument `--TARGET`."""
    return _JOB.replace("PACKAGE", _package(number)).replace("#", str(number))


def _package(number: int) -> str:
    return f"area{number // _PER_PACKAGE}"
