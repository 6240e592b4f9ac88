"""Dates as people type them, turned into the spelling that threads use."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime

from knownfix.exceptions import InputError

_SPELLINGS = (
    "%Y",
    "%Y %m",
    "%Y %m %d",
    "%d %b %Y",
    "%d %B %Y",
    "%b %d %Y",
    "%B %d %Y",
    "%b %Y",
    "%B %Y",
)
_YEAR_LAST = re.compile(r"(\d\d?) (\d\d?) (\d{4})")


def moment(given: str | date) -> str:
    """The start of a year, month or day, or an exact time. With no zone it is UTC."""
    parsed = _parse(given.strip() if isinstance(given, str) else given.isoformat())
    try:
        in_utc = parsed.astimezone(UTC) if parsed.tzinfo else parsed
    except OverflowError:
        raise InputError(f"{given} is too early or too late for a date.") from None
    return f"{in_utc.isoformat()[:19]}Z"


def _parse(text: str) -> datetime:
    with suppress(ValueError):
        return datetime.fromisoformat(text.upper())
    fields = re.sub(r"(?<=\d)(?:st|nd|rd|th)\b", "", re.sub(r"[\s,./-]+", " ", text[:40]))
    if numbers := _YEAR_LAST.fullmatch(fields):
        month, day = sorted(map(int, numbers.group(1, 2)))
        if month != day and day <= 12:
            raise InputError(f"In {text!r}, day and month could be swapped: write YYYY-MM-DD.")
        fields = f"{numbers[3]} {month} {day}"
    for spelling in _SPELLINGS:
        with suppress(ValueError):
            return datetime.strptime(fields, spelling)
    raise InputError(f"{text[:40]!r} is not a date: write it as 2024-06-15.")
