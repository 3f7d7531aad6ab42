"""The example estate that `serve --example` loads."""

import pytest

from appliance import example
from lineage.connectors.folder.importer import Importer
from tests.store.helpers import statuses


@pytest.mark.slow
@pytest.mark.django_db
@pytest.mark.one_database
def test_a_restart_keeps_an_edit_that_was_imported(analyser, tmp_path):
    example.load()
    before = statuses()
    [bundle] = (one for one in example.bundles(tmp_path) if one.name == "clean_sessions")
    with (bundle / "s3/shop-glue/jobs/clean_sessions.py").open("a") as script:
        script.write("\nspark.table('raw.orders').write.saveAsTable('mart.copy')\n")
    Importer(analyser, example.ACCOUNT, example.REGION).add(bundle, same=True)
    edited = statuses()
    example.load()
    assert statuses() == edited != before
