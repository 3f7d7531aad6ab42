"""Answers for Firehose in moto's place, which does not page and knows few destinations."""

ROLE = {"RoleARN": "arn:aws:iam::111122223333:role/firehose"}
TAGS = [{"Key": "team", "Value": "Web"}, {"Key": "bare"}]


def files(bucket, prefix=""):
    usual = {"BufferingHints": {}, "CompressionFormat": "GZIP", "EncryptionConfiguration": {}}
    return {"BucketARN": f"arn:aws:s3:::{bucket}", "Prefix": prefix, **ROLE, **usual}


class Firehose:
    def __init__(self, gateway, account):
        self._arn, self.streams = f"arn:aws:firehose:{account.region}:{account.number}:deliverystream", {}
        gateway.stand_in("firehose", "ListDeliveryStreams", self._list)
        gateway.stand_in("firehose", "DescribeDeliveryStream", self._describe)
        gateway.stand_in("firehose", "ListTagsForDeliveryStream", lambda _: {"Tags": TAGS, "HasMoreTags": False})

    def stream(self, name, kind, destination, **fields):
        self.streams[name] = {
            "DeliveryStreamName": name,
            "DeliveryStreamARN": f"{self._arn}/{name}",
            "DeliveryStreamStatus": "ACTIVE",
            "DeliveryStreamType": "DirectPut",
            "VersionId": "1",
            "Destinations": [{"DestinationId": "destinationId-1", f"{kind}DestinationDescription": destination}],
            "HasMoreDestinations": False,
            **fields,
        }

    def _list(self, given):
        names = [name for name in sorted(self.streams) if name > given.get("ExclusiveStartDeliveryStreamName", "")]
        return {"DeliveryStreamNames": names[:2], "HasMoreDeliveryStreams": len(names) > 2}

    def _describe(self, given):
        stream = self.streams.get(given["DeliveryStreamName"])
        return {"DeliveryStreamDescription": stream} if stream else "ResourceNotFoundException"
