"""The URNs that DataHub's OpenLineage endpoint makes of an event with its default settings, as its source describes it.

The endpoint joins names as they come. It escapes nothing, and drops a dataset whose address Java cannot parse.
"""

import re

_FILE_SYSTEMS = {"s3", "hdfs", "file"}
_PLATFORMS = {"awsathena": "athena", "sqlserver": "mssql"}
_JAVA_URI = re.compile(r"(?:[^\x00-\x20\x7f\"<>\\^`{|}%\[\]]|%[0-9a-fA-F]{2})*")


def converted(event):
    """Returns the job's URN, and its aspect `dataJobInputOutput`."""
    urns = {(one["namespace"], one["name"]): _dataset(one) for one in (*event["inputs"], *event["outputs"])}

    def urn(dataset):
        return urns[dataset["namespace"], dataset["name"]]

    def field(dataset, name):
        return f"urn:li:schemaField:({urn(dataset)},{name})"

    job, engine = event["job"], event["run"]["facets"]["processing_engine"]["name"]
    flow = f"urn:li:dataFlow:({engine},{job['name'].partition('.')[0]},{job['namespace']})"
    columns = [
        {
            "upstreamType": "FIELD_SET",
            "upstreams": [field(use, use["field"]) for use in entry["inputFields"] if urn(use)],
            "downstreamType": "FIELD_SET",
            "downstreams": [field(output, column)],
        }
        for output in filter(urn, event["outputs"])
        for column, entry in output["facets"].get("columnLineage", {}).get("fields", {}).items()
    ]
    datasets = {f"{side}Datasets": [*filter(None, map(urn, event[f"{side}s"]))] for side in ("input", "output")}
    return {"urn": f"urn:li:dataJob:({flow},{job['name']})", "aspect": datasets | {"fineGrainedLineages": columns}}


def _dataset(dataset):
    platform, name = dataset["namespace"], dataset["name"]
    for link in dataset["facets"].get("symlinks", {}).get("identifiers", ()):
        if link["type"] == "TABLE":
            platform = "glue" if link["namespace"].startswith("arn:aws:glue:") else "hive"
            name = link["name"][6:].replace("/", ".") if link["name"].startswith("table/") else link["name"]
    if "://" in platform:
        if not _JAVA_URI.fullmatch(address := f"{platform}/{name.removeprefix('/')}"):
            return None
        scheme, _, path = address.partition("://")
        platform, name = _PLATFORMS.get(scheme, scheme), path.rstrip("/") if scheme in _FILE_SYSTEMS else name
    return f"urn:li:dataset:(urn:li:dataPlatform:{platform},{name},PROD)"
