"""Reads a channel's secrets from the worker's environment. The database holds only the variables' names."""

import os

from lineage.http import is_valid_token
from review.notifications.channels.errors import ChannelDown


def secret(variable: str) -> str:
    value = os.environ.get(variable, "").strip()
    if not value:
        raise ChannelDown(f"{variable} is not set in the worker's environment.")
    if not is_valid_token(value):
        raise ChannelDown(f"{variable} may hold only printable ASCII characters.")
    return value
