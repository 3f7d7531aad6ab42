import pytest
from playwright.sync_api import expect

from lineage import store, tasks
from lineage.models import Owner
from review.notifications import delivery
from tests.review import estate
from tests.review.notifications.helpers import change_orders, mail_settings, member, own, post, team, work
from tests.store.helpers import dataset

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.slow, pytest.mark.one_database]


def test_an_admin_sets_up_a_channel_and_an_owners_notification_arrives(browse, webhook, live_server, settings):
    settings.HEADWATER_PUBLIC_URL = live_server.url
    estate.build()
    team("Finance", "Weekly").members.add(member("viewer")[1])
    page = browse("admin", "/notifications/")
    page.get_by_role("link", name="Set up a channel").click()
    page.get_by_role("button", name="Slack…").click()
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("Name").fill("Finance in Slack")
    dialog.get_by_label("holds the address").fill(webhook.url)
    dialog.get_by_role("button", name="Add").click()
    expect(dialog).to_contain_text("and not the webhook's address itself")
    assert "400" in page.problems.pop()
    dialog.get_by_label("holds the address").fill("HEADWATER_NOTIFY_HOOK_URL")
    dialog.get_by_role("button", name="Add").click()

    page.get_by_role("button", name="Send a test").click()
    expect(page.locator("#outcome")).to_contain_text("waiting for a worker")
    tasks.run(delivery.SENDING)
    expect(page.locator("pre")).to_contain_text("The channel works.")
    assert [body["text"] for body in webhook.take()] == ["Headwater: a test"]

    page.get_by_role("link", name="Finance in Slack").click()
    page.get_by_role("button", name="Subscribe…").click()
    dialog.get_by_label("Owner").select_option(label="Finance")
    dialog.get_by_label("A scan fails").uncheck()
    dialog.get_by_role("button", name="Subscribe").click()
    expect(page.locator("#subscriptions tbody")).to_contain_text("drift, tags, stops")

    change_orders("id bigint", "email", "note")
    work()
    [body] = webhook.take()
    news = "raw.orders.amount was dropped from the catalog. This concerns Weekly."
    *texts, link = (block["text"]["text"] for block in body["blocks"])
    assert texts == ["Headwater: 1 change", "For Finance:", news]

    page.get_by_role("button", name="Sign out").click()
    browse("viewer", link[1:].partition("|")[0].removeprefix(live_server.url))
    page.get_by_role("row", name=news).get_by_role("link", name="Open").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("raw.orders")


def test_a_person_gives_an_address_and_chooses_what_they_get(browse, admin, mail_server):
    estate.build()
    post(admin, "channels", name="mail", **mail_settings(mail_server))
    page = browse("viewer", "/notifications/")
    own(Owner.objects.get(name="viewer"), "Weekly")
    page.get_by_role("button", name="Subscribe").click()
    expect(page.get_by_text("There is no email address.")).to_be_visible()
    page.get_by_label("Your email address").fill("viewer@example.com")
    with page.expect_navigation():
        page.get_by_role("button", name="Save the address").click()
    page.get_by_label("Tagged data").uncheck()
    with page.expect_navigation():
        page.get_by_role("button", name="Save", exact=True).click()

    store.add_tag("PII", dataset("mart.sales"), "revenue", "steward")
    change_orders("id bigint", "email", "note")
    work()
    [(recipients, mail)] = mail_server.mails
    assert (recipients, mail["Subject"]) == (["viewer@example.com"], "Headwater: 1 change")
