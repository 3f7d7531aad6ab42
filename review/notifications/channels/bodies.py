"""Writes a digest as the JSON of each kind of webhook. Users' text goes only into elements that take no markup."""

import re
from collections.abc import Callable
from html import escape

from lineage.analysis.report import Json
from review.models import Channel
from review.notifications.digest import Digest

LINK_LABEL = "Open in Headwater"


def slack(digest: Digest) -> Json:
    """Block Kit. The link is not a button, since a button needs an app that answers its clicks."""

    def block(type: str, text: str) -> Json:
        return {"type": type, "text": {"type": "plain_text", "text": escape(text, quote=False), "emoji": False}}

    blocks = [block("header", digest.subject), *(block("section", text) for text in digest.paragraphs)]
    if digest.link:
        link = f"<{escape(digest.link, quote=False)}|{LINK_LABEL}>"
        blocks.append({"type": "section", "text": {"type": "mrkdwn", "text": link}})
    return {"text": digest.subject, "blocks": blocks, "unfurl_links": False}


def teams(digest: Digest) -> Json:
    """An Adaptive Card. A TextRun takes no Markdown, as a TextBlock would, but it does expand `{{DATE(...)}}`."""

    def block(text: str, **style: str) -> Json:
        run = {"type": "TextRun", "text": re.sub(r"\{\{(?=DATE|TIME)", "{{ ", text), **style}
        return {"type": "RichTextBlock", "inlines": [run]}

    card = {
        "type": "AdaptiveCard",
        "version": "1.2",
        "body": [block(digest.subject, weight="Bolder"), *map(block, digest.paragraphs)],
        "actions": [{"type": "Action.OpenUrl", "title": LINK_LABEL, "url": digest.link}] if digest.link else [],
    }
    attachment = {"contentType": "application/vnd.microsoft.card.adaptive", "contentUrl": None, "content": card}
    return {"type": "message", "attachments": [attachment]}


def generic(digest: Digest) -> Json:
    return {
        "id": digest.id,
        "subject": digest.subject,
        "recipient": digest.recipient,
        "changes": list(digest.lines),
        "more": digest.more,
        "link": digest.link or None,
    }


BY_KIND: dict[str, Callable[[Digest], Json]] = {
    Channel.Kind.SLACK: slack,
    Channel.Kind.TEAMS: teams,
    Channel.Kind.WEBHOOK: generic,
}
