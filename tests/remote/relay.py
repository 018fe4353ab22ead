"""A loopback server that stands before another, or in its place, and watches every request."""

import json
import ssl
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import discovery

OWN_HEADERS = {"host", "content-length", "transfer-encoding", "connection"}


@dataclass
class Request:
    method: str
    target: str
    headers: dict[str, str]
    body: bytes

    @property
    def path(self) -> str:
        return urlsplit(self.target).path

    @property
    def query(self) -> dict[str, str]:
        return dict(parse_qsl(urlsplit(self.target).query, keep_blank_values=True))


@dataclass
class Reply:
    status: int
    body: bytes = b""
    headers: dict[str, str] = field(default_factory=dict)
    # The connection breaks after this much of the body.
    cut_at: int | None = None


def reply_json(body: object, status: int = 200) -> Reply:
    return Reply(status, json.dumps(body).encode(), {"Content-Type": "application/json"})


def refusal(status: int, reason: str, message: str) -> Reply:
    errors = [{"reason": reason, "message": message}]
    return reply_json({"error": {"code": status, "message": message, "errors": errors}}, status)


class Relay(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, upstream: str) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.upstream = urlsplit(upstream).netloc
        self.origin = f"http://127.0.0.1:{self.server_port}"
        # Gives each request's reply. None drops the connection.
        self.answer: Callable[[Request], Reply | None] = self.forward
        # With it the relay is also an HTTPS proxy, which ends every tunnel itself.
        self.tls: ssl.SSLContext | None = None
        self.requests: list[Request] = []

    def forward(self, request: Request) -> Reply:
        headers = {name: it for name, it in request.headers.items() if name not in OWN_HEADERS}
        target = urlsplit(request.target)._replace(scheme="", netloc="").geturl()
        with closing(HTTPConnection(self.upstream)) as connection:
            connection.request(request.method, target, request.body, headers)
            response = connection.getresponse()
            kept = {name: it for name, it in response.getheaders() if name not in OWN_HEADERS}
            return Reply(response.status, response.read(), kept)

    def jobs(self) -> list[Any]:
        """The configuration of each job that was asked for."""
        inserts = (it for it in self.requests if it.method == "POST" and it.path.endswith("/jobs"))
        return [json.loads(request.body)["configuration"] for request in inserts]

    def violations(self) -> list[str]:
        """The documents describe neither OAuth nor the pieces of an upload."""
        calls = (it for it in self.requests if it.path != "/token" and "upload_id" not in it.query)
        return [
            fault
            for it in calls
            for fault in discovery.check(it.method, it.path, it.query, it.body)
        ]


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Relay

    def respond(self) -> None:
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Request(self.command, self.path, headers, body)
        self.server.requests.append(request)
        reply = self.server.answer(request)
        self.close_connection = reply is None or reply.cut_at is not None
        if reply is not None:
            self.send_response_only(reply.status)
            for name, value in (reply.headers | {"Content-Length": str(len(reply.body))}).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(reply.body[: 0 if self.command == "HEAD" else reply.cut_at])

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = respond

    def do_CONNECT(self) -> None:
        if not self.server.tls:
            return self.respond()
        self.send_response_only(200)
        self.end_headers()
        self.close_connection = True
        with self.server.tls.wrap_socket(self.connection, server_side=True) as tunnel:
            Handler(tunnel, self.client_address, self.server)


@contextmanager
def relay_to(upstream: str = "") -> Iterator[Relay]:
    with Relay(upstream) as relay:
        threading.Thread(target=relay.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield relay
        finally:
            relay.shutdown()
