"""Bundle in, Report out. Imports no Django and no boto3, and opens no socket.

Other code uses `bundle`, `folder`, `report`, `redaction`, `formats` and `sandbox`. The rest is the engine's own.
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
