"""Names datasets: catalog tables, S3 prefixes, and the tables, streams and topics of other systems."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from lineage.analysis.bundle import Table, s3_uri
from lineage.analysis.report import Endpoint
from lineage.analysis.text import is_from_file, note_names, rests_on
from lineage.analysis.unknown import HOLE, Unknown, Varies, has_hole, unknowns_in, with_placeholders
from lineage.analysis.value_uses import value_uses

_WILDCARD = re.compile(r"[*?\[{]")
_LOGIN = re.compile(
    rf"^(?:([\w:+]+://)[^/:@;?]*+:(?!(?:\d++|{HOLE.pattern})[/;?,])|((?:\w++:)*+)[^/:@;?.]++/(?!\w*+[?;]\w++=))"
    r".{0,200}?@(?![^@/?;]*+@)"
)
_DATE_PART = re.compile(
    r"(?i)(?:[^=]*(?:year|month|day|hour|minute|week|date|time|timestamp)|(?:[^=]*_)?(?:dt|ds|ts|yyyy|mm|dd|hh))=.*"
    r"|[^=]*=\d{4}-?\d\d-?\d\d.*"
)


@dataclass(frozen=True, slots=True)
class Dataset:
    name: str
    texts: tuple[str, ...] = field(default=(), compare=False)
    """The strings of the job that the name was made of, which know their places and arguments."""
    table: Table | None = field(default=None, compare=False)
    path: str | None = field(default=None, compare=False)
    """The whole S3 path, where the job gave one."""
    unknown: Unknown | None = field(default=None, compare=False)
    """Why the name has a placeholder."""
    account: str | None = None
    region: str | None = None

    def __post_init__(self) -> None:
        if used := value_uses.get(None):
            used.names.add(self.name)
            note_names(*self.texts)

    def end(self, column: str | None = None) -> Endpoint:
        return Endpoint(self.name, column, self.account, self.region)


def dataset(name: str, *texts: str, path: str | None = None) -> Dataset:
    """The dataset of a name that may have holes."""
    return Dataset(with_placeholders(name), texts, None, path, next(iter(unknowns_in(name)), None))


def without_login(url: str) -> str:
    """Removes `user:password@` or Oracle's `user/password@`, whichever characters the password has."""
    return _LOGIN.sub(r"\1\2", url, count=1) if "@" in url else url


def prefix_of(path: str) -> str:
    """The part of a path that names a dataset, and not a partition, a batch or a choice of files."""
    path = s3_uri(without_login(path) if "://" in path else path)
    for hole in HOLE.finditer(path):
        if unknowns_in(hole[0])[0].varies is Varies.LISTING and hole.start():
            path = path[: hole.start()].rstrip("/")
            break
    scheme, separator, rest = path.partition("://") if "://" in path else ("", "", path)
    bucket, *segments = rest.split("/")
    segments = [segment for segment in segments if segment]
    keyed = bool(segments) and "=" in segments[0]  # in such a bucket, `key=value` folders name the datasets
    kept = [bucket]
    for segment in segments:
        batch = any(unknown.varies for unknown in unknowns_in(segment)) or _WILDCARD.search(segment)
        partition = "=" in segment and (not keyed or has_hole(segment) or _DATE_PART.fullmatch(segment))
        if batch or partition:
            break
        kept.append(segment)
    return scheme + separator + "/".join(kept)


# By the JDBC subprotocol or Glue's connection type: OpenLineage's scheme, the usual port, and sqlglot's dialect.
_VENDORS = {
    "postgresql": ("postgres", 5432, "postgres"),
    "postgres": ("postgres", 5432, "postgres"),
    "redshift": ("redshift", 5439, "redshift"),
    "mysql": ("mysql", 3306, "mysql"),
    "mariadb": ("mysql", 3306, "mysql"),
    "sqlserver": ("mssql", 1433, "tsql"),
    "azuresql": ("mssql", 1433, "tsql"),
    "oracle": ("oracle", 1521, "oracle"),
    "db2": ("db2", 50000, ""),
    "teradata": ("teradata", 1025, "teradata"),
    "snowflake": ("snowflake", None, "snowflake"),
    "bigquery": ("bigquery", None, "bigquery"),
    "mongodb": ("mongodb", 27017, ""),
    "documentdb": ("mongodb", 27017, ""),
    "kafka": ("kafka", 9092, ""),
}


@dataclass(frozen=True, slots=True)
class Server:
    """A database or broker outside the catalog."""

    scheme: str
    authority: str
    database: str = ""
    dialect: str = ""
    texts: tuple[str, ...] = field(default=(), compare=False)

    @classmethod
    def at(cls, url: str | None, vendor: str = "jdbc", database: str = "", label: str = "host") -> Server:
        """Parses a JDBC or other URL, without its credentials and options. `label` stands for an unknown host."""
        address = re.sub(r"(?i)^jdbc:", "", without_login((url or "").strip()).split(",")[0])
        if named := re.match(r"([a-zA-Z][a-zA-Z0-9]*)(?:\+\w+)?:(?!\d)(?:\w+:)?(?:[^@/]*/[^@/]*@|@)?(?://)?", address):
            vendor, address = named[1], address[named.end() :]
        scheme, port, dialect = _VENDORS.get(vendor.lower(), (vendor.lower(), None, ""))
        option = re.search(r"(?i)[;?&/,](?:database(?:name)?|db)=([^;&,]+)", address)
        parts = urlsplit("//" + re.split(r"[;?\[(]", address)[0].rpartition("@")[2])
        host, given_port, service = [*parts.netloc.lower().split(":"), "", ""][:3]
        if scheme == "redshift" and (
            cluster := re.fullmatch(r"([\w-]+)\.\w+\.([\w-]+)\.redshift\.amazonaws\.com", host)
        ):
            host = f"{cluster[1]}.{cluster[2]}"
        host = host.removesuffix(".snowflakecomputing.com")
        known = host and not HOLE.fullmatch(host)
        authority = (f"{host}:{given_port or port}" if port else host) if known else f"{{{label}}}"
        named_database = database or (option[1] if option else parts.path.strip("/") or service)
        texts = tuple(text for text in (url, database) if text and (rests_on(text) or is_from_file(text)))
        return cls(scheme, with_placeholders(authority), with_placeholders(named_database), dialect, texts)

    @classmethod
    def of_aws(cls, service: str, region: str | None) -> Server:
        """Returns the server that stands for Kinesis or DynamoDB in a Region."""
        return cls(service, f"{service}.{with_placeholders(region or '{region}')}.amazonaws.com")

    def dataset(self, table: str, *texts: str) -> Dataset:
        """A table, collection, stream or topic, by its name as the job gives it."""
        name = re.sub(r'["`\[\]]', "", table.strip())
        if self.dialect:  # SQL folds the case of names
            name = name.lower()
        qualified = name.count(".") >= (1 if self.scheme in ("mysql", "oracle", "teradata") else 2)
        within = f"{self.database}." if self.database and not qualified else ""
        return dataset(f"{self.scheme}://{self.authority}/{within}{name}", table, *texts, *self.texts)
