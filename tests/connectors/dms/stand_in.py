"""Answers for DMS in moto's place, which has no statistics, no Serverless configurations and no paging."""

import json

HOST = "shop.c1a2b3.eu-west-1.rds.amazonaws.com"
POSTGRES = {"EngineName": "postgres", "ServerName": HOST, "Port": 5432, "DatabaseName": "shop", "Username": "loader"}


def s3(bucket="lake", folder="dms", **settings):
    return {"EngineName": "s3", "S3Settings": {"BucketName": bucket, "BucketFolder": folder, **settings}}


def rule(kind, action, names, **fields):
    """`names` are the schema, the table and the column, as far as they are given: "public.orders"."""
    locator = dict(zip(("schema-name", "table-name", "column-name"), names.split("."), strict=False))
    given = {name.replace("_", "-"): value for name, value in fields.items()}
    return {"rule-type": kind, "rule-action": action, "object-locator": locator, **given}


def select(names, action="include", **fields):
    return rule("selection", action, names, **fields)


def transform(action, names, target=None, **fields):
    level = target or ("schema", "table", "column")[names.count(".")]
    return rule("transformation", action, names, rule_target=level, **fields)


def table_mappings(rules):
    return json.dumps({"rules": [{"rule-id": str(at), "rule-name": str(at), **one} for at, one in enumerate(rules, 1)]})


class Dms:
    """`Dms(gateway, account).task("orders", POSTGRES, s3("lake", "dms"), [select("public.orders")])`"""

    def __init__(self, gateway, account):
        self._arn = f"arn:aws:dms:{account.region}:{account.number}"
        self.endpoints, self.tasks, self.configs, self.statistics = {}, {}, {}, {}
        for operation, key, items in (
            ("DescribeEndpoints", "Endpoints", self.endpoints),
            ("DescribeReplicationTasks", "ReplicationTasks", self.tasks),
            ("DescribeReplicationConfigs", "ReplicationConfigs", self.configs),
        ):
            gateway.stand_in("dms", operation, lambda given, key=key, items=items: _page(key, [*items.values()], given))
        for key, arn in (
            ("TableStatistics", "ReplicationTaskArn"),
            ("ReplicationTableStatistics", "ReplicationConfigArn"),
        ):
            gateway.stand_in("dms", f"Describe{key}", lambda given, key=key, arn=arn: self._counted(key, arn, given))
        gateway.stand_in("dms", "ListTagsForResource", _tags)

    def task(self, name, source, target, rules, tables=(), serverless=False):
        """Creates or replaces it. `tables` are those in its statistics, as "public.orders"."""
        noun = "ReplicationConfig" if serverless else "ReplicationTask"
        arn = f"{self._arn}:{'replication-config' if serverless else 'task'}:{name}"
        task = {f"{noun}Identifier": name, f"{noun}Arn": arn, "TableMappings": table_mappings(rules)}
        task["ReplicationType" if serverless else "MigrationType"] = "full-load-and-cdc"
        for end, endpoint in (("Source", source), ("Target", target)):
            label = f"{name}-{end.lower()}"
            task[f"{end}EndpointArn"] = f"{self._arn}:endpoint:{label}"
            self.endpoints[label] = {"EndpointIdentifier": label, "EndpointArn": task[f"{end}EndpointArn"], **endpoint}
        (self.configs if serverless else self.tasks)[name] = task
        self.statistics[arn] = [dict(zip(("SchemaName", "TableName"), one.split("."), strict=True)) for one in tables]

    def _counted(self, key, arn, given):
        return (
            _page(key, self.statistics[given[arn]], given) if given[arn] in self.statistics else "ResourceNotFoundFault"
        )


def _tags(given):
    return {"TagList": [{"Key": "Team", "Value": f"{given['ResourceArn'].split(':')[-2]} team"}]}


def _page(key, items, given, size=2):
    start = int(given.get("Marker", 0))
    return {key: items[start : start + size], **({"Marker": str(start + size)} if items[start + size :] else {})}
