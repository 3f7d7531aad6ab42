from django.test import Client
from prometheus_client.parser import text_string_to_metric_families

from lineage.models import Relationship
from review.models import Token
from tests.review.sample_account import World
from tests.review.users import BANK, person


def scrape(user):
    headers = {"Authorization": f"Bearer {Token.issue(user, 'viewer')[1]}", "Accept": "text/plain;version=0.0.4"}
    return Client().get("/metrics", headers=headers)


def test_the_metrics_count_the_store_and_name_nothing_in_it(db, settings):
    settings.CACHES = {"default": {"BACKEND": "django.core.cache.backends.dummy.DummyCache"}}
    world = World()
    Client().get(f"/jobs/{world.job.pk}/?q={BANK}")
    text = scrape(person("viewer")).content.decode()
    families = [*text_string_to_metric_families(text)]
    samples = {(one.name, *one.labels.values()): one.value for family in families for one in family.samples}
    for status in ("pending", "confirmed"):
        assert samples["headwater_relationships", status] == Relationship.objects.filter(status=status).count() > 0
    assert samples["headwater_sources", "failed"] == samples["headwater_open_gaps",] == 1
    assert samples["headwater_http_requests_total", "GET", "job", "302"] >= 1
    assert BANK not in text and "onerror" not in text
    assert Client().get("/metrics").status_code == 401 and scrape(world.person).status_code == 403
