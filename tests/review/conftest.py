import pytest
from django.test import Client

from review.models import Token
from tests.review.cast import PASSWORD, bearer, person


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

    def sign_in(role, path="/", accounts=None, **fields):
        page.goto(f"{live_server.url}/sign-in/?next={path}")
        page.get_by_label("Name").fill(person(role, accounts, **fields).username)
        page.get_by_label("Password").fill(PASSWORD)
        with page.expect_navigation():
            page.keyboard.press("Enter")
        return page

    return sign_in
