"""Posts a digest to Slack, Teams or another webhook, and signs it where the channel has a key."""

import hmac
import json
import time

from lineage import http
from review.models import Channel
from review.notifications.channels import bodies
from review.notifications.channels.errors import ChannelDown, NotSent
from review.notifications.channels.variables import secret
from review.notifications.digest import Digest

TIMEOUT_SECONDS = 30
SHORTEST_KEY = 32
_LOOPBACK = ("localhost", "127.0.0.1", "[::1]")


def send(channel: Channel, digest: Digest) -> None:
    body = json.dumps(bodies.BY_KIND[channel.kind](digest)).encode()
    headers = {"Headwater-Id": digest.id, "Headwater-Timestamp": str(int(time.time()))}
    if channel.key_variable:
        signed = "{Headwater-Id}.{Headwater-Timestamp}.".format_map(headers).encode() + body
        headers["Headwater-Signature"] = f"v1={hmac.new(_key(channel.key_variable), signed, 'sha256').hexdigest()}"
    try:
        status = _client(channel.url_variable).request("POST", body=body, headers=headers).status
    except http.RequestFailed as error:
        raise ChannelDown(f"The webhook cannot be reached: {error}.") from None
    if status in (401, 403):
        raise ChannelDown(f"The webhook refused its address or the signature (status {status}).")
    if status in (404, 405, 410) or 300 <= status < 400:
        raise ChannelDown(f"The webhook accepts no messages at this address (status {status}).")
    if status in (408, *http.BUSY_STATUSES):
        raise ChannelDown(f"The webhook is busy (status {status}).")
    if not 200 <= status < 300:
        raise NotSent(f"The webhook refused the message (status {status}).")


def _client(variable: str) -> http.Client:
    parts = http.parse_url(url := secret(variable))
    if not parts or (parts.scheme != "https" and parts.host not in _LOOPBACK):
        raise ChannelDown(f"{variable} must hold an https address.")
    return http.Client(url, "", TIMEOUT_SECONDS, max_bytes=0, use_proxy=parts.host not in _LOOPBACK)


def _key(variable: str) -> bytes:
    if len(key := secret(variable)) < SHORTEST_KEY:
        raise ChannelDown(f"{variable} must hold a key of at least {SHORTEST_KEY} characters.")
    return key.encode()
