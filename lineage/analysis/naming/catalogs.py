"""Finds the catalog that a catalog id or a Spark catalog's settings mean, and names the tables in it."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from lineage.analysis.bundle import Table
from lineage.analysis.naming.servers import Server
from lineage.analysis.report import Endpoint
from lineage.analysis.unknown import HOLE, has_hole, unknowns_in

S3_TABLES = "s3tablescatalog/"
OWN_ACCOUNT = "__account_id__"
"""Stands for the job's own account in a repository, where its id is not known."""
_FROM_STS = "get_caller_identity"
_DEFAULT_NAMES = ("awsdatacatalog", "glue", "glue_catalog", "hive", "spark_catalog")
_ARN = re.compile(
    r"(?:glue:)?(?:arn:)?aws[\w-]*:(?:glue|s3tables):([^:]*):([^:]*)(?::(catalog|bucket|(?=s3t))/?(.*)|:.*)?"
)
_ID = re.compile(rf"(\d{{12}}|{OWN_ACCOUNT}|{HOLE.pattern})(?::(.*))?")
_S3_TABLE = re.compile(r"s3tables://([^/]+)/([^.]+)\.(.+)")
_FEDERATED_TABLE = re.compile(r"awsathena://athena\.([^.]+)\.amazonaws\.com/([^.]+)\.([^.]+)\.(.+)")
_GLUE_ENDPOINT = re.compile(r"https://(?:glue|s3tables)(?:-fips)?\.([^.]+)\.amazonaws\.com.*")
_ROLE = re.compile(r"arn:aws[\w-]*:iam::(\d{12}):.*")


@dataclass(frozen=True, slots=True)
class GlueCatalog:
    """An account's default catalog, one of the catalogs below it, or a data source of Athena's."""

    path: str = ""
    """Empty for the default catalog. For example `s3tablescatalog/BUCKET`, or the name of a federated catalog."""
    account: str | None = None
    region: str | None = None
    """Account and Region are None unless the job states them."""
    texts: tuple[str, ...] = field(default=(), compare=False)
    unknown_account: str = ""
    """The hole that stands for the account, if that may be any."""

    @classmethod
    def of(cls, given: str | None, asked_in: str = "") -> GlueCatalog:
        """Parses a catalog's id, its ARN, or its name in Athena. The account that STS gives is the job's own.

        `asked_in` is the Region of the client that names it.
        """
        if not (given or asked_in):
            return cls()
        text, account, region = (given or "").strip().lower(), "", ""
        if arn := _ARN.fullmatch(text):
            region, account, path = arn[1], arn[2], (S3_TABLES if arn[3] == "bucket" else "") + (arn[4] or "")
        elif found := _ID.fullmatch(text):
            account, path = found[1], (found[2] or "").replace(":", "/")
        else:
            path = "" if text in _DEFAULT_NAMES else text.removeprefix("awsdatacatalog/")
        catalog = cls(path.strip("/"), account if account.isdecimal() else None, _known(region))
        if any(_FROM_STS not in why.subject for why in unknowns_in(account)):
            catalog = replace(catalog, unknown_account=str(account))
        texts = (given,) if given and catalog != cls() else ()
        return replace(catalog, region=catalog.region or _known(asked_in), texts=texts)

    @classmethod
    def in_redshift(cls, database: str) -> GlueCatalog | None:
        """Redshift shows Glue's default catalog as the database `awsdatacatalog`, and another as `child@parent`."""
        if database.lower() == "awsdatacatalog" or "@" in database:
            return cls.of("/".join(reversed(database.split("@"))))
        return None

    def database(self, name: str) -> str:
        """The key of one of its databases in look-ups. It has the catalog's path in front, as Glue's ARNs do."""
        return f"{self.path}/{name}" if self.path else name


@dataclass(frozen=True, slots=True)
class Warehouse:
    """Iceberg's Hadoop catalog, which has no metastore: each table is the folder `DATABASE/TABLE` under a path."""

    path: str


Place = GlueCatalog | Server | Warehouse
"""Where the tables of a catalog or a schema are."""


def table_name(database: str, table: str, region: str | None) -> str:
    """Names a table of any of Glue's catalogs. `database` is as `GlueCatalog.database` gives it."""
    catalog, _, database = database.rpartition("/")
    if catalog.startswith(S3_TABLES):
        return f"s3tables://{catalog.removeprefix(S3_TABLES)}/{database}.{table}"
    if catalog:
        return f"awsathena://athena.{region or '{region}'}.amazonaws.com/{catalog}.{database}.{table}"
    return f"{database}.{table}"


