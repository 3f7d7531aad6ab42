"""schemathesis on every operation of the OpenAPI schema: no server error, and each answer is as the schema says.

Random ids would get no further than a 404. So each case is sent to objects that exist, first as it was generated, and
then grafted on to the valid request in tests/review/routes/. Whatever a request changes is taken back.
"""

import logging
import os
import socket
from collections import Counter
from random import Random
from urllib.parse import urlsplit

import pytest
import schemathesis
from django.core import signals
from django.db import close_old_connections, connection, transaction
from django.urls import resolve
from schemathesis.specs.openapi.checks import response_schema_conformance

from appliance.wsgi import application
from review.api_docs.schema_view import openapi
from review.models import Token
from tests.fuzz import mutations
from tests.review.sample_account import World
from tests.review.test_routes import requests_of
from tests.review.users import BANK, person

ROUNDS = int(os.environ.get("ROUNDS") or 5)
CONFIG = {
    "seed": int(os.environ.get("SEED") or 0),
    "suppress-health-check": ["all"],
    "generation": {"max-examples": ROUNDS, "database": "none", "no-shrink": True, "with-security-parameters": False},
    "phases": {"coverage": {"enabled": ROUNDS >= 50, "unexpected-methods": []}},  # thousands of boundary values
}
schema = schemathesis.openapi.from_dict(openapi(), config=schemathesis.Config.from_dict(CONFIG))
schema.app, schema.config.base_url = application, "http://localhost"
pytestmark = pytest.mark.django_db


@pytest.fixture(autouse=True)
def only_moto(moto_url, monkeypatch):
    """No address that is made up for a request is ever looked up or contacted."""
    moto, look_up = urlsplit(moto_url), socket.getaddrinfo

    def guarded(host, port, *arguments, **options):
        if (host, port) != (moto.hostname, moto.port):
            raise socket.gaierror(socket.EAI_NONAME, "Only moto may be reached.")
        return look_up(host, port, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", guarded)


class Sender:
    def __init__(self):
        self.world, self.chance, self.failures = World(), Random(CONFIG["seed"]), []
        self.tokens = [Token.issue(person("admin", accounts), "admin")[1] for accounts in (None, None, [BANK])]
        self.valid, self.answers = {}, Counter()
        for _, method, url, data in requests_of(self.world):
            path = url
            for name, value in (arguments := resolve(url).kwargs).items():
                path = path.replace(f"/{value}", "/{id}" if name == "pk" else f"/{{{name}}}", 1)
            self.valid[method, path] = {"id" if name == "pk" else name: one for name, one in arguments.items()}, data

    def send(self, case):
        ids, valid = self.valid[case.operation.method.upper(), case.operation.path]
        if case.path_parameters and self.chance.random() < 0.1:
            return self._send(case)
        case.path_parameters = ids
        self._send(case)
        part = "query" if case.method == "GET" else "body"
        if isinstance(made := getattr(case, part), dict) and isinstance(valid, dict) and (made or valid):
            some = self.chance.sample(sorted(made), min(len(made), self.chance.choice([0, 1, 1, 2, 4])))
            grafted = valid | {name: self._real(made[name]) for name in some}
            changed = grafted if some or part == "query" else mutations.document(grafted, self.chance)
            # schemathesis itself fails on a body that is only a text with a lone surrogate.
            setattr(case, part, [changed] if isinstance(changed, str) else changed)
            self._send(case)

    def _real(self, value):
        """Now and then, the id or name of something that exists."""
        world = self.world
        real = {
            int: [world.job.pk, world.edge.pk, world.dataset.pk],
            str: [world.job.name, world.dataset.name, "revenue"],
        }
        return self.chance.choice([value, self.chance.choice(real.get(type(value), [value]))])

    def _send(self, case):
        with transaction.atomic():
            response = case.call(headers={"Authorization": f"Bearer {self.chance.choice(self.tokens)}"})
            if not connection.needs_rollback:
                connection.check_constraints()  # which a commit would
            transaction.set_rollback(True)
        self.answers[response.status_code] += 1
        try:
            case.validate_response(
                response, checks=[schemathesis.checks.not_a_server_error, response_schema_conformance]
            )
        except schemathesis.errors.FailureGroup as group:
            cause = f"{group.exceptions[0].title}: {group.exceptions[0].message:.300}"
            self.failures.append(f"{response.status_code} {cause} <- {case.query!r:.300} {case.body!r:.300}")


@pytest.fixture(scope="module")
def shared_sender(django_db_setup, django_db_blocker):
    """Its world stays in the database, which is why this module is run by itself."""
    for signal in (signals.request_started, signals.request_finished):
        signal.disconnect(close_old_connections)  # which would end a test's transaction
    logging.disable(logging.INFO)
    with django_db_blocker.unblock():
        sender = Sender()
    yield sender
    print(f"\n{sender.answers.total()} requests, answered with", dict(sorted(sender.answers.items())))


@pytest.fixture
def sender(shared_sender):
    shared_sender.failures = []
    yield shared_sender
    assert not shared_sender.failures, "\n".join(shared_sender.failures[:5])


@schema.parametrize()
def test_no_request_is_a_server_error(case, sender):
    sender.send(case)
