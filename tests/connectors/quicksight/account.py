"""Stands in for an account's QuickSight, most of which moto lacks. `dashboard_on` is the short way to use it."""

from datetime import UTC, datetime, timedelta
from itertools import count

PAGE = 2


def columns(names):
    return [{"Name": name, "Type": "STRING"} for name in names.split()]


def field(name, data_set="main"):
    return {"DataSetIdentifier": data_set, "ColumnName": name}


def table_visual(*fields):
    values = [{"FieldId": f"f{at}", "Column": one} for at, one in enumerate(fields)]
    wells = {"TableUnaggregatedFieldWells": {"Values": values}}
    return {"TableVisual": {"VisualId": "table", "ChartConfiguration": {"FieldWells": wells}}}


def definition(data_set, shown, calculated=None, **parts):
    """Shows some fields of one data set in a table. `calculated` are expressions by name."""
    fields = [{"DataSetIdentifier": "main", "Name": name, "Expression": it} for name, it in (calculated or {}).items()]
    return {
        "DataSetIdentifierDeclarations": [{"Identifier": "main", "DataSetArn": data_set}],
        "Sheets": [{"SheetId": "sheet", "Visuals": [table_visual(*map(field, shown.split()))]}],
        "CalculatedFields": fields,
        **parts,
    }


def relational(source, table, names):
    schema, name = table.split(".")
    return {
        "RelationalTable": {"DataSourceArn": source, "Schema": schema, "Name": name, "InputColumns": columns(names)}
    }


def custom_sql(source, sql, names):
    return {"CustomSql": {"DataSourceArn": source, "Name": "query", "SqlQuery": sql, "Columns": columns(names)}}


class QuickSight:
    """Each method that adds a resource also replaces it, and returns its ARN."""

    def __init__(self, gateway, account):
        self._prefix, self._changes = f"arn:aws:quicksight:{account.region}:{account.number}", count()
        self.resources = {"datasource": {}, "dataset": {}, "analysis": {}, "dashboard": {}}
        self.errors = {}
        """The code with which describing an id fails."""
        self.tags = {}
        """By ARN."""
        answers = {
            "ListTagsForResource": self._tags,
            "ListDataSources": self._list("datasource", "DataSources", "DataSourceId", "Type", "DataSourceParameters"),
            "ListDataSets": self._list("dataset", "DataSetSummaries"),
            "ListAnalyses": self._list("analysis", "AnalysisSummaryList", "Status"),
            "ListDashboards": self._list("dashboard", "DashboardSummaryList", "PublishedVersionNumber"),
            "DescribeDataSet": lambda asked: self._describe("dataset", asked["DataSetId"], "DataSet"),
            "DescribeAnalysisDefinition": lambda asked: self._describe("analysis", asked["AnalysisId"]),
            "DescribeDashboardDefinition": lambda asked: self._describe("dashboard", asked["DashboardId"]),
            "DescribeAnalysis": lambda asked: self._outline("analysis", asked["AnalysisId"]),
            "DescribeDashboard": lambda asked: self._outline("dashboard", asked["DashboardId"]),
        }
        for operation, answer in answers.items():
            gateway.stand_in("quicksight", operation, answer)

    def _tags(self, asked):
        return {"Tags": tags} if (tags := self.tags.get(asked["ResourceArn"])) else {}

    def dashboard_on(self, table, names, *, shown=None, name="Revenue", id="revenue", redshift=None):
        """Adds a dashboard that shows columns of `schema.table`, by way of a data source and a data set.

        The table is Athena's, unless `redshift` is a cluster's id and its database.
        """
        if redshift:
            parameters = {"ClusterId": redshift[0], "Database": redshift[1]}
            source = self.data_source(redshift[0], "REDSHIFT", RedshiftParameters=parameters)
        else:
            source = self.data_source("athena", "ATHENA", AthenaParameters={"WorkGroup": "primary"})
        data_set = self.data_set(f"{id}-data", relational(source, table, names), Name=table)
        return self.dashboard(id, name, definition(data_set, shown or names))

    def data_source(self, id, type, **parameters):
        return self._add("datasource", id, DataSourceId=id, Type=type, DataSourceParameters=parameters)

    def data_set(self, id, table, *transforms, **fields):
        logical = {"Alias": "main", "Source": {"PhysicalTableId": "main"}}
        logical |= {"DataTransforms": [*transforms]} if transforms else {}
        return self._add(
            "dataset", id, **{"PhysicalTableMap": {"main": table}, "LogicalTableMap": {"main": logical}} | fields
        )

    def dashboard(self, id, name, definition):
        return self._add("dashboard", id, Name=name, PublishedVersionNumber=1, Definition=definition)

    def analysis(self, id, name, definition, status="CREATION_SUCCESSFUL"):
        return self._add("analysis", id, Name=name, Status=status, Definition=definition)

    def _add(self, kind, id, **fields):
        changed = datetime(2026, 1, 1, tzinfo=UTC) + timedelta(seconds=next(self._changes))
        self.resources[kind][id] = {
            "Arn": f"{self._prefix}:{kind}/{id}",
            "Name": id,
            "LastUpdatedTime": changed,
        } | fields
        return self.resources[kind][id]["Arn"]

    def _list(self, kind, key, *fields):
        def answer(asked):
            start, every = int(asked.get("NextToken", 0)), [*self.resources[kind].values()]
            page = [{it: one[it] for it in ("Arn", "Name", "LastUpdatedTime", *fields)} for one in every[start:][:PAGE]]
            return {key: page} | ({"NextToken": str(start + PAGE)} if every[start + PAGE :] else {})

        return answer

    def _describe(self, kind, id, key=None):
        if id in self.errors or id not in self.resources[kind]:
            return self.errors.get(id, "ResourceNotFoundException")
        found = self.resources[kind][id]
        return {key: found} if key else {"Definition": found["Definition"]}

    def _outline(self, kind, id):
        if id not in self.resources[kind]:
            return "ResourceNotFoundException"
        declared = self.resources[kind][id]["Definition"]["DataSetIdentifierDeclarations"]
        used = {"DataSetArns": [one["DataSetArn"] for one in declared]}
        return {"Dashboard": {"Version": used}} if kind == "dashboard" else {"Analysis": used}
