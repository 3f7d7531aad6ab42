"""The IAM permissions that a scan of Glue needs, and the calls by which the connection test tries them."""

from lineage.analysis.report import Json
from lineage.aws.policies import Permission, TrialContext
from lineage.connectors.glue.jobs import arn

_ABSENT = "headwater-connection-test"  # IAM is asked before the name is looked up, so any name shows a denial
_OWN, _ANY = "arn:${partition}:glue:*:${account}:", "arn:${partition}:glue:*:*:"


def _first(test: TrialContext, action: str, key: str) -> str:
    return str((test.responses[action].get(key) or [{"Name": _ABSENT}])[0]["Name"])


def _job(test: TrialContext) -> str:
    return _first(test, "glue:GetJobs", "Jobs")


def _database(test: TrialContext) -> Json:
    """One of the account's own, since a shared database is not found by its name alone."""
    listed, account = test.responses["glue:GetDatabases"].get("DatabaseList") or (), test.identity.account
    own = (database["Name"] for database in listed if database.get("CatalogId", account) == account)
    return {"DatabaseName": next(own, _ABSENT)}


_CATALOG = (
    Permission(
        {"glue:GetConnections": {"HidePassword": True, "MaxResults": 1}}, (f"{_OWN}catalog", f"{_OWN}connection/*")
    ),
    Permission(
        {
            "glue:GetDatabases": {"ResourceShareType": "ALL"},
            "glue:GetTables": lambda test: _database(test) | {"MaxResults": 1},
            "glue:GetTable": lambda test: _database(test) | {"Name": _first(test, "glue:GetTables", "TableList")},
        },
        # A resource link is checked against its owner's catalog.
        (f"{_ANY}catalog", f"{_ANY}catalog/*", f"{_ANY}database/*", f"{_ANY}table/*"),
    ),
    Permission({"glue:GetTags": None}, (f"{_OWN}catalog", f"{_OWN}database/*")),
    Permission({"glue:GetCatalogs": {"MaxResults": 1}}, (f"{_OWN}catalog", f"{_OWN}catalog/*"), everywhere=False),
)
PERMISSIONS = (
    Permission(
        {
            "glue:GetJobs": {"MaxResults": 200},
            "glue:GetTriggers": {"MaxResults": 1},
            "glue:GetCrawlers": {"MaxResults": 1},
        }
    ),
    Permission(
        {
            "glue:GetJobRuns": lambda test: {"JobName": _job(test), "MaxResults": 1},
            "glue:GetTags": lambda test: {"ResourceArn": arn(test.identity, test.region, "job", _job(test))},
        },
        (f"{_OWN}job/*",),
    ),
    *_CATALOG,
)
CATALOG_PERMISSIONS = (Permission({"glue:GetCrawlers": {"MaxResults": 1}}), *_CATALOG)
