"""Logs one JSON object on each line of standard error, with no code, no user's text and no secret."""

import io
import logging
import os
import sys
from typing import Any


def configuration(level: str) -> dict[str, Any]:
    """For Django's `LOGGING`. Below a warning only requests are logged."""
    least = "ERROR" if level == "error" else "WARNING"
    return {
        "version": 1,
        "disable_existing_loggers": False,
        "formatters": {"line": {"()": "appliance.logs.formatter.Formatter", "for_people": os.isatty(2)}},
        "handlers": {
            "stderr": {"class": "logging.StreamHandler", "formatter": "line", "stream": "ext://sys.__stderr__"}
        },
        "root": {"handlers": ["stderr"], "level": least},
        "loggers": {
            "appliance.requests": {"level": level.upper()},
            "django": {"handlers": [], "level": "ERROR"},
            "django-q": {"handlers": [], "level": least, "propagate": True},
            "botocore": {"level": "ERROR"},  # it warns, with a traceback, of what it then raises
            "urllib3": {"level": "ERROR"},  # its warnings quote the URL, and a webhook's is a secret
        },
    }


def capture_stderr() -> None:
    """Sends standard error through `logging`, since a crashing thread or process prints its traceback directly."""
    logging.captureWarnings(True)
    logging.raiseExceptions = False  # a log that cannot be written would report that to itself, without end
    sys.stderr = _StderrLogger()


class _StderrLogger(io.TextIOBase):
    _text = ""

    def write(self, text: str) -> int:
        self._text = (self._text + text)[-100_000:]
        return len(text)

    def flush(self) -> None:
        text, self._text = self._text.strip(), ""
        if text:
            logging.getLogger("stderr").error(text)

    def fileno(self) -> int:
        return 2
