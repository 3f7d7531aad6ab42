"""What holds for every route, checked from the tables in routes/."""

import copy
import importlib
import json
import pkgutil

import pytest
from django.db import connection, transaction
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.urls import URLResolver, get_resolver, reverse
from drf_spectacular.drainage import GENERATOR_STATS
from drf_spectacular.validation import validate_schema

from review.api_docs.schema_view import openapi
from tests.review import routes
from tests.review.routes import ANYONE
from tests.review.sample_account import CODE, MARKUP, World
from tests.review.users import SHOP, person

pytestmark = pytest.mark.django_db

ROUTES = [
    route
    for module in pkgutil.iter_modules(routes.__path__)
    for route in importlib.import_module(f"{routes.__name__}.{module.name}").ROUTES
]


@pytest.fixture
def world(moto_url):
    return World()


def client_for(role, accounts=None):
    client = Client(raise_request_exception=False)
    if role != "anonymous":
        client.force_login(person(role, accounts))
    return client


def send(client, method, url, data=None):
    """The status and the text of the answer. Whatever the request changed is taken back."""
    cookies = copy.deepcopy(client.cookies)
    with transaction.atomic():
        if method == "GET":
            response = client.get(url, data)
        else:
            response = client.generic(
                method, url, data if isinstance(data, bytes) else json.dumps(data), "application/json"
            )
        text = b"".join(response.streaming_content) if response.streaming else response.content
        transaction.set_rollback(True)
    client.cookies = cookies
    return response.status_code, text.decode()


def requests_of(world, methods=None):
    for route in ROUTES:
        url = reverse(route.name, args=route.args(world))
        for method in methods or route.allowed:
            yield route, method, url, route.query(world) if method == "GET" else route.body(world)


def pages_of(world):
    return [request for request in requests_of(world) if request[1] == "GET"]


def names_in(patterns):
    for pattern in patterns:
        yield from (
            names_in(pattern.url_patterns) if isinstance(pattern, URLResolver) else [pattern.name or str(pattern)]
        )


def test_every_route_has_an_entry():
    listed = [route.name for route in ROUTES]
    assert set(listed) == set(names_in(get_resolver().url_patterns)), "See tests/review/routes/."


@pytest.mark.one_database
def test_the_schema_is_valid_and_has_no_warnings(capsys):
    GENERATOR_STATS.reset()
    openapi.cache_clear()
    validate_schema(openapi())
    assert not GENERATOR_STATS, capsys.readouterr().err


@pytest.mark.one_database
@pytest.mark.slow
def test_each_role_may_do_what_its_entry_says_and_no_more(world):
    wrong = []
    for role in sorted(ANYONE):
        client = client_for(role)
        for route, method, url, data in requests_of(world, ["GET", "POST", "PUT", "PATCH", "DELETE"]):
            if method not in route.allowed and (role != "admin" or ANYONE in route.allowed.values()):
                continue
            status, _ = send(client, method, url, data)
            if method not in route.allowed:
                right = status == 405
            elif role not in route.allowed[method]:
                right = status in ((302, 401) if role == "anonymous" else (403,))
            elif route.personal and role != "admin":
                right = status == 404
            elif method == "GET":
                right = status == 200
            else:
                right = status < 500 and status not in (401, 403, 405)
            if not right:
                wrong.append(f"{role} {method} {url}: {status}")
    assert wrong == []


def test_nothing_of_another_account_is_shown_or_changed(world):
    outsider = client_for("admin", [SHOP])
    for route, method, url, data in requests_of(world):
        status, text = send(outsider, method, url, data)
        assert "onerror" not in text, f"{method} {url}"
        assert status == 404 or not route.args(world), f"{method} {url}"


@pytest.mark.one_database
def test_markup_stays_text_and_viewers_see_no_code(world):
    admin, viewer = client_for("admin"), client_for("viewer")
    for _, method, url, data in pages_of(world):
        assert url.startswith("/api/") or MARKUP[:12] not in send(admin, method, url, data)[1], url
        assert CODE not in send(viewer, method, url, data)[1], url


@pytest.mark.one_database
@pytest.mark.slow
def test_queries_do_not_rise_with_the_length_of_a_list(world):
    def queries(world):
        counted = {}
        for route, method, url, data in pages_of(world):
            with CaptureQueriesContext(connection) as captured:
                send(client, method, url, data)
            counted[route.name] = None if route.grows else len(captured)
        return counted

    client = client_for("admin")
    few = queries(world)
    pages_of(World(1))  # which gives it the same stops, so that a tag goes equally far in each
    assert queries(World(2, width=12)) == few


TEXTS = ["9" * 30, "nan", "²", "0001-01-01T00:00+14:00", "%_\\,"]
VALUES = ["a\0b", "9" * 3000, 10**30, None, [{"\0": 10**30}]]
BODIES = [b"[]", b"null", b'{"a": "\\ud800"}']


def spoiled(value):
    """The value with each of its parts in turn replaced by each bad one."""
    yield from VALUES
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from ({**value, key: bad} for bad in spoiled(inner))
    elif isinstance(value, list) and value:
        yield from ([bad] for bad in spoiled(value[0]))


def described(url, method):
    """The names of the route's query parameters, or of its body's fields, in the OpenAPI schema."""
    path = "/".join("{id}" if part.isdecimal() else part for part in url.split("/"))
    operation = openapi()["paths"].get(path, {}).get(method.lower(), {})
    if method == "GET":
        return [parameter["name"] for parameter in operation.get("parameters", ()) if parameter["in"] == "query"]
    shape = operation.get("requestBody", {}).get("content", {}).get("application/json", {}).get("schema", {})
    return list(
        openapi()["components"]["schemas"].get(shape.get("$ref", "").rpartition("/")[2], {}).get("properties", ())
    )


@pytest.mark.slow
def test_bad_input_is_never_a_server_error(world):
    admin, failed = client_for("admin"), []
    for _, method, url, data in requests_of(world):
        names = {*data, *described(url, method)} - {"limit", "after"}
        if method != "GET":
            spoils = [{**data, name: bad} for name in names for bad in spoiled(data.get(name))]
            attempts = [*BODIES, *spoils] if names and method != "DELETE" else []
        elif url.startswith("/api/"):
            attempts = [{**data, name: bad} for name in names for bad in TEXTS]
        else:
            attempts = [{**data, **dict.fromkeys({*names, "page", "edge", "source"}, bad)} for bad in TEXTS[0:3:2]]
        for attempt in attempts:
            status, text = send(admin, method, url, attempt)
            unexplained = status >= 400 and url.startswith("/api/") and not json.loads(text).get("detail")
            if status >= 500 or unexplained:
                failed.append(f"{method} {url} {attempt!r:.150}: {status}")
    assert failed == []
