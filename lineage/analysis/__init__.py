"""Analyses one job: it takes a `bundle.Bundle` and returns a `report.Report`. It imports no Django and no boto3.

Few jobs name their data with literals, so the script is evaluated on values that may be partly unknown. It is never
executed, and no socket is opened. `sandbox` is the way in, `engine` runs one analysis, `workspace` collects the job's
reads and writes, and `reporting` turns them into edges and gaps.
"""

VERSION: int
"""Changes whenever a job could get another report than before, so that stored analyses are known to be out of date."""


def __getattr__(name: str) -> int:
    """`VERSION` is derived when it is first asked for, so a process that only analyses does not pay for it."""
    if name != "VERSION":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from lineage.analysis.version import derive

    globals()[name] = version = derive()
    return version
