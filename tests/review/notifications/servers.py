"""A webhook and a mail server on loopback, which keep what they are sent."""

import base64
import email
import email.policy
import json
import socketserver
import ssl
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, HTTPServer


@contextmanager
def running(server):
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    with server:
        yield server
        server.shutdown()


class Webhook(HTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Request)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.status, self.requests = 200, []

    def take(self):
        """The bodies that have come since it was last asked."""
        taken, self.requests = self.requests, []
        return [json.loads(body) for _, _, body in taken]


class _Request(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.requests.append((self.path, self.headers, body))
        self.send_response(self.server.status)
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        self.wfile.write(self.path.encode())

    def log_message(self, *arguments):
        pass


class MailServer(socketserver.TCPServer):
    """`tls` is `starttls`, `implicit` or `none`. `replies` replaces the answer to each line that contains its key."""

    def __init__(self, certificate):
        super().__init__(("127.0.0.1", 0), _Session)
        self.port, self.tls = self.server_address[1], "starttls"
        self.replies, self.logins, self.mails = {}, [], []
        self.present(certificate)

    def present(self, certificate):
        self.context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        certificate.configure_cert(self.context)


class _Session(socketserver.BaseRequestHandler):
    def handle(self):
        self.secure, self.recipients = False, []
        with suppress(OSError):
            if self.server.tls == "implicit":
                self.start_tls()
            self.lines = self.request.makefile("rb")
            self.reply("220 ready")
            while line := self.lines.readline().decode().strip():
                self.answer(line)
        self.request.close()

    def answer(self, line):
        if replies := [reply for part, reply in self.server.replies.items() if part in line]:
            return self.reply(replies[0])
        match line.split()[0].upper():
            case "EHLO":
                offer = "STARTTLS" if self.server.tls == "starttls" and not self.secure else "AUTH PLAIN"
                self.reply(f"250-hello\r\n250 {offer}")
            case "STARTTLS":
                self.reply("220 go on")
                self.start_tls()
                self.lines = self.request.makefile("rb")
            case "AUTH":
                self.server.logins.append(base64.b64decode(line.split()[2]).decode().split("\0")[1:])
                self.reply("235 welcome")
            case "RCPT":
                self.recipients.append(line.partition("<")[2].rstrip(">"))
                self.reply("250 ok")
            case "DATA":
                self.reply("354 go on")
                data = b"".join(iter(self.lines.readline, b".\r\n")).replace(b"\r\n", b"\n")
                self.server.mails.append((self.recipients, email.message_from_bytes(data, policy=email.policy.default)))
                self.reply("250 taken")
            case _:
                self.reply("250 ok")

    def start_tls(self):
        self.request, self.secure = self.server.context.wrap_socket(self.request, server_side=True), True

    def reply(self, text):
        self.request.sendall(f"{text}\r\n".encode())
