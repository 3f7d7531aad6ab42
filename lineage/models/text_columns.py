"""Lists every database column that holds text, for purges. It reads the models, so a new table needs no edit here."""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

from django.apps import apps
from django.db import models

from lineage.analysis.redaction import REDACTED

Edit = Callable[[str], str]

_APPS = ("appliance", "lineage", "review")
_JSON_AS_TEXT = {"lineage.Event.body", "lineage.ReaderState.body", "lineage.ModelReply.content"}
_NAMES = {
    *(f"lineage.Dataset.{name}" for name in ("account", "region", "database", "arn")),
    *(f"lineage.Receiver.{name}" for name in ("url", "role_arn", "external_id", "token_variable", "accounts")),
    *(f"review.Channel.{name}" for name in ("accounts", "topic_arn", "host", "username", "sender")),
    *(f"review.Channel.{secret}_variable" for secret in ("url", "key", "password")),
    *(f"review.Policy.{name}" for name in ("job_prefix", "accounts")),
    *(f"review.User.{name}" for name in ("password", "accounts", "issuer", "subject")),
    *(f"lineage.{table}.accounts" for table in ("Owner", "OwnerRule")),
    *(f"lineage.{table}.name" for table in ("Owner", "OwnerAlias")),
    "lineage.DataZoneReceipt.outside",
    "lineage.DigestKey.key",
    "lineage.File.uri",
    "lineage.Gap.code",
    "review.Message.accounts",
    "review.Subscription.topics",
}
"""These are names and settings, although no constraint, choice or validator shows it."""
_SHOWN_AS = {
    "access": "job's dataset",
    "artefact": "file",
    "claim": "edge",
    "reader state": "event summary",
    "revision": "edge history",
    "latest observation": "run's lineage",
    "run step": "run's step",
}
"""These are the names that users see for tables whose own names they never meet."""
_DIGEST = re.compile(r"[0-9a-f]{16}|[0-9a-f]{32}|[0-9a-f]{64}")


@dataclass(frozen=True)
class TextColumn:
    field: models.Field[Any, Any]

    def __str__(self) -> str:
        table = str(self.model._meta.verbose_name)
        return f"{_SHOWN_AS.get(table, table)}: {self.field.verbose_name}"

    @property
    def model(self) -> type[models.Model]:
        return self.field.model

    @property
    def rows(self) -> models.QuerySet[Any]:
        return models.QuerySet(self.model)

    @property
    def is_name(self) -> bool:
        """Says whether it identifies rows or is a setting. Redacting it would change what the store means."""
        field, meta = self.field, self.model._meta
        unique = {name for constraint in meta.constraints for name in getattr(constraint, "fields", ())}
        if field.unique or field.choices or field.name in unique or str(field) in _NAMES:
            return True
        return "validators" in field.deconstruct()[3] or (self._append_only and isinstance(field, models.CharField))

    @property
    def _append_only(self) -> bool:
        return getattr(self.model, "APPEND_ONLY", False)

    def edited(self, value: Any, edit: Edit) -> Any:
        """Returns the value with each text in it edited. JSON stays valid."""
        if str(self.field) in _JSON_AS_TEXT and isinstance(value, str):
            changed = each_text(document := json.loads(value), edit)
            return value if changed == document else json.dumps(changed, separators=(",", ":"))
        changed = each_text(value, edit, strings_only=self._append_only)
        return changed[: self.field.max_length] if changed != value and isinstance(changed, str) else changed


def column(model: type[models.Model], name: str) -> TextColumn:
    return next(one for one in columns() if one.model is model and one.field.name == name)


@cache
def columns() -> list[TextColumn]:
    return [
        TextColumn(field)
        for model in apps.get_models()
        if model._meta.app_label in _APPS
        for field in model._meta.fields
        if isinstance(field, models.CharField | models.TextField | models.JSONField)
    ]


def free_text() -> list[TextColumn]:
    return [one for one in columns() if not one.is_name]


def each_text(value: Any, edit: Edit, strings_only: bool = False) -> Any:
    """Edits each text in a value. Keys and long numbers count as text too, unless `strings_only`."""
    match value:
        case str():
            changed = edit(value)
            # A few digits of a digest are the same as a text's by chance.
            return value if changed not in (value, REDACTED) and _DIGEST.fullmatch(value) else changed
        case list() | tuple():
            return [each_text(item, edit, strings_only) for item in value]
        case dict():
            return {
                key if strings_only else each_text(key, edit): each_text(item, edit, strings_only)
                for key, item in value.items()
            }
        case int() if value > 99_999 and not strings_only:
            return REDACTED if edit(str(value)) == REDACTED else value
    return value
