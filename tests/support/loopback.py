"""A web server on loopback that serves what a test tells it to, and fails on request."""

import json
import threading
import time
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit


@dataclass
class Request:
    target: str  # path and query, as sent
    headers: Message
    body: bytes

    @property
    def path(self):
        return unquote(urlsplit(self.target).path)

    def values(self, name):
        return parse_qs(urlsplit(self.target).query).get(name, [])

    def value(self, name, default=None):
        return next(iter(self.values(name)), default)


@dataclass
class Reply:
    body: object = b""  # bytes, text, or anything else to be sent as JSON
    status: int = 200
    headers: dict = field(default_factory=dict)
    broken_off: bool = False  # the connection drops halfway through the body


DROPPED = Reply(b"x" * 100, broken_off=True)
BAD_GATEWAY = Reply("<html><h1>502 Bad Gateway</h1></html>", 502)
BOT_CHECK = Reply("<!DOCTYPE html><html><title>Just a moment...</title></html>")


class Site:
    """Serves `pages` (path -> Reply or body), or what a subclass's `answer` gives. Use in `with`."""

    def __init__(self, pages=None):
        self.pages = dict(pages or {})
        self.requests = []
        self.delay = 0  # seconds before each reply
        self._faults = []
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.site = self
        self.host = f"127.0.0.1:{self._server.server_port}"
        self.url = f"http://{self.host}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def answer(self, request):
        return Reply("Not found", 404)

    def fail(self, part, *replies):
        """Give these replies, one each, to the next requests with `part` in their target or body.

        A reply may be a function of the request; if it returns None, the site answers as usual.
        """
        self._faults += [(part, reply) for reply in replies]

    def recover(self):
        self._faults.clear()

    def reply_to(self, request):
        self.requests.append(request)
        time.sleep(self.delay)
        reply = self._fault_for(request) or self.pages.get(request.path)
        reply = self.answer(request) if reply is None else reply
        return reply if isinstance(reply, Reply) else Reply(reply)

    def _fault_for(self, request):
        for place, (part, reply) in enumerate(self._faults):
            if part in request.target or part.encode() in request.body:
                del self._faults[place]
                return reply(request) if callable(reply) else reply
        return None


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        reply = self.server.site.reply_to(Request(self.path, self.headers, sent))
        body, kind = _encode(reply.body)
        self.send_response(reply.status)
        for name, value in {"Content-Type": kind, **reply.headers}.items():
            self.send_header(name, str(value))
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[: len(body) // 2] if reply.broken_off else body)
        self.close_connection = reply.broken_off

    def do_POST(self):
        self.do_GET()

    def handle(self):
        try:
            super().handle()
        except ConnectionError:  # the client was killed, or had read enough
            self.close_connection = True

    def log_message(self, *_):
        pass


def _encode(body):
    if isinstance(body, bytes):
        return body, "application/octet-stream"
    if isinstance(body, str):
        return body.encode(), "text/html" if body.startswith("<") else "text/plain"
    return json.dumps(body).encode(), "application/json"
