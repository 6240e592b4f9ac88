"""The many ways in which a site says "not so fast", and how long each asks us to wait."""

import math
import time
from datetime import UTC
from email.utils import parsedate_to_datetime

from knownfix.http.origins import is_loopback
from knownfix.http.response import Response

_GITHUB_PAUSE = 60  # what GitHub asks for when a secondary limit names no time
_UNNAMED_PAUSE = 15  # nginx names none, and counts requests by the minute
_LONGEST_GUESS = 900


def wait_asked(response: Response, times_limited: int) -> float | None:
    """Seconds until the request may be repeated, or None if this is not a rate limit."""
    if not _is_limit(response):
        return None
    named = _retry_after(response)
    if named is not None:
        return max(named, 1)
    reset = seconds_to_reset(response)
    if reset is not None and is_spent(response):
        return reset
    growth = 2.0**times_limited
    guess = min(_GITHUB_PAUSE * growth, _LONGEST_GUESS)
    if "secondary" in response.error_message().lower():
        return guess
    if reset is not None:
        # A GraphQL query can cost more than the points that remain.
        return min(reset, guess)
    return min((1 if is_loopback(response.url) else _UNNAMED_PAUSE) * growth, _LONGEST_GUESS)


def is_spent(response: Response) -> bool:
    return bool(response.headers.get("x-ratelimit-remaining") == "0")


def seconds_to_reset(response: Response) -> float | None:
    reset = _number(response.headers.get("x-ratelimit-reset"))
    return None if reset is None else max(reset - _site_clock(response), 0) + 1


def _is_limit(response: Response) -> bool:
    if response.status == 403:
        return (
            "retry-after" in response.headers
            or is_spent(response)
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
    if (seconds := _number(header)) is not None:
        return seconds
    if (moment := _moment(header)) is not None:
        return moment - _site_clock(response)
    extras = response.fields().get("extras")
    return _number(extras.get("wait_seconds")) if isinstance(extras, dict) else None


def _site_clock(response: Response) -> float:
    """A site's times are by its own clock, which ours need not agree with."""
    return _moment(response.headers.get("date")) or time.time()


def _number(value: object) -> float | None:
    try:
        number = float(str(value))
    except ValueError:
        return None
    return number if math.isfinite(number) else None


def _moment(http_date: str | None) -> float | None:
    try:
        moment = parsedate_to_datetime(http_date or "")
    except (ValueError, OverflowError):
        return None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
