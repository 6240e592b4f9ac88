"""Dates as programs, people and forums write them, turned into the spelling that threads use."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime

from knownfix.exceptions import InputError

# Hours east of UTC, for the names that mean one zone only or nearly so.
ZONES = {
    "UTC": 0, "GMT": 0, "Z": 0, "BST": 1, "CET": 1, "MET": 1, "WEST": 1, "CEST": 2, "MEST": 2,
    "EET": 2, "EEST": 3, "MSK": 3, "JST": 9, "KST": 9, "AEST": 10, "AEDT": 11, "NZST": 12,
    "NZDT": 13, "EDT": -4, "EST": -5, "CDT": -5, "CST": -6, "MDT": -6, "MST": -7, "PDT": -7,
    "PST": -8,
}  # fmt: skip

END_OF_TIME = "9999"  # it sorts after every time
_LONGEST = 80
_YEAR_FIRST = re.compile(r"\d{4}")
# dateutil reads "GMT+2" as POSIX does, two hours west. People and browsers mean east.
_NAME_BEFORE_OFFSET = re.compile(r"(?:GMT|UTC)(?=[+-]\d)")


def moment(given: str | date, *, needs_day: bool = False) -> str:
    """The start of a year, month or day, or an exact time. With no zone it is UTC."""
    text = given.strip() if isinstance(given, str) else given.isoformat()
    parsed = _parse(text.upper(), needs_day, shown=text[:40])
    try:
        in_utc = parsed.astimezone(UTC) if parsed.tzinfo else parsed
    except (OverflowError, ValueError):
        raise InputError(f"{given} is too early or too late for a date.") from None
    return f"{in_utc.isoformat()[:19]}Z"


def now() -> str:
    return moment(datetime.now(UTC))


def utc(given: str | datetime | None) -> str:
    """As `moment`, but `""` for what names no certain day."""
    try:
        return moment(given, needs_day=True) if given else ""
    except InputError:
        return ""


def _parse(text: str, needs_day: bool, shown: str) -> datetime:
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    parsed = _read(text)
    if parsed is None or (needs_day and parsed != _read(text, missing_day=2)):
        raise InputError(f"{shown!r} is not a date: write it as 2024-06-15.")
    if not _YEAR_FIRST.match(text) and parsed != _read(text, is_day_first=True):
        raise InputError(f"In {shown!r}, day and month could be swapped: write YYYY-MM-DD.")
    return parsed


def _read(text: str, missing_day: int = 1, is_day_first: bool = False) -> datetime | None:
    from dateutil.parser import parse  # slow to import, and most lookups name no date

    if len(text) > _LONGEST:
        return None
    try:
        parsed = parse(
            _NAME_BEFORE_OFFSET.sub("", text),
            default=datetime(4, 1, missing_day),
            dayfirst=is_day_first,
            tzinfos=_offset,
        )
        parsed.utcoffset()  # which refuses a day or more
    except (ValueError, ArithmeticError):
        return None
    return parsed if f"{parsed.year:04}" in text else None


def _offset(name: str | None, seconds: int | None) -> int:
    if name and seconds is None and name not in ZONES:
        raise ValueError(name)
    return ZONES.get(name or "", 0) * 3600 if seconds is None else seconds
