"""The HTTP client: robots.txt, pacing, retries and rate limits."""

import math
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from datetime import UTC
from email.utils import parsedate_to_datetime
from typing import Any
from urllib.parse import urljoin

import httpx
from protego import Protego

from knownfix.exceptions import FetchError
from knownfix.http.transport import (
    MAX_BYTES,
    BotCheckError,
    ElsewhereError,
    ForbiddenByRobotsError,
    NotFoundError,
    RefusedError,
    Request,
    Response,
    UnavailableError,
    exchange,
    open_connections,
)
from knownfix.http.urls import Key, fit_to_show, host_of, is_loopback, is_same_site, origin
from knownfix.markup.charset import decode
from knownfix.model.wording import counted

Wait = Callable[[float, str], None]  # sleeps for so many seconds, and may show the reason

ATTEMPTS = 5
TOO_SLOW = "It did not answer in time."
_ROBOT_NAME = "knownfix"
_DELAY = 1.0
_LOOKUP_DELAY = 0.1  # Discourse, the strictest, allows 12 requests a second and 50 in ten
_FIRST_PAUSE, _FIRST_LOOPBACK_PAUSE = 2.0, 0.1  # before a retry; each later one is twice as long
_MOST_REDIRECTS = 10
_MOST_LIMITS = 10
_LONGEST_WAIT = 2 * 60 * 60

_GITHUB_PAUSE = 60  # what GitHub asks for when a secondary limit names no time
_UNNAMED_PAUSE = 15  # nginx names none, and counts requests by the minute
_LONGEST_GUESS = 900


@dataclass(slots=True)
class _Site:
    delay: float | None = None  # if the user has set one
    last_request: float = float("-inf")
    spent_until: float = float("-inf")
    robots: Protego | FetchError | None = None


def _sleep(seconds: float, reason: str) -> None:
    time.sleep(seconds)


class BudgetError(FetchError):
    """A lookup has made as many requests as it may."""


