import pytest
from django.test import Client

from review.models import Token
from tests.review.cast import PASSWORD, bearer, person


def pytest_configure(config):
    config.addinivalue_line("markers", "one_database: slow, and the same on any database, so not run on PostgreSQL too")


def pytest_collection_modifyitems(config, items):
    if config.getoption("postgresql"):
        items[:] = [item for item in items if not item.get_closest_marker("one_database")]


@pytest.fixture
def api_as(db):
    """A client with a token."""
    return lambda role, accounts=None, **fields: bearer(Token.issue(person(role, accounts, **fields), role)[1])


@pytest.fixture
def client_as(db):
    """A client with a session."""

    def sign_in(role, accounts=None, **fields):
        client = Client()
        client.force_login(person(role, accounts, **fields))
        return client

    return sign_in


@pytest.fixture
def browse(page, live_server):
    """Chromium, signed in, on the page at `path`."""
    from playwright.sync_api import expect

    expect.set_options(timeout=30_000)  # these wait for an outcome, and a busy machine must not fail them

    def sign_in(role, path="/", accounts=None, **fields):
        page.goto(f"{live_server.url}/sign-in/?next={path}")
        page.get_by_label("Name").fill(person(role, accounts, **fields).username)
        page.get_by_label("Password").fill(PASSWORD)
        with page.expect_navigation():
            page.keyboard.press("Enter")
        return page

    return sign_in
