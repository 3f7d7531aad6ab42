"""Chromium, under the pages' own content security policy, with the provider on another site."""

import pytest
from playwright.sync_api import expect

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.one_database]


def test_an_admin_signs_on_and_out(provider, page, live_server, settings):
    settings.HEADWATER_PUBLIC_URL = live_server.url
    provider.says(groups=["admins"])
    assert "form-action 'self'" in page.goto(f"{live_server.url}/people/").headers["content-security-policy"]
    page.get_by_role("link", name="Use single sign-on").click()
    page.get_by_role("button", name="Continue").click()
    page.get_by_role("row", name="Single sign-on").get_by_role("link", name="employee").click()
    expect(page.locator(".facts")).to_contain_text(provider.url)
    page.get_by_role("button", name="Save").click()
    page.wait_for_url("**/people/")
    page.get_by_role("button", name="Sign out").click()

    provider.says(groups=[])
    page.get_by_role("link", name="Use single sign-on").click()
    assert "None of your groups" in page.get_by_role("alert").inner_text()
    assert "403" in page.problems.pop()
