"""Defines the base class of models whose rows cannot be updated or deleted."""

from typing import Any, NoReturn

from django.db import models


def _refuse() -> NoReturn:
    raise TypeError("The record is append-only: add a row that corrects it.")


class AppendOnlyQuerySet(models.QuerySet[Any]):
    def update(self, **changes: Any) -> NoReturn:
        _refuse()

    def delete(self) -> NoReturn:
        _refuse()


class AppendOnly(models.Model):
    APPEND_ONLY = True
    """A purge changes only strings in its text and JSON columns, which is all that the database allows."""

    objects = AppendOnlyQuerySet.as_manager()

    class Meta:
        abstract = True

    def save(self, **options: Any) -> None:
        if not self._state.adding:
            _refuse()
        super().save(**options)

    def delete(self, *arguments: Any, **options: Any) -> NoReturn:
        _refuse()
