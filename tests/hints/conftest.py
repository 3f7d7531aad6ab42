import json
from contextlib import nullcontext

import pytest

from lineage.connectors.folder.importer import Importer
from lineage.signals import batch
from tests.analysis.jobs import PREAMBLE, glue_table
from tests.connectors.repository.checkouts import write
from tests.connectors.repository.conftest import in_process  # noqa: F401
from tests.store.helpers import ACCOUNT, REGION


@pytest.fixture(autouse=True)
def shared_analyser(analyser, monkeypatch):
    monkeypatch.setattr("lineage.hints.queue.TurnTakingAnalyser", lambda: nullcontext(analyser))


@pytest.fixture
def steward(api_as):
    return api_as("steward")


@pytest.fixture
def load(db, analyser, tmp_path):
    """Imports a job as a bundle, whose script is then deleted."""

    def load(name, code, arguments=None, account=ACCOUNT, tables=None, files=None):
        definition = {"Name": name, "Command": {"ScriptLocation": f"s3://code/{name}.py"}}
        listed = {"raw.orders": "id bigint, amount double", **(tables or {})}
        given = {
            "job.json": json.dumps({"Job": definition | {"DefaultArguments": arguments or {}}}),
            "catalog.json": json.dumps({"TableList": [glue_table(*table) for table in listed.items()]}),
            f"s3/code/{name}.py": f"{PREAMBLE}import boto3, json\n{code}\n",
        }
        folder = write(tmp_path / account / name, given | (files or {}))
        with batch():
            job, outcome = Importer(analyser, account, REGION).add(folder)
        (folder / f"s3/code/{name}.py").unlink()
        assert not outcome.failure
        return job

    return load
