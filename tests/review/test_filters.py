"""What the filters of every list share."""

import re

import pytest

from lineage.models import Relationship
from tests.store.helpers import edge, record


@pytest.mark.parametrize("tab", ["/gaps/?accepted=true", "/drift/?open=false", "/tags/suggestions/?status=dismissed"])
def test_clearing_the_filters_stays_on_the_tab(client_as, tab):
    client = client_as("viewer")
    assert ">Clear<" not in client.get(tab).text
    assert re.findall(r'href="([^"]*)">Clear<', client.get(f"{tab}&account=111122223333").text) == [tab]


def test_a_link_to_one_edge_has_no_filter_to_clear(client_as):
    record(edge("raw.a", "clean.a"))
    one, client = Relationship.objects.get(), client_as("viewer")
    assert ">Clear<" not in client.get(f"/review/{one.job_id}/?edge={one.pk}").text
    assert ">Clear<" in client.get(f"/review/{one.job_id}/?kind=table").text


def test_codes_are_offered_in_words(client_as):
    client = client_as("viewer")
    assert '"job_removed">job removed<' in client.get("/drift/").text
    assert '"government_id">government id<' in client.get("/tags/suggestions/").text
