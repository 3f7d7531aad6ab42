import os

from django.conf import settings
from django.core.wsgi import get_wsgi_application

from appliance.metrics import counters

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "appliance.settings")
application = get_wsgi_application()
counters.share(settings.HEADWATER_HOME / "metrics")
