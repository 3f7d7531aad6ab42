"""Publishes a digest to an SNS topic, with the machine's own AWS credentials."""

from lineage.aws.access import Access, AwsError
from review.models import Channel
from review.notifications.channels.errors import ChannelDown
from review.notifications.digest import Digest


def send(channel: Channel, digest: Digest) -> None:
    texts = {"headwater_id": digest.id, "recipient": digest.recipient}
    try:
        Access(region=channel.topic_arn.split(":")[3]).call(
            "sns",
            "publish",
            channel.topic_arn,
            TopicArn=channel.topic_arn,
            Subject=digest.subject,
            Message=digest.text,
            MessageAttributes={name: {"DataType": "String", "StringValue": text} for name, text in texts.items()},
        )
    except AwsError as error:
        raise ChannelDown(str(error)) from None
