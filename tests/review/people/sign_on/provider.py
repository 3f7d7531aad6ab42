"""An OpenID Connect provider on loopback: django-oauth-toolkit, which shares no code with Authlib.

It runs in a process of its own, and prints its HTTP and its HTTPS port. What it says of its one user comes from
`says.json` in its folder: `claims` go into the ID token, and what is under a path is laid over that path's answer.
"""

import json
import ssl
import sys
import threading
from pathlib import Path
from socketserver import ThreadingMixIn
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer, make_server

import django
from django.conf import settings
from jwcrypto.jwk import JWK

folder, secret = Path(sys.argv[1]), sys.stdin.readline().strip()


def says(key):
    return json.loads((folder / "says.json").read_text()).get(key, {})


def overlay(get_response):
    def middleware(request):
        response = get_response(request)
        if changes := says(request.path):
            answer = json.loads(response.content) | changes
            response.content = json.dumps({key: value for key, value in answer.items() if value is not None})
        return response

    return middleware


settings.configure(
    SECRET_KEY="the provider's",
    ALLOWED_HOSTS=["127.0.0.1"],
    ROOT_URLCONF=__name__,
    INSTALLED_APPS=["django.contrib.auth", "django.contrib.contenttypes", "oauth2_provider"],
    MIGRATION_MODULES=dict.fromkeys(["auth", "contenttypes", "oauth2_provider"]),
    DATABASES={
        "default": {
            "ENGINE": "django.db.backends.sqlite3",
            "NAME": folder / "provider.sqlite3",
            "OPTIONS": {"init_command": "PRAGMA synchronous=OFF"},
        }
    },
    MIDDLEWARE=[
        f"{__name__}.overlay",
        "django.contrib.sessions.middleware.SessionMiddleware",
        "django.contrib.auth.middleware.AuthenticationMiddleware",
    ],
    SESSION_ENGINE="django.contrib.sessions.backends.signed_cookies",
    LOGIN_URL="/login/",
    OAUTH2_PROVIDER={
        "OIDC_ENABLED": True,
        "OIDC_RSA_PRIVATE_KEY": JWK.generate(kty="RSA", size=2048).export_to_pem(True, None).decode(),
        "OAUTH2_VALIDATOR_CLASS": f"{__name__}.Validator",
        "PKCE_REQUIRED": True,
        "ALLOW_LOCALHOST_LOOPBACK": True,  # at any port
        "SCOPES": dict.fromkeys(["openid", "profile", "email"], ""),
    },
)
django.setup()

from django.contrib.auth import login  # noqa: E402
from django.contrib.auth.models import User  # noqa: E402
from django.core.management import call_command  # noqa: E402
from django.core.wsgi import get_wsgi_application  # noqa: E402
from django.http import HttpResponse, HttpResponseRedirect  # noqa: E402
from django.urls import include, path  # noqa: E402
from oauth2_provider.models import Application  # noqa: E402
from oauth2_provider.oauth2_validators import OAuth2Validator  # noqa: E402


class Validator(OAuth2Validator):
    def get_id_token_dictionary(self, *arguments):
        claims, expiry = super().get_id_token_dictionary(*arguments)
        return claims | says("claims"), expiry


def login_page(request):
    if request.method == "GET":
        return HttpResponse('<link rel="icon" href="data:,"><form method="post"><button>Continue</button></form>')
    login(request, User.objects.get())
    return HttpResponseRedirect(request.GET["next"])


class Quiet(WSGIRequestHandler):
    def log_message(self, *arguments):
        pass


class Server(ThreadingMixIn, WSGIServer):  # Chromium opens connections that it does not use
    daemon_threads = True


urlpatterns = [path("login/", login_page), path("", include("oauth2_provider.urls"))]

call_command("migrate", run_syncdb=True, verbosity=0)
User.objects.create(username="employee")
for client_id, client_type in (("headwater", "confidential"), ("public", "public")):
    Application.objects.create(
        client_id=client_id,
        client_secret=secret,
        hash_client_secret=False,
        client_type=client_type,
        authorization_grant_type="authorization-code",
        algorithm="RS256",
        redirect_uris="http://testserver/sign-in/callback/ http://localhost/sign-in/callback/",
        skip_authorization=True,
    )

plain, secure = (make_server("127.0.0.1", 0, get_wsgi_application(), Server, Quiet) for _ in range(2))
context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
context.load_cert_chain(folder / "server.pem")
secure.socket = context.wrap_socket(secure.socket, server_side=True)
secure.base_environ["HTTPS"] = "on"
for server in (plain, secure):
    threading.Thread(target=server.serve_forever, daemon=True).start()
print(plain.server_port, secure.server_port, flush=True)
sys.stdin.read()  # it ends with the tests, however they end
