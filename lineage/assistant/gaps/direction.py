"""Tells from the words before a dataset's name whether a line plainly reads it, plainly writes it, or may do either."""

import re

_FINISHED_CALL = re.compile(r"\w*\([^()]*\)")
_MARKS = re.compile(
    r"""(?ix)
    (?P<read> (?<![a-z])read(?!y) | create_d\w*_frame | get\w*source | \.table\( | \b(?:from|join|using)\s+[\w.`{$]*$
        | \b(?:source|src|input)\w*\s*=\s*[^,]*$ )
    | (?P<write> write | save | insert | sink | upsert | publish | export | \.to_(?:parquet|csv|json|sql)
        | \b(?:into|create\s+table)\s+[\w.`{$]*$ | \b(?:target|dest|output)\w*\s*=\s*[^,]*$ )"""
)
READ, WRITE = "read", "write"


def direction(before: str) -> str | None:
    """`before` is the line up to the name. Calls that have ended there are about something else."""
    count = 1
    while count:
        before, count = _FINISHED_CALL.subn("", before)
    marks = [mark.lastgroup for mark in _MARKS.finditer(before)]
    return marks[-1] if marks else None
