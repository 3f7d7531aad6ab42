"""Someone limited to one account sees nothing of another, wherever they look."""

import re
from contextlib import nullcontext

import pytest
from django.test import Client

from lineage.assistant.gaps import queue
from lineage.models import Gap, ModelRequest
from lineage.store.visibility import HIDDEN_NAME
from tests.assistant.conftest import server  # noqa: F401
from tests.review.two_accounts import estate
from tests.review.two_accounts.crawl import crawl
from tests.review.two_accounts.estate import MARKER, OURS, SPELLED, THEIRS, api, user


@pytest.fixture
def moment(transactional_db, new_account, no_backoff, analyser, monkeypatch):
    """Builds the estate, and gives a moment before their table left a path that we read."""
    monkeypatch.setattr("lineage.ingest.scans.running.TurnTakingAnalyser", lambda: nullcontext(analyser))
    return estate.build(new_account(OURS), new_account(THEIRS))


def session(name, role, accounts):
    client = Client(raise_request_exception=False)
    client.force_login(user(name, role, accounts))
    return client


def leaks(answers, *markers):
    pattern, found = re.compile(f"(?i).{{0,70}}(?:{'|'.join(markers)}).{{0,40}}"), []
    for request, status, text in answers:
        found += [f"{request}: {status}"] * (status >= 500)
        if any(marker in text.lower() for marker in markers):
            found.append(f"{request}: {pattern.search(text)[0]}")
    return found


@pytest.mark.one_database
@pytest.mark.slow
def test_no_answer_holds_anything_of_the_other_account(moment, server):  # noqa: F811
    """One test, since the estate takes a while to build."""
    server.answer = lambda request: {"sentence": "It is copied.", "flows": [], "sources": [], "verdict": "not_shown"}
    for gap in Gap.objects.filter(job__account=THEIRS):  # the prompts for their own jobs are theirs
        ModelRequest.objects.create(gap=gap, analysis=gap.analysis, state="skipped")
    while queue.work():
        pass
    asked_about_gaps = len(server.requests)

    # An admin can do all that a steward can.
    found = leaks(crawl(api("our_admin", "admin", [OURS]), False, moment), MARKER)
    found += leaks(crawl(session("our_admin", "admin", [OURS]), True, moment), MARKER)
    found += leaks(crawl(api("our_viewer", "viewer", [OURS]), False), MARKER, SPELLED, THEIRS)
    found += leaks((("A prompt", 200, str(request.body)) for request in server.requests), MARKER)
    assert not found, "\n".join(found)
    both = api("our_and_their_steward", "steward", [OURS, THEIRS])
    edges = both.get("/api/v1/relationships/", {"account": OURS}).content.decode()
    assert all(text in edges for text in ("jobs/zq7_drop.py", "zq7_rows.select", "zq7_db.zq7_orders", "zq7_linked"))
    edges = api("our_viewer", "viewer", [OURS]).get("/api/v1/relationships/").content.decode()
    assert all(f'"dataset":"{name}"' in edges for name in ("s3://shared/orders", "shared.linked", HIDDEN_NAME))
    assert 0 < asked_about_gaps < len(server.requests)
