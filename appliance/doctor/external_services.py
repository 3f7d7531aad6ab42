"""Checks the model server, AWS, the identity provider, export receivers and channels, where they are configured."""

from __future__ import annotations

import os
from functools import partial

from django.conf import settings

from appliance.doctor.findings import Finding, Findings, Health, Probe, restart_advice
from lineage.assistant import client
from lineage.aws.access import Access
from lineage.ingest.scans.sources import access_to, verified_identity
from lineage.models import Accounts, Receiver, Source
from review.notifications.health import channels_within
from review.people.sign_on import provider


def model() -> Findings:
    if not client.is_configured():
        yield Finding(
            "model", Health.OFF, "The model is off (HEADWATER_MODEL_URL is not set), so no gap is sent to it."
        )
        return

    def ask() -> tuple[Health, str]:
        served = client.served_model()
        if not served.weights:
            return Health.WARNING, "Its server answers, but lists no model."
        return Health.OK, f"{served.name} is served."

    yield Probe(
        "model", ask, restart_advice("model", "Check that vLLM runs, and that HEADWATER_MODEL_URL ends in /v1.")
    )


def aws(scope: Accounts) -> Findings:
    sources = [*Source.objects.within(scope).order_by("account", "region")]
    own_region = os.environ.get("AWS_DEFAULT_REGION", "") if settings.HEADWATER_IMAGE else ""
    if not (region := own_region or (sources[0].region if sources else "")):
        yield Finding("aws", Health.OFF, "No account is set up.")
        return
    remedy = "Attach a role to this machine, or set AWS_PROFILE. In a private subnet, add a VPC endpoint for STS."
    yield Probe(
        "aws", lambda: (Health.OK, f"This machine's identity is {Access(region).identity().principal}."), remedy
    )
    remedy = "Its page under Accounts has the policies and a full test. STS and Glue must be reachable in its Region."
    for source in sources:
        yield Probe(f"aws {source.account} {source.region}", partial(_try_role, source), remedy)


def sign_on() -> Findings:
    if not settings.HEADWATER_OIDC:
        yield Finding("sign-on", Health.OFF, "No provider is set up (HEADWATER_OIDC_ISSUER).")
        return
    remedy = "Check the HEADWATER_OIDC settings, and that this machine may reach the provider."
    yield Probe("sign-on", lambda: (Health.OK, provider.check() or ""), remedy)


def exports(scope: Accounts) -> Findings:
    """Reports each receiver's last delivery, because receivers have no request that is safe to send as a test."""
    if not (receivers := Receiver.objects.within(scope).order_by("name")):
        yield Finding("export", Health.OFF, "No receiver is set up.")
    for receiver in receivers:
        check = f"export {receiver.name}"
        access = "role" if receiver.kind in Receiver.IN_AWS else "token"
        remedy = f"Check its address and {access} under Export. Nothing is lost meanwhile."
        if receiver.paused:
            yield Finding(check, Health.OFF, "It is paused.")
        elif receiver.error:
            yield Finding(check, Health.FAILED, receiver.error, remedy)
        elif refused := receiver.deliveries.exclude(error="").count():
            yield Finding(check, Health.WARNING, f"Jobs that it has refused: {refused:,}.", "Export lists the causes.")
        elif receiver.delivered_at:
            yield Finding(check, Health.OK, f"It last accepted an event at {receiver.delivered_at:%Y-%m-%d %H:%M} UTC.")
        else:
            yield Finding(check, Health.OK, "Nothing has been sent to it yet.")


def notifications(scope: Accounts) -> Findings:
    """Reports each channel's last attempts, because a test would be a message that people read."""
    if not (channels := channels_within(scope).order_by("name")):
        yield Finding("notifications", Health.OFF, "No channel is set up.")
    for channel in channels:
        check = f"notifications {channel.name}"
        if channel.paused:
            yield Finding(check, Health.OFF, "It is paused.")
        elif channel.problem:
            remedy = "Check the channel under Notifications, and send a test. Nothing is lost meanwhile."
            yield Finding(check, Health.FAILED, f"{channel.problem} Messages waiting: {channel.waiting:,}.", remedy)
        elif channel.sent_at:
            yield Finding(check, Health.OK, f"It last accepted a message at {channel.sent_at:%Y-%m-%d %H:%M} UTC.")
        else:
            yield Finding(check, Health.OK, "Nothing has been sent by it yet.")


def _try_role(source: Source) -> tuple[Health, str]:
    verified_identity(source, access := access_to(source))
    access.call("glue", "get_jobs", MaxResults=1)
    return Health.OK, f"{source.role_arn or 'This machine'} can list its jobs."
