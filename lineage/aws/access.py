"""Makes every call to AWS: it assumes the role, retries, and turns errors into one-line messages."""

from __future__ import annotations

import os
import re
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

import boto3
import botocore.session
from botocore.config import Config
from botocore.credentials import CredentialProvider, CredentialResolver, DeferredRefreshableCredentials
from botocore.exceptions import BotoCoreError, ClientError, ConnectionError, NoCredentialsError
from botocore.loaders import create_loader

from lineage.analysis.report import Json

T = TypeVar("T")
_DENIED = {
    "403", "AccessDenied", "AccessDeniedException", "AccessDeniedFault", "AllAccessDisabled", "GlueEncryptionException",
    "KmsAccessDeniedException", "UnauthorizedException",
}  # fmt: skip
_MISSING = {
    "ClusterNotFound", "EntityNotFoundException", "ExecutionDoesNotExist", "InvalidObjectState", "InvalidRange",
    "NoSuchBucket", "NoSuchKey", "ResourceNotFound", "ResourceNotFoundException", "ResourceNotFoundFault",
    "StateMachineDoesNotExist", "UnsupportedUserEditionException",
}  # fmt: skip
_INVALID = {"ConflictException", "InvalidInputException", "ValidationException"}
_EXPIRED = {"ExpiredToken", "ExpiredTokenException"}
_UNKNOWN_CALLER = {"InvalidAccessKeyId", "InvalidClientTokenId", "SignatureDoesNotMatch", "UnrecognizedClientException"}
_SERVICE_MODELS = create_loader()  # shared, since each session would parse megabytes of JSON again
# A scan can outwait Glue's throttling. STS is called first, so it must fail soon when AWS is out of reach. Not every
# endpoint has GetCatalogs, and no scan should wait long to learn that.
_ATTEMPTS, _USUAL_ATTEMPTS = {"sts": 3, "get_catalogs": 2}, 8
_S3_ACTIONS = {"get_object": "GetObject", "head_object": "GetObject", "list_objects_v2": "ListBucket"}
IAM_PREFIXES = {"emr": "elasticmapreduce", "stepfunctions": "states"}
"""By boto3's name of the service, where the two differ."""
_PAGE_TOKENS = ("NextToken", "nextToken", "Marker")


class AwsError(Exception):
    """A call failed, after any retries. The message is one line that names the cause."""


class Denied(AwsError):
    """The role lacks a permission, or Lake Formation withholds the resource."""


class Missing(AwsError):
    """AWS says that the resource does not exist."""


class Invalid(AwsError):
    """AWS refuses what this one request says."""


class Throttled(AwsError):
    """AWS has refused every try as one too many."""


class Unanswered(AwsError):
    """The endpoint failed with the status 500, and named no error as AWS would."""


class NoAccess(AwsError):
    """There are no valid credentials, so no other call would succeed either."""


@dataclass(frozen=True, slots=True)
class Identity:
    partition: str
    account: str
    principal: str
    """What a trust policy should name to let this caller in."""

    @classmethod
    def of(cls, arn: str) -> Identity:
        _, partition, _, _, account, name = arn.split(":", 5)
        if role := re.match(r"assumed-role/([^/]+)/", name):
            name = f"role/{role[1]}"
        return cls(partition, account, f"arn:{partition}:iam::{account}:{name}")


class Access:
    """Calls AWS in one Region, with the machine's credentials or a role assumed with them. Threads may share it."""

    def __init__(self, region: str, role_arn: str = "", external_id: str = "") -> None:
        self.region, self._role_arn, self._external_id = region, role_arn, external_id
        self._lock = threading.RLock()
        self._session: boto3.Session | None = None
        self._clients: dict[tuple[str, int], Any] = {}

    def identity(self) -> Identity:
        return Identity.of(self.call("sts", "get_caller_identity")["Arn"])

    def call(self, service: str, operation: str, about: str = "", **parameters: Any) -> Json:
        """`about` names the resource in an error's message."""
        name = _S3_ACTIONS[operation] if service == "s3" else operation.title().replace("_Lf_", "LF").replace("_", "")
        action = f"{IAM_PREFIXES.get(service, service)}:{name}"
        try:
            return self._renewing(service, operation, parameters)
        except (BotoCoreError, ClientError) as error:
            raise _translated(error, f"{action} on {about}" if about else action) from error

    def listing(self, service: str, operation: str, key: str, about: str = "", **parameters: Any) -> Iterator[Json]:
        """Yields the items of every page of a listing that pages by a token or a marker."""
        for page, _ in self.pages(service, operation, about, **parameters):
            yield from page.get(key) or ()

    def pages(self, service: str, operation: str, about: str = "", **parameters: Any) -> Iterator[tuple[Json, bool]]:
        """Yields each page of such a listing, and whether it is the last."""
        last = False
        while not last:
            page = self.call(service, operation, about, **parameters)
            token = {name: page[name] for name in _PAGE_TOKENS if page.get(name)}
            yield page, (last := token.items() <= parameters.items())
            parameters |= token

    def _renewing(self, service: str, operation: str, parameters: Json) -> Json:
        """Retries once with new credentials if the old ones have expired early."""
        try:
            return dict(self._method(service, operation)(**parameters))
        except ClientError as error:
            if _code(error) not in _EXPIRED:
                raise
        with self._lock:
            self._session, self._clients = None, {}
        return dict(self._method(service, operation)(**parameters))

    def _method(self, service: str, operation: str) -> Any:
        key = service, _ATTEMPTS.get(operation) or _ATTEMPTS.get(service, _USUAL_ATTEMPTS)
        with self._lock:
            if key not in self._clients:
                self._session = self._session or self._new_session()
                self._clients[key] = _client(self._session, *key)
            return getattr(self._clients[key], operation)

    def _new_session(self) -> boto3.Session:
        ambient = _session(self.region)
        if not self._role_arn:
            return ambient
        sts = _client(ambient, "sts", _ATTEMPTS["sts"])
        return _session(self.region, _AssumedRole(sts, self._role_arn, self._external_id))


