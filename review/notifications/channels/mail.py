"""Sends a digest as a plain-text email. Nothing is sent until TLS is up and the server's certificate is verified."""

import re
import smtplib
import socket
import ssl
from contextlib import closing, suppress
from email.message import EmailMessage
from email.utils import formatdate

from lineage.http import Failure
from review.models import Channel
from review.notifications.channels.errors import ChannelDown, NotSent
from review.notifications.channels.variables import secret
from review.notifications.digest import Digest

TIMEOUT_SECONDS = 30
ADDRESS = r"(?!.*=\?)[A-Za-z0-9_'+=%-]+(?:\.[A-Za-z0-9_'+=%-]+)*@[A-Za-z0-9-]+(?:\.[A-Za-z0-9-]+)*"
"""One plain address, in which a header's parser finds no second address and no encoded word."""
_FAILURES = (  # a subclass comes before its base
    (ssl.SSLError, Failure.TLS),
    (socket.gaierror, Failure.DNS),
    (TimeoutError, Failure.TIMEOUT),
    (smtplib.SMTPServerDisconnected, Failure.BROKEN),
)


def send(channel: Channel, digest: Digest, address: str) -> None:
    if not re.fullmatch(ADDRESS, address):
        raise NotSent("The recipient's address is not a plain email address in ASCII.")
    try:
        _deliver(channel, _email(digest, channel.sender, address))
    except smtplib.SMTPRecipientsRefused as error:
        [(code, _)] = error.recipients.values()
        raise NotSent(f"The mail server refused the recipient (code {code}).") from None
    except smtplib.SMTPDataError as error:
        raise NotSent(f"The mail server refused the message (code {error.smtp_code}).") from None
    except smtplib.SMTPAuthenticationError as error:
        raise ChannelDown(f"The mail server refused the user name or password (code {error.smtp_code}).") from None
    except smtplib.SMTPSenderRefused as error:
        raise ChannelDown(f"The mail server refused the sender, or needs a login (code {error.smtp_code}).") from None
    except smtplib.SMTPResponseException as error:
        raise ChannelDown(f"The mail server refused the connection (code {error.smtp_code}).") from None
    except OSError as error:
        failure = next((failure for kind, failure in _FAILURES if isinstance(error, kind)), Failure.CONNECT)
        raise ChannelDown(f"The mail server cannot be reached: {failure}.") from None


def _email(digest: Digest, sender: str, address: str) -> EmailMessage:
    email = EmailMessage()
    email["From"], email["To"], email["Subject"] = f"Headwater <{sender}>", address, digest.subject
    email["Date"], email["Message-ID"] = formatdate(), f"<{digest.id}@{sender.rpartition('@')[2]}>"
    email["Auto-Submitted"] = "auto-generated"  # so that no out-of-office reply comes back
    email.set_content(digest.text, cte="quoted-printable")
    return email


def _deliver(channel: Channel, email: EmailMessage) -> None:
    password = secret(channel.password_variable) if channel.username else ""
    trust = ssl.create_default_context()  # smtplib's own default verifies nothing
    if channel.tls == Channel.Tls.IMPLICIT:
        server: smtplib.SMTP = smtplib.SMTP_SSL(channel.host, channel.port, timeout=TIMEOUT_SECONDS, context=trust)
    else:
        server = smtplib.SMTP(channel.host, channel.port, timeout=TIMEOUT_SECONDS)
    with closing(server):
        server.ehlo_or_helo_if_needed()
        if channel.tls == Channel.Tls.STARTTLS:
            if not server.has_extn("starttls"):
                raise ChannelDown("The mail server does not offer STARTTLS.")
            server.starttls(context=trust)
            server.ehlo_or_helo_if_needed()
        if channel.username:
            if {"PLAIN", "LOGIN", "CRAM-MD5"}.isdisjoint(server.esmtp_features.get("auth", "").split()):
                raise ChannelDown("The mail server offers no login by password.")
            server.login(channel.username, password)
        server.send_message(email)
        with suppress(OSError):  # it has taken the message, which must not be sent again
            server.quit()
