import pytest
import trustme

from tests.review.notifications.helpers import KEY, PASSWORD
from tests.review.notifications.servers import MailServer, Webhook, running


@pytest.fixture
def webhook(monkeypatch):
    with running(Webhook()) as server:
        monkeypatch.setenv("HEADWATER_NOTIFY_HOOK_URL", f"{server.url}/hook/s3cr3t?sig=s3cr3t")
        monkeypatch.setenv("HEADWATER_NOTIFY_HOOK_KEY", KEY)
        yield server


@pytest.fixture
def authority(monkeypatch, tmp_path):
    made = trustme.CA()
    made.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    return made


@pytest.fixture
def mail_server(authority, monkeypatch):
    monkeypatch.setenv("HEADWATER_NOTIFY_MAIL_PASSWORD", PASSWORD)
    with running(MailServer(authority.issue_cert("127.0.0.1"))) as server:
        yield server


@pytest.fixture
def admin(api_as):
    return api_as("admin")
