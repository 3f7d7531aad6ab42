"""TLS with a self-signed certificate before a server, as the appliance has it."""

import socket
import socketserver
import ssl
import threading
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec


def self_signed(folder):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=headwater")
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(days=1), now + timedelta(days=1))
    builder = builder.add_extension(x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))]), False)
    pem = serialization.Encoding.PEM
    (folder / "certificate.pem").write_bytes(builder.sign(key, hashes.SHA256()).public_bytes(pem))
    (folder / "key.pem").write_bytes(
        key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )
    return folder / "certificate.pem", folder / "key.pem"


class Passing(socketserver.BaseRequestHandler):
    """One request to a connection, byte for byte, so that chunks reach the server as they were sent."""

    def handle(self):
        with (
            suppress(OSError),
            self.server.tls.wrap_socket(self.request, server_side=True) as client,
            socket.create_connection(self.server.behind) as server,
        ):
            stream = client.makefile("rb")
            head = list(iter(lambda: stream.readline().rstrip(), b""))
            kept = [line for line in head if not line.lower().startswith(b"connection:")]
            server.sendall(b"\r\n".join([*kept, b"X-Forwarded-Proto: https", b"Connection: close", b"", b""]))
            headers = dict(line.lower().split(b": ", 1) for line in head[1:])
            server.sendall(stream.read(int(headers.get(b"content-length", 0))))
            while b"transfer-encoding" in headers:
                size = stream.readline()
                server.sendall(size + stream.read(int(size, 16) + 2))
                if not int(size, 16):
                    break
            while head and (answer := server.recv(65536)):
                client.sendall(answer)


@contextmanager
def front(folder):
    """Set its `behind` to the server's host and port."""
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Passing) as proxy:
        proxy.daemon_threads = True
        proxy.certificate, key = self_signed(folder)
        proxy.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        proxy.tls.load_cert_chain(proxy.certificate, key)
        proxy.url = f"https://127.0.0.1:{proxy.server_address[1]}"
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        yield proxy
        proxy.shutdown()
