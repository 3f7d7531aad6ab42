"""Issues and checks the setup token. Its digest is kept in a file, so the database stays empty until setup."""

import hashlib
import secrets
import time
from pathlib import Path

from django.conf import settings

from review.models import User
from review.roles import Role

HOURS = 24


def is_done() -> bool:
    """An admin who is switched off counts too: setup is never a way back in."""
    return User.objects.filter(role=Role.ADMIN).exists()


def is_open() -> bool:
    return _file().exists() and not is_done()


def issue() -> str:
    """A new token, in place of any earlier one."""
    secret = f"hws_{secrets.token_hex(24)}"
    _file().write_bytes(_digest(secret))
    return secret


def matches(secret: str) -> bool:
    try:
        is_recent = time.time() - _file().stat().st_mtime < HOURS * 3600
        return is_recent and secrets.compare_digest(_file().read_bytes(), _digest(secret))
    except FileNotFoundError:
        return False


def consume() -> bool:
    """Deletes the token. If several callers do so at once, only one gets True."""
    try:
        _file().unlink()
    except FileNotFoundError:
        return False
    return True


def _file() -> Path:
    return Path(settings.HEADWATER_HOME) / "setup_token.sha256"


def _digest(secret: str) -> bytes:
    return hashlib.sha256(secret.encode()).hexdigest().encode()
