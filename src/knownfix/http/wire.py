"""One request and its answer, bounded in time and size."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib.metadata import version
from typing import Any

import httpx

from knownfix.exceptions import InputError
from knownfix.http.origins import Key, fit_to_show
from knownfix.http.response import Response, UnavailableError

USER_AGENT = f"knownfix/{version('knownfix')} (indexes errors and their fixes)"
MAX_BYTES = 32 << 20

_TIMEOUT = httpx.Timeout(45, connect=15)
_GRACE_SECONDS = 60
_SLOWEST_BYTES_A_SECOND = 10_000


@dataclass(frozen=True, slots=True)
class Request:
    url: str
    headers: Mapping[str, str] = field(default_factory=dict)
    key: Key | None = None
    json: Any = None  # if given, the request is a POST
    max_bytes: int = MAX_BYTES


def open_connections(transport: httpx.BaseTransport | None) -> httpx.Client:
    no_proxy = {f"all://{host}": None for host in ("localhost", "127.0.0.1", "[::1]")}
    try:
        return httpx.Client(transport=transport, timeout=_TIMEOUT, mounts=no_proxy)
    except (ImportError, ValueError, OSError, httpx.InvalidURL):
        # The error itself can quote a proxy's password.
        raise InputError(
            "A proxy or certificate setting cannot be used. Check HTTP_PROXY, HTTPS_PROXY,"
            " ALL_PROXY, NO_PROXY and SSL_CERT_FILE. A SOCKS proxy needs `pip install socksio`."
        ) from None


def exchange(connections: httpx.Client, request: Request) -> Response:
    """Send the request as it is: no cookies, no redirects, no second try."""
    headers = {
        "User-Agent": USER_AGENT,
        "Accept": "*/*",
        "Accept-Encoding": "gzip",
        **request.headers,
        **(request.key.headers if request.key else {}),
    }
    method = "GET" if request.json is None else "POST"
    try:
        outgoing = httpx.Request(method, request.url, headers=headers, json=request.json)
        answer = connections.send(outgoing, stream=True)
    except (httpx.InvalidURL, UnicodeError):
        raise UnavailableError(f"{fit_to_show(request.url)} cannot be requested.") from None
    try:
        content = _read(answer, request)
    finally:
        answer.close()
    return Response(request.url, answer.status_code, answer.headers, content, request.key)


def check_rate(started: float, received_bytes: int) -> None:
    """An answer that drips in never times out, so it has a minute and then must keep up a rate."""
    if time.monotonic() - started > _GRACE_SECONDS + received_bytes / _SLOWEST_BYTES_A_SECOND:
        raise httpx.ReadTimeout("it comes too slowly")


def _read(answer: httpx.Response, request: Request) -> bytes:
    url = fit_to_show(request.url)
    # These could grow far past the cap within one chunk.
    encoding = answer.headers.get("content-encoding", "identity").lower()
    if "," in encoding or encoding in ("br", "zstd"):
        raise UnavailableError(f"{url} is compressed in a way that was not asked for.")
    started, content = time.monotonic(), bytearray()
    for chunk in answer.iter_bytes():
        content += chunk
        if len(content) > request.max_bytes:
            raise UnavailableError(
                f"{url} is larger than the limit of {request.max_bytes >> 20} MB."
            )
        check_rate(started, len(content))
    return bytes(content)
