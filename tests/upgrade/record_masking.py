"""Wrote `masking.backup`: `STORED_COMMIT=bd899e0 .venv/bin/pytest tests/upgrade/record_masking.py`."""

import os
import shutil
import tempfile
from pathlib import Path

from tests.connectors.glue.helpers import worded
from tests.upgrade import masking
from tests.upgrade.record import _web_server, code_of


def test_record(headwater, account, tmp_path):
    headwater.settings |= code_of(os.environ["STORED_COMMIT"], tmp_path / "code")
    token = headwater("token", "admin", "--role", "admin").stdout.strip()
    masking.deploy(account)
    headwater(*account.scan_arguments)
    with tempfile.TemporaryDirectory(prefix="bundles") as folder:  # its name is stored
        headwater("import", *masking.write_bundles(Path(folder)))
    with _web_server(headwater) as server:
        server.api("/api/v1/decisions/", token, {"filter": {"status": "pending"}, "verdict": "confirmed"})
        for edge in server.results("/api/v1/relationships/", token):
            if worded(edge).endswith(".pan"):
                source = {"dataset": str(edge["source"]["dataset_id"]), "column": "pan"}
                server.api("/api/v1/tags/", token, {"name": "PCI", **source})
                stop = {"relationship": edge["id"], "revision": edge["revision"], "reason": "Masked."}
                server.api("/api/v1/tag-stops/", token, {"name": "PCI", **stop})
    headwater("backup", backup := tmp_path / "backup")
    shutil.copyfile(backup, masking.BACKUP)