class Http:
    """A client for one run. A request gives a 2xx or 304 response, or raises a FetchError."""

    def __init__(self, wait: Wait = _sleep, transport: httpx.BaseTransport | None = None) -> None:
        self._wait = wait
        self._connections = open_connections(transport)
        self._sites: dict[str, _Site] = {}

    def close(self) -> None:
        self._connections.close()

    def set_delay(self, url: str, seconds: float) -> None:
        """Set the time between two requests to this site. Its robots.txt can ask for more."""
        self._site(url).delay = seconds

    def get(
        self,
        url: str,
        *,
        headers: Mapping[str, str] | None = None,
        key: Key | None = None,
        robots: bool = True,
        may_leave: bool = True,
        max_bytes: int = MAX_BYTES,
    ) -> Response:
        """`robots` is off for an API with its own terms; `may_leave` follows to other sites."""
        request = Request(url, headers or {}, key, max_bytes=max_bytes)
        return self._follow(request, robots=robots, may_leave=may_leave)

    def post(self, url: str, json: Any, *, key: Key, attempts: int = ATTEMPTS) -> Response:
        """Send a query to an API. It must be safe to repeat."""
        return self._follow(Request(url, {}, key, json), attempts=attempts)

    def _follow(
        self,
        request: Request,
        *,
        robots: bool = False,
        may_leave: bool = False,
        attempts: int = ATTEMPTS,
    ) -> Response:
        for _ in range(_MOST_REDIRECTS):
            if request.key and request.key.origin != origin(request.url):
                request = replace(request, key=None)
            if robots:
                self.check_robots(request.url)
            response = self._with_retries(request, attempts)
            if response.status not in (301, 302, 303, 307, 308):
                return _accepted(response)
            request = replace(request, url=_redirect_target(response))
            if not may_leave and not is_same_site(response.url, request.url):
                raise ElsewhereError(response)
        raise UnavailableError(f"{fit_to_show(request.url)} redirects without end.")

    def _with_retries(self, request: Request, attempts: int) -> Response:
        """Repeat a request that fails in a way that may pass, ever more slowly."""
        pause = _FIRST_LOOPBACK_PAUSE if is_loopback(request.url) else _FIRST_PAUSE
        failure = ""
        for attempt in range(attempts):
            if attempt:
                self._wait(pause * 2 ** (attempt - 1), f"{host_of(request.url)}: {failure}")
            try:
                response = self._within_limits(request)
            except httpx.RequestError as error:
                failure = _describe(error)
                continue
            if (response.status < 500 and response.status != 408) or response.is_bot_check:
                return response
            failure = response.summary()
        raise UnavailableError(
            f"{fit_to_show(request.url)} keeps failing: {failure}."
            " Check the address and the connection, or try again later."
        )

    def _within_limits(self, request: Request) -> Response:
        host = host_of(request.url)
        for times_limited in range(_MOST_LIMITS):
            self._pace(request)
            response = exchange(self._connections, request)
            seconds = _wait_asked(response, times_limited)
            if seconds is None:
                self._record_quota(response)
                return response
            if response.is_bot_check:
                raise BotCheckError(response)
            if seconds > _LONGEST_WAIT:
                raise FetchError(
                    f"{host} asks for a pause of {seconds / 3600:.0f} hours. Sync again after it."
                )
            self._wait(seconds, f"{host}: rate limit reached")
        raise FetchError(f"{host} is still over its rate limit after many waits. Sync again later.")

    def _record_quota(self, response: Response) -> None:
        if _is_spent(response) and (seconds := _seconds_to_reset(response)):
            self._site(response.url).spent_until = time.monotonic() + min(seconds, _LONGEST_WAIT)

    def _pace(self, request: Request) -> None:
        url, site = request.url, self._site(request.url)
        if (early := site.spent_until - time.monotonic()) > 0:
            self._wait(early, f"{host_of(url)}: rate limit reached")
        asked = site.robots.crawl_delay(_ROBOT_NAME) if isinstance(site.robots, Protego) else None
        chosen = _usual_delay(request) if site.delay is None else site.delay
        delay = min(max(chosen, asked or 0), _LONGEST_WAIT)
        if (early := site.last_request + delay - time.monotonic()) > 0:
            self._wait(early, "")
        site.last_request = time.monotonic()

    def check_robots(self, url: str) -> None:
        """Raise a FetchError unless the site's robots.txt allows this address."""
        site = self._site(url)
        if site.robots is None:
            site.robots = self._read_robots(url)
        if isinstance(site.robots, FetchError):
            raise site.robots
        if not site.robots.can_fetch(url, _ROBOT_NAME):
            raise ForbiddenByRobotsError(
                f"The site's robots.txt forbids {fit_to_show(url)}."
                " Ask its admin to allow knownfix, or for an API key or an export."
            )

    def _read_robots(self, url: str) -> Protego | FetchError:
        """By RFC 9309, a missing file allows everything and an unreachable one nothing."""
        try:
            content = self.get(f"{origin(url)}/robots.txt", robots=False).content
        except RefusedError:
            content = b""
        except FetchError as failure:
            return FetchError(str(failure))
        return Protego.parse(decode(content))

    def _site(self, url: str) -> _Site:
        return self._sites.setdefault(origin(url), _Site())


def _usual_delay(request: Request) -> float:
    return 0 if is_loopback(request.url) else max(_DELAY, request.key.delay if request.key else 0)


class LookupHttp(Http):
    """For a short burst that somebody is waiting for. It never retries or sits out a limit."""

    def __init__(self, requests: int, deadline: float) -> None:
        """`deadline` is a time of `time.monotonic`."""
        super().__init__(self._pause)
        self._requests_left, self._deadline = requests, deadline

    def _with_retries(self, request: Request, attempts: int) -> Response:
        host = host_of(request.url)
        if not self._requests_left:
            raise BudgetError(f"{host} has had all the requests of one lookup.")
        self._pace(request)
        self._pause(0, "")
        self._requests_left -= 1
        try:
            response = exchange(self._connections, request)
        except httpx.RequestError as error:
            raise FetchError(f"{host} cannot be reached: {_describe(error)}.") from None
        if response.is_bot_check and response.status != 200:
            raise BotCheckError(response)
        if (seconds := _wait_asked(response, 0)) is not None:
            minutes = counted(math.ceil(seconds / 60), "minute")
            raise FetchError(f"The rate limit of {host} is reached. Try again in {minutes}.")
        if response.status >= 500:
            raise UnavailableError(f"{host} is failing: {response.summary()}.")
        return response

    def _pause(self, seconds: float, reason: str) -> None:
        if time.monotonic() + seconds > self._deadline:
            raise FetchError(
                "Its robots.txt asks for longer pauses than a lookup has time for."
                if seconds > _LOOKUP_DELAY
                else TOO_SLOW
            )
        time.sleep(seconds)

    def _site(self, url: str) -> _Site:
        return self._sites.setdefault(origin(url), _Site(_LOOKUP_DELAY))


