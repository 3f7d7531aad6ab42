"""Each kind of channel, against a server on loopback."""

import json
import re
import time

import boto3
import pytest
import trustme

from review.models import Channel
from review.notifications import channels
from review.notifications.digest import Digest
from tests.docs.reference import ROOT
from tests.review.notifications.helpers import HOOK, KEY, PASSWORD, mail_settings

LINK = "https://lineage.example.com/notifications/messages/7/"
HOSTILE = "<!channel> <@U1> *b* [x](https://a.example) www.a.example {{DATE(2020-01-01T00:00:00Z)}}\r\nBcc: x\u202e é"


def digest(*lines, recipient="finance"):
    return Digest.of("0a-1b", "Headwater: 2 changes", recipient, lines or ["One.", "Two."], LINK)


def refusal(channel, address=""):
    with pytest.raises(channels.NotSent) as raised:
        channels.send(channel, digest(), address)
    assert "s3cr3t" not in str(raised.value)
    return str(raised.value), isinstance(raised.value, channels.ChannelDown)


def test_the_manual_verifies_a_signature_and_refuses_a_changed_or_old_request(webhook, monkeypatch):
    names = {}
    exec(re.search(r"```python\n(.*?)```", (ROOT / "docs/operator/notifications.md").read_text(), re.S)[1], names)
    channels.send(Channel(**HOOK), digest())
    [(path, headers, body)], is_genuine = webhook.requests, names["is_genuine"]
    assert path == "/hook/s3cr3t?sig=s3cr3t"
    assert json.loads(body) == {
        **{"id": "0a-1b", "subject": "Headwater: 2 changes", "recipient": "finance"},
        **{"changes": ["One.", "Two."], "more": 0, "link": LINK},
    }
    assert is_genuine(KEY, headers, body)
    assert not is_genuine(KEY, headers, body + b" ") and not is_genuine(KEY + "x", headers, body)
    assert not is_genuine(KEY, {}, body)
    for name in ("Headwater-Id", "Headwater-Timestamp"):
        assert not is_genuine(KEY, {**headers, name: str(int(headers["Headwater-Timestamp"]) + 1)}, body)
    monkeypatch.setattr(time, "time", lambda: int(headers["Headwater-Timestamp"]) + 301)
    assert not is_genuine(KEY, headers, body)


def test_a_name_stays_text_in_slack_and_teams(webhook):
    for kind in ("slack", "teams"):
        channels.send(Channel(**HOOK | {"kind": kind}), digest(HOSTILE, recipient=HOSTILE))
    slack, teams = webhook.take()
    *texts, link = (block["text"] for block in slack["blocks"])
    assert slack["text"] == "Headwater: 2 changes" and link["text"] == f"<{LINK}|Open in Headwater>"
    assert {(text["type"], text["emoji"]) for text in texts} == {("plain_text", False)}
    assert texts[-1]["text"].startswith("&lt;!channel&gt; &lt;@U1&gt; *b* [x](https[:]//a.example) www[.]a.example")
    assert not re.search("[<>\r\n\u202e]", "".join(text["text"] for text in texts))
    [attachment] = teams["attachments"]
    card = attachment["content"]
    assert (teams["type"], attachment["contentType"]) == ("message", "application/vnd.microsoft.card.adaptive")
    assert {(block["type"], run["type"]) for block in card["body"] for run in block["inlines"]} == {
        ("RichTextBlock", "TextRun")
    }
    assert not re.search(r"\{\{DATE|https:", json.dumps(card["body"])) and card["actions"][0]["url"] == LINK


@pytest.mark.parametrize("line", ["Short.", "&" * 5000, "\N{ROCKET}" * 5000, "{{DATE" * 999, "x" * 310])
def test_a_digest_fits_the_limits_of_slack_and_teams(webhook, line):
    long = digest(*[line] * 1000, recipient=line)
    assert long.lines and len(long.lines) + long.more == 1000 and f"And {long.more} more" in long.text
    for kind in ("slack", "teams"):
        channels.send(Channel(**HOOK | {"kind": kind}), long)
    slack, teams = webhook.take()
    assert len(slack["blocks"]) <= 50 and max(len(block["text"]["text"]) for block in slack["blocks"]) <= 3000
    assert len(json.dumps(teams, ensure_ascii=False).encode("utf-16")) < 28_000


