from tests.ingest.history.conftest import api, report, used  # noqa: F401
