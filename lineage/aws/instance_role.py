"""Checks that the machine has AWS credentials, and gives the policies that its own role needs."""

import boto3
from botocore.exceptions import BotoCoreError, ClientError

from lineage.analysis.report import Json


def has_credentials() -> bool:
    """Whether there are any. It calls no AWS API, so it is quick where none can be reached."""
    try:
        return boto3.Session().get_credentials() is not None
    except (BotoCoreError, ClientError):
        return False


def instance_policies() -> dict[str, Json]:
    """The least that the role needs: to be an instance's, and to assume the scanned accounts' roles."""
    trust = {"Principal": {"Service": "ec2.amazonaws.com"}}
    permissions = {"Resource": "arn:aws:iam::*:role/headwater*"}
    return {
        name: {"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": "sts:AssumeRole", **part}]}
        for name, part in (("trust", trust), ("permissions", permissions))
    }
