"""Clients of the web and of mail. Nothing is ever sent: each answer is known only in a run."""

from __future__ import annotations

from functools import partial
from typing import Any

from lineage.analysis.evaluator.leaks import Outlet
from lineage.analysis.evaluator.models import Namespace, exception_type
from lineage.analysis.evaluator.values import MISSING
from lineage.analysis.languages.python.interpreter import Interpreter
from lineage.analysis.report import Cause


class _Client(Namespace):
    def on_attribute(self, name: str) -> Any:
        if name.endswith(("Error", "Exception", "Timeout")):
            return exception_type(name, OSError)
        if (found := self.run.importer.library(f"{self.name}.{name}")) is not MISSING:
            return found
        return self.run.unknown("it comes from a web service", Cause.RUNTIME, label="response", library=self.name)


def _client(name: str, run: Interpreter) -> Namespace:
    return _Client(run, name)


email_module = partial(Outlet, name="email")
smtplib_module = partial(Outlet, name="smtplib")
requests_module = partial(_client, "requests")
requests_exceptions_module = partial(_client, "requests.exceptions")
urllib_module = partial(_client, "urllib")
urllib_error_module = partial(_client, "urllib.error")
urllib_request_module = partial(_client, "urllib.request")
urllib2_module = urllib3_module = httpx_module = http_module = http_client_module = partial(_client, "http")