def split_table_name(name: str) -> tuple[str, str, str | None] | None:
    """The inverse of `table_name`. Returns None for any other URI."""
    if found := _S3_TABLE.fullmatch(name):
        return f"{S3_TABLES}{found[1]}/{found[2]}", found[3], None
    if found := _FEDERATED_TABLE.fullmatch(name):
        return f"{found[2]}/{found[3]}", found[4], found[1]
    database, _, table = name.rpartition(".")
    return None if re.match(r"[a-zA-Z][\w+.-]*:|/", name) else (database, table, None)


def table_end(table: Table, region: str) -> Endpoint:
    """Names a table that is listed in this Region."""
    return Endpoint(table_name(table.database, table.name, table.region or region), None, table.account, table.region)


def spark_catalog(settings: Mapping[str, str], name: str, database: str) -> tuple[Place, str]:
    """Finds where a database of one of Spark's catalogs is, and what it is called there."""
    prefix = f"spark.sql.catalog.{name}."
    if not any(key.startswith(prefix) for key in settings):
        return _session_catalog(settings, database)

    def setting(*keys: str) -> str:
        return next(filter(None, (settings.get(prefix + key) for key in keys)), "")

    kind = (setting("catalog-impl", "type").rpartition(".")[2].lower()).removesuffix("catalog")
    uri, warehouse = setting("uri"), setting("warehouse")
    if (url := setting("url")) and not kind:  # Spark's own JDBC catalog
        return Server.at(url), database
    if kind == "hadoop" and warehouse:
        return Warehouse(warehouse), database
    endpoint = _GLUE_ENDPOINT.fullmatch(uri)
    signed_for = setting("rest.signing-name", "signing-name")
    if uri and not endpoint and signed_for not in ("glue", "s3tables") and kind not in ("glue", "s3tables"):
        return _metastore(uri, warehouse), database
    if kind == "s3tables" or "s3tables." in uri or signed_for == "s3tables":
        catalog = GlueCatalog.of(warehouse)
        catalog = catalog if catalog.path else GlueCatalog(S3_TABLES + (warehouse or "{bucket}"), texts=(warehouse,))
    elif kind in ("", "hive") and not setting("glue.id"):
        return _session_catalog(settings, database)
    else:
        role = _ROLE.fullmatch(setting("client.assume-role.arn"))
        in_warehouse = warehouse if kind == "rest" and "://" not in warehouse else ""
        catalog = GlueCatalog.of(setting("glue.id") or in_warehouse or (role[1] if role else ""))
    region = endpoint[1] if endpoint else setting("client.assume-role.region", "client.region", "glue.region")
    return replace(catalog, region=catalog.region or _known(region)), database


def _session_catalog(settings: Mapping[str, str], database: str) -> tuple[Place, str]:
    """Spark's Hive metastore, which is Glue unless the settings name another client and its server.

    With a separator, a database's name may start with the id of one of Glue's catalogs.
    """

    def setting(key: str) -> str:
        return settings.get(f"spark.hadoop.{key}") or settings.get(key) or ""

    client, uris = setting("hive.metastore.client.factory.class"), setting("hive.metastore.uris")
    if uris and "SessionHiveMetaStoreClientFactory" in client:
        if hole := HOLE.search(uris):  # the cluster is not known, so its metastore may well be Glue
            return GlueCatalog(texts=(uris,), unknown_account=hole[0]), database
        return _metastore(uris, ""), database
    owner, separator, name = database.partition(setting("aws.glue.catalog.separator") or "/")
    if separator and _ID.fullmatch(owner):
        return GlueCatalog.of(owner), name
    return GlueCatalog.of(setting("hive.metastore.glue.catalogid")), database


def _metastore(uri: str, warehouse: str) -> Server:
    """A Hive metastore, or an Iceberg catalog that is not AWS's. One REST server may hold several warehouses."""
    server = Server.at(uri)
    if server.scheme == "thrift":
        return replace(Server.at(uri.replace("thrift://", "hive://")), texts=server.texts)
    catalog = Server("iceberg", server.authority, texts=server.texts)
    return catalog if "://" in warehouse else catalog.using(warehouse)


def _known(text: str) -> str | None:
    return str(text) if text and not has_hole(text) and text != "unknown" else None