def _accepted(response: Response) -> Response:
    if (200 <= response.status < 300 and not response.is_withheld) or response.status == 304:
        return response
    if response.is_bot_check:
        raise BotCheckError(response)
    raise (NotFoundError if response.status in (404, 410) else RefusedError)(response)


def _redirect_target(response: Response) -> str:
    try:
        target = urljoin(response.url, response.headers["location"])
    except (KeyError, ValueError):
        target = ""
    if not origin(target) or (is_loopback(target) and not is_loopback(response.url)):
        raise UnavailableError(f"{fit_to_show(response.url)} redirects to no usable address.")
    return str(target)


def _describe(error: httpx.RequestError) -> str:
    if isinstance(error, httpx.TimeoutException):
        return "no answer in time"
    if isinstance(error, httpx.ConnectError):
        return f"no connection ({error})"
    return "the answer broke off"


def _wait_asked(response: Response, times_limited: int) -> float | None:
    """Seconds until the request may be repeated, or None if this is not a rate limit."""
    if not _is_limit(response):
        return None
    named = _retry_after(response)
    if named is not None:
        return max(named, 1)
    reset = _seconds_to_reset(response)
    if reset is not None and _is_spent(response):
        return reset
    growth = 2.0**times_limited
    guess = min(_GITHUB_PAUSE * growth, _LONGEST_GUESS)
    if "secondary" in response.error_message().lower():
        return guess
    if reset is not None:
        # A GraphQL query can cost more than the points that remain.
        return min(reset, guess)
    return min((1 if is_loopback(response.url) else _UNNAMED_PAUSE) * growth, _LONGEST_GUESS)


def _is_spent(response: Response) -> bool:
    return bool(response.headers.get("x-ratelimit-remaining") == "0")


def _seconds_to_reset(response: Response) -> float | None:
    reset = _finite_number(response.headers.get("x-ratelimit-reset"))
    return None if reset is None else max(reset - _site_clock(response), 0) + 1


def _is_limit(response: Response) -> bool:
    if response.status == 403:
        return (
            "retry-after" in response.headers
            or _is_spent(response)
            or "rate limit" in response.error_message().lower()
        )
    if response.status == 503:
        return "retry-after" in response.headers
    return response.status == 429 or _is_graphql_limit(response)


def _is_graphql_limit(response: Response) -> bool:
    if response.status != 200 or b'"errors"' not in response.content:
        return False
    errors = response.fields().get("errors")
    return isinstance(errors, list) and any(
        error.get("type") in ("RATE_LIMITED", "RATE_LIMIT")
        or "rate limit" in str(error.get("message")).lower()
        for error in errors
        if isinstance(error, dict)
    )


def _retry_after(response: Response) -> float | None:
    header = response.headers.get("retry-after")
    if (seconds := _finite_number(header)) is not None:
        return seconds
    if (moment := _timestamp(header)) is not None:
        return moment - _site_clock(response)
    extras = response.fields().get("extras")
    return _finite_number(extras.get("wait_seconds")) if isinstance(extras, dict) else None


def _site_clock(response: Response) -> float:
    """A site's times are by its own clock, which ours need not agree with."""
    return _timestamp(response.headers.get("date")) or time.time()


def _finite_number(value: object) -> float | None:
    try:
        number = float(str(value))
    except ValueError:
        return None
    return number if math.isfinite(number) else None


def _timestamp(http_date: str | None) -> float | None:
    try:
        moment = parsedate_to_datetime(http_date or "")
    except (ValueError, OverflowError):
        return None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
