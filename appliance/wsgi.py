"""Creates the WSGI application."""

import gc
import os

from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.urls import get_resolver

from appliance.metrics import counters

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "appliance.settings")
application = get_wsgi_application()
counters.share(settings.HEADWATER_HOME / "metrics")

# A full collection would go through all that is imported, and hold up every request of its process meanwhile.
get_resolver().url_patterns  # noqa: B018
gc.freeze()
gc.set_threshold(20_000)
