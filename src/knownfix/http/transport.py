"""One request, its response, and the errors that it can end in."""

import json
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib.metadata import version
from typing import Any
from urllib.parse import urljoin

import httpx

from knownfix.exceptions import FetchError, InputError
from knownfix.http.urls import Key, fit_to_show, host_of
from knownfix.markup.charset import decode

USER_AGENT = f"knownfix/{version('knownfix')} (indexes errors and their fixes)"
MAX_BYTES = 32 << 20

_TIMEOUT = httpx.Timeout(45, connect=15)
_GRACE_SECONDS = 60
_SLOWEST_BYTES_A_SECOND = 10_000

_BOT_CHECK = re.compile(
    rb"<title>\s*(?:just a moment|attention required|making sure you|checking your browser"
    rb"|i challenge thee)"
    rb"|anubis_challenge|_cf_chl_opt|verify(?:ing)? (?:that )?you are (?:a )?human",
    re.IGNORECASE,
)
_QUOTED_CHARACTERS = 200


@dataclass(frozen=True, slots=True)
class Request:
    url: str
    headers: Mapping[str, str] = field(default_factory=dict)
    key: Key | None = None
    json: Any = None  # if given, the request is a POST
    max_bytes: int = MAX_BYTES


@dataclass(frozen=True, slots=True)
class Response:
    url: str  # after redirects
    status: int
    headers: httpx.Headers = field(repr=False)
    content: bytes = field(repr=False)
    key: Key | None = None
    links: Mapping[str | None, Mapping[str, str]] = field(default_factory=dict, repr=False)

    @property
    def next_url(self) -> str | None:
        link = self.links.get("next")
        return urljoin(self.url, link["url"]) if link else None

    @property
    def text(self) -> str:
        return decode(self.content)

    @property
    def is_bot_check(self) -> bool:
        """Whether this looks like a challenge page. Ask only of a page that was not expected."""
        if self.headers.get("cf-mitigated") == "challenge" or "x-amzn-waf-action" in self.headers:
            return True
        if self.is_withheld or "/.internal/challenge" in self.url:
            return True
        return self.content.lstrip().startswith(b"<") and bool(_BOT_CHECK.search(self.content))

    @property
    def is_withheld(self) -> bool:
        """Whether this is an empty 202, which AWS's firewall sends in place of its challenge."""
        return self.status == 202 and not self.content.strip()

    def json(self) -> Any:
        try:
            return json.loads(self.text)
        except (ValueError, RecursionError):
            raise (BotCheckError if self.is_bot_check else NotJsonError)(self) from None

    def fields(self) -> dict[str, Any]:
        """The body if it is a JSON object, else nothing: for looking into a refusal."""
        try:
            body = json.loads(self.text)
        except (ValueError, RecursionError):
            return {}
        return body if isinstance(body, dict) else {}

    def error_message(self) -> str:
        """The site's own words on what is wrong, on one line and without the key."""
        fields = self.fields()
        errors = fields.get("errors")
        first = errors[0] if isinstance(errors, list) and errors else ""
        words = fields.get("message") or (
            first.get("message") if isinstance(first, dict) else first
        )
        if not fields and not self.content.lstrip().startswith(b"<"):
            words = self.text
        text = str(words or "").encode(errors="replace").decode()
        if self.key:
            text = text.replace(self.key.secret, "[key]")
        return " ".join(text.split())[:_QUOTED_CHARACTERS]

    def summary(self) -> str:
        message = self.error_message()
        return f"HTTP {self.status} ({message})" if message else f"HTTP {self.status}"


class UnavailableError(FetchError):
    """A request failed, and asking again did not help. Other requests may still work."""


class ForbiddenByRobotsError(FetchError):
    """The site's robots.txt bars the address."""


class RefusedError(FetchError):
    """The site answered, but not with what was asked for."""

    wording = "{url} was refused with {summary}. Check that it opens without signing in."

    def __init__(self, response: Response) -> None:
        self.response = response
        url, host = fit_to_show(response.url), host_of(response.url)
        super().__init__(self.wording.format(url=url, host=host, summary=response.summary()))


class NotFoundError(RefusedError):
    wording = "{url} was not found: {summary}. Check the address."


class ElsewhereError(RefusedError):
    wording = "{url} redirects to another site. If it has moved there, add its new address."


class NotJsonError(RefusedError):
    wording = (
        "{url} answered with a page instead of JSON, perhaps a sign-in form or a bot check."
        " Open it in a browser to see, and ask the site's admin for access."
    )


class BotCheckError(RefusedError):
    wording = (
        "{host} answered with a bot check, which knownfix does not get around."
        " Ask the site's admin for access or for an export, or add pages saved from a browser."
    )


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
        content = _read_body(answer, request)
    finally:
        answer.close()
    return Response(
        request.url, answer.status_code, answer.headers, content, request.key, answer.links
    )


def check_rate(started: float, received_bytes: int) -> None:
    """An answer that drips in never times out, so it has a minute and then must keep up a rate."""
    if time.monotonic() - started > _GRACE_SECONDS + received_bytes / _SLOWEST_BYTES_A_SECOND:
        raise httpx.ReadTimeout("it comes too slowly")


def _read_body(answer: httpx.Response, request: Request) -> bytes:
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