class _AssumedRole(CredentialProvider):
    """A role that is assumed from a role lasts an hour at most, so botocore assumes it again when that runs out."""

    METHOD = "assume-role"

    def __init__(self, sts: Any, role_arn: str, external_id: str) -> None:
        self._sts, self._role_arn, self._external_id = sts, role_arn, external_id

    def load(self) -> DeferredRefreshableCredentials:
        return DeferredRefreshableCredentials(self._assume, self.METHOD)

    def _assume(self) -> dict[str, str]:
        proof = {"ExternalId": self._external_id} if self._external_id else {}
        try:
            given = self._sts.assume_role(RoleArn=self._role_arn, RoleSessionName="headwater", **proof)["Credentials"]
        except (BotoCoreError, ClientError) as error:
            cause = _translated(error, f"sts:AssumeRole on {self._role_arn}")
            advice = " Check the ExternalId, and that the role exists and trusts this machine's own role."
            raise NoAccess(f"{cause}{advice if isinstance(cause, Denied) else ''}") from error
        return {
            "access_key": given["AccessKeyId"],
            "secret_key": given["SecretAccessKey"],
            "token": given["SessionToken"],
            "expiry_time": given["Expiration"].isoformat(),
        }


def attempt(call: Callable[[], T]) -> T | AwsError:
    """Returns the error of a call whose failure should cost only itself. Without credentials all calls fail."""
    try:
        return call()
    except NoAccess:
        raise
    except AwsError as error:
        return error


def has_credentials() -> bool:
    """Whether the machine has any AWS credentials. It calls no AWS API, so it is quick where none can be reached."""
    try:
        return boto3.Session().get_credentials() is not None
    except (BotoCoreError, ClientError):
        return False


def _session(region: str, credentials: CredentialProvider | None = None) -> boto3.Session:
    core = botocore.session.Session()
    if credentials:
        core.register_component("credential_provider", CredentialResolver([credentials]))
    session = boto3.Session(botocore_session=core, region_name=region)
    core.register_component("data_loader", _SERVICE_MODELS)
    return session


def _client(session: boto3.Session, service: Any, attempts: int) -> Any:
    chosen = os.environ.get("AWS_MAX_ATTEMPTS", "")
    total = int(chosen) if chosen.isdecimal() else attempts
    config = Config(
        connect_timeout=5,
        read_timeout=30,
        retries={"mode": "standard", "total_max_attempts": total},
        # S3's global host names no Region, so NO_PROXY would not keep job code away from the proxy.
        s3={"us_east_1_regional_endpoint": "regional"},
    )
    try:
        client = session.client(service, config=config)
    except ValueError as error:  # what botocore raises for a malformed AWS_ENDPOINT_URL
        raise NoAccess(f"The AWS settings cannot be used: {error}") from error
    if service != "s3":
        event = f"needs-retry.{client.meta.service_model.service_id.hyphenize()}"
        client.meta.events.register_first(event, _stop_at_bare_error)
    return client


def _stop_at_bare_error(response: tuple[Any, Json] | None, attempts: int, **_: Any) -> bool | None:
    """AWS names each error of its own. An endpoint that fails twice without a name lacks the call, so no wait helps."""
    is_bare = response and response[0].status_code == 500 and response[1].get("Error", {}).get("Code") == "500"
    return False if is_bare and attempts > 1 else None


def _code(error: ClientError) -> str:
    return error.response.get("Error", {}).get("Code", "")


def _translated(error: BotoCoreError | ClientError, call: str) -> AwsError:
    if isinstance(error, NoCredentialsError):
        return NoAccess("There are no AWS credentials: attach a role to this machine, or set AWS_PROFILE.")
    if isinstance(error, ConnectionError):
        endpoint = re.match(r"\w+://[^/]+", str(error.kwargs.get("endpoint_url", "")))
        return AwsError(f"{call} failed: {endpoint[0] if endpoint else 'its endpoint'} cannot be reached.")
    if isinstance(error, BotoCoreError):
        return AwsError(f"{call} failed: {' '.join(str(error).split())}")
    code, message = _code(error), " ".join((error.response.get("Error", {}).get("Message") or "").split())[:300]
    if code in _DENIED:
        if "Lake Formation" in message:
            return Denied(f"{call} was denied by Lake Formation: grant DESCRIBE to the role.")
        if code == "GlueEncryptionException" or "kms:" in message:
            return Denied(f"{call} was denied: it also needs kms:Decrypt on the key.")
        return Denied(f"{call} was denied.")
    if code.isdecimal() and not call.startswith("s3:"):  # only S3 answers with a bare status, as it must to a HEAD
        return (Unanswered if code == "500" else AwsError)(
            f"{call} failed with the HTTP status {code}. The endpoint may not have that call."
        )
    if code in _MISSING or code == "404":
        return Missing(f"{call} found nothing ({code}).")
    if code in _EXPIRED | _UNKNOWN_CALLER:
        return NoAccess(f"The AWS credentials {'have expired' if code in _EXPIRED else 'are not valid'} ({code}).")
    throttled = "Throttl" in code or code == "TooManyRequestsException"
    kind = Throttled if throttled else Invalid if code in _INVALID else AwsError
    return kind(f"{call} failed with {code}: {message}")
