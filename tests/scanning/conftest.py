from contextlib import nullcontext

import pytest

from lineage import scanning
from lineage.analysis.sandbox import Analyser


@pytest.fixture(scope="session")
def analyser():
    with Analyser() as analyser:
        yield analyser


@pytest.fixture
def source(transactional_db, account, no_backoff, analyser, monkeypatch):
    """Of `account`, with every job chosen. Its scans share one analyser, whose start takes longer than they do."""
    monkeypatch.setattr("lineage.scanning.running.Analyser", lambda: nullcontext(analyser))
    return scanning.add_source(account.region, account.role, external_id=account.external_id, include=["*"])
