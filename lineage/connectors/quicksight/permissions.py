"""The IAM permissions that a scan of QuickSight needs, and the calls by which the connection test tries them."""

from collections.abc import Callable

from lineage.analysis.report import Json
from lineage.aws.policies import Permission, TrialContext

_ABSENT = "headwater-connection-test"  # IAM is asked before the id is looked up, so any id shows a denial
_OWN = "arn:${partition}:quicksight:*:${account}:"


def _with(**parameters: object) -> Callable[[TrialContext], Json]:
    return lambda test: {"AwsAccountId": test.identity.account, **parameters}


def _absent_dashboard(test: TrialContext) -> Json:
    place = f"{test.identity.partition}:quicksight:{test.region}:{test.identity.account}"
    return {"ResourceArn": f"arn:{place}:dashboard/{_ABSENT}"}


_LIST = _with(MaxResults=1)
PERMISSIONS = (
    Permission({"quicksight:ListDataSources": _LIST, "quicksight:ListDataSets": _LIST}),
    Permission({"quicksight:DescribeDataSet": _with(DataSetId=_ABSENT)}, (f"{_OWN}dataset/*",)),
    Permission(
        {"quicksight:ListAnalyses": _LIST, "quicksight:DescribeAnalysis": _with(AnalysisId=_ABSENT)},
        (f"{_OWN}analysis/*",),
    ),
    Permission(
        {"quicksight:ListDashboards": _LIST, "quicksight:DescribeDashboard": _with(DashboardId=_ABSENT)},
        (f"{_OWN}dashboard/*",),
    ),
    Permission(
        {"quicksight:ListTagsForResource": _absent_dashboard},
        tuple(f"{_OWN}{kind}/*" for kind in ("analysis", "dashboard", "dataset")),
    ),
    # A data source gives only the id of an RDS instance, and jobs name it by its address.
    Permission({"rds:DescribeDBInstances": {"MaxRecords": 20}}),
)
