"""Django's settings. Everything that varies comes from the environment: see docs/reference/settings.md."""

import sys
from typing import Any

from appliance import environment, logs, sign_on
from lineage.connectors import CONNECTORS  # noqa: F401
from lineage.cores import cores
from review.web.settings import REST_FRAMEWORK, SPECTACULAR_SETTINGS  # noqa: F401

HEADWATER_HOME = environment.home()
HEADWATER_NEO4J_URL = environment.text("HEADWATER_NEO4J_URL")
HEADWATER_MODEL_URL = environment.text("HEADWATER_MODEL_URL")
HEADWATER_MODEL = environment.text("HEADWATER_MODEL")
HEADWATER_MODEL_KEY = environment.text("HEADWATER_MODEL_KEY")
HEADWATER_MODEL_REQUESTS = environment.number("HEADWATER_MODEL_REQUESTS", 8)
HEADWATER_MODEL_SECONDS = environment.number("HEADWATER_MODEL_SECONDS", 120)
HEADWATER_PUBLIC_URL = environment.text("HEADWATER_PUBLIC_URL").rstrip("/")
HEADWATER_CERTIFICATE = environment.text("HEADWATER_CERTIFICATE")
HEADWATER_IMAGE = environment.text("HEADWATER_IMAGE")
HEADWATER_EVENT_MEGABYTES = environment.number("HEADWATER_EVENT_MEGABYTES", 16)
HEADWATER_EVENT_DAYS = environment.number("HEADWATER_EVENT_DAYS", 30)
HEADWATER_RUN_DAYS = environment.number("HEADWATER_RUN_DAYS", 400)
HEADWATER_SPLINE_URL = environment.text("HEADWATER_SPLINE_URL")
HEADWATER_SPLINE_TOKEN = environment.text("HEADWATER_SPLINE_TOKEN")
# SQLite has one writer at a time, so more than two processes would only wait for each other.
HEADWATER_WORKERS = environment.number(
    "HEADWATER_WORKERS", min(max(cores(), 2), 8) if environment.text("HEADWATER_DATABASE_URL") else 2
)
HEADWATER_WEB_PROCESSES = environment.number("HEADWATER_WEB_PROCESSES", 2)

environment.url("HEADWATER_NEO4J_URL", "bolt", "bolt+s", "bolt+ssc", "neo4j", "neo4j+s", "neo4j+ssc")
environment.url("HEADWATER_MODEL_URL", "http", "https")

# The application

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django_filters",
    "django_q",
    "drf_spectacular",
    "rest_framework",
    "lineage",
    "review",
    "appliance",
]
MIDDLEWARE = [
    "appliance.requests.observe",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "csp.middleware.CSPMiddleware",
    "review.web.middleware.refuse_nul",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "review.web.middleware.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "review.web.middleware.token_sessions",
    "review.setup.pages.lead_to_setup",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]
ROOT_URLCONF = "appliance.urls"
WSGI_APPLICATION = "appliance.wsgi.application"
TEMPLATES: list[dict[str, Any]] = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": ["django.template.context_processors.request", "review.navigation.context"],
            "builtins": [
                "django.contrib.humanize.templatetags.humanize",
                "django.templatetags.static",
                "review.assistant.template_tags",
                "review.audit.template_tags",
                "review.gaps.template_tags",
                "review.owners.template_tags",
                "review.runs.template_tags",
                "review.web.template_tags",
            ],
        },
    }
]
STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True  # served from the installed packages, so there is no collectstatic step
USE_I18N = False
TIME_ZONE = "UTC"

# The store and the queue

DATABASES = {"default": environment.database(HEADWATER_HOME)}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
TASK_MODULES = [  # those that register a kind of task with `lineage.tasks`
    "lineage.assistant.gaps.queue",
    "lineage.connectors.spline.pulls",
    "lineage.export.delivery",
    "lineage.graph.propagation",
    "lineage.hints.queue",
    "lineage.ingest.events.inbox",
    "lineage.ingest.events.retention",
    "lineage.ingest.scans.removal",
    "lineage.ingest.scans.running",
    "lineage.suggested_tags.background",
    "review.inventory.gap_costs",
    "review.notifications.delivery",
    "review.policies.scheduling",
    "review.workbench.deciding",
]
Q_CLUSTER = {
    "name": "headwater",
    "orm": "default",
    "workers": HEADWATER_WORKERS,
    "poll": 0.5,
    # A task's lock is taken when it is fetched and never renewed, so it must outlast the wait and the run.
    "timeout": 1800,
    "retry": 3 * 1800 + 60,
    "queue_limit": 1,
    "ack_failures": True,
    "max_attempts": 1,
    "save_limit": -1,  # only failures: each kind of work keeps its own record
    "catch_up": False,
    "max_rss": 700_000,
    "log_level": "WARNING",
}

# Security

DEBUG = False
SECRET_KEY = environment.text("HEADWATER_SECRET_KEY") or environment.secret_key(HEADWATER_HOME)
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *environment.text("HEADWATER_HOSTS").replace(",", " ").split()]
if _public := environment.url("HEADWATER_PUBLIC_URL", "https", "http"):
    ALLOWED_HOSTS.append(_public.hostname or "")
    CSRF_TRUSTED_ORIGINS = [f"{_public.scheme}://{_public.netloc}"]
    if _public.scheme == "https":  # a proxy in front ends TLS, and always sets the header
        SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
        SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
        SECURE_REDIRECT_EXEMPT = [r"^(healthz|readyz)$"]
        SECURE_HSTS_SECONDS = 365 * 24 * 3600
        SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": ["'self'"],
        "base-uri": ["'none'"],
        "form-action": ["'self'"],
        "frame-ancestors": ["'none'"],
    }
}
WHITENOISE_ALLOW_ALL_ORIGINS = False
CSRF_FAILURE_VIEW = "review.web.errors.csrf_failure"
SESSION_COOKIE_AGE = 12 * 3600

HEADWATER_OIDC = sign_on.provider()
HEADWATER_PASSWORDS = environment.choice("HEADWATER_PASSWORDS", "on", "on", "off") == "on"
AUTH_USER_MODEL = "review.User"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 12}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
    {"NAME": "django.contrib.auth.password_validation.NumericPasswordValidator"},
]
LOGIN_URL = "sign-in"
LOGIN_REDIRECT_URL = "overview"

# The log. Someone who watches a terminal is not shown each request.

LOGGING = logs.configuration(
    environment.choice("HEADWATER_LOG_LEVEL", "warning" if sys.stderr.isatty() else "info", "info", "warning", "error")
)
