"""Posts events to a DataZone domain or to Glue's catalog, and gives the policies of the role that may do so."""

from __future__ import annotations

import re
from typing import NamedTuple

from lineage.analysis.report import Json
from lineage.aws.access import Access, AwsError, Invalid
from lineage.aws.policies import export_policy, own_identity, trust_policy
from lineage.export.aws_events import encoded
from lineage.export.errors import EventRejected, ReceiverDown
from lineage.models import Receiver

EXAMPLES = {
    Receiver.Kind.DATAZONE.value: "arn:aws:datazone:eu-west-1:123456789012:domain/dzd_abc123",
    Receiver.Kind.GLUE.value: "arn:aws:glue:eu-west-1:123456789012:catalog",
}
_RESOURCES = {Receiver.Kind.DATAZONE.value: r"domain/(dzd[-_][\w-]{1,36})", Receiver.Kind.GLUE.value: "catalog()"}


class Address(NamedTuple):
    partition: str
    region: str
    account: str
    domain: str
    """Empty for Glue."""


def address_of(kind: str, arn: str) -> Address | None:
    found = re.fullmatch(
        rf"(?a)arn:(aws[a-z-]*):{kind}:([a-z]{{2,4}}(?:-[a-z]+)+-\d+):(\d{{12}}):{_RESOURCES[kind]}", arn
    )
    return Address(*found.groups()) if found else None


def policies(receiver: Receiver) -> Json:
    address = _address(receiver)
    own = own_identity(address.region) if receiver.role_arn else None
    return {
        "principal": own and own.principal,
        "trust": trust_policy(own.principal if own else None, receiver.external_id) if receiver.role_arn else None,
        "permissions": export_policy(receiver.kind, address.partition),
    }


class Poster:
    """Assumes the role once for many events. botocore retries what AWS throttles."""

    def __init__(self, receiver: Receiver) -> None:
        self._address = _address(receiver)
        self._access = Access(self._address.region, receiver.role_arn, receiver.external_id)
        self._account = ""

    def __call__(self, event: Json) -> None:
        try:
            if domain := self._address.domain:
                self._access.call(
                    "datazone", "post_lineage_event", domain, domainIdentifier=domain, event=encoded(event)
                )
            else:
                self._check_account()
                self._access.call("glue", "post_lineage_event", Event=encoded(event))
        except Invalid as error:
            raise EventRejected(str(error)) from None
        except AwsError as error:
            raise ReceiverDown(str(error)) from None

    def _check_account(self) -> None:
        """Glue's call names no catalog. The event goes to that of the caller's account."""
        self._account = self._account or self._access.identity().account
        if self._account != self._address.account:
            raise ReceiverDown(f"The credentials are of the account {self._account}. Give a role in the catalog's.")


def _address(receiver: Receiver) -> Address:
    address = address_of(receiver.kind, receiver.url)
    assert address, "The API has checked it."
    return address
