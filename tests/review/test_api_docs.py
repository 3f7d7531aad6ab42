"""The API's reference page, and the wording of its errors."""

import re

import pytest
from django.test import Client

from review.api_docs.schema_view import openapi
from tests.review.users import BANK, person

pytestmark = [pytest.mark.django_db, pytest.mark.one_database]


def test_the_page_has_every_route_and_each_of_its_links_leads_somewhere(client):
    text = client.get("/api/docs/").content.decode()
    ids = set(re.findall(r' id="([^"]+)"', text))
    operations = [one for path in openapi()["paths"].values() for one in path.values()]
    assert {one["operationId"] for one in operations} <= ids
    assert [one["operationId"] for one in operations if "description" not in one] == []
    assert set(re.findall(r'href="#([^"]+)"', text)) <= ids
    assert not re.search(r'(src|href)="(https?:)?//', text)
    assert "<dd>steward, admin</dd>" in text and "One of <code>confirmed</code>" in text
    assert "headwater-openapi.yaml" in client.get("/api/schema/").headers["Content-Disposition"]


def test_an_error_names_an_item_of_a_list_in_words(api_as):
    answer = api_as("admin").post("/api/v1/people/", {"name": "reader", "role": "viewer", "accounts": [BANK, "12"]})
    assert answer.json()["detail"] == "item 2 of accounts: An AWS account id has 12 digits."


def test_a_form_that_has_expired_says_what_to_do():
    browser = Client(enforce_csrf_checks=True)
    browser.force_login(person("steward"))
    answer = browser.post("/api/v1/tags/", {}, "application/json")
    assert answer.status_code == 403 and answer.json()["detail"].endswith("Load the page again.")
