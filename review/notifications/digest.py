"""Defines the text of one message, within limits that every channel accepts."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

MOST_LINES = 25  # Slack takes 50 blocks
MOST_BYTES = 8000  # of the lines, as JSON: Teams takes 28 KB, which leaves room for two bytes a character
LONGEST_LINE = 590  # a block of Slack's takes 3,000 characters, and escaping makes up to five of one
LONGEST_NAME = 100
_WEB_ADDRESS = re.compile(r"(?i)(?<=http):|(?<=https):|(?<=ftp):|(?<=mailto):|(?<=www)\.")


@dataclass(frozen=True, slots=True)
class Digest:
    id: str
    """It is the same at each attempt, so that a receiver can drop a repeat."""
    subject: str
    """It holds no user's text, since it goes into headers."""
    recipient: str
    lines: Sequence[str]
    more: int = 0
    """The number of lines that were left out."""
    link: str = ""

    @classmethod
    def of(cls, id: str, subject: str, recipient: str, lines: Sequence[str], link: str) -> Self:
        """Keeps as many of the first lines as fit."""
        kept, room = [], MOST_BYTES
        for line in (plain(line, LONGEST_LINE) for line in lines[:MOST_LINES]):
            if (room := room - len(json.dumps(line))) < 0:
                break
            kept.append(line)
        return cls(id, subject, plain(recipient), kept, len(lines) - len(kept), link)

    @property
    def paragraphs(self) -> list[str]:
        rest = [f"And {self.more:,} more, which Headwater lists under Notifications."] if self.more else []
        return [f"For {self.recipient}:", *self.lines, *rest]

    @property
    def text(self) -> str:
        return "\n\n".join(filter(None, [*self.paragraphs, self.link])) + "\n"


def plain(text: object, longest: int = LONGEST_NAME) -> str:
    """Returns the text on one line, without invisible characters, and with nothing that a reader would make a link.

    A long text loses its middle, since paths differ at their ends.
    """
    line = "".join(character if character.isprintable() else " " for character in str(text))
    line = _WEB_ADDRESS.sub(r"[\g<0>]", line)
    half = (longest - 1) // 2
    return line if len(line) <= longest else f"{line[:half]}…{line[-half:]}"
