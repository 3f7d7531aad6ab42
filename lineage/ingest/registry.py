"""Finds the connectors that `lineage.connectors.CONNECTORS` registers, so that no module here has to import one."""

from functools import cache
from typing import TypeVar

from django.conf import settings
from django.utils.module_loading import import_string

T = TypeVar("T")


def connector_classes(base: type[T]) -> dict[str, type[T]]:
    """Returns the registered subclasses of `base` by name, in the registry's order."""
    return {name: found for name, path in settings.CONNECTORS.items() if issubclass(found := _imported(path), base)}


_imported = cache(import_string)
