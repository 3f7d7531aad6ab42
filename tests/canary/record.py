"""`make stored-secrets`: release 0.1.0 writes the databases that the upgrade is tried on."""

import shutil

from django.conf import settings

from tests.assistant.server import ModelServer
from tests.canary import STORED, estate, planted
from tests.fixtures.command import Headwater
from tests.fixtures.everything import unpacked
from tests.upgrade.record import assert_tells_nothing_of_this_machine, code_of

RELEASE = "bd899e0"


def test_record(stores, headwater, account, tmp_path):
    url = stores.new()
    headwater.settings = {"HEADWATER_HOME": str(settings.HEADWATER_HOME), "HEADWATER_DATABASE_URL": url or ""}
    maker, model = Headwater(tmp_path), ModelServer()
    maker.settings = headwater.settings | code_of(RELEASE, tmp_path / "code") | {"HEADWATER_MODEL_URL": model.url}
    token = maker("token", "admin", "--role", "admin").stdout.strip()
    with maker.serving() as server:
        estate.bring_in(maker, server, token, account, model)
        rejected = {"filter": {"job": "spellings", "status": "confirmed"}, "verdict": "rejected"}
        server.api("/api/v1/decisions/", token, rejected | {"comment": planted.COMMENT})
    model.stop()
    maker("backup", backup := tmp_path / f"{stores.engine}.backup")
    assert_tells_nothing_of_this_machine(unpacked(backup), tmp_path)
    shutil.copyfile(backup, STORED / backup.name)
