"""Limits failed password attempts for each user and each IP address. All servers share the counts in the database."""

from collections.abc import Callable
from datetime import timedelta

from django.utils import timezone

from review.models import AuditEvent, LoginAttempt, User

MAX_FAILURES = 10
MAX_FAILURES_OF_ADDRESS = 50
WINDOW_MINUTES = 15


class TooManyAttempts(Exception):
    def __str__(self) -> str:
        return f"Too many wrong passwords have come from your address. Try again in {WINDOW_MINUTES} minutes."


def check_attempt(user: User | None, address: str, is_right: Callable[[], bool]) -> bool:
    """Whether the password is right and the name is not locked. `user` is None for a name that nobody has.

    Call it outside a transaction. An attempt is counted before it is checked, so parallel attempts gain nothing.
    """
    LoginAttempt.objects.filter(at__lte=timezone.now() - timedelta(minutes=WINDOW_MINUTES)).delete()
    attempt = LoginAttempt.objects.create(user=user, address=address)
    from_address = LoginAttempt.objects.filter(address=address).count() if address else 0
    if from_address > MAX_FAILURES_OF_ADDRESS:
        attempt.delete()
        raise TooManyAttempts
    for_name = LoginAttempt.objects.filter(user=user).count() if user else 0
    right = is_right()  # also for a locked name, which would else answer sooner than an unknown one
    if for_name > MAX_FAILURES:
        LoginAttempt.objects.filter(pk=attempt.pk).update(user=None)  # so that the lock ends on time
    elif right:
        attempt.delete()
        return True
    elif user:  # an unknown name is not logged: it may be a password typed into the wrong field
        AuditEvent.record(user, "sign_in.failed", user, address=address)
        if for_name == MAX_FAILURES:
            AuditEvent.record(user, "sign_in.throttled", user, address=address)
    if from_address == MAX_FAILURES_OF_ADDRESS:
        AuditEvent.record(f"address:{address}", "sign_in.throttled", address, address=address)
    return False