def test_a_webhook_fails_without_quoting_its_address_or_its_answer(webhook, monkeypatch):
    channel = Channel(**HOOK)
    for webhook.status, is_down in [(307, True), (403, True), (410, True), (429, True), (400, False), (500, False)]:
        text, down = refusal(channel)
        assert f"status {webhook.status}" in text and down == is_down
    assert len(webhook.take()) == 6  # so no redirect was followed
    for name, value, cause in [
        ("URL", webhook.url.replace("http:", "ftp:"), "must hold an https address"),
        ("URL", "s3cr3t", "must hold an https address"),
        ("URL", "", "is not set"),
        ("KEY", "s3cr3t", "at least 32"),
        ("KEY", f"{KEY}\né", "printable ASCII"),
    ]:
        with monkeypatch.context() as patch:
            patch.setenv(f"HEADWATER_NOTIFY_HOOK_{name}", value)
            assert cause in refusal(channel)[0]
    monkeypatch.setattr("review.notifications.channels.webhook._LOOPBACK", ())  # as if it were another machine
    assert "must hold an https address" in refusal(channel)[0]
    assert webhook.requests == []


@pytest.mark.parametrize("tls", ["starttls", "implicit"])
def test_an_email_goes_over_verified_tls_with_names_only_in_its_text(mail_server, authority, tls):
    mail_server.tls, channel = tls, Channel(**mail_settings(mail_server), tls=tls)
    mail_server.replies = {"quit": "421 gone"}
    channels.send(channel, digest(HOSTILE, recipient=HOSTILE), "finance@example.com")
    [(recipients, mail)] = mail_server.mails
    assert recipients == ["finance@example.com"] and mail_server.logins == [["lineage", PASSWORD]]
    assert (mail["Subject"], mail["Message-ID"], mail["Bcc"]) == ("Headwater: 2 changes", "<0a-1b@example.com>", None)
    assert mail.get_content_type() == "text/plain" and mail.get_content().endswith(f"  Bcc: x  é\n\n{LINK}\n")
    for certificate in (trustme.CA().issue_cert("127.0.0.1"), authority.issue_cert("other.example.com")):
        mail_server.present(certificate)
        assert "certificate is not trusted" in refusal(channel, "finance@example.com")[0]
    assert len(mail_server.logins) == len(mail_server.mails) == 1


def test_an_email_fails_without_quoting_the_server(mail_server):
    channel = Channel(**mail_settings(mail_server))
    for part, reply, cause, is_down in [
        ("AUTH", "535 s3cr3t", "user name or password (code 535)", True),
        ("mail FROM", "530 s3cr3t", "sender, or needs a login", True),
        ("rcpt TO", "550 s3cr3t", "recipient (code 550)", False),
        ("data", "554 s3cr3t", "message (code 554)", False),
    ]:
        mail_server.replies = {part: reply}
        text, down = refusal(channel, "finance@example.com")
        assert cause in text and down == is_down
    for address in ("a@example.com, b@example.com", "a@example.com\nBcc: b@example.com", "=?utf-8?q?a=2C?=@b", "é@b"):
        assert "not a plain email address" in refusal(channel, address)[0]
    mail_server.replies, mail_server.logins, mail_server.tls = {}, [], "none"
    assert refusal(channel, "finance@example.com") == ("The mail server does not offer STARTTLS.", True)
    assert mail_server.logins == mail_server.mails == []


@pytest.mark.slow
def test_sns_passes_a_digest_to_its_subscribers(moto_url):
    sns, sqs = (boto3.client(service, "eu-west-1") for service in ("sns", "sqs"))
    topic, queue = sns.create_topic(Name="lineage")["TopicArn"], sqs.create_queue(QueueName="inbox")["QueueUrl"]
    sns.subscribe(TopicArn=topic, Protocol="sqs", Endpoint=topic.replace("sns", "sqs").replace("lineage", "inbox"))
    channels.send(Channel(kind="sns", topic_arn=topic), digest())
    [message] = (json.loads(one["Body"]) for one in sqs.receive_message(QueueUrl=queue)["Messages"])
    assert (message["Subject"], message["Message"]) == ("Headwater: 2 changes", digest().text)
    assert message["MessageAttributes"]["headwater_id"]["Value"] == "0a-1b"
    assert "sns:Publish on" in refusal(Channel(kind="sns", topic_arn=f"{topic}-gone"))[0]
