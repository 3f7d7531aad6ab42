"""Imports that take seconds, done once before the parts are forked, so that one which is started again is ready."""

from importlib import import_module

from django.conf import settings

from lineage import tasks


def preload(*, pages: bool) -> None:
    tasks.registered_kinds()
    if pages:
        import_module(settings.ROOT_URLCONF)
    if settings.HEADWATER_NEO4J_URL:
        import_module("lineage.graph.neo4j_store")
