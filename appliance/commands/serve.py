"""Migrate, then run the web server and the worker."""

from __future__ import annotations

import argparse
import socket

from appliance.errors import Refusal
from appliance.store import open_store
from appliance.supervisor import supervise


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--port", type=int, default=8000, metavar="N", help="default 8000; 0 takes a free one")
    parser.add_argument("--host", default="127.0.0.1", help="the address to listen on; default 127.0.0.1")
    parser.add_argument("--example", action="store_true", help="load the example estate, and print how to sign in")
    parser.add_argument(
        "--no-worker",
        action="store_true",
        help="run only the web server, and do not migrate an older PostgreSQL database",
    )


def run(options: argparse.Namespace) -> int:
    with _listen(options.host, options.port) as listener:
        host, port = listener.getsockname()[:2]
        host = f"[{host}]" if ":" in host else host
        with open_store(upgrade=not options.no_worker):
            from django.conf import settings
            from django.db import connections

            from appliance import example, web, worker
            from appliance.preload import preload

            preload(pages=True)
            advice = example.load() if options.example else "To sign in, get a token: headwater token NAME --role admin"
            connections.close_all()
        settings.ALLOWED_HOSTS += [host, options.host]

        def web_server() -> None:
            web.Gunicorn(listener, settings.HEADWATER_WEB_PROCESSES).run()

        print(f"Headwater is at http://{host}:{port}/\n{advice}")
        supervise([web_server] if options.no_worker else [web_server, *worker.parts()])
    return 0


def _listen(host: str, port: int) -> socket.socket:
    if not 0 <= port < 2**16:
        raise Refusal(f"--port must be between 0 and 65535, not {port}.")
    try:
        return socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=1024
        )
    except OSError as error:
        cause = (error.strerror or str(error)).partition(" (")[0]
        raise Refusal(f"Cannot listen on {host} port {port}: {cause}.") from None
