"""Sends a digest by one channel. No error quotes a secret, or the answer of a mail server or a webhook."""

from review.models import Channel
from review.notifications.channels import mail, sns, webhook
from review.notifications.channels.errors import ChannelDown, NotSent
from review.notifications.digest import Digest

__all__ = ["ChannelDown", "NotSent", "send"]


def send(channel: Channel, digest: Digest, address: str = "") -> None:
    """Raises `NotSent`. Only email takes an address."""
    match channel.kind:
        case Channel.Kind.EMAIL:
            mail.send(channel, digest, address)
        case Channel.Kind.SNS:
            sns.send(channel, digest)
        case _:
            webhook.send(channel, digest)
