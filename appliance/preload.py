"""Imports slow modules before the processes are forked, so that a restarted process is ready at once."""

import gc
from importlib import import_module

from django.conf import settings

from lineage import tasks


def preload(*, pages: bool) -> None:
    tasks.registered_kinds()
    if pages:
        import_module(settings.ROOT_URLCONF)
    if settings.HEADWATER_NEO4J_URL:
        import_module("lineage.graph.neo4j_store")
    gc.freeze()  # collections then pass over these objects, whose memory the processes go on sharing
