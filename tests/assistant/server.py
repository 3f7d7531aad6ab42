"""A stand-in for vLLM that answers as a test tells it to, and misbehaves on request."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Request:
    def __init__(self, body, headers):
        self.body, self.headers = body, headers
        self.text = body["messages"][-1]["content"]
        # Like today's vLLM, it knows nothing of `guided_json`.
        self.schema = body["response_format"]["json_schema"]["schema"]["properties"]

    def line_of(self, code):
        return next(int(row.partition("|")[0]) for row in self.text.splitlines() if code in row and "| " in row)


def completion(content, finish_reason="stop"):
    """As a misbehaviour: any content in a sound envelope."""
    choice = {"index": 0, "message": {"role": "assistant", "content": content}, "finish_reason": finish_reason}
    return raw(json.dumps({"object": "chat.completion", "choices": [choice]}).encode())


def raw(body, status=200, **headers):
    def respond(handler):
        handler.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            handler.send_header(name, value)
        handler.end_headers()
        handler.wfile.write(body)

    return respond


def hang(handler):
    handler.server.closing.wait(30)


def drip(handler):
    raw(b"", **{"Content-Length": 10**5})(handler)
    while not handler.server.closing.wait(0.05):
        handler.wfile.write(b" ")


def hang_up(handler):
    raw(b'{"choi', **{"Content-Length": 100})(handler)


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        cards = [{"id": name, "root": name, "max_model_len": self.server.context} for name in self.server.models]
        raw(json.dumps({"data": cards}).encode(), self.server.status)(self)

    def do_POST(self):
        request = Request(json.loads(self.rfile.read(int(self.headers["Content-Length"]))), self.headers)
        self.server.requests.append(request)
        answer = self.server.answer(request) if self.path == "/v1/chat/completions" else raw(b"", 404)
        with suppress(OSError):
            (answer if callable(answer) else completion(json.dumps(answer)))(self)

    def log_message(self, *_):
        pass


class ModelServer(ThreadingHTTPServer):
    """Set `answer` to a function of the `Request`. It returns the model's JSON, or one of the misbehaviours above."""

    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.models, self.context, self.status = ["small"], 4096, 200
        self.requests, self.closing = [], threading.Event()
        self.answer = lambda request: raw(b"", 500)
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def stop(self):
        self.closing.set()
        self.shutdown()
        self.server_close()
