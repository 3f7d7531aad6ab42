"""Finds the secrets that are repeated in comments, reasons, errors, scan logs and the audit log."""

from __future__ import annotations

from collections.abc import Collection
from functools import lru_cache

from lineage.analysis.privacy.value_filter import words
from lineage.analysis.redaction import redact
from lineage.models import Column, Dataset, Job
from lineage.models.text_columns import Edit, free_text
from lineage.purging.changes import Change, editing
from lineage.upgrading.removed import without_words

_SENTENCES = {"comment", "detail", "purpose", "reason", "reasons", "subject", "ScanLogLine.text"}
_FROM_OTHER_SYSTEMS = {"connections", "error", "note", "problems", "refusal"}


def changes(secrets: Collection[str]) -> list[Change]:
    """`secrets` are words in lower case. One that is part of a name is left."""
    left = set(secrets)
    for model in (Job, Dataset, Column):
        for name in model.objects.values_list("name", flat=True).iterator():
            left -= words(name)

    def without_secrets(redacting: Edit) -> Edit:
        return lru_cache(maxsize=10_000)(lambda text: without_words(redacting(text), left.__contains__))

    found = []
    for names, edit in ((_SENTENCES, _redact_sentences), (_FROM_OTHER_SYSTEMS, redact)):
        for one in free_text():
            if names & {one.field.name, f"{one.model.__name__}.{one.field.name}"}:
                found.append(editing(one, without_secrets(edit)).within(one.rows))
    return [change for change in found if change.ids]


def _redact_sentences(text: str) -> str:
    """Redacts the text as a comment in code. As a setting, "token: hashed with SHA-256" would look like a secret."""
    if " " not in text and "://" not in text:  # a name or an id, which may look as random as a key
        return text
    comment = redact("\n".join(f"# {line}" for line in text.split("\n")), code=True)
    return "\n".join(line.removeprefix("# ") for line in comment.split("\n"))
